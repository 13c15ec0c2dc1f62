"""One mesh, and one object, for each part."""

from collections.abc import Iterable
from dataclasses import replace

import bpy
import numpy as np
from mathutils import Matrix

from ..attributes import corner_faces, corner_vertices, read_attribute
from ..groups import remove_seed_group, seed_groups
from ..modes import object_mode
from ..results import store_result, stored_result
from ..shapes import COPY_MARK, SceneShape, is_copy
from ..stored import fitted_name, load_record, save_record
from .editing import check_faces, corner_normals, edited, hold_normals, release_normals
from .labels import labelled_objects


def separate(shapes: Iterable[SceneShape]) -> list[bpy.types.Object]:
    """Replace each object by one per part. It is hidden, and they stay in its shape.

    This ends Edit or Sculpt Mode, as the objects that were in it are hidden.
    """
    with object_mode():
        objects = labelled_objects(shapes)
        for obj in objects:
            check_faces(obj.data, obj.name)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    return [piece for obj in objects for piece in _separate(obj)]


def _separate(obj: bpy.types.Object) -> list[bpy.types.Object]:
    result = stored_result(obj.data)
    assert result is not None
    original = obj.parent if is_copy(obj) else obj
    whole, pieces = obj.data.copy(), []
    hold_normals(whole, corner_normals(whole))
    for part, (mesh, faces) in split(whole, result.faces).items():
        release_normals(mesh)
        store_result(
            mesh, replace(result, faces=result.faces[faces], confidence=result.confidence[faces])
        )
        piece = obj.copy()
        piece.data = mesh
        piece.name = mesh.name = fitted_name("", f"{original.name}.{result.parts[part]}")
        piece.hide_viewport = piece.hide_render = False
        if piece.pop(COPY_MARK, None):
            piece.show_in_front = False
        _keep_own_seeds(piece, result.parts[part])
        if obj.parent is None:
            _follow(piece, obj)
        for collection in original.users_collection:
            collection.objects.link(piece)
        pieces.append(piece)
    _hand_over_selection(original, pieces)
    for replaced in {obj, original}:
        _hide(replaced)
    return pieces


def _keep_own_seeds(piece: bpy.types.Object, part: str) -> None:
    """A neighbour's seed on a shared vertex would otherwise claim this piece in the next run."""
    record = load_record(piece.data)
    for other in set(seed_groups(piece, record)) - {part}:
        remove_seed_group(piece, record, other)
    save_record(piece.data, record)


def _follow(piece: bpy.types.Object, parent: bpy.types.Object) -> None:
    """The parent now supplies the place and the motion that its copy came with."""
    piece.animation_data_clear()
    piece.constraints.clear()
    piece.parent = parent
    piece.delta_location = piece.delta_rotation_euler = (0, 0, 0)
    piece.delta_rotation_quaternion, piece.delta_scale = (1, 0, 0, 0), (1, 1, 1)
    piece.matrix_parent_inverse = piece.matrix_basis = Matrix()


def _hand_over_selection(obj: bpy.types.Object, pieces: list[bpy.types.Object]) -> None:
    objects = bpy.context.view_layer.objects
    if obj.select_get():
        for piece in pieces:
            piece.select_set(True)
    if objects.active == obj:
        objects.active = pieces[0]


def _hide(obj: bpy.types.Object) -> None:
    obj.hide_render = True
    if obj.name in bpy.context.view_layer.objects:
        obj.hide_set(True)


def split(mesh: bpy.types.Mesh, parts: np.ndarray) -> dict[int, tuple[bpy.types.Mesh, np.ndarray]]:
    """For each part, a mesh and which faces it has, in order. The given mesh becomes one of them.

    Halving the parts each time copies a face log(parts) times instead of once per part.
    """
    present = np.unique(parts)
    if len(present) == 1:
        return {int(present[0]): (mesh, np.arange(len(parts)))}
    lower, meshes = parts < present[len(present) // 2], {}
    for half, kept in ((mesh.copy(), lower), (mesh, ~lower)):
        _keep_faces(half, kept)
        for part, (piece, faces) in split(half, parts[kept]).items():
            meshes[part] = piece, np.flatnonzero(kept)[faces]
    return meshes


def _keep_faces(mesh: bpy.types.Mesh, kept: np.ndarray) -> None:
    """Loose vertices and edges belong to no part, and go too."""
    corners, origins = kept[corner_faces(mesh)], corner_vertices(mesh)
    vertices = np.bincount(origins[corners], minlength=len(mesh.vertices)) > 0
    corner_edges = np.asarray(read_attribute(mesh, ".corner_edge"))
    edges = np.bincount(corner_edges[corners], minlength=len(mesh.edges)) > 0
    # Most faces and edges go with one of their vertices. Each one that Python names is slow.
    edges |= ~vertices[read_attribute(mesh, ".edge_verts")].all(axis=1)
    faces = kept | (np.bincount(corner_faces(mesh), ~vertices[origins]) > 0)
    with edited(mesh) as editor:
        for items, spared in (
            (editor.faces, faces),
            (editor.edges, edges),
            (editor.verts, vertices),
        ):
            items.ensure_lookup_table()
            for item in [items[index] for index in np.flatnonzero(~spared).tolist()]:
                items.remove(item)
