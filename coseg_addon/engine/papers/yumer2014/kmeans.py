"""Clustering, for the textons and for the start of the mixture."""

import numpy as np
from sklearn.cluster import KMeans

from ...arrays import squared_distances

_ITERATIONS = 10


def kmeans(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` centres; fewer if the points run out."""
    count = min(count, len(np.unique(points, axis=0)))
    clusters = KMeans(count, n_init=1, max_iter=_ITERATIONS, random_state=0)
    return clusters.fit(points).cluster_centers_


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return squared_distances(points, centres).argmin(axis=1)
