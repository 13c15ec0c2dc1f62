"""Shortest paths between all nodes of a surface's graph."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import reverse_cuthill_mckee


def all_distances(steps: sparse.csr_matrix) -> np.ndarray:
    """(n, n) float32, from a symmetric matrix of positive link lengths.

    Gaussian elimination in which sums are minima and products are sums. A surface's links fit in
    a narrow band, so this is several times faster than a search from every node.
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
    return distances[place][:, place]
