"""The shape as the user sees it, in meshes that exporters may change."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ..attributes import read_on_faces, remove_attribute, write_attribute
from ..paints import is_own_attribute
from ..pieces import Piece
from ..quiet import quiet
from ..temporary import Keep
from .cutting import find_outlines
from .editing import PART, check_faces, corner_normals, hold_normals, take_parts
from .knife import cut_mesh
from .labels import Labels


@dataclass(frozen=True, eq=False)
class Copy:
    mesh: bpy.types.Mesh  # in world space, with its normals held and without Coseg's data
    parts: np.ndarray  # (F,)
    materials: tuple[bpy.types.Material | None, ...]  # by slot
    slots: np.ndarray  # (F,)


def copy_pieces(pieces: list[Piece], labels: Labels, cut: bool, keep: Keep) -> list[Copy]:
    outlines = find_outlines(pieces, labels) if cut else {}
    copies = []
    for piece in pieces:
        check_faces(piece.mesh, piece.owner.name)
        mesh, linear = keep(piece.mesh.copy()), piece.matrix[:3, :3]
        for name in filter(is_own_attribute, mesh.attributes.keys()):
            remove_attribute(mesh, name)
        mesh.attributes.active_color_name = mesh.attributes.default_color_name
        normals = corner_normals(mesh)
        hold_normals(mesh, None if normals is None else normals @ _for_normals(linear))
        write_attribute(mesh, PART, "INT", "FACE", labels.faces[piece.face_range])
        if piece in outlines:
            cut_mesh(mesh, piece, outlines[piece], labels.at)
        mesh.transform(Matrix(piece.matrix.tolist()))
        if np.linalg.det(linear) < 0:
            mesh.flip_normals()
        slots = read_on_faces(mesh, "material_index").clip(0, len(piece.materials) - 1)
        copies.append(Copy(mesh, take_parts(mesh), piece.materials, slots))
    return copies


def _for_normals(linear: np.ndarray) -> np.ndarray:
    return np.linalg.pinv(linear / (np.abs(linear).max() or 1)).astype(np.float32)


@contextmanager
def alone_in_a_scene(meshes: list[bpy.types.Mesh], keep: Keep) -> Iterator[list[str]]:
    """Blender's exporters see only these meshes. Yields the names of their objects."""
    scene = keep(bpy.data.scenes.new("Coseg Export"))
    objects = [keep(bpy.data.objects.new("Coseg Export", mesh)) for mesh in meshes]
    for obj in objects:
        scene.collection.objects.link(obj)
    window = bpy.context.window
    shown = window and (window.scene, window.view_layer)
    try:
        with (
            quiet(),
            bpy.context.temp_override(
                scene=scene, view_layer=scene.view_layers[0], active_object=None, object=None
            ),
        ):
            yield [obj.name for obj in objects]
    finally:
        if shown and window.scene != shown[0]:  # the glTF exporter shows the scene that it writes
            window.scene, window.view_layer = shown
