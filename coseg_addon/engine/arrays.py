"""Small array idioms that the stages share."""

from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .blas import times

if TYPE_CHECKING:
    from scipy.spatial import cKDTree

TINY = 1e-30
_BLOCK = 2**15  # rows


def in_blocks(
    work: Callable[..., tuple[np.ndarray, ...]], *arrays: np.ndarray, size: int = _BLOCK
) -> tuple[np.ndarray, ...]:
    """`work` on some rows of the arrays at a time, so that its temporaries stay in the cache."""
    first = work(*(array[:size] for array in arrays))
    if (count := len(arrays[0])) <= size:
        return first
    wholes = tuple(np.empty((count, *own.shape[1:]), own.dtype) for own in first)
    for start in range(0, count, size):
        found = work(*(array[start : start + size] for array in arrays)) if start else first
        for whole, own in zip(wholes, found, strict=True):
            whole[start : start + size] = own
    return wholes


def dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...d,...d->...", a, b)


def norm(vectors: np.ndarray) -> np.ndarray:
    return np.sqrt(dot(vectors, vectors))


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / (norm(vectors)[..., None] + TINY)


def crossed(corners: np.ndarray) -> np.ndarray:
    """Of triangles (n, 3, 3): their normals, each twice as long as its area."""
    return np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])


def blend(weights: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """Values (n, d) inside triangles, from barycentrics (n, 3) and the corners' (n, 3, d)."""
    return np.einsum("nc,ncd->nd", weights, corners)


def spans(points: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    """The distance between the points of each pair (n, 2)."""
    return norm(np.subtract(*points.take(pairs.T, axis=0)))


def reflected(points: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """Across the plane through the origin."""
    return points - 2 * (points @ normal)[..., None] * normal


def search_tree(points: np.ndarray) -> "cKDTree":
    from scipy.spatial import cKDTree  # slow to import, and a click does not need it

    return cKDTree(points, balanced_tree=False)


def nearest(points: np.ndarray, queries: np.ndarray) -> np.ndarray:
    return search_tree(points).query(queries)[1]


def tangents(normals: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Two unit vectors across each normal (n, 3)."""
    across = (np.abs(normals) + np.arange(3) / 1000).argmin(axis=1)
    first = unit(np.cross(normals, np.eye(3, dtype=normals.dtype)[across]))
    return first, np.cross(normals, first)


def sphere_directions(count: int) -> np.ndarray:
    """Evenly spread unit vectors (count, 3), from +Z down to -Z."""
    steps = np.arange(count) + 0.5
    height, turn = 1 - 2 * steps / count, steps * np.pi * (3 - np.sqrt(5))
    radius = np.sqrt(1 - height**2)
    return np.stack([radius * np.cos(turn), radius * np.sin(turn), height], axis=1)


def tie_breaks(points: np.ndarray) -> np.ndarray:
    """Factors near 1 that differ from spot to spot (…, 3), by far more than rounding does.

    Regular meshes are full of exact ties. Left to rounding, they would fall otherwise once the
    model is moved.
    """
    return 1 + 0.01 * np.sin(points @ np.array([12.9, 7.82, 17.7], np.float32) + 1)


def squared_distances(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between all rows of a (n, d) and b (m, d)."""
    squares = times(a, (-2 * b).T)
    squares += dot(a, a)[:, None]
    squares += dot(b, b)
    return np.maximum(squares, 0, out=squares)


def softmax(scores: np.ndarray) -> np.ndarray:
    raised = scores - scores.max(axis=-1, keepdims=True)
    np.exp(np.maximum(raised, -50, out=raised), out=raised)  # subnormal numbers are slow
    raised /= raised.sum(axis=-1, keepdims=True)
    return raised


def rows_to_one(values: np.ndarray) -> np.ndarray:
    return values / (values.sum(axis=-1, keepdims=True) + TINY)


def spread(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each index as often as its count says, and 0, 1, 2… within each run."""
    owner = np.repeat(np.arange(len(counts)), counts)
    return owner, np.arange(len(owner)) - (np.cumsum(counts) - counts)[owner]


def group_sum(
    groups: np.ndarray, values: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """Weighted sums of the rows of values (n, d) in each group."""
    size = len(groups)
    weights = np.ones(size, np.float32) if weights is None else weights
    return sparse.csc_matrix((weights, groups, np.arange(size + 1)), (count, size)) @ values


def group_mean(
    groups: np.ndarray, values: np.ndarray, count: int, weights: np.ndarray | None = None
) -> np.ndarray:
    totals = np.bincount(groups, weights, count) + TINY
    return group_sum(groups, values, count, weights) / totals[:, None]


def group_argmax(groups: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The index of each group's largest value; -1 for an empty group."""
    best = np.full(count, -np.inf, values.dtype)
    np.maximum.at(best, groups, values)
    winners = np.flatnonzero(values == best[groups])
    chosen = np.full(count, -1)
    chosen[groups[winners]] = winners
    return chosen


def voxel_keys(axes: Iterable[np.ndarray], groups: np.ndarray) -> np.ndarray:
    """One number for the points of each group (n,) that share a unit cube. Each axis is (n,)."""
    keys = np.zeros(len(groups), np.int64)
    for axis in (*(np.floor(axis).astype(np.int64) for axis in axes), groups):
        keys *= int(axis.max()) - int(axis.min()) + 1
        keys += axis - axis.min()
    return keys


def tally(
    rows: np.ndarray, columns: np.ndarray, weights: np.ndarray | None, shape: tuple[int, int]
) -> np.ndarray:
    """A dense table of the weights that fall in each (row, column)."""
    flat = rows.astype(np.intp) * shape[1] + columns
    return np.bincount(flat, weights, shape[0] * shape[1]).reshape(shape)


def graph(links: np.ndarray, weights: np.ndarray, count: int) -> sparse.csr_matrix:
    """The symmetric matrix of links (n, 2). Repeated links add up."""
    ends = np.concatenate([links, links[:, ::-1]])
    return sparse.csr_matrix((np.tile(weights, 2), (ends[:, 0], ends[:, 1])), (count, count))


def components(links: np.ndarray, count: int) -> np.ndarray:
    """The connected component of each of `count` nodes, numbered from 0."""
    matrix = sparse.csr_matrix((np.ones(len(links)), (links[:, 0], links[:, 1])), (count, count))
    return connected_components(matrix, directed=False)[1]


def merge_links(links: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each unordered pair once (m, 2), and the row that each given link became."""
    a, b = links.T.astype(np.int64)
    keys, rows = np.unique(np.minimum(a, b) * count + np.maximum(a, b), return_inverse=True)
    return np.stack(np.divmod(keys, count), axis=1).astype(np.int32), rows


def weighted_quantile(values: np.ndarray, weights: np.ndarray, share: float) -> float:
    order = np.argsort(values)
    reach = np.cumsum(weights[order])
    return float(values[order[min(np.searchsorted(reach, share * reach[-1]), len(order) - 1)]])


def sample(weights: np.ndarray, count: int) -> np.ndarray:
    """Indices in proportion to their weights, evenly spaced instead of random."""
    reach = np.cumsum(weights, dtype=float)
    return np.searchsorted(reach, (np.arange(count) + 0.5) / count * reach[-1])


def laplacian(links: np.ndarray, conductance: np.ndarray, leak: np.ndarray) -> sparse.csc_matrix:
    """Of diffusion along the links (E, 2), which leaks at each patch (P,)."""
    (a, b), own, conductance = links.T, np.arange(len(leak)), conductance.astype(float)
    diagonal = np.bincount(np.r_[a, b], np.tile(conductance, 2), len(own)) + leak + 1e-7
    entries = np.r_[-conductance, -conductance, diagonal]
    return sparse.csc_matrix((entries, (np.r_[a, b, own], np.r_[b, a, own])))
