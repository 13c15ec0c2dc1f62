"""Putting results on the shapes, in the panel's list and in the overlay."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import bpy
import numpy as np

from ..errors import CosegError
from ..parts import BACKGROUND
from ..scene.pieces import only_writing_results
from ..scene.read.reading import Reading, reading
from ..scene.results.faces import StoredResult, gather_result, write_on_pieces
from ..scene.shapes import SceneShape
from ..scene.storage.modes import object_mode
from . import history, overview, part_list, surveys, viewport
from .run import SceneRun, check_unchanged

_WORTH_A_FLASH = 0.002  # of the surface


def write(
    run: SceneRun, labelled: Mapping[str, history.Labelled], quiet: str | None = None
) -> None:
    """It leaves Edit Mode at most once, and only for a shape that gets a result.

    What changes flashes, unless `quiet` is None or names the shape.
    """

    def excusing(name: str, work: Callable[[], object]) -> bool:
        try:
            work()
        except CosegError as error:
            run.fail(name, error)
        return name not in run.failed

    def check(name: str) -> None:
        if any(obj.mode != "OBJECT" for obj in run.shape(name).objects):
            with reading(run.shape(name)) as read:
                check_unchanged(read.fingerprint, labelled[name].fingerprint)

    labelled = dict(labelled)
    with surveys.own_changes():
        shapes = [run.shape(name) for name in labelled if excusing(name, partial(check, name))]
        with object_mode(shapes), only_writing_results():
            for shape in shapes:
                flashes = quiet not in (None, shape.name)
                excusing(shape.name, partial(_write_shape, shape, labelled[shape.name], flashes))


def store(
    read: Reading, faces: np.ndarray, confidence: np.ndarray, parts: Sequence[str]
) -> list[str]:
    """In Object Mode, among `surveys.own_changes`. Gives notes for the user."""
    colours = tuple(part_list.ensure(bpy.context.scene.coseg, part).colour[:] for part in parts)
    notes = write_on_pieces(read.pieces, StoredResult(faces, confidence, tuple(parts), colours))
    if tint := surveys.known.tints.get(read.shape.name):
        tint.show(faces, confidence, parts)
    elif not bpy.app.background:
        overview.tint_of(read.shape, read)
    viewport.redraw()
    return notes


def conclude(run: SceneRun) -> None:
    entry = history.Entry(dict(run.labelled), run.errors)
    history.remember(run.key, entry)
    record(run, entry)


def record(run: SceneRun, entry: history.Entry) -> None:
    settings = bpy.context.scene.coseg
    for index, name in reversed(list(enumerate(settings.outcomes.keys()))):
        if name not in run.names and name not in entry.errors:
            settings.outcomes.remove(index)
    for name, error in entry.errors.items():
        outcome_of(name).error = error
    # They came in as the workers finished, which differs from run to run.
    for place, name in enumerate(sorted(settings.outcomes.keys())):
        settings.outcomes.move(settings.outcomes.find(name), place)
    settings.edits_shown = run.edits
    unused = [BACKGROUND not in own.answer.parts for own in entry.labelled.values()]
    if BACKGROUND in settings.parts and any(unused):
        part_list.drop(settings, BACKGROUND)
    overview.invalidate()


def outcome_of(name: str) -> bpy.types.PropertyGroup:
    outcomes = bpy.context.scene.coseg.outcomes
    if name not in outcomes:
        outcomes.add().name = name
    return outcomes[name]


def _write_shape(shape: SceneShape, own: history.Labelled, flashes: bool) -> None:
    result, parts, share = own.answer.result, own.answer.parts, 0.0
    with reading(shape) as read:
        check_unchanged(read.fingerprint, own.fingerprint)
        before = gather_result(read.pieces) if flashes else None
        notes = store(read, result.faces, result.confidence, parts)
        if before:
            numbers = np.array([*(parts.index(p) if p in parts else -1 for p in before.parts), -1])
            changed = numbers[before.faces] != result.faces
            share = (
                float(np.average(changed, weights=read.geometry.face_areas()))
                if changed.any()
                else 0
            )
            if share > _WORTH_A_FLASH and (tint := surveys.known.tints.get(shape.name)):
                tint.flash(changed)
    outcome = outcome_of(shape.name)
    outcome.doubt, outcome.outlier, outcome.error = result.doubt, result.outlier, ""
    outcome.background, outcome.notes = own.answer.background, "\n".join([*own.warnings, *notes])
    outcome.turn = np.zeros(9) if result.turn is None else result.turn.ravel()
    outcome.changed, outcome.by_hand = share * (share > _WORTH_A_FLASH), False
