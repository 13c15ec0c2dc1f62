"""Cells: the finest unit of surface. A small triangle is one cell, a large one a grid of them.

The grid's columns stand on the triangle's longest edge, and its rows share each column's height.
So a needle costs only its length, and the cell under a point follows from a formula.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ..arrays import (
    dot,
    group_sum,
    in_blocks,
    merge_links,
    norm,
    search_tree,
    spans,
    spread,
    unit,
    voxel_keys,
)
from ..colour import to_lab
from .mesh import Mesh
from .surface import Surface

PLAIN_RESOLUTION = 70  # cells along the root of the area
TEXTURED_RESOLUTION = 130
_OFF_GRID = 0.0037  # of a cell; keeps round numbers off the walls, where rounding would decide
_SLIVER = 2e-5  # a triangle this low has a normal that rounding decides
_MOST_GRID_CELLS = 300_000  # bounds the cost of meshes that are all needles
_MOST_TEXELS = 2**18  # averaged into the cells; a larger atlas is sampled


@dataclass(frozen=True, eq=False)
class Grids:
    """Where the cells of each triangle are."""

    of_mesh: np.ndarray  # per mesh triangle: its row below; duplicates share one
    corners: np.ndarray  # per mesh triangle (…, 3): its corners, longest edge first
    backs: np.ndarray  # per mesh triangle: its texels do not count
    first: np.ndarray  # (T,) the first cell
    columns: np.ndarray  # (T,)
    rows: np.ndarray  # (T,)
    apex: np.ndarray  # (T,) where the third corner stands above the base, 0 to 1

    def cell(self, triangles: np.ndarray, second: np.ndarray, third: np.ndarray) -> np.ndarray:
        """The cell at the given weights of the second and third corner."""
        apex, columns, rows = self.apex[triangles], self.columns[triangles], self.rows[triangles]
        along = second + third * apex
        up = third / (height_over(along, apex) + 1e-9)
        row = np.clip(up * rows + _OFF_GRID, 0, rows - 1).astype(np.int32)
        column = np.clip(along * columns + _OFF_GRID, 0, columns - 1).astype(np.int32)
        return self.first[triangles] + column * rows + row

    def locate(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        """The cell under each point, given on the mesh's own triangles as (n,) and (n, 3)."""
        own = self.of_mesh[triangles]
        cells = self.first[own]
        split = np.flatnonzero(self.columns[own] * self.rows[own] > 1)
        corners = self.corners.take(triangles[split], axis=0)
        second, third = (barycentric.take(3 * split + corners[:, i]) for i in (1, 2))
        cells[split] = self.cell(own[split], second, third)
        return cells


@dataclass(frozen=True, eq=False)
class Cells:
    """C cells and the E links between them, in the units of `Surface`."""

    grids: Grids
    triangle: np.ndarray  # (C,) row of `grids`, ascending
    source: np.ndarray  # (C,) a triangle of the mesh that the cell lies on
    centres: np.ndarray  # (C, 3)
    normals: np.ndarray  # (C, 3)
    areas: np.ndarray  # (C,)
    pieces: np.ndarray  # (C,)
    colours: np.ndarray | None  # (C, 3) Lab
    materials: np.ndarray  # (C,)
    links: np.ndarray  # (E, 2) neighbours that share a border
    lengths: np.ndarray  # (E,) of the shared border
    bends: np.ndarray  # (E,) angle between the normals; positive where concave
    contacts: np.ndarray  # (K, 2) near cells of different pieces
    size: float  # the side of a grid cell
    of_texel: np.ndarray | None  # `texel_cells` at `texel_stride`; kept during the analysis only

    def __len__(self) -> int:
        return len(self.areas)

    def locate(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        return self.grids.locate(triangles, barycentric)

    def contrasts(self, links: np.ndarray) -> np.ndarray:
        """The difference in colour across each link."""
        if self.colours is None:
            return np.zeros(len(links), np.float32)
        return spans(self.colours, links)


def divide(mesh: Mesh, surface: Surface) -> Cells:
    resolution = PLAIN_RESOLUTION if mesh.texture is None else TEXTURED_RESOLUTION

    def bases(triangles: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        a, b, c = surface.vertices.take(triangles.T, axis=0)
        widths = norm(b - a) + 1e-12
        return widths, np.clip(dot(c - a, b - a) / widths**2, 1e-4, 1 - 1e-4)

    widths, apex = in_blocks(bases, surface.triangles)
    heights = 2 * surface.areas / np.maximum(widths, 1e-6)
    size = float(max(np.sqrt(surface.areas.sum()) / resolution, widths.sum() / _MOST_GRID_CELLS))
    columns, rows = (
        np.maximum(x / size + _OFF_GRID, 1).astype(np.int32) for x in (widths, 0.7 * heights)
    )
    counts = columns * rows
    first = (np.cumsum(counts) - counts).astype(np.int32)
    grids = Grids(surface.of_mesh, surface.corners, surface.backs, first, columns, rows, apex)

    triangle, place = spread(counts)
    column, row = np.divmod(place, rows[triangle])
    share, second, third = _cell_places(grids, triangle, column, row)

    def middles(triangle: np.ndarray, second: np.ndarray, third: np.ndarray) -> tuple[np.ndarray]:
        a, b, c = surface.vertices.take(surface.triangles.take(triangle, axis=0).T, axis=0)
        return (a + second[:, None] * (b - a) + third[:, None] * (c - a),)

    (centres,) = in_blocks(middles, triangle, second, third)

    above = np.flatnonzero(row + 1 < rows[triangle])
    beside = np.flatnonzero(column + 1 < columns[triangle])
    owner = triangle[beside]
    wall = height_over((column[beside] + 1) / columns[owner], apex[owner]) * (heights / rows)[owner]
    links, lengths, bends = _links_across_edges(surface, grids, size, heights < _SLIVER)

    pieces, source = surface.pieces[triangle], surface.source[triangle]
    of_texel = None if mesh.texture is None else texel_cells(mesh, grids, texel_stride(mesh))
    return Cells(
        grids,
        triangle.astype(np.int32),
        source.astype(np.int32),
        centres,
        surface.normals.take(triangle, axis=0),
        (share * surface.areas[triangle]).astype(np.float32),
        pieces,
        _colours(mesh, grids, source, second, third, of_texel),
        np.zeros(len(source), np.int8) if mesh.materials is None else mesh.materials[source],
        np.concatenate(
            [links, np.c_[above, above + 1], np.c_[beside, beside + rows[owner]]], dtype=np.int32
        ),
        np.concatenate([lengths, (widths / columns)[triangle[above]], wall], dtype=np.float32),
        np.concatenate([bends, np.zeros(len(above) + len(beside))], dtype=np.float32),
        _contacts(centres, pieces, size),
        size,
        of_texel,
    )


def height_over(along: np.ndarray, apex: np.ndarray) -> np.ndarray:
    """The triangle's height over a point of its base, as a share of the greatest."""
    return np.minimum(along / apex, (1 - along) / (1 - apex))


def _cell_places(
    grids: Grids, triangle: np.ndarray, column: np.ndarray, row: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cell's share of its triangle, and its centre as weights of corners two and three."""
    share = np.ones(len(triangle), np.float32)
    second, third = share / 3, share / 3
    split = np.flatnonzero((grids.columns * grids.rows > 1)[triangle])
    owner = triangle[split]
    apex, columns, rows = grids.apex[owner].astype(float), grids.columns[owner], grids.rows[owner]

    def area_before(along: np.ndarray) -> np.ndarray:
        return np.where(along < apex, along**2 / apex, 1 - (1 - along) ** 2 / (1 - apex))

    left = column[split] / columns
    share[split] = (area_before(left + 1 / columns) - area_before(left)) / rows
    middle = left + 0.5 / columns
    third[split] = (row[split] + 0.5) / rows * height_over(middle, apex)
    second[split] = middle - third[split] * apex
    return share, second, third


def _links_across_edges(
    surface: Surface, grids: Grids, size: float, slivers: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Walk along each shared edge and link the cells on its two sides."""
    triangles = surface.hinges // 3
    lengths, bends = in_blocks(partial(_bends, surface), surface.hinges)
    bends[np.logical_or(*slivers.take(triangles).T)] = 0
    bends[~surface.manifold] = np.pi / 2  # a junction parts surfaces as a crease does

    split = np.logical_or(*(grids.columns * grids.rows > 1).take(triangles).T)
    walked = np.flatnonzero(split)
    steps = np.ceil(2 * lengths[walked] / size + _OFF_GRID).astype(np.intp)
    hinge, step = spread(steps)
    along, hinge, steps = (step + 0.5) / steps[hinge], walked[hinge], steps[hinge]
    edge = surface.hinges.take(hinge, axis=0)
    along = np.c_[along, np.where(np.equal(*surface.triangles.take(edge).T), along, 1 - along)]
    edge %= 3
    second = np.choose(edge, [along, 1 - along, 0])
    third = np.choose(edge, [0, along, 1 - along])
    pairs = grids.cell(triangles[hinge], second, third)
    pairs, rows = merge_links(pairs, int(pairs.max(initial=0)) + 1)
    walked_bends = np.zeros(len(pairs))
    walked_bends[rows] = bends[hinge]
    return (
        np.concatenate([grids.first.take(triangles.compress(~split, axis=0)), pairs]),
        np.concatenate([lengths[~split], np.bincount(rows, lengths[hinge] / steps)]),
        np.concatenate([bends[~split], walked_bends]),
    )


def _bends(surface: Surface, hinges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each hinge's length, and the angle between its sides; positive where concave."""
    triangles, edges = np.divmod(hinges.T, 3)

    def corner(side: int, step: int) -> np.ndarray:
        vertices = surface.triangles.take(3 * triangles[side] + (edges[side] + step) % 3)
        return surface.vertices.take(vertices, axis=0)

    origin = corner(0, 0)
    edge = corner(0, 1) - origin
    direction = unit(edge)
    # Each side leaves the edge towards its third corner; concave sides rise above each other.
    tips = (corner(side, 2) - origin for side in (0, 1))
    one, other = (unit(tip - dot(tip, direction)[:, None] * direction) for tip in tips)
    normals = surface.normals.take(triangles, axis=0)
    rise = dot(other, normals[0]) + dot(one, normals[1])
    return norm(edge), np.copysign(np.arccos(np.clip(-dot(one, other), -1, 1)), rise)


def _contacts(centres: np.ndarray, pieces: np.ndarray, size: float) -> np.ndarray:
    if not pieces.any():
        return np.zeros((0, 2), np.int32)
    # One cell per voxel and piece, or a dense piece would only ever find itself.
    keys = voxel_keys([(axis - axis.min()) / size + _OFF_GRID for axis in centres.T], pieces)
    cells = np.unique(keys, return_index=True)[1]
    tree = search_tree(centres[cells])
    near = tree.query(
        centres[cells] + size * _OFF_GRID * np.array([3, 2, 1.3]),
        10,
        distance_upper_bound=1.5 * size,
    )[1]
    near = np.append(cells, -1)[near]
    foreign = (near >= 0) & (pieces[near] != pieces[cells, None])
    row = np.flatnonzero(foreign.any(axis=1))
    pairs = np.c_[cells[row], near[row, foreign[row].argmax(axis=1)]]
    return merge_links(pairs, len(centres))[0]


def texel_cells(mesh: Mesh, grids: Grids, stride: int = 1) -> np.ndarray:
    """The cell under every `stride`-th texel of the atlas, as an image; -1 off the charts."""
    assert mesh.texture is not None
    triangles = mesh.texture.triangle[::stride, ::stride]
    covered = (triangles >= 0) & ~grids.backs[triangles]
    weights = mesh.texture.barycentric[::stride, ::stride].reshape(-1, 2)
    weights = weights.compress(covered.ravel(), axis=0)

    def under(triangles: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray]:
        second, third = weights.astype(np.float32).T
        return (grids.locate(triangles, np.stack([1 - second - third, second, third], axis=1)),)

    cells = np.full(triangles.shape, -1, np.int32)
    cells[covered] = in_blocks(under, triangles[covered], weights)[0]
    return cells


def texel_stride(mesh: Mesh, most: int = _MOST_TEXELS) -> int:
    assert mesh.texture is not None
    return int(np.ceil(np.sqrt(mesh.texture.triangle.size / most)))


def _colours(
    mesh: Mesh,
    grids: Grids,
    source: np.ndarray,
    second: np.ndarray,
    third: np.ndarray,
    of_texel: np.ndarray | None,
) -> np.ndarray | None:
    """The mean of each cell's texels and of its centre, so a cell with no texel has one too."""
    if mesh.texture is None or of_texel is None:
        return None if mesh.colours is None else to_lab(mesh.colours).take(source, axis=0)
    stride = texel_stride(mesh)
    texels = mesh.texture.colour[::stride, ::stride].reshape(-1, 3) / np.float32(255)
    owners = of_texel.ravel() + 1  # the texels off the charts add up in a first row
    counts = np.bincount(owners, minlength=len(source) + 1)[1:, None].astype(np.float32)

    def mean(*cells: np.ndarray) -> tuple[np.ndarray]:
        source, second, third, sums, counts = cells
        barycentric = np.empty((len(source), 3), np.float32)
        weights = np.c_[1 - second - third, second, third]
        np.put_along_axis(barycentric, grids.corners.take(source, axis=0), weights, axis=1)
        return (to_lab((mesh.colours_at(source, barycentric) + sums) / (counts + 1)),)

    sums = group_sum(owners, texels, len(source) + 1)[1:]
    return in_blocks(mean, source, second, third, sums, counts)[0]
