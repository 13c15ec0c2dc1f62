"""The jobs that learn and label. Each returns a line for the status bar."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import bpy

from .. import weights
from ..engine.plan import ANALYSING, Progress, Steps, learning_set
from ..errors import CosegError
from ..parts import BACKGROUND
from ..runner import tasks as shared_tasks
from ..runner.workers.task import report_progress
from ..wording import counted
from . import history, overview, session, surveys, tasks, viewport
from .run import SceneRun
from .writing import conclude, record, write

OUTLINING = "Outlining"
# Each write makes Blender go through the scene and draw it, so results wait a little for others.
_WRITTEN_TOGETHER, _WRITING_SECONDS = 10, 1.0


def segment(names: Sequence[str]) -> Steps[str]:
    """Nothing is written before the last step, so that a cancelled run leaves no trace."""
    surveys.forget()
    run = SceneRun(names)
    yield from run.prepare()
    asked = run.names
    if not run.parts and not run.errors and (earlier := segmented_names() - set(asked)):
        run = SceneRun({*asked, *earlier})  # new shapes are labelled from what the others teach
    yield from run.get_model()
    yield from run.label(asked, run.label_shape)
    write(run, run.labelled)
    if not run.labelled:
        raise run.first_error()
    conclude(run)
    show_parts()
    session.then(outline(run, run.labelled))
    failed = f"; {len(run.errors)} failed, see the list of shapes" if run.errors else ""
    return f"Segmented {counted(len(run.labelled), 'shape')}{failed}"


def correct(first: str) -> Steps[str]:
    """Show one shape at once under the old model, then learn again and update every shape."""
    run = SceneRun(segmented_names(first))
    if first in run.names and run.has_some_model():
        with suppress(CosegError):  # the full pass decides
            yield from run.label_shape(first)
            write(run, run.labelled)
            yield Progress(ANALYSING, 0)
    yield from run.get_model()
    by_hand = {own.name for own in bpy.context.scene.coseg.outcomes if own.by_hand} - {first}
    seen = viewport.in_view(overview.shapes_named(set(run.names)))
    names = sorted(
        set(run.names) - by_hand, key=lambda name: (name != first, name not in seen, name)
    )
    # With several in Edit Mode, each would leave it and return.
    meanwhile = sum(obj.mode != "OBJECT" for obj in bpy.context.view_layer.objects) < 2
    unwritten: list[str] = []
    written_at = time.monotonic()

    def write_some() -> None:
        write(run, {name: run.labelled[name] for name in unwritten}, first)
        unwritten.clear()

    def label(name: str) -> Steps[None]:
        nonlocal written_at
        yield from run.label_shape(name)
        unwritten.append(name)
        overdue = time.monotonic() > written_at + _WRITING_SECONDS
        if meanwhile and (overdue or len(unwritten) == _WRITTEN_TOGETHER):
            write_some()
            written_at = time.monotonic()

    yield from run.label(names, label)
    write_some()
    conclude(run)
    session.then(outline(run, run.labelled))
    return ""


def restore() -> Steps[str]:
    """After undo or redo: the parts that these seeds gave, or new ones if those no longer fit."""
    run, entry = SceneRun(segmented_names()), history.recall()
    if entry and entry.labelled.keys() | entry.errors.keys() <= set(run.names):
        parts = {part for own in entry.labelled.values() for part in own.answer.parts}
        listed = {BACKGROUND, *bpy.context.scene.coseg.parts.keys()}
        if parts <= listed and parts - {BACKGROUND} >= overview.refresh().annotated_parts - {
            BACKGROUND
        }:
            write(run, entry.labelled)
            if not run.errors:
                record(run, entry)
                session.then(outline(run, entry.labelled))
                return ""
    return (yield from correct(""))


def outline(run: SceneRun, labelled: Mapping[str, history.Labelled]) -> Steps[str]:
    """Give the overlay the borders that run through faces."""

    def refine(name: str) -> Steps[None]:
        tint, answer = surveys.known.tints.get(name), labelled[name].answer
        if tint and run.survey(name).textured and name in run.crew.holdings:
            borders = yield from run.on_shape(name, tasks.borders, answer.result)
            if (tint.faces == answer.result.faces).all() and tuple(tint.parts) == answer.parts:
                tint.refine(borders)
                viewport.redraw()

    yield from run.each(OUTLINING, list(labelled), refine)
    return ""


def analyse_ahead() -> Steps[str]:
    """While the user places the first seeds."""
    run = SceneRun([shape.name for shape in overview.chosen_shapes()])
    yield from run.prepare()
    named = {name: own.parts for name, own in run.annotated.items()}
    yield from run.each(ANALYSING, learning_set(named, (), run.settings), run.analyse_shape)
    return ""


def suggest(names: Sequence[str], wanted: int) -> Steps[str]:
    surveys.forget()
    run = SceneRun(names)
    yield from run.prepare()
    labelled = [name for name, own in run.annotated.items() if own.parts]
    doubts = {outcome.name: outcome.doubt for outcome in bpy.context.scene.coseg.outcomes}
    if (suggested := (yield from run.suggest(wanted, labelled, doubts))) is None:
        raise run.first_error()
    overview.current.suggested = suggested
    if not suggested:
        return "Every shape already has seeds or is an example"
    return f"Label these next: {', '.join(suggested)}"


def save_model(path: Path) -> Steps[str]:
    surveys.forget()
    run = SceneRun(segmented_names())
    yield from run.get_model()
    assert run.crew.model
    colours = {part.name: tuple(part.colour) for part in bpy.context.scene.coseg.parts}
    yield from run.pool.submit(shared_tasks.save_model, run.crew.model, path, colours).awaited()
    return f"Saved {path.name}"


def download(folder: Path) -> Steps[str]:
    task = session.crew().pool.submit(weights.download, folder, weights.URL, report_progress)
    try:
        while not task.done:
            yield Progress(f"Downloading {weights.SIZE / 1e6:.0f} MB", task.progress)
            yield None
    finally:
        task.cancel()
    task.result()
    return "Downloaded the weights for Image Features"


def segmented_names(*more: str) -> set[str]:
    """The shapes of the last run, whatever has been selected since."""
    settings = bpy.context.scene.coseg
    if settings.source == "COLLECTION" or not settings.outcomes:
        return {shape.name for shape in overview.chosen_shapes()}
    return {shape.name for shape in overview.shapes_named({*settings.outcomes.keys(), *more})}


def show_parts() -> None:
    if not bpy.app.background and bpy.context.scene.coseg.look == "ORIGINAL":
        bpy.context.scene.coseg.look = "PARTS"
