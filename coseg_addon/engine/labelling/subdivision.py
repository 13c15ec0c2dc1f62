"""Triangles that a border crosses, divided until the pieces follow it to about a texel."""

from dataclasses import dataclass

import numpy as np

from ..arrays import norm
from ..features.shape import Shape
from .results import Result
from .texels import PointLabels

_FINEST = 1 / 500  # of the root of the area: the longest edge of a piece on a border
_COARSEST = 1 / 60  # no longer edge is trusted to cross no border
_MOST_PIECES = 400_000


@dataclass(frozen=True, eq=False)
class Subdivision:
    triangles: np.ndarray  # (n,) the mesh's triangle that each piece lies in
    corners: np.ndarray  # (n, 3, 3) barycentric
    parts: np.ndarray  # (n, 3) at those corners


def subdivide(shape: Shape, result: Result) -> Subdivision:
    """Each piece is halved across its longest edge, so that a needle costs only its length."""
    mesh, labels = shape.mesh, PointLabels(shape, result)
    root = np.sqrt(mesh.triangle_areas().sum())
    triangles = np.flatnonzero(labels.varied)
    corners = np.tile(np.eye(3, dtype=np.float32), (len(triangles), 1, 1))
    parts = labels.at(triangles.repeat(3), corners.reshape(-1, 3)).reshape(-1, 3)
    points = mesh.vertices[mesh.triangles[triangles]]
    points = ((points - points[:, :1]) / root).astype(np.float32)
    done: list[tuple[np.ndarray, ...]] = []
    while True:
        lengths = norm(np.roll(points, -1, axis=1) - points)
        mixed = (parts != parts[:, :1]).any(axis=1)
        split = lengths.max(axis=1, initial=0) > np.where(mixed, _FINEST, _COARSEST)
        split &= sum(len(own[0]) for own in done) + 2 * len(split) < _MOST_PIECES
        done.append((triangles[~split], corners[~split], parts[~split]))
        if not split.any():
            return Subdivision(*map(np.concatenate, zip(*done, strict=True)))
        rows = np.flatnonzero(split)[:, None]
        order = (lengths[split].argmax(axis=1)[:, None] + np.arange(3)) % 3
        triangles, corners, points, parts = (
            triangles[split],
            *(a[rows, order] for a in (corners, points, parts)),
        )
        middle = corners[:, :2].mean(axis=1)
        parts = _halves(parts, labels.at(triangles, middle))
        corners, points = _halves(corners, middle), _halves(points, points[:, :2].mean(axis=1))
        triangles = np.tile(triangles, 2)


def _halves(values: np.ndarray, middle: np.ndarray) -> np.ndarray:
    first, second = values.copy(), values.copy()
    first[:, 1], second[:, 0] = middle, middle
    return np.concatenate([first, second])
