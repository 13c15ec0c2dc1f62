"""What recurs on one shape: mirror images, and pieces or swatches of one form."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import (
    components,
    dot,
    group_sum,
    reflected,
    sample,
    search_tree,
    squared_distances,
    unit,
)
from .cells import Cells
from .patches import Patches, cells_within, own_axes

MIRRORS = 2
_PROBES = 4  # cells for each patch
_FACING = 0.06  # the distance that opposite normals count for, halved
_SAME_FORM = 0.05  # between the logarithms of two groups' measures


@dataclass(frozen=True, eq=False)
class Repeats:
    mirrors: tuple[sparse.csr_matrix, ...]  # (P, P) where each patch's image lands; best first
    misfits: np.ndarray  # (P, MIRRORS) how far that image is from the surface
    offsets: np.ndarray  # (P, MIRRORS) the patch's distance from the mirror's plane
    swatches: np.ndarray  # (P,) numbers the connected stretches of one colour and material
    twin_pieces: np.ndarray  # (P,) equal on pieces of one form
    twin_swatches: np.ndarray  # (P,)


def find_repeats(cells: Cells, patches: Patches) -> Repeats:
    probes = cells_within(cells, patches, _PROBES).ravel()
    points = np.stack([cells.centres[probes], _FACING * cells.normals[probes]], axis=1)
    tree = search_tree(points.reshape(-1, 6))
    owner, count = patches.of_cell[probes], len(patches)
    chosen = points[sample(patches.shares[owner], 120)]

    def landing(some: np.ndarray, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The probe nearest to each mirrored point, and the gap, most of it across the surface."""
        image = reflected(some, normal)
        gaps, nearest = tree.query(image.reshape(-1, 6), eps=0.2)
        across = dot(image[:, 0] - points[nearest, 0], points[nearest, 1]) / _FACING
        return nearest, np.abs(across) + 0.2 * gaps

    # A plane of symmetry passes through the centroid, which is the origin.
    normals = np.vstack([np.eye(3), *own_axes(patches)])
    fits = np.array([landing(chosen, normal)[1].mean() for normal in normals])
    fits[3:] *= 1.15  # the model's axes are exact, where estimated ones are only near
    mirrors, misfits, offsets = [], [], []
    for _ in range(MIRRORS):
        normal = unit(normals[fits.argmin()])
        fits[np.abs(normals @ normal) > 0.7] = np.inf
        nearest, gaps = landing(points, normal)
        weights = np.full(len(owner), 1 / _PROBES, np.float32)
        mirrors.append(sparse.csr_matrix((weights, (owner, owner[nearest])), (count, count)))
        misfits.append(gaps.reshape(count, -1).mean(axis=1))
        offsets.append(np.abs(patches.centres @ normal))

    plain = (patches.contrast < 4) & (patches.material_change < 0.5) & ~patches.loose
    swatches = components(patches.links[plain], count)
    return Repeats(
        tuple(mirrors),
        np.transpose(misfits).astype(np.float32),
        np.transpose(offsets).astype(np.float32),
        swatches,
        _twins(patches.pieces, patches),
        _twins(swatches, patches),
    )


def _twins(groups: np.ndarray, patches: Patches) -> np.ndarray:
    """(P,) numbers the groups so that those of one area and spread share a number."""
    groups = np.unique(groups, return_inverse=True)[1]
    count = groups.max() + 1
    sums = group_sum(groups, patches.moments[:, :4, :4].reshape(-1, 16), count)
    sizes, means = sums[:, 0], (sums / sums[:, :1]).reshape(-1, 4, 4)
    spread = means[:, 1:, 1:] - means[:, 1:, :1] * means[:, :1, 1:]
    form = np.log(np.c_[sizes, np.abs(np.linalg.eigvalsh(spread)) + 0.01 * sizes[:, None]]) / 2
    return components(np.argwhere(squared_distances(form, form) < _SAME_FORM**2), count)[groups]
