"""Pictures by ray casting: they need no display, and cost the same for any size of mesh."""

from collections.abc import Callable

import numpy as np

from ..arrays import crossed, unit
from .mesh import Mesh
from .rays import Rays

ColourAt = Callable[[np.ndarray, np.ndarray], np.ndarray | None]
CLAY = 0.8
_THREE_QUARTERS = np.array([0.55, -0.75, 0.42])
_LIGHT = unit(np.array([-0.35, 0.5, 0.8]))  # right, up, towards the camera


def camera_axes(towards_camera: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Rows: right, up, and towards the camera."""
    back = unit(towards_camera)
    right = unit(np.cross(up, back))
    return np.stack([right, np.cross(back, right), back])


def look(
    rays: Rays, points: np.ndarray, axes: np.ndarray, height: int, width: int
) -> tuple[np.ndarray, np.ndarray]:
    """The triangle and barycentrics under each pixel of a parallel view that fits the points."""
    seen = points @ axes.T
    low, high = seen.min(axis=0), seen.max(axis=0)
    pixel = 1.04 * max((high - low)[:2] / (width, height))
    across, down = ((np.arange(n) - (n - 1) / 2) * pixel for n in (width, height))
    middle = np.r_[(low + high)[:2] / 2, high[2] + 1] @ axes
    return rays.spots(middle + across[:, None] * axes[0] - down[:, None, None] * axes[1], -axes[2])


def shading(normals: np.ndarray, axes: np.ndarray) -> np.ndarray:
    """Brightness (n, 1) under a studio light. Both sides of a face are lit alike."""
    normals = normals @ axes.T
    lit = np.maximum(normals @ _LIGHT * np.sign(normals[:, 2]), 0)
    return (0.38 + 0.5 * lit + 0.17 * np.abs(normals[:, 2]))[:, None]


def picture(
    mesh: Mesh, size: int, colour_at: ColourAt | None = None, back: bool = False
) -> np.ndarray:
    """A three-quarter view with Z up, as RGBA bytes (size, size, 4), top row first."""
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.triangles] = True
    points = mesh.vertices[used].astype(float)
    vertices = np.where(used[:, None], mesh.vertices - points.mean(axis=0), 0)
    vertices /= np.abs(vertices).max() or 1
    side = _THREE_QUARTERS * ((-1, -1, 1) if back else 1)
    axes = camera_axes(side, np.array([0.0, 0, 1]))
    triangles, barycentric = look(Rays(vertices, mesh.triangles), vertices[used], axes, size, size)

    hit = triangles >= 0
    triangles, barycentric = triangles[hit], barycentric[hit]
    normals = unit(crossed(vertices[mesh.triangles[triangles]]))
    colours = (colour_at or mesh.colours_at)(triangles, barycentric)
    colours = (CLAY if colours is None else colours) * shading(normals, axes)
    image = np.zeros((size * size, 4), np.uint8)
    image[hit, :3], image[hit, 3] = np.clip(colours * 255, 0, 255), 255
    return image.reshape(size, size, 4)
