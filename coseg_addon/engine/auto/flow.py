"""How labels travel over one shape's patches: by paths, by diffusion and by a cut."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra
from scipy.sparse.linalg import splu

from ..arrays import dot, graph, rows_to_one, unit
from ..cut import expand
from ..patches import Patches
from ..shape import Shape

FAR = 9.0  # the distance to a part that has no seed
SMOOTHNESS = 0.15  # the price of a flat border as long as the root of the area, in nats


def hurdles(shape: Shape) -> np.ndarray:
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


def laplacian(patches: Patches, heights: np.ndarray, leak: np.ndarray) -> sparse.csc_matrix:
    """Of diffusion that hurdles of these heights (E,) slow, and that leaks at each patch (P,)."""
    conductance = patches.lengths / np.maximum(patches.steps, patches.size / 2)
    conductance = (conductance * (np.exp(-1.5 * heights) + 1e-3)).astype(float)
    (a, b), own = patches.links.T, np.arange(len(patches))
    diagonal = np.bincount(np.r_[a, b], np.tile(conductance, 2), len(own)) + leak + 1e-7
    entries = np.r_[-conductance, -conductance, diagonal]
    return sparse.csc_matrix((entries, (np.r_[a, b, own], np.r_[b, a, own])))


def diffuse(
    patches: Patches, heights: np.ndarray, sources: np.ndarray, leak: np.ndarray
) -> np.ndarray:
    """The steady heat (P, n) from each column of sources."""
    factors = splu(
        laplacian(patches, heights, leak), "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True}
    )
    return np.maximum(factors.solve(sources.astype(float)), 1e-12)


def walk(patches: Patches, heights: np.ndarray, anchors: np.ndarray) -> np.ndarray:
    """(P, L) the chance that a random walk ends at each part's anchors (P, L)."""
    return rows_to_one(diffuse(patches, heights, anchors, anchors.sum(axis=1)))


def reach(patches: Patches, steps: np.ndarray, seeded: np.ndarray) -> np.ndarray:
    """(P, L) the shortest path to each part's seeded patches (P, L), by these link lengths."""
    matrix = graph(patches.links, steps.astype(float) + 1e-9, len(patches))
    distances = np.full(seeded.shape, FAR)
    for part in np.flatnonzero(seeded.any(axis=0)):
        distances[:, part] = dijkstra(
            matrix, indices=np.flatnonzero(seeded[:, part]), min_only=True
        )
    return np.minimum(distances, FAR)


def cut(
    patches: Patches,
    heights: np.ndarray,
    chances: np.ndarray,
    pinned: np.ndarray,
    clashes: np.ndarray | None = None,
) -> np.ndarray:
    """Labels (P,) that follow the chances (P, L) and break at hurdles. `pinned` is (P, L) bool."""
    costs = -np.log(chances + 1e-3) * patches.shares[:, None]
    allowed = np.where(pinned.any(axis=1, keepdims=True), pinned, chances > 0)
    prices = (np.exp(-1.2 * heights) + 0.01) * np.exp(-np.minimum(patches.contrast / 20, 1))
    weights = patches.lengths / np.sqrt(patches.areas.sum()) * prices
    costs = np.where(allowed, costs, np.inf)
    return expand(costs, patches.links, SMOOTHNESS * weights, clashes=clashes, sweeps=2)
