"""Parts, face maps, colours and confidence on Blender's meshes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count

import bpy
import numpy as np

from ...engine.geometry.mesh import Mesh
from ...engine.labelling.annotation import UNKNOWN
from ...errors import CosegError
from ...parts import Colour
from ..attributes import read_array, read_on_faces, remove_attribute, write_attribute
from ..geometry import by_owner, face_range, join_pieces
from ..pieces import Piece, read_pieces, settled_mesh
from ..shapes import SceneShape, has_own_mesh
from ..storage.copies import copy_of, ensure_copy, holders_of, remove_copy
from ..storage.example import added_to_face_maps, store_example, stored_example
from ..storage.groups import seed_groups
from ..storage.modes import object_mode
from ..storage.ownership import (
    COLOUR,
    CONFIDENCE,
    FACE_MAP_PREFIX,
    INSTANCE,
    PART,
    WHITE,
    face_maps,
)
from ..storage.placement import Vote, by_mesh, disagree, face_sources, vote
from ..storage.record import fitted_name, load_record, save_record
from ..temporary import temporary_data
from .display import paint_faces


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
    """Store a result for the faces that `reading` gives. Returns notes for the user."""
    result = StoredResult(np.asarray(faces, int), confidence, tuple(parts), tuple(colours))
    with object_mode([shape]), read_pieces(shape) as pieces:
        return write_on_pieces(pieces, result)


def write_on_pieces(pieces: list[Piece], result: StoredResult) -> list[str]:
    """Their shape must be in Object Mode."""
    geometry = join_pieces(pieces)
    if len(result.faces) != geometry.face_count:
        raise CosegError(
            f"it now has {geometry.face_count:,} faces, but its result is for "
            f"{len(result.faces):,}. Segment it again."
        )
    return [
        note for sharing in by_mesh(pieces) for note in _write_shared(sharing, geometry, result)
    ]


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
    faces = read_on_faces(mesh, PART).clip(0, len(record.parts) - 1)
    for part, added in added_to_face_maps(mesh).items():
        faces[added] = record.parts.index(part)
    colours = tuple(record.part_colours().values())
    return StoredResult(faces, read_on_faces(mesh, CONFIDENCE, 0.0), tuple(record.parts), colours)


def store_result(mesh: bpy.types.Mesh, result: StoredResult) -> None:
    if len(result.faces) != len(mesh.polygons):
        raise ValueError(f"{len(result.faces)} labels for {len(mesh.polygons)} faces")
    if added_to_face_maps(mesh):  # they live on as labelled faces
        store_example(mesh, *stored_example(mesh))
    record = load_record(mesh)
    names = face_maps(mesh, record)
    for part in names.keys() - set(result.parts):
        remove_attribute(mesh, names.pop(part))
    record.parts, record.face_maps = list(result.parts), {}
    record.colours = [[float(value) for value in colour] for colour in result.colours]
    if not np.array_equal(read_on_faces(mesh, PART, -1), result.faces):
        remove_attribute(mesh, INSTANCE)
        record.instances = []
    write_attribute(mesh, PART, "INT", "FACE", result.faces)
    write_attribute(mesh, CONFIDENCE, "FLOAT", "FACE", result.confidence)
    for index, part in enumerate(result.parts):
        choices = (fitted_name(FACE_MAP_PREFIX, part + ".part" * number) for number in count())
        name = names.get(part) or next(name for name in choices if name not in mesh.attributes)
        write_attribute(mesh, name, "BOOLEAN", "FACE", result.faces == index)
        if name != fitted_name(FACE_MAP_PREFIX, part):
            record.face_maps[part] = name
    save_record(mesh, record)
    paint_faces(mesh, np.array(result.colours), result.faces)


def gather_result(pieces: list[Piece]) -> StoredResult | None:
    """For the pieces' faces. Those with no stored part are UNKNOWN."""
    labels = np.full(pieces[-1].face_range.stop, UNKNOWN)
    confidence = np.zeros(len(labels), np.float32)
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
    record = load_record(obj.data)
    for name in (PART, CONFIDENCE, COLOUR, WHITE, INSTANCE, *face_maps(obj.data, record).values()):
        remove_attribute(obj.data, name)
    record.parts = []
    record.colours = []
    record.result_of = ""
    record.face_maps = {}
    record.instances = []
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
                f"the parts of {owner.name!r} cannot go on its own faces, so they are kept on an "
                "evaluated copy. Separate and Export use that."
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


def settle_face_maps(obj: bpy.types.Object) -> None:
    """Edits to the face maps become labelled faces."""
    if added_to_face_maps(obj.data) and (result := stored_result(obj.data)):
        store_result(obj.data, result)
