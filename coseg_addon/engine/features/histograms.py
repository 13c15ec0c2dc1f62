"""How the rest of the shape lies, seen from each patch."""

import numpy as np

from ..arrays import dot, rows_to_one, squared_distances
from ..blas import times
from ..geometry.patches import Patches

DISTANCE_BINS, ANGLE_BINS = 6, 6
SPIN_RADII, SPIN_HEIGHTS = 6, 8
_PERCENTILES = (0.03, 0.1, 0.2, 0.3, 0.5, 0.9)


def geodesic_statistics(patches: Patches) -> np.ndarray:
    """Column 0 is the average geodesic distance, 0 at its least and 1 at its greatest."""
    distances, shares = patches.geodesics, patches.shares
    mean = distances @ shares
    centred = distances - mean[:, None]
    squares = centred * centred
    deviation = np.sqrt(squares @ shares) + 1e-6
    steps = 128
    longest = distances.max() + 1e-6
    reach = np.cumsum(_histograms((distances * (steps / longest * 0.999)), shares, steps), axis=1)
    averages = np.c_[
        mean,
        (np.sqrt(distances) @ shares) ** 2,
        np.sqrt(mean**2 + deviation**2),
        distances.max(axis=1),
        np.transpose([(reach < share).sum(axis=1) for share in _PERCENTILES]) * longest / steps,
    ]
    return np.c_[
        (averages - averages.min(axis=0)) / (np.ptp(averages, axis=0) + 1e-6),
        averages / (mean @ shares + 1e-6),
        deviation / (mean + 1e-6),
        (squares * centred) @ shares / deviation**3,
        (squares * squares) @ shares / deviation**4,
    ]


def shape_contexts(patches: Patches) -> np.ndarray:
    """Area by geodesic distance, and by the angle between the normal and the joining line."""
    reach = 2 * patches.shares @ patches.geodesics @ patches.shares + 1e-6
    distances = patches.geodesics / reach
    band = np.minimum(np.sqrt(distances) * DISTANCE_BINS, DISTANCE_BINS - 1).astype(np.int32)
    heights, gaps = _heights_and_gaps(patches)
    slope = np.clip(heights / (np.sqrt(gaps) + 1e-3), -0.999, 0.999)
    # Offset by half a bin, so that a flat neighbourhood does not sit on a bin's edge.
    angle = np.minimum((slope + 1) * ((ANGLE_BINS + 1) / 2), ANGLE_BINS - 1).astype(np.int32)
    votes = patches.shares / (distances + 0.1)
    return np.sqrt(
        rows_to_one(_histograms(band * ANGLE_BINS + angle, votes, DISTANCE_BINS * ANGLE_BINS))
    )


def spin_images(patches: Patches) -> np.ndarray:
    """Area by distance from the normal's axis (0 to 2.4) and by height along it."""
    heights, gaps = _heights_and_gaps(patches)
    radii = np.sqrt(np.maximum(gaps - heights * heights, 0))
    ring = np.minimum(radii * (SPIN_RADII / 2.4), SPIN_RADII - 1).astype(np.int32)
    level = np.clip(heights * 2.5 + 4.5, 0, SPIN_HEIGHTS - 1).astype(np.int32)
    return np.sqrt(
        _histograms(ring * SPIN_HEIGHTS + level, patches.shares, SPIN_RADII * SPIN_HEIGHTS)
    )


def _heights_and_gaps(patches: Patches) -> tuple[np.ndarray, np.ndarray]:
    """(P, P): how far patch j lies along patch i's normal, and their squared distance."""
    centres, normals = patches.centres, patches.normals
    return times(normals, centres.T) - dot(normals, centres)[:, None], squared_distances(
        centres, centres
    )


def _histograms(bins: np.ndarray, votes: np.ndarray, count: int) -> np.ndarray:
    """One histogram (P, count) of each row of bins (P, P)."""
    flat = bins.astype(np.intp) + np.arange(len(bins))[:, None] * count
    votes = np.broadcast_to(votes, bins.shape).astype(float).ravel()
    return np.bincount(flat.ravel(), votes, len(bins) * count).reshape(-1, count)
