"""From the seeds of one shape to first regions, their confidence and the cannot-links."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...arrays import components, graph, group_argmax, squared_distances
from ...geometry.patches import Patches
from ...labelling.annotation import UNKNOWN
from ...labelling.marks import SeedMark

LIKENESS = 0.25  # of the shape's diameter in descriptor space
NEAREST_SEEDS = 3
CONSTRAINT_WEIGHT = 1.0  # the paper's K, and its w


@dataclass(frozen=True, eq=False)
class Regions:
    labels: np.ndarray  # (P,) q; UNKNOWN where nothing grew and there is no background
    confidence: np.ndarray  # (P,) c: 1 at a region's seed, 0 farthest from it


def first_regions(
    patches: Patches, points: np.ndarray, seeds: Sequence[SeedMark], background: int | None
) -> Regions:
    region = grow(patches.links, points, [seed.patches for seed in seeds])
    grown = region != UNKNOWN
    distances = _seed_distances(patches, seeds)[region, np.arange(len(patches))]
    labels = np.array([*(seed.part for seed in seeds), UNKNOWN])[region]
    if background is not None and not grown.all():
        rest = np.flatnonzero(~grown)
        inside = patches.links[~grown[patches.links].any(axis=1)]
        islands = components(np.searchsorted(rest, inside), len(rest))
        depth = patches.geodesics[np.ix_(grown, rest)].min(axis=0)
        middles = rest[group_argmax(islands, depth, islands.max() + 1)]
        labels[rest], region[rest] = background, len(seeds) + islands
        distances[rest] = patches.geodesics[middles[islands], rest]
    farthest = distances[group_argmax(region + 1, distances, region.max() + 2)][region + 1]
    return Regions(labels, np.where(labels == UNKNOWN, 0, 1 - distances / (farthest + 1e-9)))


def grow(links: np.ndarray, points: np.ndarray, starts: Sequence[np.ndarray]) -> np.ndarray:
    """The seed that claims each node, or UNKNOWN. Seeds take turns, one ring of nodes each."""
    reach = LIKENESS * np.sqrt(squared_distances(points, points).max())
    neighbours = graph(links, np.ones(len(links)), len(points))
    alike = [squared_distances(points, points[start]).min(axis=1) <= reach**2 for start in starts]
    region = np.full(len(points), UNKNOWN)
    for seed, start in enumerate(starts):
        region[start] = seed
    growing = list(range(len(starts)))
    while growing:
        for seed in list(growing):
            ring = (neighbours @ (region == seed) > 0) & (region == UNKNOWN) & alike[seed]
            region[ring] = seed
            if not ring.any():
                growing.remove(seed)
    return region


def cannot_links(
    patches: Patches, seeds: Sequence[SeedMark], confidence: np.ndarray, background: int | None
) -> sparse.csr_matrix:
    """W (P, P). With a background it lies between any two seeds; without, parts just differ."""
    foreground = [seed for seed in seeds if seed.part != background]
    nodes = np.array([seed.patches[len(seed.patches) // 2] for seed in foreground], np.intp)
    if background is None:
        parts = np.array([seed.part for seed in foreground])
        pairs = nodes[np.argwhere(parts[:, None] < parts)]
        pairs = np.unique(np.sort(pairs[pairs[:, 0] != pairs[:, 1]], axis=1), axis=0)
        return graph(pairs, np.full(len(pairs), -CONSTRAINT_WEIGHT), len(patches))

    distances, nodes = patches.geodesics, np.unique(nodes)
    seeded = {node for seed in foreground for node in seed.patches.tolist()}
    found = set()
    for node in nodes:
        for other in nodes[np.argsort(distances[node, nodes])[1 : 1 + NEAREST_SEEDS]]:
            middle = np.maximum(distances[node], distances[other]).argmin()
            if middle not in seeded:
                found |= {(node, middle), (other, middle)}
    pairs = np.array(sorted(found), np.intp).reshape(-1, 2)
    return graph(pairs, -CONSTRAINT_WEIGHT * confidence[pairs].sum(axis=1), len(patches))


def _seed_distances(patches: Patches, seeds: Sequence[SeedMark]) -> np.ndarray:
    return np.array([patches.geodesics[seed.patches].min(axis=0) for seed in seeds])
