"""Evaluated copies: where Coseg's data goes when an object's own mesh cannot hold it."""

import bpy
import numpy as np

from .attributes import corner_vertices, positions, remove_attribute, set_materials, write_attribute
from .clicks import anchor_clicks
from .geometry import number_materials
from .groups import remove_seed_group, seed_groups
from .paints import is_own_attribute
from .pieces import Piece, settled_mesh, transform
from .shapes import COPY_MARK, SceneShape, has_own_mesh, is_copy
from .stored import RECORD, Record, load_record, save_record
from .temporary import remove_blocks, temporary_data

COLLECTION = "Coseg Copies"


def copy_of(owner: bpy.types.Object) -> bpy.types.Object | None:
    collection = bpy.data.collections.get((COLLECTION, None))
    copies = collection.objects if collection else ()
    return next((obj for obj in copies if obj.parent == owner and is_copy(obj)), None)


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


def ensure_copy(pieces: list[Piece]) -> bpy.types.Object:
    """An up-to-date copy of one owner's pieces. It is the owner's child, and never renders."""
    owner = pieces[0].owner
    copy = copy_of(owner)
    if copy is None:
        copy = bpy.data.objects.new(f"{owner.name} (Coseg)", _joined(pieces))
        copy[COPY_MARK], copy.parent = True, owner
        copy.hide_render = copy.hide_viewport = copy.show_in_front = True
        _collection().objects.link(copy)
        strip_coseg_data(copy)
    elif matches(copy, pieces):
        write_attribute(copy.data, "position", "FLOAT_VECTOR", "POINT", _local_vertices(pieces))
        copy.data.update()
    else:
        stale, clicks = copy.data, load_record(copy.data).clicks
        copy.data = _joined(pieces)
        bpy.data.meshes.remove(stale)
        strip_coseg_data(copy)
        record = Record()
        anchor_clicks(copy, record, clicks, same_vertices=False)
        save_record(copy.data, record)
    return copy


def remove_copy(copy: bpy.types.Object) -> None:
    remove_blocks([copy, copy.data])
    collection = bpy.data.collections[COLLECTION, None]
    if not collection.all_objects:
        bpy.data.collections.remove(collection)


def strip_coseg_data(obj: bpy.types.Object) -> None:
    for name in filter(is_own_attribute, obj.data.attributes.keys()):
        remove_attribute(obj.data, name)
    for part in seed_groups(obj, Record()):
        remove_seed_group(obj, Record(), part)
    for name in [name for name in obj.data.keys() if name.startswith(RECORD)]:  # noqa: SIM118
        del obj.data[name]


def _collection() -> bpy.types.Collection:
    collection = bpy.data.collections.get((COLLECTION, None))
    collection = collection or bpy.data.collections.new(COLLECTION)
    if collection not in bpy.context.scene.collection.children_recursive:
        bpy.context.scene.collection.children.link(collection)
    return collection


def _local_vertices(pieces: list[Piece]) -> np.ndarray:
    to_owner = np.linalg.pinv(pieces[0].owner_matrix)
    return np.concatenate([transform(to_owner @ p.matrix, positions(p.mesh)) for p in pieces])


def _joined(pieces: list[Piece]) -> bpy.types.Mesh:
    """With the pieces' materials, UVs and attributes; the first gives names to vertex groups."""
    mesh = pieces[0].mesh.copy()
    mesh.name = f"{pieces[0].owner.name} (Coseg)"
    if len(pieces) > 1:
        import bmesh  # it exists only once bpy is loaded

        joined = bmesh.new()
        try:
            for piece in pieces:
                joined.from_mesh(piece.mesh)
            joined.to_mesh(mesh)
        finally:
            joined.free()
    materials, slots = number_materials(pieces)
    set_materials(mesh, materials if any(materials) else [], slots)
    write_attribute(mesh, "position", "FLOAT_VECTOR", "POINT", _local_vertices(pieces))
    mesh.update()
    return mesh
