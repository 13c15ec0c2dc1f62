"""Grains: the cells of a dense mesh, merged until each is half a grid cell wide."""

from dataclasses import replace

import numpy as np

from ..arrays import components, dot, group_argmax, group_mean, merge_links, unit, voxel_keys
from .cells import Cells

_CREASE = 0.7  # radians; no grain is joined across a sharper edge


def coarsen(cells: Cells) -> tuple[Cells, np.ndarray]:
    """The grains, as cells that patches can grow over, and the grain of each cell (C,)."""
    axes = ((axis - axis.min()) * (2 / cells.size) for axis in cells.centres.T)
    keys = voxel_keys(axes, cells.materials)
    a, b = cells.links.T
    joined = (keys[a] == keys[b]) & (np.abs(cells.bends) < _CREASE)
    of_cell = components(cells.links.compress(joined, axis=0), len(cells))
    count = int(of_cell.max()) + 1

    def mean(values: np.ndarray) -> np.ndarray:
        return group_mean(of_cell, values, count, cells.areas).astype(np.float32)

    centres, normals = mean(cells.centres), unit(mean(cells.normals))
    crossing = of_cell[a] != of_cell[b]
    links, rows = merge_links(of_cell[cells.links[crossing]], count)
    turn = normals[links[:, 1]] - normals[links[:, 0]]
    largest = group_argmax(of_cell, cells.areas, count)
    grains = replace(
        cells,
        triangle=cells.triangle[largest],
        source=cells.source[largest],
        centres=centres,
        normals=normals,
        areas=np.bincount(of_cell, cells.areas).astype(np.float32),
        pieces=cells.pieces[largest],
        colours=None if cells.colours is None else mean(cells.colours),
        materials=cells.materials[largest],
        links=links,
        lengths=np.bincount(rows, cells.lengths[crossing]),
        bends=dot(turn, unit(centres[links[:, 0]] - centres[links[:, 1]])),
        contacts=of_cell[cells.contacts],
    )
    return grains, of_cell
