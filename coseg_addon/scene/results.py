"""Parts, face maps, colours and confidence on Blender's meshes."""

from collections.abc import Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ..engine.annotation import UNKNOWN
from ..engine.mesh import Mesh
from ..errors import CosegError
from ..parts import Colour
from .attributes import read_array, read_on_faces, remove_attribute, write_attribute
from .copies import copy_of, ensure_copy, holders_of, remove_copy
from .geometry import by_owner, face_range, join_pieces
from .groups import seed_groups
from .looks import COLOUR, CONFIDENCE, WHITE, Look, look_of, paint_faces, shield_exports, show_on
from .modes import object_mode
from .pieces import Piece, read_pieces, settled_mesh
from .placement import Vote, by_mesh, disagree, face_sources, vote
from .shapes import SceneShape, has_own_mesh
from .stored import fitted_name, load_record, save_record
from .temporary import temporary_data

PART = "coseg_part"
FACE_MAP_PREFIX = "part:"


@dataclass(frozen=True, eq=False)
class StoredResult:
    faces: np.ndarray  # (F,) index into `parts`
    confidence: np.ndarray  # (F,) 0 to 1
    parts: tuple[str, ...]
    colours: tuple[Colour, ...]


def write_result(
    shape: SceneShape,
    faces: np.ndarray,
    confidence: np.ndarray,
    parts: Sequence[str],
    colours: Sequence[Colour],
) -> list[str]:
    """Store a result for the faces of `read_shape`. Returns notes for the user."""
    result = StoredResult(np.asarray(faces, int), confidence, tuple(parts), tuple(colours))
    notes = []
    with object_mode([shape]), read_pieces(shape, trace=True) as pieces:
        geometry = join_pieces(pieces)
        if len(faces) != geometry.face_count:
            raise CosegError(
                f"it now has {geometry.face_count:,} faces, but its result is for "
                f"{len(faces):,}. Segment it again."
            )
        look: Look = next((look_of(obj.data) for obj in result_objects(shape)), "ORIGINAL")
        for sharing in by_mesh(pieces):
            notes += _write_shared(sharing, geometry, result)
        for obj in result_objects(shape):
            show_on(obj, look)
    return notes


def result_objects(shape: SceneShape) -> list[bpy.types.Object]:
    """For each of the shape's objects that has a result, itself or its evaluated copy."""
    found = ([o for o in holders_of(owner) if has_result(o.data)] for owner in shape.objects)
    return [holders[0] for holders in found if holders]


def has_result(mesh: bpy.types.Mesh) -> bool:
    return PART in mesh.attributes and bool(load_record(mesh).parts)


def stored_result(mesh: bpy.types.Mesh) -> StoredResult | None:
    """For the mesh's own faces. A face that the user has added to a face map has that part."""
    if not has_result(mesh):
        return None
    record = load_record(mesh)
    stored = read_on_faces(mesh, PART).clip(0, len(record.parts) - 1)
    faces = stored.copy()
    for index, part in enumerate(record.parts):
        in_map = read_on_faces(mesh, fitted_name(FACE_MAP_PREFIX, part), False).astype(bool)
        faces[in_map & (stored != index)] = index
    colours = tuple(record.part_colours().values())
    return StoredResult(faces, read_on_faces(mesh, CONFIDENCE, 0.0), tuple(record.parts), colours)


def store_result(mesh: bpy.types.Mesh, result: StoredResult) -> None:
    if len(result.faces) != len(mesh.polygons):
        raise ValueError(f"{len(result.faces)} labels for {len(mesh.polygons)} faces")
    record = load_record(mesh)
    for part in set(record.parts) - set(result.parts):
        remove_attribute(mesh, fitted_name(FACE_MAP_PREFIX, part))
    record.parts = list(result.parts)
    record.colours = [[float(value) for value in colour] for colour in result.colours]
    save_record(mesh, record)
    write_attribute(mesh, PART, "INT", "FACE", result.faces)
    write_attribute(mesh, CONFIDENCE, "FLOAT", "FACE", result.confidence)
    for index, part in enumerate(result.parts):
        name = fitted_name(FACE_MAP_PREFIX, part)
        write_attribute(mesh, name, "BOOLEAN", "FACE", result.faces == index)
    shield_exports(mesh)
    paint_faces(mesh, COLOUR, np.array(result.colours), result.faces)


def read_result(shape: SceneShape) -> StoredResult | None:
    """For the faces of `read_shape`. Those with no stored part are UNKNOWN."""
    with read_pieces(shape, trace=True) as pieces:
        return gather_result(pieces)


def gather_result(pieces: list[Piece]) -> StoredResult | None:
    count = pieces[-1].face_range.stop
    labels, confidence = np.full(count, UNKNOWN), np.zeros(count, np.float32)
    colours: dict[str, Colour] = {}
    with temporary_data() as keep:
        for obj, faces, own in reversed(face_sources(pieces)):  # so that a copy has the last word
            if stored := stored_result(settled_mesh(obj, keep)):
                colours |= dict(zip(stored.parts, stored.colours, strict=True))
                numbers = np.array([list(colours).index(part) for part in stored.parts])
                labels[faces] = numbers[stored.faces[own]]
                confidence[faces] = stored.confidence[own]
    if not colours:
        return None
    return StoredResult(labels, confidence, tuple(colours), tuple(colours.values()))


def clear_result(obj: bpy.types.Object) -> None:
    show_on(obj, "ORIGINAL")
    record = load_record(obj.data)
    for name in (
        PART,
        CONFIDENCE,
        COLOUR,
        WHITE,
        *(fitted_name(FACE_MAP_PREFIX, p) for p in record.parts),
    ):
        remove_attribute(obj.data, name)
    record.parts, record.colours, record.result_of = [], [], ""
    save_record(obj.data, record)


def _write_shared(pieces: list[Piece], geometry: Mesh, result: StoredResult) -> list[str]:
    """For the objects of one shape that share a mesh."""
    owned = by_owner(pieces)
    first = pieces[0].owner
    outcome = vote(pieces, geometry, result.faces)
    taken = has_own_mesh(first) and _belongs_to_another(first.data, list(owned))
    if outcome is not None and taken and _contradicts(first.data, outcome, result.parts):
        outcome = None
    if outcome is not None and not taken:
        labels, confidence = outcome.labels.clip(0), outcome.mean(result.confidence)
        store_result(first.data, StoredResult(labels, confidence, result.parts, result.colours))
        record = load_record(first.data)
        record.result_of = first.name
        save_record(first.data, record)
    elif not taken and has_own_mesh(first) and has_result(first.data):
        clear_result(first)

    notes = []
    for owner, own in owned.items():
        copy = copy_of(owner)
        if outcome is None or (copy and _has_annotation(copy)):
            copy, faces = ensure_copy(own), face_range(own)
            labels, confidence = result.faces[faces], result.confidence[faces]
            store_result(copy.data, StoredResult(labels, confidence, result.parts, result.colours))
            notes.append(
                f"the parts of {owner.name!r} cannot go on its own faces, so they are on the "
                f"evaluated copy {copy.name!r}."
            )
        elif copy:
            remove_copy(copy)
    return notes


def _belongs_to_another(mesh: bpy.types.Mesh, owners: list[bpy.types.Object]) -> bool:
    """Whether the mesh has the result of a linked duplicate in another shape."""
    other = bpy.data.objects.get(load_record(mesh).result_of)
    return bool(other and other.data == mesh and other not in owners and has_result(mesh))


def _contradicts(mesh: bpy.types.Mesh, outcome: Vote, parts: tuple[str, ...]) -> bool:
    stored = stored_result(mesh)
    if stored is None or stored.parts != parts:
        return True
    areas = read_array(mesh.polygons, "area", np.float32)
    return disagree(outcome.labels.clip(0), stored.faces, areas)


def _has_annotation(copy: bpy.types.Object) -> bool:
    record = load_record(copy.data)
    return bool(record.example_parts or seed_groups(copy, record))
