"""Labelled faces: from what users already have, from a result, or from the selection."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Literal

import bpy
import numpy as np

from ...engine.labelling.annotation import UNKNOWN
from ...errors import CosegError, naming_errors
from ...parts import nth_colour
from ..attributes import corner_faces, corner_vertices, face_sizes, read_on_faces
from ..geometry import by_owner, face_range, join_pieces, number_materials
from ..pieces import Piece, read_pieces, settled_mesh
from ..results.faces import gather_result, settle_face_maps, store_result, stored_result
from ..shapes import SceneShape, has_own_mesh
from ..storage.copies import editable_holders, ensure_copy, holders_of
from ..storage.example import Labelled, store_example, stored_example, tidy
from ..storage.groups import read_weights, user_groups
from ..storage.modes import editing, object_mode
from ..storage.placement import by_mesh, face_sources, vote
from ..temporary import temporary_data

Source = Literal["MATERIALS", "FACE_SETS", "VERTEX_GROUPS", "RESULT"]

_LEAST_WEIGHT = 0.25  # a face's mean weight in the group that it takes


def example_from(shape: SceneShape, source: Source) -> tuple[str, ...]:
    """Replace the shape's example. Returns its parts."""
    with object_mode([shape]), read_pieces(shape) as pieces:
        read, lack = _SOURCES[source]
        labels, names = read(pieces)
        if (labels == UNKNOWN).all():
            raise CosegError(lack)
        return _place(pieces, labels, names)


def set_example(shape: SceneShape, labels: np.ndarray, names: Sequence[str]) -> tuple[str, ...]:
    """Replace the shape's example with labels for the faces that `reading` gives."""
    with object_mode([shape]), read_pieces(shape) as pieces:
        if len(labels) != (count := pieces[-1].face_range.stop):
            raise CosegError(f"it has {count:,} faces, but there are {len(labels):,} labels.")
        return _place(pieces, np.asarray(labels, int), names)


def label_faces(pieces: list[Piece], labels: np.ndarray, names: Sequence[str]) -> None:
    """Replace the example of the pieces' shape, which must be in Object Mode."""
    geometry = join_pieces(pieces)
    for owner in by_owner(pieces):
        for holder in filter(has_own_mesh, holders_of(owner)):
            _unlabel(holder)
    for sharing in by_mesh(pieces):
        if outcome := vote(sharing, geometry, labels):
            store_example(sharing[0].owner.data, outcome.labels, names)
        elif any((labels[piece.face_range] != UNKNOWN).any() for piece in sharing):
            for own in by_owner(sharing).values():
                store_example(ensure_copy(own).data, labels[face_range(own)], names)


def assign_selected(shape: SceneShape, part: str | None) -> int:
    """Label the selected faces, or with None unlabel them. Returns how many there are.

    In Edit Mode only the objects being edited count. A stored result shows the change at once.
    """
    holders = editable_holders([shape])
    if bpy.context.mode == "EDIT_MESH":
        holders = [obj for obj in holders if obj.data.is_editmode]
    count = 0
    with naming_errors(shape.name), object_mode([shape]):
        for obj in holders:
            selected = read_on_faces(obj.data, ".select_poly", False)
            count += int(selected.sum())
            if selected.any():
                labels, names = stored_example(obj.data)
                labels[selected] = UNKNOWN if part is None else len(names)
                store_example(obj.data, labels, [*names, part or ""])
                if part is not None:
                    _correct_result(obj, selected, part)
    return count


def clear_example(shape: SceneShape) -> None:
    with editing([shape]) as holders:
        for obj in holders:
            _unlabel(obj)


def _unlabel(obj: bpy.types.Object) -> None:
    settle_face_maps(obj)
    store_example(obj.data, np.full(len(obj.data.polygons), UNKNOWN), [])


def gather_example(pieces: list[Piece]) -> tuple[np.ndarray | None, tuple[str, ...]]:
    """Labels for the pieces' faces, or None, and their names."""
    labels = np.full(pieces[-1].face_range.stop, UNKNOWN)
    names: list[str] = []
    with temporary_data() as keep:
        for obj, faces, own in face_sources(pieces, stale_too=True):
            stored, own_names = stored_example(settled_mesh(obj, keep))
            known = stored[own] != UNKNOWN
            labels[faces[known]] = stored[own[known]] + len(names)
            names += own_names
    labels, used = tidy(labels, names)
    return labels if used else None, used


def _place(pieces: list[Piece], labels: np.ndarray, names: Sequence[str]) -> tuple[str, ...]:
    labels, used = tidy(labels, names)
    label_faces(pieces, labels, used)
    return used


def _correct_result(obj: bpy.types.Object, faces: np.ndarray, part: str) -> None:
    if (result := stored_result(obj.data)) is None:
        return
    if part not in result.parts:
        colours = (*result.colours, nth_colour(len(result.parts)))
        result = replace(result, parts=(*result.parts, part), colours=colours)
    result.faces[faces], result.confidence[faces] = result.parts.index(part), 1
    store_result(obj.data, result)


def _from_materials(pieces: list[Piece]) -> Labelled:
    """Blender's ".001" is dropped: each imported model brings its own copy of a material."""
    materials, labels = number_materials(pieces)
    names = [re.sub(r"(?<=.)\.\d{3,}$", "", m.name) if m else "" for m in materials]
    empty = np.array([material is None for material in materials])
    return np.where(empty[labels], UNKNOWN, labels), names


def _from_face_sets(pieces: list[Piece]) -> Labelled:
    sets = np.concatenate([read_on_faces(piece.mesh, ".sculpt_face_set") for piece in pieces])
    numbers, labels = np.unique(sets, return_inverse=True)
    return np.where(sets > 0, labels, UNKNOWN), [f"Face Set {number}" for number in numbers]


def _from_vertex_groups(pieces: list[Piece]) -> Labelled:
    labels = np.full(pieces[-1].face_range.stop, UNKNOWN)
    names: list[str] = []
    for piece in pieces:
        mesh = piece.mesh
        groups = user_groups(piece.owner) if piece.owner.type == "MESH" else []
        if not groups:
            continue
        vertices, indices, weights = read_weights(mesh)
        corners, faces, sizes = corner_vertices(mesh), corner_faces(mesh), face_sizes(mesh)
        weighted = np.isin(corners, vertices[np.isin(indices, [g.index for g in groups])])
        inside = np.bincount(faces, weighted) == sizes  # not those that merely touch a group
        best = np.where(inside & (piece.origins() >= 0), _LEAST_WEIGHT * sizes, np.inf)
        for group in groups:
            member = indices == group.index
            of_vertex = np.bincount(vertices[member], weights[member], len(mesh.vertices))
            total = np.bincount(faces, of_vertex[corners])
            labels[piece.face_range][total > best] = len(names)
            best = np.maximum(best, total)
            names.append(group.name)
    return labels, names


def _from_result(pieces: list[Piece]) -> Labelled:
    result = gather_result(pieces)
    return (np.array([UNKNOWN]), []) if result is None else (result.faces, result.parts)


_SOURCES: dict[Source, tuple[Callable[[list[Piece]], Labelled], str]] = {
    "MATERIALS": (_from_materials, "its faces have no materials. Assign one for each part."),
    "FACE_SETS": (_from_face_sets, "it has no face sets. Draw them in Sculpt Mode."),
    "VERTEX_GROUPS": (_from_vertex_groups, "no vertex group spans a face. Assign whole faces."),
    "RESULT": (_from_result, "it has no result to accept. Segment it first."),
}
