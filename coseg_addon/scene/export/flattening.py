"""The shape as the user sees it, in one mesh that exports may change."""

from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.geometry.mesh import Mesh
from ..attributes import (
    append_meshes,
    corner_faces,
    corner_vertices,
    positions,
    read_attribute,
    read_on_faces,
    remove_attribute,
    render_uv_name,
    set_materials,
    triangle_corners,
    write_attribute,
)
from ..colour.appearance import corner_colours
from ..colour.materials import simple_colour
from ..geometry import number_materials
from ..pieces import Piece
from ..storage.ownership import own_attributes
from ..temporary import Keep, passing_copies
from .cutting import find_outlines
from .editing import FORMER_FACE, PART, check_faces, corner_normals, hold_normals, take_parts
from .knife import cut_mesh
from .labels import Labels

_UV, _COLOURS = "UVMap", "Color"


@dataclass(frozen=True, eq=False)
class Flattened:
    mesh: bpy.types.Mesh  # with its normals held, and without Coseg's data
    parts: np.ndarray  # (F,)
    origins: np.ndarray  # (F,) the face of the pieces that each is, or was cut from

    @property
    def geometry(self) -> Mesh:
        corners = triangle_corners(self.mesh)
        vertices, faces = positions(self.mesh).astype(float), corner_faces(self.mesh)[corners[:, 0]]
        return Mesh(vertices, corner_vertices(self.mesh)[corners], faces)


def flatten(
    pieces: list[Piece], labels: Labels, space: np.ndarray, cut: bool, keep: Keep
) -> Flattened:
    """`space` (4, 4) leads from the world to that of the new mesh."""
    outlines = find_outlines(pieces, labels) if cut else {}
    materials, slots = number_materials(pieces)
    coloured = any(_users_colours(piece.mesh) for piece in pieces)
    smooth = len(pieces) > 1 and any(corner_normals(piece.mesh) is not None for piece in pieces)

    def prepared(mesh: bpy.types.Mesh, piece: Piece) -> bpy.types.Mesh:
        check_faces(mesh, piece.owner.name)
        matrix = space @ piece.matrix
        for name in own_attributes(mesh):
            remove_attribute(mesh, name)
        if len(pieces) > 1:
            _name_layers_alike(mesh, coloured)
        mesh.attributes.active_color_name = mesh.attributes.default_color_name
        normals, linear = corner_normals(mesh, smooth), matrix[:3, :3]
        if normals is not None:
            hold_normals(mesh, normals @ np.linalg.pinv(linear / (np.abs(linear).max() or 1)))
        write_attribute(mesh, PART, "INT", "FACE", labels.faces[piece.face_range])
        write_attribute(mesh, FORMER_FACE, "INT", "FACE", np.r_[piece.face_range])
        if piece in outlines:
            cut_mesh(mesh, piece, outlines[piece], labels.at)
        mesh.transform(Matrix(matrix.tolist()))
        if np.linalg.det(linear) < 0:
            mesh.flip_normals()
        return mesh

    whole, others = prepared(keep(pieces[0].mesh.copy()), pieces[0]), pieces[1:]
    if others:
        with passing_copies() as copy:
            append_meshes(whole, (prepared(copy(piece.mesh), piece) for piece in others))
    origins = read_on_faces(whole, FORMER_FACE)
    set_materials(whole, materials if any(materials) else [], slots[origins])
    remove_attribute(whole, FORMER_FACE)
    return Flattened(whole, take_parts(whole), origins)


def use_textures_uvs(mesh: bpy.types.Mesh) -> None:
    """For formats with one UV map: each face gets the one that its image is read by."""
    render = render_uv_name(mesh)
    if (uv := read_attribute(mesh, render)) is None:
        return
    slots = read_on_faces(mesh, "material_index")[corner_faces(mesh)]
    for slot, base in enumerate(map(simple_colour, mesh.materials)):
        if base and base.lookup and base.lookup.uv_map in mesh.uv_layers:
            uv[slots == slot] = np.asarray(read_attribute(mesh, base.lookup.uv_map))[slots == slot]
    write_attribute(mesh, render, "FLOAT2", "CORNER", uv)
    mesh.uv_layers.active = mesh.uv_layers[render]


def _users_colours(mesh: bpy.types.Mesh) -> bool:
    return bool(set(mesh.color_attributes.keys()) - set(own_attributes(mesh)))


def _name_layers_alike(mesh: bpy.types.Mesh, coloured: bool) -> None:
    """Layers are joined by name, so those that render get one that every piece has."""
    render = render_uv_name(mesh) or _UV
    if render != _UV and _UV not in mesh.attributes:
        write_attribute(mesh, _UV, "FLOAT2", "CORNER", np.asarray(read_attribute(mesh, render)))
    if _UV in mesh.uv_layers and render != _UV and mesh.uv_layers[0].name != _UV:
        mesh.uv_layers[_UV].active_render = True
    if coloured:
        own = corner_colours(mesh, "")
        rgba = np.ones((len(mesh.loops), 4)) if own is None else np.c_[own, np.ones(len(own))]
        write_attribute(mesh, _COLOURS, "FLOAT_COLOR", "CORNER", rgba)
        mesh.attributes.default_color_name = _COLOURS
