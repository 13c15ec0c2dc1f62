"""Patches: a few hundred pieces of surface per shape, the unit that is described and labelled."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra, minimum_spanning_tree

from ..arrays import (
    components,
    graph,
    group_argmax,
    group_mean,
    group_sum,
    merge_links,
    nearest,
    norm,
    sample,
    spans,
    squared_distances,
    tangents,
    tie_breaks,
    unit,
    voxel_keys,
)
from .cells import Cells
from .distances import all_distances
from .grains import coarsen

PLAIN_PATCHES = 420  # spread evenly; details add up to `_DETAIL_SHARE` more in each round
TEXTURED_PATCHES = 700
_DETAIL_SHARE = 0.3
_DETAIL_ROUNDS = 2
_FAR = 1e4  # the distance of what no growth has reached
_ASIDE = np.array([7e-4, 4e-4, 2e-4])  # so that no two cells are equally near a middle
_DENSE = 120_000  # cells; from here on, patches grow over grains


@dataclass(frozen=True, eq=False)
class Patches:
    """P patches and the E links that join them into one graph."""

    of_cell: np.ndarray  # (C,)
    centres: np.ndarray  # (P, 3) of mass
    normals: np.ndarray  # (P, 3)
    areas: np.ndarray  # (P,)
    pieces: np.ndarray  # (P,)
    colours: np.ndarray | None  # (P, 3) mean Lab
    links: np.ndarray  # (E, 2)
    lengths: np.ndarray  # (E,) of the shared border, or its equivalent for loose links
    loose: np.ndarray  # (E,) bool: joins pieces that touch or are bridged
    concavity: np.ndarray  # (E,) mean concave angle along the border
    convexity: np.ndarray  # (E,)
    contrast: np.ndarray  # (E,) mean difference in colour along the border
    material_change: np.ndarray  # (E,) share of the border between two materials
    geodesics: np.ndarray  # (P, P) float32, always finite
    moments: np.ndarray  # (P, 7, 7) the sum by area of v vᵀ, for v = (1, position, normal)

    def __len__(self) -> int:
        return len(self.areas)

    @property
    def size(self) -> float:
        """The side of a mean patch."""
        return float(np.sqrt(self.areas.mean()))

    @property
    def shares(self) -> np.ndarray:
        """Areas that sum to one."""
        return self.areas / self.areas.sum()

    @property
    def steps(self) -> np.ndarray:
        """The distance between the centres of each link's patches."""
        return spans(self.centres, self.links) + 1e-6

    @property
    def widths(self) -> np.ndarray:
        """How well each link conducts: its border's length over the step across it."""
        return self.lengths / np.maximum(self.steps, self.size / 2)


def grow_patches(cells: Cells, textured: bool) -> np.ndarray:
    """The patch of each cell. Growth is slow across creases, colour edges and gaps."""
    if len(cells) < _DENSE:
        return _grow_from_starts(cells, textured)
    grains, of_cell = coarsen(cells)
    return _grow_from_starts(grains, textured)[of_cell]


def _grow_from_starts(cells: Cells, textured: bool) -> np.ndarray:
    count = TEXTURED_PATCHES if textured else PLAIN_PATCHES
    spacing = float(np.sqrt(cells.areas.sum(dtype=float) / count))
    costs = _growth_costs(cells, spacing, textured)
    starts = _even_starts(cells, spacing, count)
    distances, origin = _grow(costs, starts)
    for _ in range(_DETAIL_ROUNDS):
        fresh = _detail_starts(cells, distances / spacing, origin, count)
        starts = np.union1d(starts, fresh)
        _grow_more(costs, fresh, distances, origin)
    owner = np.where(origin < 0, -1, np.searchsorted(starts, origin))
    stranded = owner < 0
    if stranded.any():
        owner[stranded] = nearest(cells.centres[starts], cells.centres[stranded])
    return owner


def gather_patches(cells: Cells, assignment: np.ndarray) -> Patches:
    """Patches from any assignment of cells (C,) to numbers."""
    of_cell = (np.cumsum(np.bincount(assignment) > 0) - 1)[assignment].astype(np.int32)
    count = int(of_cell.max()) + 1

    moments, colours = _moments(cells, of_cell, count), cells.colours
    if colours is not None:
        colours = group_mean(of_cell, colours, count, cells.areas).astype(np.float32)
    means = (moments[:, 0] / moments[:, 0, :1]).astype(np.float32)
    centres, areas = means[:, 1:4].copy(), moments[:, 0, 0].astype(np.float32)
    largest = group_argmax(of_cell, cells.areas * tie_breaks(cells.centres), count)
    normals = unit(means[:, 4:] + 1e-3 * cells.normals[largest])

    crossing = np.flatnonzero(np.not_equal(*of_cell[cells.links].T))
    contacts = cells.contacts[np.not_equal(*of_cell[cells.contacts].T)]
    pairs = np.concatenate([cells.links[crossing], contacts])
    bridges = _bridges(of_cell[pairs], centres)
    pairs = np.concatenate([pairs, largest[bridges]])
    extra = len(pairs) - len(crossing)
    lengths = np.r_[cells.lengths[crossing] + 1e-9, np.full(extra, cells.size / 2)]
    bends = np.r_[cells.bends[crossing], np.zeros(extra)]
    along_borders = np.c_[
        np.arange(len(pairs)) >= len(crossing),
        np.maximum(bends, 0),
        np.maximum(-bends, 0),
        cells.contrasts(pairs),
        np.not_equal(*cells.materials[pairs].T),
    ]
    links, rows = merge_links(of_cell[pairs], count)
    loose, *borders = group_mean(rows, along_borders, len(links), lengths).T.astype(np.float32)
    concavity, convexity, contrast, material_change = borders
    return Patches(
        of_cell,
        centres,
        normals,
        areas,
        cells.pieces[largest],
        colours,
        links,
        np.bincount(rows, lengths, len(links)).astype(np.float32),
        loose > 0.5,
        concavity,
        convexity,
        contrast,
        material_change,
        _geodesics(links, centres, normals),
        moments,
    )


def cells_within(cells: Cells, patches: Patches, count: int) -> np.ndarray:
    """(P, count) cells of each patch, drawn evenly by area."""
    # Short numbers are sorted in linear time.
    order = np.argsort(patches.of_cell.astype(np.min_scalar_type(len(patches))), kind="stable")
    reach = np.cumsum(cells.areas[order], dtype=float)
    sizes = np.bincount(patches.of_cell)
    last = np.cumsum(sizes) - 1
    places = (0.5 + np.arange(count) * 0.618034) % 1
    index = np.searchsorted(reach, reach[last, None] - patches.areas[:, None] * places)
    return order[np.clip(index, (last - sizes + 1)[:, None], last[:, None])]


def own_axes(patches: Patches) -> np.ndarray:
    """Two rotations (2, 3, 3): onto the principal axes, and onto the commonest normals."""
    principal = np.linalg.eigh((patches.centres.T * patches.shares) @ patches.centres)[1].T
    principal[0] *= np.sign(np.linalg.det(principal))
    normals = patches.normals[sample(patches.shares, 200)]
    cosines = normals @ normals.T
    support = np.exp(40 * (np.abs(cosines) - 1))
    one = support.sum(axis=1).argmax()
    other = (
        support.sum(axis=1) * (np.abs(cosines[one]) < 0.2) - np.abs(cosines[one]) / 1e3
    ).argmax()
    first, second = unit((support * np.sign(cosines))[[one, other]] @ normals)
    second = unit(second - first * (first @ second) + 1e-4 * tangents(first[None])[0][0])
    return np.array([principal, [first, second, np.cross(first, second)]], np.float32)


def _moments(cells: Cells, of_cell: np.ndarray, count: int) -> np.ndarray:
    vectors = np.c_[np.ones(len(cells)), cells.centres, cells.normals]
    return np.stack([group_sum(of_cell, vectors, count, cells.areas * v) for v in vectors.T], 1)


def _growth_costs(cells: Cells, spacing: float, textured: bool) -> sparse.csr_matrix:
    links = np.concatenate([cells.links, cells.contacts])
    a, b = links.T
    bends = cells.bends
    # A texture's fine print must not stop growth the way a border between flat colours does.
    barriers = np.minimum(cells.contrasts(links) / (40 if textured else 12), 2)
    barriers += 2 * (cells.materials[a] != cells.materials[b])
    barriers[: len(bends)] += np.where(bends > 0, 2 * bends, 0.4 * bends**2)
    barriers[len(bends) :] += 4
    steps = spans(cells.centres, links) + 1e-9
    breaks = tie_breaks(cells.centres)
    costs = (steps + spacing * barriers) * (breaks[a] + breaks[b]) / 2
    return graph(links, costs.astype(float), len(cells))


def _even_starts(cells: Cells, spacing: float, count: int) -> np.ndarray:
    """The middle cell of each well-filled voxel, one per piece."""
    # The odd offset keeps the planes of a symmetric model off the voxels' walls.
    keys = voxel_keys(cells.centres.T / (1.15 * spacing) + 0.4371, cells.pieces)
    groups = np.unique(keys, return_inverse=True)[1]
    areas = np.bincount(groups, cells.areas)
    starts = _middle_cells(groups, cells.centres, cells.areas)
    areas *= tie_breaks(cells.centres[starts])
    return np.sort(starts[np.argsort(-areas, kind="stable")[:count]])


def _middle_cells(groups: np.ndarray, centres: np.ndarray, areas: np.ndarray) -> np.ndarray:
    count = groups.max(initial=-1) + 1
    middles = group_mean(groups, centres, count, areas) + _ASIDE
    return group_argmax(groups, -norm(centres - middles[groups]), count)


def _grow(costs: sparse.csr_matrix, starts: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's distance from the nearest start, and that start (negative: out of reach)."""
    return dijkstra(costs, indices=starts, min_only=True, return_predecessors=True)[::2]


def _grow_more(
    costs: sparse.csr_matrix, starts: np.ndarray, distances: np.ndarray, origin: np.ndarray
) -> None:
    """Update both for more starts, by a search that ends where these are no longer nearer."""
    if not len(starts):
        return
    far = np.minimum(distances, _FAR)
    source = np.repeat(np.arange(len(far)), np.diff(costs.indptr))
    losses = np.maximum(costs.data + far[source] - far[costs.indices], 0) + 1e-12
    # One more node leads to the starts, as far from each as that saves less than the best.
    most = far[starts].max()
    entries = (
        np.r_[losses, most - far[starts] + 1e-12],
        np.r_[costs.indices, starts].astype(np.int32),
        np.r_[costs.indptr, costs.nnz + len(starts)].astype(np.int32),
    )
    lost, before = dijkstra(
        sparse.csr_matrix(entries, (len(far) + 1,) * 2),
        indices=len(far),
        return_predecessors=True,
        limit=most,
    )
    taken = np.flatnonzero(lost[:-1] < most)
    distances[taken] = far[taken] - (most - lost[taken])
    before[starts[before[starts] == len(far)]] = starts[before[starts] == len(far)]
    while (before[before[taken]] != before[taken]).any():
        before[taken] = before[before[taken]]
    origin[taken] = before[taken]


def _detail_starts(
    cells: Cells, distances: np.ndarray, owner: np.ndarray, count: int
) -> np.ndarray:
    """New starts in the largest regions that growth reached late, or never."""
    is_late = distances > 1.3
    a, b = cells.links.T
    alike = cells.materials[a] == cells.materials[b]
    joined = is_late[a] & is_late[b] & (owner[a] == owner[b]) & alike
    late = np.flatnonzero(is_late)
    regions = components((np.cumsum(is_late) - 1)[cells.links[joined]], len(late))
    lateness = np.minimum(distances[late], 6)
    central = _middle_cells(regions, cells.centres[late], cells.areas[late])
    worth = np.bincount(regions, cells.areas[late] * lateness**2)
    worth = worth * tie_breaks(cells.centres[late[central]])
    chosen = np.argsort(-worth, kind="stable")[: int(_DETAIL_SHARE * count)]
    chosen = chosen[worth[chosen] > 0.2 * cells.areas.sum() / count]
    return late[central[chosen]]


def _bridges(links: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The shortest links (n, 2) that join what is still apart."""
    groups = components(links, len(centres))
    if not groups.any():
        return np.zeros((0, 2), np.intp)
    gaps = np.where(groups[:, None] == groups, 0, squared_distances(centres, centres)) + 1e-6
    gaps *= np.add.outer(*[tie_breaks(centres)] * 2)
    tree = np.transpose(minimum_spanning_tree(gaps).nonzero())
    return tree[np.not_equal(*groups[tree].T)]


def _geodesics(links: np.ndarray, centres: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """Shortest paths. Shortcuts past a neighbour, where flat, take out most of the zigzag."""
    count = len(centres)
    near = graph(links, np.ones(len(links)), count)
    a, b = sparse.triu((near @ near > 1) > near, 1).nonzero()
    flat = np.einsum("nd,nd->n", normals[a], normals[b]) > 0.5
    links = np.concatenate([links, np.c_[a, b][flat]])
    return all_distances(graph(links, spans(centres, links).astype(float) + 1e-6, count))
