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
from . import overview, part_list
from .run import Labelled, Run
from .worker import Steps

FORMAT_VERSION = 1
_LEARNING_SHARE = 0.75


def segment(names: Sequence[str]) -> Steps[str]:
    """Nothing is written before the last step, so that a cancelled run leaves no trace."""
    run = Run(names)
    yield from run.learn(0, _LEARNING_SHARE)
    yield from _label_then_write(run)
    if len(run.errors) == len(run.names):
        raise run.first_error()
    _conclude(run)
    if not bpy.app.background:
        bpy.context.scene.coseg.look = "PARTS"
    failed = f"; {len(run.errors)} failed, see the list of shapes" if run.errors else ""
    return f"Segmented {counted(len(run.names) - len(run.errors), 'shape')}{failed}"


def correct(first: str) -> Steps[str]:
    """Show one shape at once under the old model, then learn again and update every shape."""
    run = Run(segmented_names(first))
    if first and (answer := (yield from run.label_at_once(first))):
        _write(run, {first: answer})
    yield from run.learn(0, _LEARNING_SHARE)
    if sum(obj.mode != "OBJECT" for obj in bpy.context.view_layer.objects) < 2:
        in_turn = sorted(run.names, key=lambda name: name != first)
        yield from run.label(in_turn, lambda name, own: _write(run, {name: own}), _LEARNING_SHARE)
    else:  # each shape in Edit Mode would leave it and return
        yield from _label_then_write(run)
    _conclude(run)
    return ""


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


def _label_then_write(run: Run) -> Steps[None]:
    labelled: dict[str, Labelled] = {}
    yield from run.label(run.names, labelled.__setitem__, _LEARNING_SHARE)
    _write(run, labelled)


def _write(run: Run, labelled: Mapping[str, Labelled]) -> None:
    """It leaves Edit Mode at most once, and only for a shape that gets a result."""
    shapes = []
    for name in labelled:
        with run.excusing(name):
            shapes.append(run.unchanged(name))
    with object_mode(shapes):
        for shape in shapes:
            with run.excusing(shape.name):
                _write_shape(run, shape, labelled[shape.name])


def _write_shape(run: Run, shape: SceneShape, answer: Labelled) -> None:
    settings = bpy.context.scene.coseg
    name, result = shape.name, answer.result
    first_result = not shape_state(shape).has_result
    colours = [part_list.ensure(settings, part).colour[:] for part in answer.parts]
    notes = write_result(shape, result.faces, result.confidence, answer.parts, colours)
    if first_result and settings.look != "ORIGINAL":
        looks.show([shape], settings.look)
    outcome = _outcome(name)
    outcome.doubt, outcome.outlier, outcome.error = result.doubt, result.outlier, ""
    outcome.notes = "\n".join([*run.warnings[name], *notes])


def _conclude(run: Run) -> None:
    settings = bpy.context.scene.coseg
    for index, name in reversed(list(enumerate(settings.outcomes.keys()))):
        if name not in run.names:
            settings.outcomes.remove(index)
    for name, error in run.errors.items():
        _outcome(name).error = error
    settings.version, settings.edits_shown = FORMAT_VERSION, run.edits
    if BACKGROUND in settings.parts and run.parts and BACKGROUND not in run.parts:
        part_list.drop(settings, BACKGROUND)
    overview.invalidate()


def _outcome(name: str) -> bpy.types.PropertyGroup:
    outcomes = bpy.context.scene.coseg.outcomes
    if name not in outcomes:
        outcomes.add().name = name
    return outcomes[name]
