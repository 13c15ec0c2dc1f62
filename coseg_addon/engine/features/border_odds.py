"""Where labels should stop on one shape's patches."""

import numpy as np

from ..arrays import dot, unit
from .shape import Shape


def border_odds(shape: Shape) -> np.ndarray:
    """(E,) how much each link looks like a border between parts, as log odds from 0."""
    patches = shape.patches
    a, b = patches.links.T
    fold = dot(
        patches.normals[b] - patches.normals[a], unit(patches.centres[a] - patches.centres[b])
    )
    thickness = shape.features["diameter"][:, 0]
    valley = -shape.features["curvature"][:, [1, 7]].mean(axis=1)
    form = (
        3 * np.minimum(patches.concavity, 0.7)
        + 1.5 * np.clip(fold, 0, 0.7)
        + 1.5 * np.minimum(np.abs(thickness[a] - thickness[b]), 1)
        + 1.2 * np.clip((valley[a] + valley[b]) / 2, 0, 2)
    )
    looks = 1.5 * np.minimum(patches.contrast / 20, 1) + patches.material_change
    return np.where(patches.loose, 4, form) + looks
