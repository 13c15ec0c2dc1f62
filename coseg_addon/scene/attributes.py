"""Blender's mesh attributes as arrays. The mesh must not be in Edit Mode."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

if TYPE_CHECKING:
    from bmesh.types import BMesh

# The property that holds the value, its width, and the type that Blender copies fastest.
_LAYOUTS: dict[str, tuple[str, int, type]] = {
    "BOOLEAN": ("value", 1, np.bool_),
    "INT8": ("value", 1, np.int8),
    "INT": ("value", 1, np.int32),
    "INT16_2D": ("value", 2, np.int16),
    "INT32_2D": ("value", 2, np.int32),
    "FLOAT": ("value", 1, np.float32),
    "FLOAT2": ("vector", 2, np.float32),
    "FLOAT_VECTOR": ("vector", 3, np.float32),
    "FLOAT_COLOR": ("color", 4, np.float32),
    "BYTE_COLOR": ("color", 4, np.float32),
}


def read_array(items: Any, field: str, dtype: type, width: int = 1) -> np.ndarray:
    """One property of every item in a Blender collection, (n,) or (n, width)."""
    values: np.ndarray = np.empty(len(items) * width, dtype)
    items.foreach_get(field, values)
    return values if width == 1 else values.reshape(-1, width)


def read_attribute(mesh: bpy.types.Mesh, name: str) -> np.ndarray | None:
    """None if there is no such attribute of numbers. Colours are linear RGBA."""
    attribute = mesh.attributes.get(name)
    if attribute is None or attribute.data_type not in _LAYOUTS:
        return None
    field, width, dtype = _LAYOUTS[attribute.data_type]
    return read_array(attribute.data, field, dtype, width)


def read_on_faces(mesh: bpy.types.Mesh, name: str, default: Any = 0) -> np.ndarray:
    """A face attribute that Blender leaves out while it has its default everywhere."""
    attribute = mesh.attributes.get(name)
    values = read_attribute(mesh, name) if attribute and attribute.domain == "FACE" else None
    return np.full(len(mesh.polygons), default) if values is None else values


def positions(mesh: bpy.types.Mesh) -> np.ndarray:
    values = read_attribute(mesh, "position")
    return np.empty((0, 3), np.float32) if values is None else values


def corner_vertices(mesh: bpy.types.Mesh) -> np.ndarray:
    values = read_attribute(mesh, ".corner_vert")
    return np.empty(0, np.int32) if values is None else values


def face_sizes(mesh: bpy.types.Mesh) -> np.ndarray:
    return np.diff(read_array(mesh.polygons, "loop_start", np.int32), append=len(mesh.loops))


def triangle_corners(mesh: bpy.types.Mesh) -> np.ndarray:
    """(T, 3) the face corners of each triangle."""
    if len(mesh.loops) == 3 * len(mesh.polygons):
        return np.arange(len(mesh.loops), dtype=np.int32).reshape(-1, 3)
    return read_array(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32)


def render_uv_name(mesh: bpy.types.Mesh) -> str:
    return next((layer.name for layer in mesh.uv_layers if layer.active_render), "")


def face_centres(mesh: bpy.types.Mesh) -> np.ndarray:
    return read_array(mesh.polygons, "center", np.float32, 3)


def corner_faces(mesh: bpy.types.Mesh) -> np.ndarray:
    return np.repeat(np.arange(len(mesh.polygons), dtype=np.int32), face_sizes(mesh))


def write_attribute(
    mesh: bpy.types.Mesh, name: str, data_type: str, domain: str, values: np.ndarray
) -> None:
    """Create or overwrite an attribute. What was active, and what renders, stays so."""
    attributes = mesh.attributes
    found = attributes.get(name)
    if found is None or (found.data_type, found.domain) != (data_type, domain):
        chosen = _chosen_attributes(mesh)
        if found is not None:
            attributes.remove(found)
        attributes.new(name, data_type, domain)
        _choose_attributes(mesh, *chosen)
    field, _, dtype = _LAYOUTS[data_type]
    attributes[name].data.foreach_set(field, np.ascontiguousarray(values, dtype).ravel())


def remove_attribute(mesh: bpy.types.Mesh, name: str) -> None:
    if name in mesh.attributes:
        chosen = _chosen_attributes(mesh)
        mesh.attributes.remove(mesh.attributes[name])
        _choose_attributes(mesh, *("" if other == name else other for other in chosen))


def _chosen_attributes(mesh: bpy.types.Mesh) -> tuple[str, str, str]:
    attributes = mesh.attributes
    active = attributes.active.name if attributes.active else ""
    return active, attributes.active_color_name, attributes.default_color_name


def _choose_attributes(mesh: bpy.types.Mesh, active: str, shown: str, rendered: str) -> None:
    attributes = mesh.attributes
    if active:
        attributes.active = attributes[active]
    attributes.active_color_name, attributes.default_color_name = shown, rendered


def build_mesh(
    name: str, vertices: np.ndarray, corners: np.ndarray, sizes: np.ndarray
) -> bpy.types.Mesh:
    """A new mesh whose faces take `sizes` vertex indices each from `corners`."""
    mesh = bpy.data.meshes.new(name)
    mesh.vertices.add(len(vertices))
    mesh.loops.add(len(corners))
    mesh.polygons.add(len(sizes))
    if len(sizes):
        write_attribute(mesh, "position", "FLOAT_VECTOR", "POINT", vertices)
        write_attribute(mesh, ".corner_vert", "INT", "CORNER", corners)
        mesh.polygons.foreach_set("loop_start", (np.cumsum(sizes) - sizes).astype(np.int32))
    mesh.update(calc_edges=True)
    return mesh


def append_meshes(mesh: bpy.types.Mesh, others: Iterable[bpy.types.Mesh]) -> None:
    """Layers are joined by name."""
    with edited(mesh) as editor:
        for other in others:
            editor.from_mesh(other)


@contextmanager
def edited(mesh: bpy.types.Mesh) -> Iterator["BMesh"]:
    """BMesh carries attributes, weights and shape keys along. An error leaves the mesh alone."""
    import bmesh  # it exists only once bpy is loaded

    editor = bmesh.new()
    try:
        editor.from_mesh(mesh)
        yield editor
        editor.to_mesh(mesh)
    finally:
        editor.free()


def set_materials(
    mesh: bpy.types.Mesh, materials: list[bpy.types.Material | None], slots: np.ndarray
) -> None:
    mesh.materials.clear()
    for material in materials:
        mesh.materials.append(material)
    write_attribute(mesh, "material_index", "INT", "FACE", slots)
