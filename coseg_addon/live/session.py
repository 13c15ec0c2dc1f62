"""The one job that runs at a time, moved along by a timer or, for a script, to its end."""

import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from typing import TYPE_CHECKING

import bpy

from ..errors import CosegError
from . import history, overview, viewport

if TYPE_CHECKING:
    from .worker import Steps, Worker

_TICK_SECONDS = 0.005
_TURN_SECONDS = 0.03  # work in one tick, before Blender gets to draw and take input


@dataclass(eq=False)
class Job:
    steps: "Steps[str]"  # returns what to tell the user
    text: str = "Starting"
    share: float = 0.0
    automatic: bool = False  # an update that nobody asked for, which any other job may replace
    scene: int = field(default_factory=lambda: bpy.context.scene.session_uid)
    done: bool = False
    message: str | None = None  # set if it reached its end
    error: str = ""


@dataclass
class _State:
    job: Job | None = None
    error: str = ""  # why the last job failed


state = _State()


@cache
def worker() -> "Worker":
    from .worker import Worker

    return Worker()


def busy() -> bool:
    """Whether a job that the user asked for is running."""
    return state.job is not None and not state.job.automatic


def start(job: Job) -> Job:
    abandon()
    state.job, state.error = job, ""
    if not bpy.app.timers.is_registered(_tick):
        bpy.app.timers.register(_tick)
    viewport.redraw_sidebars()
    return job


def finish(until: Callable[[], bool] = lambda: False) -> None:
    """Block until no job is left, or `until` holds."""
    while (job := state.job) and not until():
        if not _advance(job):
            if worker().pool.pending:
                worker().pool.poll(0.1)
            else:
                time.sleep(_TICK_SECONDS)


def abandon() -> None:
    """Drop the job, and keep the worker with its analysed shapes."""
    if job := state.job:
        state.job, job.done = None, True
        job.steps.close()
        viewport.redraw_sidebars()


def close() -> None:
    """Drop the job and end the worker."""
    abandon()
    state.error = ""
    if bpy.app.timers.is_registered(_tick):
        bpy.app.timers.unregister(_tick)
    if worker.cache_info().currsize:
        worker().stop()


def note_edit(shape: str = "") -> None:
    """What the parts are learned from has changed, on this shape if it is named."""
    bpy.context.scene.coseg.edits += 1
    history.forget_redo()
    overview.seeds_changed(shape)
    update(shape)


def out_of_date(settings: bpy.types.PropertyGroup) -> bool:
    return bool(settings.outcomes) and settings.edits != settings.edits_shown


def update(first: str = "", undone: bool = False) -> None:
    """Bring the parts into line with the seeds, if there has been a run and the user wants it."""
    settings = bpy.context.scene.coseg
    if settings.outcomes and settings.auto_update and not busy():
        from .jobs import correct, restore

        start(Job(restore() if undone else correct(first), "Updating", automatic=True))


def restart_update() -> None:
    """An update under way would bring back the parts' old names."""
    if state.job:
        update()


def _tick() -> float | None:
    windows = bpy.context.window_manager.windows
    job = state.job
    if job and not viewport.meshes_in_use():
        window = next((w for w in windows if w.scene.session_uid == job.scene), None)
        if window is None:
            abandon()
            return None
        deadline = time.monotonic() + _TURN_SECONDS
        with bpy.context.temp_override(window=window):
            while _advance(job) and not job.done and time.monotonic() < deadline:
                pass
    return _TICK_SECONDS if state.job else None


def _advance(job: Job) -> bool:
    """Take one step. False if the job is only waiting."""
    from ..workers import TaskError

    worker().pool.poll()
    try:
        progress = next(job.steps)
    except StopIteration as end:
        job.message = end.value
        abandon()
        if out_of_date(bpy.context.scene.coseg):  # a seed was added meanwhile
            update()
    except CosegError as error:
        abandon()
        if isinstance(error, TaskError):
            print(error.details, file=sys.stderr)
            worker().stop()
        state.error = job.error = str(error)
    except BaseException:
        close()
        raise
    else:
        if progress is None:
            return False
        if (job.text, job.share) != (progress.text, progress.share):
            job.text, job.share = progress.text, progress.share
            viewport.redraw_sidebars()
    return True
