"""The faces of a shape that a region of the screen covers."""

from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Vector
from skimage.measure import points_in_poly

from ..engine.arrays import norm
from ..sidebar.tints import Tint


def near_path(
    context: bpy.types.Context, tint: Tint, start: Vector, end: Vector, radius: float
) -> np.ndarray:
    offsets, path = _pixels(context, tint) - start, np.array(end - start)
    along = np.clip(offsets @ path / (path @ path + 1e-9), 0, 1)
    return _unhidden(context, tint, norm(offsets - along[:, None] * path) < radius)


def inside(context: bpy.types.Context, tint: Tint, outline: Sequence[Vector]) -> np.ndarray:
    return _unhidden(context, tint, points_in_poly(_pixels(context, tint), np.array(outline)))


def _pixels(context: bpy.types.Context, tint: Tint) -> np.ndarray:
    """(F, 2) of the faces' centres; far away for those behind the viewer."""
    projection = np.array(context.region_data.perspective_matrix)
    seen = tint.graph.centres @ projection[:, :3].T + projection[:, 3]
    size = context.region.width, context.region.height
    return (seen[:, :2] / np.maximum(seen[:, 3:], 1e-9) + 1) / 2 * size


def _unhidden(context: bpy.types.Context, tint: Tint, covered: np.ndarray) -> np.ndarray:
    if context.window_manager.coseg.through:
        return covered
    view, faces = context.region_data, np.flatnonzero(covered)
    _, _, back, eye = np.array(view.view_matrix.inverted())[:3].T
    towards = (
        eye - tint.graph.centres[faces] if view.is_perspective else np.tile(back, (len(faces), 1))
    )
    return np.bincount(tint.in_sight(faces, towards), minlength=len(covered)) > 0
