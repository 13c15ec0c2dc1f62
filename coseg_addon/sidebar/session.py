"""The one job that runs at a time, moved along by a timer or, for a script, to its end."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import bpy

from ..engine.plan import ANALYSING, LABELLING, LEARNING, Progress, Steps
from ..errors import CosegError
from ..runner import tasks
from ..runner.crew import Crew
from ..runner.workers.pool import Pool, core_count
from ..runner.workers.task import TaskError
from ..scene.temporary import removing_together
from . import viewport

_TICK_SECONDS = 0.005
_TURN_SECONDS = 0.03  # work in one tick, before Blender gets to draw and take input
_HURRY_SECONDS = 0.2
_MOST_WORKERS = 6  # Blender reads the shapes one by one, and could not feed more
_BAR = {"Reading": (0, 0.05), ANALYSING: (0.05, 0.55), LEARNING: (0.55, 0.8), LABELLING: (0.8, 1)}


@dataclass(eq=False)
class Job:
    """Its steps must hold no Blender data across a yield: an undo would leave that dangling."""

    steps: Steps[str]  # returns what to tell the user
    automatic: bool = False  # nobody asked for it, and any other job may replace it
    silent: bool = False  # the panel shows neither its progress nor its failure
    after: Callable[[], None] = lambda: None  # if it reaches its end
    text: str = "Starting"
    share: float = 0.0
    scene: int = field(default_factory=lambda: bpy.context.scene.session_uid)
    done: bool = False
    message: str | None = None  # set if it reached its end
    error: str = ""
    sequel: Steps[str] | None = None


@dataclass
class _State:
    job: Job | None = None
    error: str = ""  # why the last job failed
    found: dict[str, Any] = field(default_factory=dict)  # by `Scene.coseg.found`
    has_print: bool = False  # on a shape that was analysed


state = _State()


@cache
def crew() -> Crew:
    return Crew(Pool(min(core_count(), _MOST_WORKERS), warm_up=tasks.warm_up))


def start_workers() -> None:
    crew().pool.start(_MOST_WORKERS)


def busy() -> bool:
    """Whether a job that the user asked for is running."""
    return state.job is not None and not state.job.automatic


def start(job: Job) -> Job:
    abandon()
    state.job, state.error = job, state.error * job.silent
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)
    viewport.redraw_sidebars()
    return job


def hurry() -> None:
    """Wait a moment for the job's first news, which then needs no frame of its own."""
    deadline = time.monotonic() + _HURRY_SECONDS
    while state.job and not viewport.meshes_in_use() and time.monotonic() < deadline:
        if _advance(state.job):
            break
        crew().pool.poll(_TICK_SECONDS)


def then(steps: Steps[str]) -> None:
    """Inside a job: what only the viewport needs, to follow it in silence."""
    if state.job and not bpy.app.background:
        state.job.sequel = steps


def finish(until: Callable[[], bool] = lambda: False) -> None:
    """Block until no job is left, or `until` holds."""
    with removing_together():
        while (job := state.job) and not until():
            if not _advance(job):
                crew().pool.poll(0.1)


def abandon() -> None:
    """Drop the job, and keep the workers with their analysed shapes."""
    if job := state.job:
        state.job, job.done = None, True
        job.steps.close()
        viewport.redraw_sidebars()


def close() -> None:
    """Drop the job and end the workers."""
    abandon()
    state.error = ""
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    if crew.cache_info().currsize:
        crew().stop()


def _tick() -> float | None:
    windows = bpy.context.window_manager.windows
    job = state.job
    if job and not viewport.meshes_in_use():
        window = next((w for w in windows if w.scene.session_uid == job.scene), None)
        if window is None:
            abandon()
            return None
        deadline = time.monotonic() + _TURN_SECONDS
        with bpy.context.temp_override(window=window), removing_together():
            while _advance(job) and not job.done and time.monotonic() < deadline:
                pass
    return _TICK_SECONDS if state.job else None


def _advance(job: Job) -> bool:
    """Take one step. False if the job is only waiting."""
    crew().pool.poll()
    try:
        progress = next(job.steps)
    except StopIteration as end:
        job.message = end.value
        abandon()
        if job.sequel:
            start(Job(job.sequel, automatic=True, silent=True))
        job.after()
    except CosegError as error:
        abandon()
        if isinstance(error, TaskError):
            print(error.details, file=sys.stderr)
        job.error = str(error)
        state.error = state.error if job.silent else job.error
    except BaseException:
        close()
        raise
    else:
        if progress is None:
            return False
        _show(job, progress)
    return True


def _show(job: Job, progress: Progress) -> None:
    (first, last), total = _BAR.get(progress.stage, (0, 1)), progress.total
    count = f" {min(round(progress.share * total) + 1, total)} of {total}" * bool(total)
    shown = progress.stage + count, first + (last - first) * progress.share
    if (job.text, job.share) != shown and not job.silent:
        viewport.redraw_sidebars()
    job.text, job.share = shown
