"""Multi-label graph cuts by alpha-expansion (Boykov, Veksler and Zabih 2001)."""

import maxflow
import numpy as np


def expand(
    costs: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    start: np.ndarray | None = None,
    clashes: np.ndarray | None = None,
    sweeps: int = 3,
) -> np.ndarray:
    """Labels (n,) with a low sum of costs (n, L) and of the weights of links that they cut.

    An infinite cost forbids a label, and that node then costs its move no time. A link's price is
    its weight (E,) times `clashes[label, label]` (L, L), or just its weight if there is no table.
    With weights (K, E) and tables (K, L, L), K such prices add up. Where a table is no metric,
    a move minimises an upper bound, so the energy still never rises.
    """
    labels = costs.argmin(axis=1) if start is None else start.copy()
    label_count, settled = costs.shape[1], 0
    for turn in range(sweeps * label_count):
        moved = _move(turn % label_count, labels, costs, links, weights, clashes)
        labels[moved] = turn % label_count
        settled = 1 if len(moved) else settled + 1
        if settled == label_count:
            break
    return labels


def _paid(
    weights: np.ndarray, clashes: np.ndarray | None, a: np.ndarray | int, b: np.ndarray | int
) -> np.ndarray:
    if clashes is None:
        return weights * (a != b)
    paid = weights * clashes[..., a, b]
    return paid.sum(axis=0) if paid.ndim == 2 else paid


def _move(
    label: int,
    labels: np.ndarray,
    costs: np.ndarray,
    links: np.ndarray,
    weights: np.ndarray,
    clashes: np.ndarray | None,
) -> np.ndarray:
    """The nodes that should take this label."""
    is_free = (labels != label) & np.isfinite(costs[:, label])
    free = np.flatnonzero(is_free)
    if not len(free):
        return free
    touched = np.flatnonzero(is_free[links[:, 0]] | is_free[links[:, 1]])
    (a, b), weights = links[touched].T, weights[..., touched]
    both = is_free[a] & is_free[b]
    stay = _paid(weights, clashes, labels[a], labels[b])
    a_moves = _paid(weights, clashes, label, labels[b])
    b_moves = _paid(weights, clashes, labels[a], label)

    # A link between free nodes is two unary terms and a price for disagreeing.
    price = np.maximum(a_moves + b_moves - stay, 0) / 2
    tilt = (a_moves - b_moves) / 2
    count = len(labels)
    change = (
        np.bincount(a, np.where(both, tilt - stay / 2, a_moves - stay), count)
        + np.bincount(b, np.where(both, -tilt - stay / 2, b_moves - stay), count)
    )[free] + (costs[free, label] - costs[free, labels[free]])

    flow = maxflow.GraphFloat(len(free), int(both.sum()))
    nodes = flow.add_nodes(len(free))
    node_of = np.cumsum(is_free) - 1
    if both.any():
        flow.add_edges(node_of[a[both]], node_of[b[both]], price[both], price[both])
    flow.add_grid_tedges(nodes, np.maximum(change, 0), np.maximum(-change, 0))
    flow.maxflow()
    return free[flow.get_grid_segments(nodes)]
