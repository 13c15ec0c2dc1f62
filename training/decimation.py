"""Low-polygon versions of a mesh, by Blender's Decimate modifier."""

import numpy as np


def decimated(
    vertices: np.ndarray, triangles: np.ndarray, faces: float
) -> tuple[np.ndarray, np.ndarray]:
    import bpy  # only in the processes that analyse; it does not survive a fork

    from coseg_addon.scene.attributes import corner_vertices, positions

    mesh = bpy.data.meshes.new("dense")
    mesh.from_pydata(vertices.tolist(), [], triangles.tolist())
    holder = bpy.data.objects.new("dense", mesh)
    bpy.context.scene.collection.objects.link(holder)
    modifier = holder.modifiers.new("fewer", "DECIMATE")
    modifier.ratio, modifier.use_collapse_triangulate = min(faces / len(triangles), 1), True
    coarse = holder.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    found = positions(coarse).astype(float), corner_vertices(coarse).reshape(-1, 3).copy()
    bpy.data.batch_remove([holder, mesh])
    return found
