"""SLIC in the texture atlas, by the paper's distance, and from its texels to the cells."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ...arrays import components, graph, group_argmax, group_mean, norm, unit
from ...colour import to_lab
from ...geometry.cells import Cells, texel_cells
from ...geometry.mesh import Mesh
from ...geometry.patches import grow_patches

SUPERPIXELS = 700  # on every shape, whatever the size of its texture
PIXEL_WEIGHT, POSITION_WEIGHT, NORMAL_WEIGHT = 30, 300, 10
_SAMPLES_PER_SIDE = 8
_ITERATIONS = 4
_SMALLEST = 0.2  # of a mean superpixel's area; smaller fragments join a neighbour
_LAB, _PIXEL, _POSITION, _NORMAL = slice(0, 3), slice(3, 5), slice(5, 8), slice(8, 11)


def superpixel_side(mesh: Mesh) -> float:
    """√S, in texels."""
    assert mesh.texture is not None
    return float(np.sqrt(np.count_nonzero(mesh.texture.triangle >= 0) / SUPERPIXELS))


def superpixels(mesh: Mesh, cells: Cells) -> np.ndarray:
    """The superpixel of each cell (C,)."""
    assert mesh.texture is not None
    side = superpixel_side(mesh)
    stride = max(int(side / _SAMPLES_PER_SIDE), 1)
    under = texel_cells(mesh, cells.grids, stride)
    covered = under >= 0
    under = under[covered]
    if not len(under):
        return grow_patches(cells, textured=True)
    diagonal = norm(np.ptp(cells.centres, axis=0)) + 1e-9
    clusters = slic(
        to_lab(mesh.texture.colour[::stride, ::stride][covered] / np.float32(255)),
        np.argwhere(covered) * (stride / max(side, 1)),
        cells.centres[under] / diagonal,
        cells.normals[under],
    )
    count = int(clusters.max()) + 1
    pairs, votes = np.unique(under.astype(np.int64) * count + clusters, return_counts=True)
    winner = group_argmax(pairs // count, votes.astype(float), len(cells))
    return _connect(cells, np.where(winner < 0, -1, pairs[winner] % count))


def slic(
    lab: np.ndarray, pixels: np.ndarray, positions: np.ndarray, normals: np.ndarray
) -> np.ndarray:
    """The cluster of each of n texels. `pixels` is in units of √S, `positions` of the diagonal."""
    texels = np.hstack(
        [lab, PIXEL_WEIGHT * pixels, POSITION_WEIGHT * positions, normals], dtype=np.float32
    )
    rows, columns = pixels.astype(np.intp).T + 1
    width = columns.max() + 2
    squares, clusters = np.unique(rows * width + columns, return_inverse=True)

    # A cluster starts in each square of the grid, and competes for that and the eight around it.
    cluster_in = np.full((rows.max() + 2) * width, -1)
    cluster_in[squares] = np.arange(len(squares))
    around = (np.arange(-1, 2)[:, None] * width + np.arange(-1, 2)).ravel()
    rivals = cluster_in[squares[:, None] + around]
    rivals = np.where(rivals < 0, np.arange(len(squares))[:, None], rivals)[clusters]

    # A real texel, not the mean: a square may hold charts from opposite sides of the shape.
    off_centre = norm(pixels % 1 - 0.5)
    centres = texels[group_argmax(clusters, -off_centre, len(squares))]
    for _ in range(_ITERATIONS):
        gaps = np.stack([texel_distance(texels, centres[rival]) for rival in rivals.T])
        clusters = rivals[np.arange(len(texels)), gaps.argmin(axis=0)]
        alive = np.bincount(clusters, minlength=len(squares)) > 0
        centres[alive] = group_mean(clusters, texels, len(squares))[alive]
        centres[:, _NORMAL] = unit(centres[:, _NORMAL])
    return clusters


def texel_distance(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Between matching rows of weighted texels: unsquared lengths, and the sine between normals."""
    gaps = a - b
    cosines = np.einsum("nd,nd->n", a[:, _NORMAL], b[:, _NORMAL])
    sines = np.sqrt(np.maximum(1 - cosines**2, 0))
    return sum(norm(gaps[:, term]) for term in (_LAB, _PIXEL, _POSITION)) + NORMAL_WEIGHT * sines


def _connect(cells: Cells, clusters: np.ndarray) -> np.ndarray:
    """Make each superpixel one piece of surface, and cover the cells that have no texel (-1)."""
    a, b = cells.links.T
    joined = (clusters[a] == clusters[b]) & (clusters[a] >= 0)
    fragments = components(cells.links[joined], len(cells))
    mean_area = cells.areas.sum(dtype=float) / SUPERPIXELS
    areas = np.bincount(fragments, cells.areas * (clusters >= 0))
    kept = np.flatnonzero((areas > _SMALLEST * mean_area)[fragments])

    steps = norm(cells.centres[a] - cells.centres[b]) * (1 + cells.contrasts(cells.links) / 30)
    origin = dijkstra(
        graph(cells.links, steps.astype(float) + 1e-9, len(cells)),
        indices=kept,
        min_only=True,
        return_predecessors=True,
        limit=3 * np.sqrt(mean_area),
    )[2]
    stranded = origin < 0
    fragments = fragments[np.maximum(origin, 0)]
    if stranded.any():  # loose crumbs, or an atlas of charts too small to hold a superpixel
        fragments[stranded] = len(areas) + grow_patches(cells, textured=True)[stranded]
    return fragments
