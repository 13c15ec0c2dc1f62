"""Markers as discs that face the viewer. Triangles, since GPU backends differ on wide points."""

from collections.abc import Sequence

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader

from ..parts import Colour

_RADIUS, _STROKE_RADIUS = 6.5, 5.0  # pixels, at a UI scale of 1
_RINGS = (1.0, 0.82, 0.6)  # dark, white, then the part's colour: clear even on that same colour
_LIFT = 2.5  # radii towards the viewer, so that a sloping surface does not cut into the disc
_MOST_POINTS = 64  # of one seed
_SIDES = 12

_angles = np.linspace(0, 2 * np.pi, _SIDES, endpoint=False)
_CIRCLE = np.stack([np.cos(_angles), np.sin(_angles)], axis=1)
_FAN = np.array([(0, corner, corner + 1) for corner in range(1, _SIDES - 1)])


def draw_discs(context: bpy.types.Context, seeds: Sequence[tuple[Sequence, Colour]]) -> None:
    """Each seed is its world points and its colour."""
    thinned = [points[:: -(-len(points) // _MOST_POINTS)] for points, _ in seeds]
    counts = np.array([len(points) for points in thinned])
    centres = np.concatenate(thinned)
    colours = np.repeat([colour for _, colour in seeds], counts, axis=0)

    view = context.region_data
    right, up, back, eye = np.array(view.view_matrix.inverted())[:3].T
    projection = np.array(view.perspective_matrix)
    depth = centres @ projection[3, :3] + projection[3, 3]
    pixel = 2 * depth / (view.window_matrix[0][0] * context.region.width)
    radii = np.repeat(np.where(counts > 1, _STROKE_RADIUS, _RADIUS), counts)
    radii = (radii * context.preferences.system.ui_scale * pixel)[:, None]
    if view.is_perspective:
        back = (eye - centres) / np.linalg.norm(eye - centres, axis=1, keepdims=True)

    shader = gpu.shader.from_builtin("SMOOTH_COLOR")
    triangles = _FAN + _SIDES * np.arange(len(centres))[:, None, None]
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(False)
    for size, fill in zip(_RINGS, (0.05, 1.0, colours), strict=True):
        rims = size * radii[:, None] * (_CIRCLE @ np.stack([right, up]))
        corners = (centres + _LIFT * radii * back)[:, None] + rims
        rgba = np.ones((len(centres), 4), np.float32)
        rgba[:, :3] = fill
        content = {
            "pos": corners.reshape(-1, 3).astype(np.float32),
            "color": rgba.repeat(_SIDES, axis=0),
        }
        indices = triangles.reshape(-1, 3).astype(np.int32)
        batch_for_shader(shader, "TRIS", content, indices=indices).draw(shader)
    gpu.state.depth_test_set("NONE")
