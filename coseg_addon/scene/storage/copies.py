"""Evaluated copies: where Coseg's data goes when an object's own mesh cannot hold it.

They are in no scene, so no exporter or render sees them.
"""

import bpy
import numpy as np

from ...engine.arrays import nearest
from ..attributes import (
    append_meshes,
    corner_vertices,
    face_centres,
    positions,
    remove_attribute,
    set_materials,
    write_attribute,
)
from ..geometry import number_materials
from ..pieces import Piece, settled_mesh, transform
from ..shapes import COPY_MARK, SceneShape, has_own_mesh, is_copy
from ..temporary import remove_blocks, temporary_data
from .clicks import anchor_clicks
from .example import store_example, stored_example
from .groups import remove_seed_group, seed_groups
from .ownership import PROPERTIES, own_attributes
from .record import Record, load_record, save_record

COLLECTION = "Coseg Copies"


_names: dict[tuple[int, int], dict[int, str]] = {}  # of the copies by owner, for one collection


def copy_of(owner: bpy.types.Object) -> bpy.types.Object | None:
    if (collection := bpy.data.collections.get((COLLECTION, None))) is None:
        return None
    if (key := (collection.session_uid, len(collection.objects))) not in _names:
        forget_copies()
        _names[key] = {
            obj[COPY_MARK].session_uid: obj.name for obj in collection.objects if is_copy(obj)
        }
    if (name := _names[key].get(owner.session_uid)) is None:
        return None
    if (copy := collection.objects.get(name)) and copy.get(COPY_MARK) == owner:
        return copy
    forget_copies()
    return copy_of(owner)


def forget_copies() -> None:
    """After anything that may have changed which there are, such as an undo."""
    _names.clear()


def take_copies_out_of_scenes() -> None:
    """Format 1 kept them there, as their owners' children. Also drops those of deleted owners."""
    if (collection := bpy.data.collections.get((COLLECTION, None))) is None:
        return
    for obj in collection.objects:
        if COPY_MARK in obj and obj.parent is not None:
            obj[COPY_MARK], obj.parent = obj.parent, None
    strays = [
        obj for obj in collection.objects if not (is_copy(obj) and obj[COPY_MARK].users_collection)
    ]
    for holder in (*bpy.data.collections, *(scene.collection for scene in bpy.data.scenes)):
        if holder.library is None and collection in holder.children[:]:
            for obj in strays:  # the user's own by now
                if holder not in obj.users_collection:
                    holder.objects.link(obj)
            holder.children.unlink(collection)
    for obj in strays:
        collection.objects.unlink(obj)
    collection.use_fake_user = True
    forget_copies()


def holders_of(owner: bpy.types.Object) -> list[bpy.types.Object]:
    """The objects whose meshes may have data for this one: its copy, if any, then itself."""
    return [obj for obj in (copy_of(owner), owner) if obj and obj.type == "MESH"]


def editable_holders(shapes: list[SceneShape]) -> list[bpy.types.Object]:
    """One object for each mesh of these shapes that Coseg may change."""
    holders = (holder for shape in shapes for obj in shape.objects for holder in holders_of(obj))
    return list({obj.data: obj for obj in holders if has_own_mesh(obj)}.values())


def matches(copy: bpy.types.Object, pieces: list[Piece]) -> bool:
    """Whether the copy still has the faces of its owner's pieces."""
    offset = pieces[0].first_vertex
    corners = [corner_vertices(piece.mesh) + (piece.first_vertex - offset) for piece in pieces]
    with temporary_data() as keep:
        mesh = settled_mesh(copy, keep)
        same_count = len(mesh.vertices) == sum(len(piece.mesh.vertices) for piece in pieces)
        return same_count and np.array_equal(corner_vertices(mesh), np.concatenate(corners))


def nearest_faces(copy: bpy.types.Object, pieces: list[Piece]) -> np.ndarray:
    """For each face of the pieces, the nearest one of a copy that no longer matches them."""
    to_owner = np.linalg.pinv(pieces[0].owner_matrix)
    centres = [transform(to_owner @ piece.matrix, face_centres(piece.mesh)) for piece in pieces]
    return nearest(face_centres(copy.data), np.nan_to_num(np.concatenate(centres)))


def ensure_copy(pieces: list[Piece]) -> bpy.types.Object:
    """An up-to-date copy of one owner's pieces."""
    owner = pieces[0].owner
    copy = copy_of(owner)
    if copy is None:
        copy = bpy.data.objects.new(f"{owner.name} (Coseg)", _joined(pieces))
        copy[COPY_MARK] = owner  # not its parent, whose children glTF would export
        _collection().objects.link(copy)
        forget_copies()
        strip_coseg_data(copy)
    elif matches(copy, pieces):
        write_attribute(copy.data, "position", "FLOAT_VECTOR", "POINT", _local_vertices(pieces))
        copy.data.update()
    else:
        stale, clicks = copy.data, load_record(copy.data).clicks
        (labels, names), nearest = stored_example(stale), nearest_faces(copy, pieces)
        copy.data = _joined(pieces)
        bpy.data.meshes.remove(stale)
        strip_coseg_data(copy)
        record = Record()
        anchor_clicks(copy, record, clicks, same_vertices=False)
        save_record(copy.data, record)
        store_example(copy.data, labels[nearest], names)
    return copy


def remove_copy(copy: bpy.types.Object) -> None:
    remove_blocks([copy, copy.data])
    forget_copies()
    collection = bpy.data.collections[COLLECTION, None]
    if not collection.all_objects:
        bpy.data.collections.remove(collection)


def strip_coseg_data(obj: bpy.types.Object) -> None:
    for name in own_attributes(obj.data):
        remove_attribute(obj.data, name)
    for part in seed_groups(obj, Record()):
        remove_seed_group(obj, Record(), part)
    for name in PROPERTIES:
        obj.data.pop(name, None)


def _collection() -> bpy.types.Collection:
    collection = bpy.data.collections.get((COLLECTION, None))
    collection = collection or bpy.data.collections.new(COLLECTION)
    collection.use_fake_user = True
    return collection


def _local_vertices(pieces: list[Piece]) -> np.ndarray:
    to_owner = np.linalg.pinv(pieces[0].owner_matrix)
    return np.concatenate([transform(to_owner @ p.matrix, positions(p.mesh)) for p in pieces])


def _joined(pieces: list[Piece]) -> bpy.types.Mesh:
    """With the pieces' materials, UVs and attributes; the first gives names to vertex groups."""
    mesh = pieces[0].mesh.copy()
    mesh.name = f"{pieces[0].owner.name} (Coseg)"
    if len(pieces) > 1:
        append_meshes(mesh, (piece.mesh for piece in pieces[1:]))
    materials, slots = number_materials(pieces)
    set_materials(mesh, materials if any(materials) else [], slots)
    write_attribute(mesh, "position", "FLOAT_VECTOR", "POINT", _local_vertices(pieces))
    mesh.update()
    return mesh
