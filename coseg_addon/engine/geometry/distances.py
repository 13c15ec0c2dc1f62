"""Shortest paths and diffusion between all nodes of a surface's graph.

In a good order its links fit in a narrow band, which makes elimination cheap.
"""

from itertools import pairwise

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee

from ..blas import times


def all_distances(steps: sparse.csr_matrix) -> np.ndarray:
    """(n, n) float32, from a symmetric matrix of positive link lengths.

    Gaussian elimination in which sums are minima and products are sums. It is several times
    faster than a search from every node.
    """
    order = reverse_cuthill_mckee(steps, symmetric_mode=True)
    place, links, count = np.argsort(order), steps.tocoo(), len(order)
    a, b = place[links.row], place[links.col]
    distances = np.full((count, count), np.inf, np.float32)
    distances[a, b] = links.data
    np.fill_diagonal(distances, 0)
    last = np.arange(count)
    np.maximum.at(last, a, b)
    bands = [slice(node + 1, end + 1) for node, end in enumerate(np.maximum.accumulate(last))]

    for node, band in enumerate(bands):  # paths through earlier nodes become links
        row, block = distances[node, band], distances[band, band]
        np.minimum(block, row[:, None] + row, out=block)
    for node, band in reversed([*enumerate(bands)]):  # any path to a later node starts with one
        paths = distances[node, band, None] + distances[band, node + 1 :]
        distances[node, node + 1 :] = distances[node + 1 :, node] = paths.min(0, initial=np.inf)
    return distances.take(place, axis=0).take(place, axis=1)


def all_heats(system: sparse.csr_matrix) -> np.ndarray:
    """(n, n) float32: the inverse of a symmetric matrix, by elimination in blocks."""
    order = reverse_cuthill_mckee(system, symmetric_mode=True)
    system, count = system[order][:, order], len(order)
    width = max(np.subtract(*system.nonzero()).max(), 16)
    blocks = [slice(start, start + width) for start in range(0, count, width)]
    heats, pulls = np.zeros((count, count), np.float32), []
    left = system[blocks[0], blocks[0]].toarray()
    for own, following in pairwise(blocks):
        heats[own, own] = inverse = linalg.inv(left, check_finite=False)
        links = system[own, following].toarray()
        pulls.append(-times(inverse, links))
        left = system[following, following].toarray() + times(links.T, pulls[-1])
    heats[blocks[-1], blocks[-1]] = linalg.inv(left, check_finite=False)
    for (own, following), pull in reversed([*zip(pairwise(blocks), pulls, strict=True)]):
        later = slice(following.start, None)
        # The floor keeps away subnormal numbers, which are slow.
        heats[own, later] = times(pull.astype(np.float32), heats[following, later] + 1e-20)
        heats[later, own] = heats[own, later].T
        heats[own, own] += times(pull, heats[following, own])
    place = np.argsort(order)
    return heats.take(place, axis=0).take(place, axis=1)
