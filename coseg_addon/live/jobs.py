"""The jobs that learn and label. Each returns a line for the status bar."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import bpy

from .. import engine
from ..parts import BACKGROUND
from ..scene import looks
from ..scene.modes import object_mode
from ..scene.results import write_result
from ..scene.shapes import SceneShape
from ..scene.state import shape_state
from ..wording import counted
from . import history, overview, part_list
from .run import Labelled, Run, excusing, unchanged
from .worker import Steps

_LEARNING_SHARE = 0.75


def segment(names: Sequence[str]) -> Steps[str]:
    """Nothing is written before the last step, so that a cancelled run leaves no trace."""
    run = Run(names)
    yield from run.learn(0, _LEARNING_SHARE)
    labelled = yield from _label_then_write(run)
    if len(run.errors) == len(run.names):
        raise run.first_error()
    _conclude(run, labelled)
    if not bpy.app.background:
        bpy.context.scene.coseg.look = "PARTS"
    failed = f"; {len(run.errors)} failed, see the list of shapes" if run.errors else ""
    return f"Segmented {counted(len(run.names) - len(run.errors), 'shape')}{failed}"


def correct(first: str) -> Steps[str]:
    """Show one shape at once under the old model, then learn again and update every shape."""
    run = Run(segmented_names(first))
    if first and (answer := (yield from run.label_at_once(first))):
        _write({first: answer}, run.errors)
    yield from run.learn(0, _LEARNING_SHARE)
    labelled: dict[str, Labelled] = {}

    def show(name: str, own: Labelled) -> None:
        labelled[name] = own
        _write({name: own}, run.errors)

    if sum(obj.mode != "OBJECT" for obj in bpy.context.view_layer.objects) < 2:
        yield from run.label(
            sorted(run.names, key=lambda name: name != first), show, _LEARNING_SHARE
        )
    else:  # each shape in Edit Mode would leave it and return
        labelled = yield from _label_then_write(run)
    _conclude(run, labelled)
    return ""


def restore() -> Steps[str]:
    """After undo or redo: the parts that these seeds gave, or new ones if those no longer fit."""
    settings, entry = bpy.context.scene.coseg, history.recall()
    if entry and entry.labelled.keys() | entry.errors.keys() == segmented_names():
        parts = {part for own in entry.labelled.values() for part in own.parts}
        misfits: dict[str, str] = {}
        if parts <= {BACKGROUND, *settings.parts.keys()}:
            _write(entry.labelled, misfits)
            if not misfits:
                _record(entry, settings.edits)
                return ""
    return (yield from correct(""))


def suggest(names: Sequence[str], wanted: int) -> Steps[str]:
    run = Run(names)
    summaries = yield from run.summaries()
    if not summaries:
        raise run.first_error()
    labelled = [name for name, annotation in run.annotations.items() if annotation.parts]
    doubts = {outcome.name: outcome.doubt for outcome in bpy.context.scene.coseg.outcomes}
    overview.current.suggested = engine.suggest(summaries, wanted, labelled, doubts)
    if not overview.current.suggested:
        return "Every shape already has seeds or is an example"
    return f"Label these next: {', '.join(overview.current.suggested)}"


def save_model(path: Path) -> Steps[str]:
    run = Run(segmented_names())
    yield from run.learn(0, 1)
    colours = {part.name: tuple(part.colour) for part in bpy.context.scene.coseg.parts}
    yield from run.worker.call("save_model", path, colours)
    return f"Saved {path.name}"


def segmented_names(*more: str) -> set[str]:
    """The shapes of the last run, whatever has been selected since."""
    settings = bpy.context.scene.coseg
    if settings.source == "COLLECTION" or not settings.outcomes:
        return {shape.name for shape in overview.chosen_shapes()}
    return {shape.name for shape in overview.shapes_named({*settings.outcomes.keys(), *more})}


def _label_then_write(run: Run) -> Steps[dict[str, Labelled]]:
    labelled: dict[str, Labelled] = {}
    yield from run.label(run.names, labelled.__setitem__, _LEARNING_SHARE)
    _write(labelled, run.errors)
    return labelled


def _write(labelled: Mapping[str, Labelled], errors: dict[str, str]) -> None:
    """It leaves Edit Mode at most once, and only for a shape that gets a result."""
    shapes = []
    for name, own in labelled.items():
        with excusing(name, errors):
            shapes.append(unchanged(name, own.fingerprint))
    with object_mode(shapes):
        for shape in shapes:
            with excusing(shape.name, errors):
                _write_shape(shape, labelled[shape.name])


def _write_shape(shape: SceneShape, own: Labelled) -> None:
    settings = bpy.context.scene.coseg
    first_result = not shape_state(shape).has_result
    colours = [part_list.ensure(settings, part).colour[:] for part in own.parts]
    notes = write_result(shape, own.result.faces, own.result.confidence, own.parts, colours)
    if first_result and settings.look != "ORIGINAL":
        looks.show([shape], settings.look)
    outcome = _outcome(shape.name)
    outcome.doubt, outcome.outlier, outcome.error = own.result.doubt, own.result.outlier, ""
    outcome.background, outcome.notes = own.background, "\n".join([*own.warnings, *notes])


def _conclude(run: Run, labelled: Mapping[str, Labelled]) -> None:
    done = {name: own for name, own in labelled.items() if name not in run.errors}
    entry = history.Entry(done, run.errors)
    history.remember(run.key, entry)
    _record(entry, run.edits)


def _record(entry: history.Entry, edits: int) -> None:
    settings = bpy.context.scene.coseg
    for index, name in reversed(list(enumerate(settings.outcomes.keys()))):
        if name not in entry.labelled and name not in entry.errors:
            settings.outcomes.remove(index)
    for name, error in entry.errors.items():
        _outcome(name).error = error
    settings.edits_shown = edits
    unused = [BACKGROUND not in own.parts for own in entry.labelled.values()]
    if BACKGROUND in settings.parts and any(unused):
        part_list.drop(settings, BACKGROUND)
    overview.invalidate()


def _outcome(name: str) -> bpy.types.PropertyGroup:
    outcomes = bpy.context.scene.coseg.outcomes
    if name not in outcomes:
        outcomes.add().name = name
    return outcomes[name]
