"""Find Parts, and the slider that goes from few parts to many without another run."""

import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..engine.labelling.annotation import UNKNOWN
from ..engine.plan import Annotated, Steps
from ..errors import CosegError
from ..parts import Found, nth_colour
from ..scene.annotations.examples import label_faces
from ..scene.pieces import only_writing_results
from ..scene.read.reading import reading
from ..scene.shapes import SceneShape
from ..scene.storage.modes import object_mode
from ..wording import counted
from . import history, overview, part_list, session, surveys, writing
from .jobs import show_parts
from .run import SceneRun

_FINEST = 20  # parts at the slider's end


@dataclass(frozen=True)
class _Levels:
    found: Found
    finest: dict[str, history.Labelled]
    recall: dict[str, Callable[[], SceneShape | None]]
    areas: np.ndarray  # of the finest parts


def find_parts(names: Sequence[str], count: int) -> Steps[str]:
    surveys.forget()
    run, again = SceneRun(names), bool(bpy.context.scene.coseg.found)
    if bpy.context.scene.coseg.model_path:
        raise CosegError("The saved file decides the parts. Stop using it, under Examples.")
    yield from run.prepare()
    if not again and (marked := [name for name, own in run.annotated.items() if own.parts]):
        raise CosegError(f"{marked[0]} has seeds or labelled faces. Press Segment, or remove them.")
    run.annotated, run.parts = dict.fromkeys(run.names, Annotated()), ()
    run.settings = replace(run.settings, method="auto", parts=max(count, _FINEST))
    if not (yield from run.learn()):
        raise run.first_error()
    yield from run.label(run.names, run.label_shape)
    model, settings = run.crew.model, bpy.context.scene.coseg
    if not run.labelled:
        raise run.first_error()
    assert model and model.facts.found
    areas = np.sum([own.answer.shares for own in run.labelled.values()], axis=0)
    recall = {name: run.shape(name).recall() for name in run.labelled}
    settings.found = ""
    settings.part_count = min(count or model.facts.found.natural, len(areas))
    settings.found = secrets.token_hex(8)
    session.state.found[settings.found] = _Levels(model.facts.found, run.labelled, recall, areas)
    settings.edits += 1
    run.edits = settings.edits
    history.forget_redo()
    show_count()
    writing.record(run, history.Entry({}, run.errors))
    show_parts()
    return f"Found {counted(len(settings.parts), 'part')} on {counted(len(run.labelled), 'shape')}"


def show_count() -> None:
    """Write the level that the slider names. A few shapes become examples of it."""
    settings = bpy.context.scene.coseg
    if not isinstance(levels := session.state.found.get(settings.found), _Levels):
        return
    kept = np.arange(len(levels.areas))
    for into, gone in levels.found.merges[: max(len(kept) - settings.part_count, 0)]:
        kept[kept == gone] = into
    sizes = np.bincount(kept, levels.areas)
    ranked = [own for own in np.argsort(-sizes, kind="stable") if sizes[own]]
    numbers = np.array([ranked.index(own) if own in ranked else 0 for own in kept])
    parts = [f"part_{number + 1}" for number in range(len(ranked))]
    settings.parts.clear()
    # By the order in which they split off, so that a part keeps its colour as the slider moves.
    order = [
        levels.found.merges[-1][0] if levels.found.merges else 0,
        *(gone for _, gone in levels.found.merges[::-1]),
    ]
    for name, own in zip(parts, ranked, strict=True):
        part_list.ensure(settings, name, nth_colour(order.index(own)))
    settings.part_index = 0
    shapes = [shape for recall in levels.recall.values() if (shape := recall())]
    with surveys.own_changes(), object_mode(shapes), only_writing_results():
        for shape in shapes:
            _write(shape, levels, numbers, parts)
    overview.seeds_changed()


def _write(shape: SceneShape, levels: _Levels, numbers: np.ndarray, parts: list[str]) -> None:
    own, outcome = levels.finest[shape.name], writing.outcome_of(shape.name)
    faces, confidence = numbers[own.answer.result.faces], own.answer.result.confidence
    with reading(shape) as read:
        if read.geometry.face_count != len(faces):
            outcome.error = "it has changed since its parts were found. Find them again."
            return
        notes = writing.store(read, faces, confidence, parts)
        is_example = shape.name in levels.found.examples
        label_faces(read.pieces, faces if is_example else np.full(len(faces), UNKNOWN), parts)
    outcome.doubt = own.answer.result.doubt
    outcome.error = ""
    outcome.notes = "\n".join([*own.warnings, *notes])
