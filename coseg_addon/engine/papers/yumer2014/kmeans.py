"""k-means on a few thousand points, without the second that importing scikit-learn takes."""

import numpy as np

from ...arrays import group_mean, squared_distances

_ITERATIONS = 10


def kmeans(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` centres, from a seeded k-means++ start; fewer if the points run out."""
    random = np.random.default_rng(0)
    chosen: list[int] = []
    gaps = np.ones(len(points))
    while len(chosen) < count and gaps.sum() > 0:
        chosen.append(random.choice(len(points), p=gaps / gaps.sum()))
        latest = ((points - points[chosen[-1]]) ** 2).sum(axis=1, dtype=float)
        gaps = np.minimum(gaps, latest) if len(chosen) > 1 else latest
    centres = points[chosen]
    for _ in range(_ITERATIONS):
        used, clusters = np.unique(nearest(points, centres), return_inverse=True)
        centres = group_mean(clusters, points, len(used)).astype(points.dtype)
    return centres


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return squared_distances(points, centres).argmin(axis=1)
