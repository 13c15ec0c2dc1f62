"""The joint graph cut: unary costs, borders within each shape, and links across shapes."""

from collections.abc import Sequence

import numpy as np

from ...arrays import squared_distances
from ...geometry.patches import Patches
from ...labelling.cut import expand
from ...labelling.marks import SeedMark

SMALLEST_RATIO = 1e-3  # under every logarithm
LINKED_SHAPES = 3  # each shape links to this many others, so the graph grows linearly
WITHIN_WEIGHT = 1.5
ACROSS_WEIGHT = 0.2  # a patch has about 2 * LINKED_SHAPES such links
TOUCH_PRICE = 1e6


def unit_log(ratios: np.ndarray) -> np.ndarray:
    """-log, scaled to run from 0 at a ratio of 1 to 1 at the smallest."""
    return np.log(np.clip(ratios, SMALLEST_RATIO, 1)) / np.log(SMALLEST_RATIO)


def unary_costs(
    patches: Patches, probabilities: np.ndarray, seeds: Sequence[SeedMark], background: int | None
) -> np.ndarray:
    """(P, L). Seeds are pinned, and a part that the shape has no seed for is forbidden."""
    parts = np.arange(probabilities.shape[1])
    allowed = np.isin(parts, [seed.part for seed in seeds]) | (parts == background)
    costs = unit_log(probabilities) * (patches.shares * len(patches))[:, None]
    costs[:, ~allowed] = np.inf
    for seed in seeds:
        costs[seed.patches] = np.where(parts == seed.part, 0, np.inf)
    return costs


def border_weights(patches: Patches) -> np.ndarray:
    """V on each link: cheap to cut in a concave crease or on a colour edge."""
    angles = patches.concavity + 0.1 * patches.convexity + patches.contrast / 50
    return WITHIN_WEIGHT * unit_log(angles / np.pi) * patches.lengths / patches.size


def cross_links(
    landmarks: Sequence[np.ndarray], points: Sequence[np.ndarray], slack: float
) -> tuple[np.ndarray, np.ndarray]:
    """Links (n, 2) between patches of different shapes, numbered shape after shape, and U (n,).

    The paper links all that are within `slack` of the best landmark match; we keep the most alike.
    """
    count = len(landmarks)
    starts = np.cumsum([0, *map(len, landmarks)])
    others = min(LINKED_SHAPES, count - 1)
    links, gaps, longest = [np.zeros((0, 2), np.intp)], [np.zeros(0)], 1e-9
    for own in range(count):
        rows = np.arange(len(landmarks[own]))
        for turn in range(others):
            other = (own + 1 + turn * (count - 1) // others) % count
            apart = np.sqrt(squared_distances(landmarks[own], landmarks[other]))
            near = apart <= apart.min(axis=1, keepdims=True) + slack
            match = np.where(near, squared_distances(points[own], points[other]), np.inf).argmin(1)
            links.append(np.c_[starts[own] + rows, starts[other] + match])
            gaps.append(apart[rows, match])
            longest = max(longest, apart.max())
    return np.vstack(links), ACROSS_WEIGHT * unit_log(np.concatenate(gaps) / longest)


def cut(
    costs: np.ndarray,
    within: tuple[np.ndarray, np.ndarray],
    across: tuple[np.ndarray, np.ndarray],
    background: int | None,
) -> np.ndarray:
    """Labels (n,) given costs (n, L), and links with their weights within and across shapes."""
    links = np.vstack([within[0], across[0]])
    weights = np.concatenate([within[1], across[1]])
    if background is None:
        return expand(costs, links, weights)
    differ = 1 - np.eye(costs.shape[1])
    touch = differ.copy()
    touch[background] = touch[:, background] = 0
    barrier = TOUCH_PRICE * (np.arange(len(links)) < len(within[0]))
    # Such prices are no metric. Expansion stays exact from a start in which no parts touch.
    start = np.where(np.isfinite(costs[:, background]), background, costs.argmin(axis=1))
    return expand(costs, links, np.stack([weights, barrier]), start, np.stack([differ, touch]))
