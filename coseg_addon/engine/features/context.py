"""Descriptors of what a patch is part of: its piece, its region, its surroundings."""

import numpy as np

from ..arrays import dot, group_mean, laplacian, norm, rows_to_one, unit
from ..blas import times
from ..geometry.distances import all_heats
from .border_odds import border_odds
from .shape import Shape

CONTEXT: tuple[str, ...] = ("region", "piece", "swatch", "radial", "around", "standout")
REGION_SPREADS = (0.0025, 0.04)  # diffusion times, as shares of the area
AROUND_RADII = (0.12, 0.3)


def describe_context(shape: Shape) -> dict[str, np.ndarray]:
    patches, features = shape.patches, shape.features
    centres, shares = patches.centres, patches.shares
    values = np.c_[
        centres,
        (centres[:, :, None] * centres[:, None]).reshape(-1, 9),
        patches.normals,
        np.transpose(
            [features[name][:, 0] for name in ("diameter", "geodesic", "exposure", "colour")]
        ),
    ]
    conductance, regions = patches.widths * (np.exp(-1.5 * border_odds(shape)) + 1e-3), []
    for time in REGION_SPREADS:
        system = laplacian(patches.links, conductance, (shares + 1e-7) / time)
        members = rows_to_one(all_heats(system.T) * shares) + 1e-15
        sizes = 1 / ((members * members) @ (1 / shares))
        regions.append(_extent(times(members, values), sizes, centres))

    def extent_of(groups: np.ndarray) -> np.ndarray:
        means = group_mean(groups, values, groups.max() + 1, shares)
        return _extent(means[groups], np.bincount(groups, shares)[groups], centres)

    around = _surroundings(shape)
    contrast = around - shares @ around
    families = {
        "region": np.hstack(regions),
        "piece": extent_of(patches.pieces),
        "swatch": extent_of(shape.repeats.swatches) * (patches.colours is not None),
        "radial": np.c_[norm(centres), dot(patches.normals, unit(centres))],
        "around": around,
        "standout": contrast / (np.sqrt(shares @ contrast**2) + 1e-3),
    }
    return {name: columns.astype(np.float32) for name, columns in families.items()}


def _surroundings(shape: Shape) -> np.ndarray:
    """The mean print and colour around each patch; zero without a texture."""
    patches, looks = shape.patches, shape.columns("print", "colour")
    if not shape.features["print"].any():
        return np.zeros((len(patches), len(AROUND_RADII) * looks.shape[1]))
    nearness = (np.exp(-(np.minimum(patches.geodesics / r, 6) ** 2)) for r in AROUND_RADII)
    return np.hstack([times(rows_to_one(near * patches.shares), looks) for near in nearness])


def _extent(means: np.ndarray, sizes: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The form and place of each patch's region, from the region's mean values."""
    middle = means[:, :3]
    covariance = means[:, 3:12].reshape(-1, 3, 3) - middle[:, :, None] * middle[:, None]
    axes = np.sqrt(np.abs(np.linalg.eigvalsh(covariance)) + 1e-6)
    return np.c_[
        axes,
        axes[:, :2] / axes[:, 1:],
        norm(middle),
        norm(middle - centres),
        norm(means[:, 12:15]),
        means[:, 15:],
        np.log(sizes + 1e-9),
    ]
