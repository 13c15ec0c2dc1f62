"""Putting back the faces that importers drop, so that face i is face i of the file.

Blender drops duplicates, and faces that repeat a vertex, lack one, or have under three corners.
Duplicates can simply stay. The others get vertices of their own, in the same places.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import bmesh
import bpy
import numpy as np

from ...engine.arrays import spread
from ..attributes import (
    build_mesh,
    corner_vertices,
    face_sizes,
    read_attribute,
    write_attribute,
)


@dataclass(frozen=True, eq=False)
class Faces:
    """As the file has them."""

    corners: np.ndarray  # the vertex indices of all faces, end to end
    sizes: np.ndarray  # (F,)


@dataclass(frozen=True, eq=False)
class _Mended:
    corners: np.ndarray
    sizes: np.ndarray
    sources: np.ndarray  # the file's corner that each corner stands for
    copied: np.ndarray  # the vertices to append


def add_object(name: str, vertices: np.ndarray, faces: Faces) -> tuple[bpy.types.Mesh, np.ndarray]:
    """Add a mesh object to the scene. Also returns which of `vertices` each vertex is."""
    mended = _mend(faces, len(vertices))
    order = np.append(np.arange(len(vertices)), mended.copied)
    mesh = build_mesh(name, vertices[order], mended.corners, mended.sizes)
    mesh.shade_flat()
    bpy.context.collection.objects.link(bpy.data.objects.new(name, mesh))
    return mesh, order


def restore_faces(mesh: bpy.types.Mesh, faces: Faces, attributes: dict[str, np.ndarray]) -> None:
    """Give the mesh, which still has the file's vertices, all the file's faces.

    `attributes` holds face and corner attributes for those faces. Other corner attributes are
    carried over by vertex.
    """
    mended = _mend(faces, len(mesh.vertices))
    a_corner_of = np.zeros(len(mesh.vertices), int)
    a_corner_of[corner_vertices(mesh)] = np.arange(len(mesh.loops))
    by_vertex = a_corner_of[np.append(np.arange(len(a_corner_of)), mended.copied)[mended.corners]]
    layers = {}
    for name, attribute in mesh.attributes.items():
        values = attributes.get(name, read_attribute(mesh, name))
        if values is None or name.startswith(".") or name == "custom_normal":
            continue
        if attribute.domain == "CORNER" and len(values):
            values = values[mended.sources if name in attributes else by_vertex]
            layers[name] = (attribute.data_type, "CORNER", values)
        elif attribute.domain == "FACE":
            layers[name] = (
                attribute.data_type,
                "FACE",
                np.resize(values, faces.sizes.shape + values.shape[1:]),
            )

    _copy_vertices(mesh, mended.copied)
    mesh.loops.add(len(mended.corners) - len(mesh.loops))
    mesh.polygons.add(len(mended.sizes) - len(mesh.polygons))
    write_attribute(mesh, ".corner_vert", "INT", "CORNER", mended.corners)
    starts = np.cumsum(mended.sizes) - mended.sizes
    mesh.polygons.foreach_set("loop_start", starts.astype(np.int32))
    mesh.update(calc_edges=True)
    for name, layer in layers.items():
        write_attribute(mesh, name, *layer)
    if mesh.has_custom_normals:  # they are relative to the faces that were there
        mesh.normals_split_custom_set(np.zeros((len(mesh.loops), 3)))


@contextmanager
def keeping_faces() -> Iterator[None]:
    """Undo what `Mesh.validate` drops inside the block.

    The glTF and FBX importers always call it, and have neither an option nor a hook before it.
    Blender finds its own methods before a class's attributes, so only `__getattribute__` sees it.
    """
    dropped = []

    def validate(mesh: bpy.types.Mesh, **options: Any) -> bool:
        faces = Faces(corner_vertices(mesh), face_sizes(mesh))
        names = [a.name for a in mesh.attributes if a.domain in ("FACE", "CORNER")]
        attributes = {name: read_attribute(mesh, name) for name in names}
        changed = look_up(mesh, "validate")(**options)
        if len(mesh.polygons) < len(faces.sizes):
            dropped.append((mesh, faces, attributes))
        return changed

    def intercept(mesh: bpy.types.Mesh, name: str) -> Any:
        return partial(validate, mesh) if name == "validate" else look_up(mesh, name)

    look_up = bpy.types.bpy_struct.__getattribute__
    bpy.types.Mesh.__getattribute__ = intercept
    try:
        yield
    finally:
        del bpy.types.Mesh.__getattribute__
    for arguments in dropped:
        restore_faces(*arguments)


def _mend(faces: Faces, vertex_count: int) -> _Mended:
    sizes = np.maximum(faces.sizes, 3)
    face, place = spread(sizes)
    starts = (np.cumsum(faces.sizes) - faces.sizes)[face]
    sources = (starts + np.minimum(place, faces.sizes[face] - 1)).clip(0)
    corners = faces.corners[sources].astype(np.int64)
    exists = (corners >= 0) & (corners < vertex_count)
    stand_in = np.zeros(len(sizes), np.int64)  # collapsing a corner onto another adds no surface
    stand_in[face[exists]] = corners[exists]
    corners = np.where(exists, corners, stand_in[face])
    repeated = np.ones(len(corners), bool)
    repeated[np.unique(face * vertex_count + corners, return_index=True)[1]] = False
    copied = corners[repeated]
    corners[repeated] = vertex_count + np.arange(len(copied))
    return _Mended(corners, sizes, sources, copied)


def _copy_vertices(mesh: bpy.types.Mesh, copied: np.ndarray) -> None:
    """Through BMesh, which copies weights and shape keys too."""
    if not len(copied):
        return
    editable = bmesh.new()
    try:
        editable.from_mesh(mesh)
        editable.verts.ensure_lookup_table()
        for vertex in [editable.verts[index] for index in copied.tolist()]:
            editable.verts.new(vertex.co, vertex)
        editable.to_mesh(mesh)
    finally:
        editable.free()
