"""Changing a mesh's faces while everything on them stays as it looks."""

import bpy
import numpy as np

from ...engine.arrays import unit
from ...errors import CosegError
from ..attributes import (
    corner_faces,
    corner_vertices,
    read_array,
    read_attribute,
    read_on_faces,
    remove_attribute,
    write_attribute,
)

PART = "coseg_export_part"  # on faces, for as long as a mesh is being edited
FORMER_FACE = "coseg_export_origin"
HELD_NORMALS = "coseg_export_normal"


def check_faces(mesh: bpy.types.Mesh, owner: str) -> None:
    """Scripts can make faces on which BMesh and custom normals crash Blender."""
    uses = corner_faces(mesh).astype(np.int64) * len(mesh.vertices) + corner_vertices(mesh)
    uses.sort(kind="stable")  # nearly in order already
    if (uses[1:] == uses[:-1]).any():
        raise CosegError(
            f"{owner!r} has faces that use a vertex twice. Delete them, or call validate() on "
            "its mesh, and segment it again."
        )


def corner_normals(mesh: bpy.types.Mesh, always: bool = False) -> np.ndarray | None:
    """None if all faces are flat, as their normals then follow from their corners."""
    if not (always or mesh.has_custom_normals) and read_on_faces(mesh, "sharp_face", False).all():
        return None
    return read_array(mesh.corner_normals, "vector", np.float32, 3)


def hold_normals(mesh: bpy.types.Mesh, normals: np.ndarray | None) -> None:
    """Blender stores custom normals relative to the faces around them, and derives smooth ones
    from those faces, so both change with their neighbours. A plain attribute does not."""
    if normals is not None:
        write_attribute(mesh, HELD_NORMALS, "FLOAT_VECTOR", "CORNER", normals)


def release_normals(mesh: bpy.types.Mesh) -> None:
    """Make the held normals the mesh's custom normals."""
    normals = read_attribute(mesh, HELD_NORMALS)
    if normals is not None:
        remove_attribute(mesh, HELD_NORMALS)
        mesh.normals_split_custom_set(unit(normals))


def take_parts(mesh: bpy.types.Mesh) -> np.ndarray:
    parts = read_on_faces(mesh, PART)
    remove_attribute(mesh, PART)
    return parts
