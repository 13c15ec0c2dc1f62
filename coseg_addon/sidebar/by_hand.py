"""Edits by hand. They show at once, and are kept as labelled faces, which teach other shapes."""

from collections.abc import Callable

import bpy
import numpy as np

from ..engine.labelling.annotation import UNKNOWN
from ..engine.plan import Steps
from ..errors import CosegError
from ..parts import BACKGROUND
from ..scene.annotations.examples import gather_example, label_faces
from ..scene.read.reading import reading
from ..scene.results.faces import gather_result
from ..scene.shapes import SceneShape
from ..scene.storage.modes import object_mode
from . import overview, part_list, session, surveys, tasks, viewport, writing
from .run import SceneRun
from .tints import Tint

Edit = Callable[[np.ndarray, int], np.ndarray]  # from labels (F,) and a part's number to new labels


def fresh_tint(shape: SceneShape) -> Tint:
    """One whose surface lies where the shape now does."""
    if (tint := surveys.known.tints.get(shape.name)) and tint.has_moved:
        del surveys.known.tints[shape.name]
    return overview.tint_of(shape)


def give_faces(shape: SceneShape, faces: np.ndarray, part: str) -> int:
    """Gives how many of the faces (F,) there are, with their mirror images if that is on."""
    if bpy.context.window_manager.coseg.mirror:
        faces = fresh_tint(shape).graph.mirrored(faces)
    return change(shape, part, lambda labels, number: np.where(faces, number, labels), faces)


def change(shape: SceneShape, part: str, edit: Edit, vouched: np.ndarray | None = None) -> int:
    """The faces that change, or else those vouched for, become labelled. Gives their number."""
    if not session.busy():
        session.abandon()
    settings, tint = bpy.context.scene.coseg, fresh_tint(shape)
    parts = list(dict.fromkeys([*tint.parts, part]))
    faces = edit(tint.faces, parts.index(part))
    touched = (faces != tint.faces) if vouched is None else vouched
    if not touched.any():
        return 0
    part_list.ensure(settings, part)
    with surveys.own_changes(), object_mode([shape]), reading(shape) as read:
        if read.geometry.face_count != len(faces):
            raise CosegError("it has changed meanwhile. Try again.")
        labels, names = gather_example(read.pieces)
        labels = np.full(len(faces), UNKNOWN) if labels is None else labels
        labels[touched] = np.where(faces == UNKNOWN, UNKNOWN, faces + len(names))[touched]
        had_result = gather_result(read.pieces) is not None and (faces != UNKNOWN).all()
        confidence = np.where(touched, 1, tint.confidence)
        if had_result:
            writing.store(read, faces, confidence, parts)
            outcome = writing.outcome_of(shape.name)
            outcome.by_hand = True
            unclaimed = (np.array(parts) == BACKGROUND)[faces]
            outcome.background = np.average(unclaimed, weights=tint.graph.areas)
            outcome.doubt = 1 - np.average(confidence, weights=tint.graph.areas)
        else:
            tint.show(faces, confidence, parts)
        label_faces(read.pieces, labels, [*names, *parts])
    if settings.look == "ORIGINAL" and not bpy.app.background:
        settings.look = "PARTS"
    viewport.redraw()
    return int(touched.sum())


def region_at(tint: Tint, face: int) -> np.ndarray:
    """(F,) what a fill on this face would take: never more than the part that the face has."""
    reach = bpy.context.window_manager.coseg.reach
    if tint.regions is None:  # until the shape is analysed
        islands = tint.graph.islands(tint.faces)
        return islands == islands[face]
    return tint.regions.around(face, tint.faces == tint.faces[face], tint.graph, tint.groups, reach)


def fetch_regions(name: str) -> Steps[str]:
    run = SceneRun([name])
    if run.names:
        regions = yield from run.on_shape(name, tasks.regions)
        if (tint := surveys.known.tints.get(name)) and len(regions.of_face) == len(tint.faces):
            tint.regions = regions
    return ""
