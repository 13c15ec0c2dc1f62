"""Closed solids as Blender meshes, with the materials, UVs and shading of the surface kept."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils.geometry import tessellate_polygon

from ...engine.arrays import crossed, unit
from ...engine.assembly.assembly import Assembly
from ...engine.assembly.closing import Solids, close
from ...engine.assembly.layout import Layout
from ..attributes import (
    build_mesh,
    corner_faces,
    corner_vertices,
    read_attribute,
    read_on_faces,
    render_uv_name,
    set_materials,
    triangle_corners,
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
            flat = ((source < 0) | flipped).repeat(3)
            values[flat] = unit(crossed(solids.vertices[triangles])).repeat(3, axis=0)[flat]
        write_attribute(mesh, name, layer.data_type, "CORNER", values)
    if render := mesh.uv_layers.get(render_uv_name(whole)):
        mesh.uv_layers.active, render.active_render = render, True
    mesh.attributes.active_color_name = mesh.attributes.default_color_name = (
        whole.attributes.default_color_name
    )
    sharp = np.full(len(triangles), HELD_NORMALS not in whole.attributes)
    write_attribute(mesh, "sharp_face", "BOOLEAN", "FACE", sharp)
    slots = read_on_faces(whole, "material_index")[corner_faces(whole)[corners[:, 0]]]
    set_materials(mesh, whole.materials[:], slots)
    return mesh
