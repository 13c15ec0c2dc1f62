"""Closed solids as Blender meshes, with the materials, UVs and shading of the surface kept."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils.geometry import tessellate_polygon

from ...engine.arrays import unit
from ...engine.assembly.assembly import Assembly
from ...engine.assembly.closing import Solids, close
from ...engine.assembly.layout import Layout
from ..attributes import (
    build_mesh,
    corner_faces,
    corner_vertices,
    read_array,
    read_attribute,
    read_on_faces,
    set_materials,
    write_attribute,
)
from .editing import HELD_NORMALS


def closed_meshes(
    mesh: bpy.types.Mesh, layout: Layout, assembly: Assembly, inlay: float
) -> tuple[dict[int, bpy.types.Mesh], list[str]]:
    """A new mesh for each group of the mesh that the layout is of; and notes for the user."""
    solids = close(layout, assembly, inlay, _tessellate)
    meshes = {
        group: _mesh_of(mesh, solids, solids.groups == group)
        for group in np.unique(solids.groups).tolist()
    }
    return meshes, [
        f"{assembly.names[g]!r} cannot be closed: {why}"
        for g, why in sorted(solids.problems.items())
    ]


def triangle_corners(mesh: bpy.types.Mesh) -> np.ndarray:
    return read_array(mesh.loop_triangles, "loops", np.uint32, 3).view(np.int32)


def _tessellate(loops: Sequence[np.ndarray]) -> np.ndarray:
    return np.array(
        tessellate_polygon([(loop - loops[0][0]).tolist() for loop in loops]), int
    ).reshape(-1, 3)


def _mesh_of(whole: bpy.types.Mesh, solids: Solids, chosen: np.ndarray) -> bpy.types.Mesh:
    """A cap looks like the first corner of the group's own surface."""
    triangles = solids.triangles[chosen]
    source = solids.source[chosen]
    flipped = solids.flipped[chosen]
    used, indices = np.unique(triangles, return_inverse=True)
    mesh = build_mesh(
        whole.name, solids.vertices[used], indices.ravel(), np.full(len(triangles), 3)
    )
    corners = triangle_corners(whole)[source]
    corners[flipped] = corners[flipped, ::-1]
    corners[source < 0] = corners[0, 0]
    by_domain = {"CORNER": corners.ravel(), "POINT": corner_vertices(whole)[corners.ravel()]}
    for name in (*whole.uv_layers.keys(), *whole.color_attributes.keys(), HELD_NORMALS):
        if (values := read_attribute(whole, name)) is None:
            continue
        layer = whole.attributes[name]
        values = values[by_domain[layer.domain]]
        if name == HELD_NORMALS:
            a, b, c = solids.vertices[triangles.T]
            flat = ((source < 0) | flipped).repeat(3)
            values[flat] = unit(np.cross(b - a, c - a)).repeat(3, axis=0)[flat]
        write_attribute(mesh, name, layer.data_type, "CORNER", values)
    for layer in whole.uv_layers:
        if layer.active_render:
            mesh.uv_layers[layer.name].active_render = True
            mesh.uv_layers.active = mesh.uv_layers[layer.name]
    mesh.attributes.active_color_name = mesh.attributes.default_color_name = (
        whole.attributes.default_color_name
    )
    write_attribute(
        mesh,
        "sharp_face",
        "BOOLEAN",
        "FACE",
        np.full(len(triangles), HELD_NORMALS not in whole.attributes),
    )
    set_materials(
        mesh,
        whole.materials[:],
        read_on_faces(whole, "material_index")[corner_faces(whole)[corners[:, 0]]],
    )
    return mesh
