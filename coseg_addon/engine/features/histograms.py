"""How the rest of the shape lies, seen from each patch."""

import numpy as np
from scipy import sparse

from ..arrays import dot, in_blocks, rows_to_one, squared_distances
from ..blas import times
from ..geometry.patches import Patches

DISTANCE_BINS, ANGLE_BINS = 6, 6
SPIN_RADII, SPIN_HEIGHTS = 6, 8
_ROWS = 128  # patches at a time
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
    bins = (distances * (steps / longest * 0.999)).astype(np.int32)
    reach = np.cumsum(_histograms(bins, shares, steps), axis=1)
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


def contexts_and_spins(patches: Patches) -> dict[str, np.ndarray]:
    """Shape contexts: area by geodesic distance, and by the joining line's angle to the normal.

    Spin images: area by distance from the normal's axis (0 to 2.4), and by height along it.
    """
    shares = patches.shares
    reach = 2 * shares @ patches.geodesics @ shares + 1e-6

    def seen_from(*some: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        centres, normals, distances = some[0], some[1], some[2] / reach
        heights = times(normals, patches.centres.T) - dot(normals, centres)[:, None]
        gaps = squared_distances(centres, patches.centres)
        band = np.minimum(np.sqrt(distances) * DISTANCE_BINS, DISTANCE_BINS - 1).astype(np.int32)
        slope = np.clip(heights / (np.sqrt(gaps) + 1e-3), -0.999, 0.999)
        # Offset by half a bin, so that a flat neighbourhood does not sit on a bin's edge.
        angle = np.minimum((slope + 1) * ((ANGLE_BINS + 1) / 2), ANGLE_BINS - 1).astype(np.int32)
        votes = shares / (distances + 0.1)
        contexts = _histograms(band * ANGLE_BINS + angle, votes, DISTANCE_BINS * ANGLE_BINS)
        radii = np.sqrt(np.maximum(gaps - heights * heights, 0))
        ring = np.minimum(radii * (SPIN_RADII / 2.4), SPIN_RADII - 1).astype(np.int32)
        level = np.clip(heights * 2.5 + 4.5, 0, SPIN_HEIGHTS - 1).astype(np.int32)
        return contexts, _histograms(ring * SPIN_HEIGHTS + level, shares, SPIN_RADII * SPIN_HEIGHTS)

    contexts, spins = in_blocks(
        seen_from, patches.centres, patches.normals, patches.geodesics, size=_ROWS
    )
    return {"shape_context": np.sqrt(rows_to_one(contexts)), "spin": np.sqrt(spins)}


def _histograms(bins: np.ndarray, votes: np.ndarray, count: int) -> np.ndarray:
    """One histogram (n, count) of each row of bins (n, P)."""
    rows, columns = bins.shape
    entries = np.broadcast_to(votes, bins.shape).ravel(), bins.ravel()
    starts = np.arange(rows + 1, dtype=np.int32) * columns
    return sparse.csr_matrix((*entries, starts), (rows, count)).toarray()  # which adds up repeats
