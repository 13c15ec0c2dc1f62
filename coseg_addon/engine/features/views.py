"""Six flat pictures of a shape's texture, at one scale whatever its atlas is like.

A ray is cast only for each block of pixels. The block's colours follow from where its triangle lies
in the atlas.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ..arrays import blend, dot
from ..geometry.mesh import Texture
from ..geometry.surface import Surface

BLOCK = 4  # pixels along a block's side
MULTIPLE = 8  # of blocks, in a view's width and height
_BLOCKS_PER_ROOT = 160  # along the root of the area
_MOST_BLOCKS = 60_000  # a sprawling shape is seen from farther away
_OFFSETS = ((np.mgrid[:BLOCK, :BLOCK].reshape(2, -1).T + 0.5) / BLOCK - 0.5).astype(np.float32)


@dataclass(frozen=True, eq=False)
class View:
    """R rows and C columns of blocks, of which n show the shape."""

    pixels: np.ndarray  # (R, C, BLOCK * BLOCK * 3) uint8; mid grey beside the shape
    facing: np.ndarray  # (R, C) the cosine between the surface and the view; 0 beside the shape
    hit: np.ndarray  # (n,) flat indices of blocks
    triangles: np.ndarray  # (n,) of the surface
    barycentric: np.ndarray  # (n, 3)
    uv: np.ndarray  # (n, 2)


def flat_views(texture: Texture, surface: Surface, axes: np.ndarray) -> Iterator[View]:
    """Along each of the axes (3, 3), from both sides."""
    points = surface.vertices @ axes.T.astype(np.float32)
    extent, middle = np.ptp(points, axis=0), (points.min(axis=0) + points.max(axis=0)) / 2
    step = max(
        np.sqrt(surface.areas.sum()) / _BLOCKS_PER_ROOT,
        np.sqrt(2 * extent @ np.roll(extent, 1) / _MOST_BLOCKS),
        extent.max() / 512,
    )
    counts = (extent / step // MULTIPLE + 1).astype(int) * MULTIPLE
    for along, plane in enumerate(([2, 1], [2, 0], [1, 0])):
        shape = tuple(counts[plane])
        grid = np.moveaxis(np.indices(shape), 0, 2) - (counts[plane] - 1) / 2
        for side in (1, -1):
            origins = (middle[plane] + grid * step) @ axes[plane]
            origins += (middle[along] + side * extent[along] + side) * axes[along]
            triangles, barycentric = surface.rays.spots(origins, -side * axes[along])
            hit = np.flatnonzero(triangles >= 0)
            triangles, barycentric = triangles[hit], barycentric[hit]
            source = surface.source[triangles]
            corners = texture.uv[source[:, None], surface.corners[source]]
            uv = blend(barycentric, corners)
            seen = points[:, plane][surface.triangles[triangles]] / np.float32(step)
            pixels = np.full((*shape, BLOCK * BLOCK * 3), 128, np.uint8)
            pixels.reshape(-1, pixels.shape[2])[hit] = _blocks(texture, uv, corners, seen)
            facing = np.zeros(shape, np.float32)
            facing.ravel()[hit] = np.abs(dot(surface.normals[triangles], axes[along]))
            yield View(pixels, facing, hit, triangles, barycentric, uv)


def _blocks(texture: Texture, uv: np.ndarray, corners: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """The colours around each uv, given its triangle (n, 3, 2) in the atlas and in the view."""
    height, width = texture.triangle.shape
    (a, b), (c, d) = np.moveaxis(seen[:, 1:] - seen[:, :1], 0, 2)
    first, second = np.moveaxis(corners[:, 1:] - corners[:, :1], 0, 2)
    area = a * d - b * c
    area = np.where(np.abs(area) < 1e-9, np.inf, area)
    flat = 0
    for axis, size, stride in ((0, width, 1), (1, height, width)):
        slopes = np.c_[d * first[axis] - b * second[axis], a * second[axis] - c * first[axis]]
        slopes = np.clip(slopes / area[:, None], -0.02, 0.02)  # a grazing ray must not stray
        at = uv[:, axis, None] + slopes[:, :1] * _OFFSETS[:, 0] + slopes[:, 1:] * _OFFSETS[:, 1]
        flat = flat + np.clip((at * size).astype(np.int32), 0, size - 1) * stride
    return texture.colour.reshape(-1, 3).take(flat, axis=0).reshape(len(uv), BLOCK * BLOCK * 3)
