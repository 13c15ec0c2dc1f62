"""Telling one wheel or leg from the next."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import components, graph, group_argmax, nearest, norm, spans, tally
from .layout import Layout

_CRUMB = 0.03  # of the part's largest island
_TWIN = 0.85  # islands whose areas agree so well are two of a kind, even where they touch
_SHOULDER = 0.35  # of a limb's length: how far two may have grown together
_NECK = 0.45  # of the root of its area: a thinner bridge does not make two things one


def find_instances(layout: Layout, labels: np.ndarray, frame: np.ndarray) -> np.ndarray:
    """(F,) numbers the instances, those of the first part first."""
    islands = layout.islands(labels)
    across = (layout.centres - layout.middle) @ frame[0]
    islands, apart = _split_limbs(layout, labels, islands, across)
    owner = _gather(layout, labels, islands, apart)
    return np.unique(labels.astype(np.int64) * len(owner) + owner[islands], return_inverse=True)[1]


def refitted(layout: Layout, labels: np.ndarray, instances: np.ndarray) -> np.ndarray:
    """After borders have moved: a face of another part than its instance joins the nearest."""
    instances = np.unique(instances, return_inverse=True)[1]
    size = instances.max() + 1, labels.max() + 1
    fits = tally(instances, labels, layout.areas, size).argmax(axis=1)[instances] == labels
    found = nearest_alike(layout.centres[fits], labels[fits], layout.centres[~fits], labels[~fits])
    instances[np.flatnonzero(~fits)[found >= 0]] = instances[fits][found[found >= 0]]
    return instances


def nearest_alike(
    points: np.ndarray, parts: np.ndarray, strays: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    """For each stray, the nearest of the points that have its wanted part; -1 if none has."""
    found = np.full(len(strays), -1)
    for part in np.intersect1d(parts, wanted):
        own = np.flatnonzero(parts == part)
        found[wanted == part] = own[nearest(points[own], strays[wanted == part])]
    return found


def _split_limbs(
    layout: Layout, labels: np.ndarray, islands: np.ndarray, across: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """New islands, and whether each came of a split."""
    links, areas, count = layout.links, layout.areas, len(labels)
    inside = np.equal(*islands[links].T)
    steps = graph(links[inside], spans(layout.centres, links[inside]) + 1e-30, count)
    sizes, fresh = np.bincount(islands, areas), np.full(count, -1)

    # Limbs that share their root: far from it they are long, apart, and off the middle plane.
    if len(roots := np.unique(links[~inside])):
        depth = np.nan_to_num(dijkstra(steps, indices=roots, min_only=True), posinf=0)
        length = depth[group_argmax(islands, depth, len(sizes))][islands]
        far = depth > _SHOULDER * length
        ends = components(links[inside & far[links].all(axis=1)], count)
        tip, area = group_argmax(ends, depth, ends.max() + 1), np.bincount(ends, areas * far)
        is_end = (area > 0.1 * sizes[islands[tip]]) & (depth[tip] > 0.6 * length[tip])
        aside = np.abs(np.bincount(ends, areas * np.sign(across))) > 0.8 * area
        is_limb = is_end & aside & (depth[tip] ** 2 > 0.6 * area)
        limbs, others = (
            np.bincount(islands[tip], own, len(sizes)) for own in (is_limb, is_end & ~is_limb)
        )
        if len(starts := np.flatnonzero(is_limb[ends] & ((limbs > 1) & (others == 0))[islands])):
            source = dijkstra(steps, indices=starts, min_only=True, return_predecessors=True)[2]
            fresh = np.where(source < 0, -1, ends[source.clip(0)])

    # A left and a right one that meet in a narrow bridge.
    left = across > 0
    crossing = inside & np.not_equal(*left[links].T)
    bridge = np.bincount(islands[links[crossing, 0]], layout.lengths[crossing], len(sizes))
    halves = np.bincount(islands, areas * left) / sizes
    halved = (np.abs(halves - 0.5) < 0.08) & (bridge < _NECK * np.sqrt(sizes / 2))
    halved[sizes.argmax()] &= (
        np.bincount(labels, areas).argmax() != labels[islands == sizes.argmax()][0]
        or bridge[sizes.argmax()] < 0.2 * _NECK * layout.size
    )
    fresh = np.where(halved[islands] & (fresh < 0), count + left, fresh)

    _, first, split = np.unique(
        islands.astype(np.int64) * (count + 3) + fresh + 1, return_index=True, return_inverse=True
    )
    return split, fresh[first] >= 0


def _gather(
    layout: Layout, labels: np.ndarray, islands: np.ndarray, apart: np.ndarray
) -> np.ndarray:
    """For each island, the larger one that it belongs to: as a rim or a bolt does to its tyre."""
    sizes, centres = np.bincount(islands, layout.areas), layout.centres_of(islands)
    part, owner = layout.of_groups(labels, islands), np.arange(len(sizes))
    of_point = islands[layout.faces]
    touching = {
        tuple(pair) for pair in np.unique(np.sort(of_point[layout.near], axis=1), axis=0).tolist()
    }
    by_size = np.argsort(-sizes, kind="stable")
    for members in (by_size[part[by_size] == own] for own in np.unique(part)):
        large = members[sizes[members] >= _CRUMB * sizes[members[0]]]
        points = {
            island: np.r_[layout.points[of_point == island], centres[[island]]] for island in large
        }
        boxes = {island: _Box(own) for island, own in points.items()}
        for place, island in enumerate(large):
            hosts = []
            for other in large[:place]:
                within = boxes[other].holds(points[island])
                joined = (min(island, other), max(island, other)) in touching
                twins = sizes[island] > _TWIN * sizes[other] or (apart[island] and apart[other])
                if within > 0.75 or (joined and not twins):
                    hosts.append((-within, norm(centres[island] - centres[other]), other))
            if hosts:
                owner[island] = owner[min(hosts)[2]]
        if len(crumbs := members[len(large) :]):
            whose = np.repeat(large, [len(own) for own in points.values()])
            owner[crumbs] = owner[whose[nearest(np.vstack([*points.values()]), centres[crumbs])]]
    return owner


class _Box:
    """Along the principal axes of some points, with a little room around them."""

    def __init__(self, points: np.ndarray) -> None:
        offsets = points - points.mean(axis=0)
        self._axes = np.linalg.eigh(offsets.T @ offsets)[1]
        placed = points @ self._axes
        room = 0.08 * np.ptp(placed, axis=0).max()
        self._low, self._high = placed.min(axis=0) - room, placed.max(axis=0) + room

    def holds(self, points: np.ndarray) -> float:
        placed = points @ self._axes
        return float(((placed >= self._low) & (placed <= self._high)).all(axis=1).mean())
