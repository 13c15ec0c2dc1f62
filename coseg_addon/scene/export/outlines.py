"""The borders between parts inside triangles, traced and turned into new triangles."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from mathutils.geometry import delaunay_2d_cdt

from ...engine.arrays import components, dot, norm, spread, tally
from ...engine.geometry.cells import height_over

LabelAt = Callable[[np.ndarray, np.ndarray], np.ndarray]  # triangles, barycentrics -> parts

TOLERANCE = 0.75  # in steps between samples: how far a cut may stray from the traced border
_SPECK = 4  # steps; a smaller island, or a smaller triangle, is not worth new vertices
_FEWEST_ROWS = 3
_MOST_SAMPLES = 2**19  # labelled at once


@dataclass(frozen=True, eq=False)
class Outline:
    """The borders in one triangle."""

    triangle: int
    plane: np.ndarray  # (3, 2) its corners laid flat, in steps; a needle is made a little wider
    lines: list[np.ndarray]  # barycentrics (n, 3); an end on an edge has one weight of exactly 0


def trace(
    triangles: np.ndarray, corners: np.ndarray, step: float, label_at: LabelAt
) -> Iterator[Outline]:
    """The outline in each of the triangles (n,), with corners (n, 3, 3), that holds several parts.

    Samples stand in columns on the longest edge, and each column's rows share its height. So the
    rim of the grid is the rim of the triangle, and a needle costs only its length.
    """
    lengths = norm(np.roll(corners, -1, axis=1) - corners)
    large = np.flatnonzero(lengths.max(axis=1) > _SPECK * step)
    order = (lengths[large].argmax(axis=1)[:, None] + np.arange(3)) % 3
    a, b, c = corners[large[:, None], order].transpose(1, 0, 2) / step
    widths = norm(b - a)
    heights = norm(np.cross(b - a, c - a)) / widths
    apex = np.clip(dot(c - a, b - a) / widths**2, 1e-6, 1 - 1e-6)
    columns = np.ceil(widths).astype(int)
    rows = np.maximum(np.ceil(heights).astype(int), _FEWEST_ROWS)
    counts = columns * rows

    solid = np.flatnonzero(heights > 1e-3)
    batches = np.cumsum(counts[solid]) // _MOST_SAMPLES
    for batch in (solid[batches == number] for number in np.unique(batches)):
        owner, place = spread(counts[batch])
        owner = batch[owner]
        column, row = np.divmod(place, rows[owner])
        weights = _weights((column + 0.5) / columns[owner], (row + 0.5) / rows[owner], apex[owner])
        weights = np.take_along_axis(weights, np.argsort(order, axis=1)[owner], axis=1)
        labels, first = label_at(triangles[large[owner]], weights), np.flatnonzero(place == 0)
        mixed = np.minimum.reduceat(labels, first) != np.maximum.reduceat(labels, first)
        for i, start in zip(batch[mixed], first[mixed], strict=True):
            grid = labels[start : start + counts[i]].reshape(columns[i], rows[i])
            plane = np.array([[0, 0], [widths[i], 0], [apex[i] * widths[i], rows[i]]])
            lines = [_simplified(chain / grid.shape, apex[i], plane) for chain in _chains(grid)]
            own = np.argsort(order[i])
            if kept := [line[:, own] for line in lines if line is not None]:
                yield Outline(int(triangles[large[i]]), plane[own], kept)


def _weights(along: np.ndarray, up: np.ndarray, apex: np.ndarray) -> np.ndarray:
    """Barycentrics (n, 3) of places in the grid, each from 0 to 1."""
    third = up * height_over(along, apex)
    weights = np.stack([1 - along - third * (1 - apex), along - third * apex, third], axis=1)
    weights[weights < 1e-9] = 0
    return weights


def _chains(grid: np.ndarray) -> Iterator[np.ndarray]:
    """The walls between unequal samples, as grid corners (n, 2), from junction to junction."""
    walls = defaultdict(list)
    for x, y in np.argwhere(grid[1:] != grid[:-1]).tolist():
        walls[x + 1, y].append((x + 1, y + 1))
        walls[x + 1, y + 1].append((x + 1, y))
    for x, y in np.argwhere(grid[:, 1:] != grid[:, :-1]).tolist():
        walls[x, y + 1].append((x + 1, y + 1))
        walls[x + 1, y + 1].append((x, y + 1))
    junctions = {corner for corner, others in walls.items() if len(others) != 2}
    for start in [*sorted(junctions), *walls]:  # what is left after the junctions is closed rings
        while walls[start]:
            chain = [start]
            while len(chain) == 1 or (chain[-1] != start and chain[-1] not in junctions):
                chain.append(walls[chain[-1]].pop())
                walls[chain[-1]].remove(chain[-2])
            yield np.array(chain, float)


def _simplified(chain: np.ndarray, apex: np.ndarray, plane: np.ndarray) -> np.ndarray | None:
    """A chain as few barycentrics, or None if it would cut off next to nothing."""
    # The middles of the walls lie closer to the true border than the corners of their stairs.
    chain = np.concatenate([chain[:1], (chain[1:] + chain[:-1]) / 2, chain[-1:]])
    weights = _weights(chain[:, 0], chain[:, 1], apex)
    points = weights @ plane
    weights = weights[_corners(points @ (1, 1j))]
    closed = (chain[0] == chain[-1]).all()
    along_edge = len(weights) == 2 and not weights.any(axis=0).all()
    if along_edge or (closed and (len(weights) < 4 or np.ptp(points, axis=0).max() < _SPECK)):
        return None
    return weights


def _corners(points: np.ndarray) -> list[int]:
    """Douglas-Peucker on complex points. scikit-image's takes half a second to import."""
    kept, pending = [0], [len(points) - 1]
    while pending:
        offsets = points[kept[-1] : pending[-1] + 1] - points[kept[-1]]
        along = (offsets / offsets[-1]).real.clip(0, 1) if offsets[-1] else 0
        gaps = np.abs(offsets - along * offsets[-1])
        if gaps.max() > TOLERANCE:
            pending.append(kept[-1] + int(gaps.argmax()))
        else:
            kept.append(pending.pop())
    return kept


def triangulate(
    outline: Outline, rim: np.ndarray, line_ends: list[list[int]]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Fill a triangle with triangles that respect its lines.

    `rim` (R, 3) holds the barycentrics of the vertices around it, in order; `line_ends` says at
    which of them each line starts and ends, or -1. Returns barycentrics (V, 3), the rim's first;
    triangles (F, 3); and the region (F,) of each, which no line crosses.
    """
    around = rim @ outline.plane
    turn = around[:, 0] @ (np.roll(around[:, 1], -1) - np.roll(around[:, 1], 1))
    plane = outline.plane * (1, np.sign(turn))  # the new triangles are wound as the rim is
    (ax, ay), (bx, by) = plane[1:] - plane[0]
    # A point that all but touches an edge would merge with it and open a crack to the neighbour.
    heights = abs(ax * by - ay * bx) / norm(np.roll(plane, -1, axis=0) - np.roll(plane, -2, axis=0))
    margin = np.minimum(0.1 / heights, 0.1)
    points, edges = [*rim], []
    for line, (start, end) in zip(outline.lines, line_ends, strict=True):
        inner = np.maximum(line[int(start >= 0) : len(line) - (end >= 0)], margin)
        path = [start, *range(len(points), len(points) + len(inner)), end]
        path = [index for index in path if index >= 0]
        points.extend(inner / inner.sum(axis=1, keepdims=True))
        edges += [(a, b) for a, b in pairwise(path) if a != b]
    flat, made_edges, faces, sources, edge_sources, _ = delaunay_2d_cdt(
        (np.array(points) @ plane).tolist(), edges, [list(range(len(rim)))], 1, 1e-4
    )

    on_rim = np.array([min(source, default=len(rim)) for source in sources])
    inside = on_rim >= len(rim)
    index = np.where(inside, len(rim) + np.cumsum(inside) - 1, on_rim)
    weights = np.c_[np.array(flat), np.ones(len(flat))] @ np.linalg.inv(np.c_[plane, np.ones(3)])
    cuts = {
        frozenset(edge) for edge, source in zip(made_edges, edge_sources, strict=True) if source
    }
    return np.concatenate([rim, weights[inside]]), index[np.array(faces)], _regions(faces, cuts)


def _regions(faces: list[list[int]], cuts: set[frozenset[int]]) -> np.ndarray:
    sides = defaultdict(list)
    for number, (a, b, c) in enumerate(faces):
        for edge in {frozenset(pair) for pair in ((a, b), (b, c), (c, a))} - cuts:
            sides[edge].append(number)
    links = np.array([pair for pair in sides.values() if len(pair) == 2], int).reshape(-1, 2)
    return components(links, len(faces))


def region_parts(
    triangles: np.ndarray, corners: np.ndarray, regions: np.ndarray, label_at: LabelAt
) -> np.ndarray:
    """One part for all the new faces of a region, by a vote of their areas.

    Each face lies in one of the shape's triangles (F,), at barycentric corners (F, 3, 3).
    """
    probes = (0.5 * np.eye(3) + 1 / 6) @ corners
    labels = label_at(triangles.repeat(3), probes.reshape(-1, 3))
    areas = np.abs(np.linalg.det(corners)).repeat(3) + 1e-30
    votes = tally(regions.repeat(3), labels, areas, (regions.max() + 1, int(labels.max()) + 1))
    return votes.argmax(axis=1)[regions]
