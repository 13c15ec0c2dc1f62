"""What rays find: the thickness under each patch, and how open it is to the outside."""

import numpy as np

from ..arrays import sphere_directions, tangents, weighted_quantile
from ..geometry.cells import Cells
from ..geometry.patches import Patches, cells_within
from ..geometry.rays import RAY_OFFSET, Rays

CONE_ANGLES = (15, 30, 45)
_RAYS_PER_RING = 5
_MEDIAL_RAYS = 12
_SKY_RAYS = 16
_FARTHEST = 4.0
_NEAREST = 0.01  # keeps logarithms finite on sheets with no thickness


def ray_descriptors(cells: Cells, patches: Patches, rays: Rays) -> dict[str, np.ndarray]:
    """Column 0 of "diameter" is the logarithm of the thickness."""
    tilt = np.radians(np.repeat(CONE_ANGLES, _RAYS_PER_RING))
    turn = np.arange(len(tilt)) * 2.4
    inward = np.c_[np.sin(tilt) * np.cos(turn), np.sin(tilt) * np.sin(turn), -np.cos(tilt)]
    spots, origins, directions = _rays_from_patches(cells, patches, inward)
    # Pieces that are stuck into this one, or hidden in it, do not make it thinner.
    pieces = cells.pieces[cells.grids.first]

    def depths_from(spots: np.ndarray, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        origins, directions = np.broadcast_arrays(origins, directions)
        own = np.broadcast_to(cells.pieces[spots], origins.shape[:2])
        flat = origins.reshape(-1, 3), directions.reshape(-1, 3), own.ravel()
        return rays.distances_within(*flat, pieces).reshape(own.shape)

    depths = depths_from(spots, origins, directions)
    # A ray that escapes inwards left an open sheet, which says nothing of thickness.
    escaped = np.isinf(depths)
    found = np.where(escaped, 0, depths).sum(axis=1) / np.maximum((~escaped).sum(axis=1), 1)
    depths = np.where(escaped, found[:, None], depths) + _NEAREST
    cones = [depths[:, : _RAYS_PER_RING * rings] for rings in range(1, len(CONE_ANGLES) + 1)]

    spot = spots[:, 0]
    middles = cells.centres[spot] - np.median(cones[0], axis=1)[:, None] / 2 * cells.normals[spot]
    around = depths_from(spots[:, :1], middles[:, None], sphere_directions(_MEDIAL_RAYS))
    around = np.where(np.isinf(around), found[:, None], around) + _NEAREST

    skyward = sphere_directions(2 * _SKY_RAYS)[:_SKY_RAYS]
    sky = rays.distances(*_rays_from_patches(cells, patches, skyward)[1:])
    exposure = np.c_[
        np.isinf(sky).mean(axis=1),
        np.isinf(sky[:, : _SKY_RAYS // 4]).mean(axis=1),
        np.log(np.minimum(sky, _FARTHEST) + _NEAREST).mean(axis=1),
        escaped.mean(axis=1),
    ]
    return {
        "diameter": np.hstack([_length_statistics(cone, patches) for cone in cones]),
        "medial": _length_statistics(around, patches),
        "exposure": exposure,
    }


def _rays_from_patches(
    cells: Cells, patches: Patches, directions: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each direction (n, 3), with Z the normal, leaves every patch from a cell of its own.

    Returns those cells (P, n), and the origins and directions (P, n, 3).
    """
    spots = cells_within(cells, patches, len(directions))
    normals = cells.normals[spots.ravel()]
    frames = np.stack([*tangents(normals), normals], axis=1).reshape(*spots.shape, 3, 3)
    origins = cells.centres[spots] + RAY_OFFSET * np.sign(directions[0, 2]) * frames[:, :, 2]
    return spots, origins, np.einsum("na,pnad->pnd", directions, frames)


def _length_statistics(lengths: np.ndarray, patches: Patches) -> np.ndarray:
    """Logarithms of the median and of power means, as they are and against the thickest part."""
    means = np.c_[
        np.median(lengths, axis=1),
        1 / (1 / lengths).mean(axis=1),
        lengths.mean(axis=1),
        np.sqrt(np.sqrt((lengths**4).mean(axis=1))),
    ]
    thickest = weighted_quantile(means[:, 0], patches.areas, 0.9)
    return np.c_[np.log(means), np.minimum(means / thickest, 2)]
