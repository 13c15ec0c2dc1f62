"""One mesh for each group of a mesh's faces."""

import bpy
import numpy as np

from ..attributes import corner_faces, corner_vertices, edited, read_attribute


def split(mesh: bpy.types.Mesh, parts: np.ndarray) -> dict[int, bpy.types.Mesh]:
    """For each part, a mesh with its faces in order. The given mesh becomes one of them.

    Halving the parts each time copies a face log(parts) times instead of once per part.
    """
    present = np.unique(parts)
    if len(present) == 1:
        return {int(present[0]): mesh}
    lower, meshes = parts < present[len(present) // 2], {}
    for half, kept in ((mesh.copy(), lower), (mesh, ~lower)):
        _keep_faces(half, kept)
        meshes.update(split(half, parts[kept]))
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
