"""Putting back the faces that importers drop, so that face i is face i of the file.

Blender drops duplicates, and faces that repeat a vertex, lack one, or have under three corners.
Duplicates can simply stay. The others get vertices of their own, in the same places.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any

import bpy
import numpy as np

from ...engine.arrays import spread
from ...engine.colour import to_linear
from ..attributes import (
    build_mesh,
    corner_faces,
    corner_vertices,
    edited,
    face_sizes,
    read_array,
    read_attribute,
    write_attribute,
)
from .outcome import own_origin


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
    origin = own_origin(vertices)
    mesh = build_mesh(name, vertices[order] - origin, mended.corners, mended.sizes)
    mesh.shade_flat()
    obj = bpy.data.objects.new(name, mesh)
    obj.location = origin
    bpy.context.collection.objects.link(obj)
    return mesh, order


def set_colours(mesh: bpy.types.Mesh, domain: str, srgb: np.ndarray, name: str = "Color") -> None:
    """Files have them from 0 to 1 or from 0 to 255."""
    rgba = np.c_[to_linear(srgb / 255 if srgb.max() > 1.5 else srgb), np.ones(len(srgb))]
    write_attribute(mesh, name, "FLOAT_COLOR", domain, rgba)
    mesh.attributes.active_color_name = mesh.attributes.default_color_name = name


def restore_faces(mesh: bpy.types.Mesh, faces: Faces, attributes: dict[str, np.ndarray]) -> None:
    """Give the mesh, which still has the file's vertices, all the file's faces.

    `attributes` holds face and corner attributes for those faces, as far as they are known. For
    the others a dropped face takes the values of a neighbour.
    """
    mended = _mend(faces, len(mesh.vertices))
    kept = _kept_corners(mesh, faces)[mended.sources]
    first_corners = np.cumsum(mended.sizes) - mended.sizes
    layers = {}
    for name, attribute in mesh.attributes.items():
        domain = attribute.domain
        if domain not in ("FACE", "CORNER") or name.startswith(".") or name == "custom_normal":
            continue
        if (values := attributes.get(name)) is not None:
            layers[name] = (
                attribute.data_type,
                domain,
                values[mended.sources] if domain == "CORNER" else values,
            )
        elif (values := read_attribute(mesh, name)) is not None and len(values):
            order = kept if domain == "CORNER" else corner_faces(mesh)[kept[first_corners]]
            layers[name] = attribute.data_type, domain, values[order]

    normals = None
    if mesh.has_custom_normals and mesh.loops:
        normals = read_array(mesh.corner_normals, "vector", np.float32, 3)[kept]

    _copy_vertices(mesh, mended.copied)
    mesh.loops.add(len(mended.corners) - len(mesh.loops))
    mesh.polygons.add(len(mended.sizes) - len(mesh.polygons))
    write_attribute(mesh, ".corner_vert", "INT", "CORNER", mended.corners)
    mesh.polygons.foreach_set("loop_start", first_corners.astype(np.int32))
    mesh.update(calc_edges=True)
    for name, layer in layers.items():
        write_attribute(mesh, name, *layer)
    if normals is not None:  # they are stored relative to the faces that were there
        mesh.normals_split_custom_set(normals)


@contextmanager
def keeping_faces() -> Iterator[None]:
    """Undo what `Mesh.validate` drops inside the block.

    The glTF and FBX importers always call it, and have neither an option nor a hook before it.
    Blender finds its own methods before a class's attributes, so only `__getattribute__` sees it.
    """
    dropped: list[tuple] = []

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


def _kept_corners(mesh: bpy.types.Mesh, faces: Faces) -> np.ndarray:
    """For each corner in the file, the same one in the mesh, or else one at the same vertex."""

    def keys(corners: np.ndarray, sizes: np.ndarray) -> np.ndarray:
        """Equal for equal vertices in faces of equal vertices."""
        face = np.repeat(np.arange(len(sizes)), sizes)
        own = noise[corners.clip(0, len(noise) - 1)]
        return own + np.pi * np.bincount(face, own)[face]

    noise = np.random.default_rng(0).random(len(mesh.vertices))
    at_vertex = np.zeros(len(noise), int)
    at_vertex[corner_vertices(mesh)] = np.arange(len(mesh.loops))
    nearby = at_vertex[faces.corners.clip(0, len(noise) - 1)]
    if not mesh.loops:
        return nearby
    present = keys(corner_vertices(mesh), face_sizes(mesh))
    wanted = keys(faces.corners, faces.sizes)
    order = np.argsort(present)
    found = order[np.searchsorted(present[order], wanted).clip(max=len(order) - 1)]
    return np.where(present[found] == wanted, found, nearby)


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
    repeated[np.unique(face.astype(np.int64) * vertex_count + corners, return_index=True)[1]] = (
        False
    )
    copied = corners[repeated]
    corners[repeated] = vertex_count + np.arange(len(copied))
    return _Mended(corners, sizes, sources, copied)


def _copy_vertices(mesh: bpy.types.Mesh, copied: np.ndarray) -> None:
    """Through BMesh, which copies weights and shape keys too."""
    if len(copied):
        with edited(mesh) as editor:
            editor.verts.ensure_lookup_table()
            for vertex in [editor.verts[index] for index in copied.tolist()]:
                editor.verts.new(vertex.co, vertex)
