"""Labels at any surface point, finer than the cells that were labelled.

Away from borders a point has its cell's part. Near one, the parts around the cell compete: by a
blur of their areas, which smooths the cells' steps, and by how well the point's colour fits
theirs, which moves the border onto a colour edge. A border that the model itself draws (a crease,
a change of material, the edge of a large face) is exact already, and stays.
"""

from dataclasses import dataclass

import numpy as np

from ..arrays import TINY, blend, dot, in_blocks, search_tree
from ..colour import to_lab
from ..features.shape import Shape
from ..geometry.cells import Cells
from ..geometry.render import ColourAt
from .results import Result

_CREASE = np.radians(40)
_LARGE_FACE = 8  # cells; the labels had room to leave its edge, so if they follow it they mean it
_BAND_RINGS = 2  # of cells, beyond those that touch a border
_NEIGHBOURS = 40
_WIDEST_BLUR = 1.0  # standard deviation, in grid cells
_RIVALS = 3  # parts that can meet in one cell
_SWATCHES = 6  # colours that stand for a part near a cell
_COLOUR_NOISE = 4.0  # Lab
_COLOUR_SAY = 4.0  # the most log odds that colour can outweigh: about a cell and a half


@dataclass(frozen=True, eq=False)
class _Band:
    """The B cells near a border, each with its R rival parts."""

    row: np.ndarray  # (C,) each cell's row below, or -1
    centres: np.ndarray  # (B, 3) in the mesh's own space
    parts: np.ndarray  # (B, R)
    odds: np.ndarray  # (B, R) the log of each part's blurred area at the centre
    slopes: np.ndarray  # (B, R, 3) its gradient, in the mesh's own space
    palettes: tuple[np.ndarray, np.ndarray] | None  # Lab (B, R, S, 3) and its spread² (B, R)


def label_points(
    shape: Shape,
    result: Result,
    triangles: np.ndarray,
    barycentric: np.ndarray,
    colour_at: ColourAt | None = None,
) -> np.ndarray:
    """The part (n,) at points on the mesh's triangles (n,), with corner weights (n, 3).

    `colour_at` can give sharper colours than the mesh's own. It is asked only near borders.
    """
    return PointLabels(shape, result, colour_at).at(triangles, barycentric)


class PointLabels:
    """`label_points`, prepared once for many queries."""

    def __init__(self, shape: Shape, result: Result, colour_at: ColourAt | None = None) -> None:
        self._shape, self._cells = shape, result.cells
        self._colour_at = colour_at or shape.mesh.colours_at
        grids = shape.cells.grids
        lowest = np.minimum.reduceat(result.cells, grids.first)
        whole = lowest == np.maximum.reduceat(result.cells, grids.first)
        self._band = _band(shape, result.cells, whole)
        if self._band is not None:
            whole[shape.cells.triangle[self._band.row >= 0]] = False
        self._parts = lowest[grids.of_mesh]
        self.varied = ~whole[grids.of_mesh]  # (T,) the triangles that may hold several parts

    def at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        labels, varied = self._parts[triangles], np.flatnonzero(self.varied[triangles])
        (labels[varied],) = in_blocks(self._within, triangles[varied], barycentric[varied])
        return labels

    def _within(self, triangles: np.ndarray, barycentric: np.ndarray) -> tuple[np.ndarray]:
        cells = self._shape.cells.locate(triangles, barycentric)
        labels = self._cells[cells]
        if self._band is not None:
            near = np.flatnonzero((rows := self._band.row[cells]) >= 0)
            labels[near] = self._contest(self._band, rows[near], triangles[near], barycentric[near])
        return (labels,)

    def _contest(
        self, band: _Band, rows: np.ndarray, triangles: np.ndarray, barycentric: np.ndarray
    ) -> np.ndarray:
        mesh = self._shape.mesh
        spokes = mesh.vertices[mesh.triangles[triangles]] - band.centres[rows, None]
        offsets = blend(barycentric, spokes.astype(np.float32))
        odds = band.odds[rows] + dot(band.slopes[rows], offsets[:, None])
        if band.palettes is not None:
            # Where the runner-up is further behind than colour can make up, it is not looked up.
            close = (odds.max(axis=1, keepdims=True) - odds < _COLOUR_SAY).sum(axis=1) > 1
            colours = self._colour_at(triangles[close], barycentric[close])
            if colours is not None:
                palettes = (values[rows[close]] for values in band.palettes)
                odds[close] -= _misfit(to_lab(colours), *palettes)
        return band.parts[rows, odds.argmax(axis=1)]


def _misfit(colours: np.ndarray, swatches: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    """Log odds (n, R) against each part, by Student's t around its nearest swatch.

    The tails are heavy, so a blend, as on an antialiased edge, goes to the nearer colour. A part
    of many colours has a wide spread: it accepts any colour, but only weakly.
    """
    gaps = swatches - colours[:, None, None]
    misfit = 1.5 * np.log(spreads) + 3 * np.log1p(dot(gaps, gaps).min(axis=2) / spreads)
    return np.minimum(misfit - misfit.min(axis=1, keepdims=True), _COLOUR_SAY)


def _band(shape: Shape, labels: np.ndarray, whole: np.ndarray) -> _Band | None:
    cells = shape.cells
    on_border = np.zeros(len(cells), bool)
    on_border[_loose_borders(cells, labels, whole)] = True
    if not on_border.any():
        return None
    in_band = _grown(cells, on_border, _BAND_RINGS)
    band = np.flatnonzero(in_band)
    near, offsets, blur = _neighbours(cells, band, np.flatnonzero(_grown(cells, in_band, 4)))
    alike = (
        (dot(cells.normals[near], cells.normals[band, None]) > np.cos(_CREASE))
        & (cells.pieces[near] == cells.pieces[band, None])
        & (cells.materials[near] == cells.materials[band, None])
    ) | (near == band[:, None])
    weights = alike * cells.areas[near] * np.exp(-dot(offsets, offsets) / (2 * blur[:, None] ** 2))

    parts, members = _rivals(labels[near], weights)
    weights = members * weights[:, None].astype(float)
    areas = weights.sum(axis=2) + TINY
    slopes = weights @ offsets / (areas * blur[:, None] ** 2)[:, :, None]
    odds = np.where(members.any(axis=2), np.log(areas), -np.inf)

    origin, scale = _frame(shape)
    row = np.full(len(cells), -1, np.int32)
    row[band] = np.arange(len(band))
    return _Band(
        row,
        origin + scale * cells.centres[band].astype(float),
        parts,
        odds.astype(np.float32),
        (slopes / scale).astype(np.float32),
        None if cells.colours is None else _palettes(cells.colours, near, members, on_border),
    )


def _loose_borders(cells: Cells, labels: np.ndarray, whole: np.ndarray) -> np.ndarray:
    """The links (n, 2) between parts that follow nothing in the model itself.

    `whole` says which triangles have one part in all their cells.
    """
    between = np.flatnonzero(labels[cells.links[:, 0]] != labels[cells.links[:, 1]])
    links, grids = cells.links[between], cells.grids
    sides = cells.triangle[links]
    large = grids.columns[sides] * grids.rows[sides] >= _LARGE_FACE
    firm = (
        (np.abs(cells.bends[between]) > _CREASE)
        | np.not_equal(*cells.materials[links].T)
        | (whole[sides].all(axis=1) & large.any(axis=1))
    )
    return links[~firm]


def _grown(cells: Cells, chosen: np.ndarray, rings: int) -> np.ndarray:
    chosen = chosen.copy()
    for _ in range(rings):
        chosen[cells.links[chosen[cells.links[:, 0]] | chosen[cells.links[:, 1]]]] = True
    return chosen


def _neighbours(
    cells: Cells, band: np.ndarray, pool: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each band cell's nearest (B, K), the offsets to them (B, K, 3), and a blur that they span."""
    tree = search_tree(cells.centres[pool])
    gaps, near = tree.query(cells.centres[band], min(_NEIGHBOURS, len(pool)))
    near = pool[near]
    near[:, 0] = band  # among coinciding cells the query may have found others
    blur = np.clip(gaps[:, -1] / 3, 1e-3 * cells.size, _WIDEST_BLUR * cells.size)
    return near, cells.centres[near] - cells.centres[band, None], blur


def _rivals(labels: np.ndarray, weights: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The nearest few parts (B, R) among neighbours (B, K), and who belongs to each (B, R, K)."""
    left = weights > 0
    parts: list[np.ndarray] = []
    members = []
    while len(parts) < _RIVALS and left.any():
        parts.append(labels[np.arange(len(labels)), left.argmax(axis=1)])
        members.append(left & (labels == parts[-1][:, None]))
        left &= ~members[-1]
    return np.stack(parts, axis=1), np.stack(members, axis=1)


def _palettes(
    colours: np.ndarray, near: np.ndarray, members: np.ndarray, on_border: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The colours of each rival's nearest cells. One that touches the border is likely a blend of
    both sides, so it counts only for a part too thin to have others."""
    inner = members & ~on_border[near][:, None]
    usable = np.where(inner.any(axis=2, keepdims=True), inner, members)
    chosen = np.argsort(~usable, axis=2, kind="stable")[:, :, :_SWATCHES]
    swatches = colours[np.take_along_axis(near[:, None], chosen, axis=2)]
    real = np.take_along_axis(usable, chosen, axis=2)
    counts = np.maximum(real.sum(axis=2, dtype=np.float32), 1)
    gaps = swatches - ((swatches * real[..., None]).sum(axis=2) / counts[..., None])[:, :, None]
    swatches[~real] = 1e4  # unlike any colour
    return swatches, _COLOUR_NOISE**2 + 4 * (dot(gaps, gaps) * real).sum(axis=2) / counts


def _frame(shape: Shape) -> tuple[np.ndarray, float]:
    """The origin and the unit of the cells' space, in the mesh's own."""
    mesh, cells = shape.mesh, shape.cells
    distinct = cells.source[cells.grids.first]
    areas = mesh.triangle_areas()[distinct]
    shares = np.bincount(mesh.triangles[distinct].ravel(), areas.repeat(3)) / (3 * areas.sum())
    used = np.flatnonzero(shares)
    scale = np.sqrt(areas.sum() / cells.areas.sum(dtype=float))
    return shares[used] @ mesh.vertices[used], float(scale)
