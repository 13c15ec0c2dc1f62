"""Which point of which flat triangle lies under each texel."""

import numpy as np

from ..arrays import in_blocks, spread

_MOST_SPANS, _MOST_TEXELS = 2**16, 2**18  # at once, so that the temporaries stay in the cache


def rasterise(uv: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """For triangles (T, 3, 2): (H, W) the one under each texel's centre, or -1, and (H, W, 2)
    the weights of its corners 1 and 2 there. Row 0 is v = 0. Later triangles hide earlier ones.
    """
    triangle = np.full(height * width, -1, np.int32)
    weights = np.zeros(height * width, np.complex64)

    def placed(uv: np.ndarray) -> tuple[np.ndarray, ...]:
        corners = uv * np.array([width, height], float) - 0.5  # texels' centres are whole numbers
        low, high = (np.ceil(y).clip(0, height).astype(np.intp) for y in bounds(corners[..., 1]))
        return corners, low, (high - low) * (np.abs(signed_areas(corners)) > 1e-12)

    corners, low, rows = in_blocks(placed, uv)
    for chosen in _batches(rows, _MOST_SPANS):
        owner, step = spread(rows[chosen])
        row = low[chosen][owner] + step
        first, counts, start, slope = _spans(corners[chosen], owner, row, width)
        owner, first = (owner + chosen.start).astype(np.int32), row * width + first
        for some in _batches(counts, _MOST_TEXELS):
            own = counts[some]
            along = np.arange(own.sum(), dtype=np.int32) - (own.cumsum() - own).astype(
                np.int32
            ).repeat(own)
            texels = first[some].repeat(own) + along
            triangle[texels] = owner[some].repeat(own)
            weights[texels] = start[some].repeat(own) + slope[some].repeat(own) * along.astype(
                np.float32
            )
    return triangle.reshape(height, width), weights.view(np.float32).reshape(height, width, 2)


def bounds(uv: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest of each triangle's three corners; much faster than `min(axis=1)`."""
    a, b, c = uv[:, 0], uv[:, 1], uv[:, 2]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def signed_areas(uv: np.ndarray) -> np.ndarray:
    """(T,) of triangles (T, 3, 2); negative where mirrored."""
    (a, b, c), (d, e, f) = uv.T
    return ((b - a) * (f - d) - (e - d) * (c - a)) / 2


def _batches(sizes: np.ndarray, most: int) -> list[slice]:
    reach = sizes.cumsum()
    cuts = np.unique(np.r_[0, reach.searchsorted(np.arange(most, sizes.sum(), most)), len(sizes)])
    return list(map(slice, cuts[:-1], cuts[1:]))


def _spans(
    corners: np.ndarray, owner: np.ndarray, row: np.ndarray, width: int
) -> tuple[np.ndarray, ...]:
    """On each row of a triangle: the first column, their number, and the two weights there and
    their change from column to column, each pair as one complex number."""
    ordered = np.take_along_axis(corners, corners[:, :, 1:].argsort(axis=1), axis=1)

    def crossing(lower: int, upper: int) -> np.ndarray:
        """Always from an edge's lower end, so that two triangles agree on it to the last bit."""
        (x, y), (run, rise) = ordered[:, lower].T, (ordered[:, upper] - ordered[:, lower]).T
        return x[owner] + (row - y[owner]) * (run / np.where(rise > 0, rise, 1))[owner]

    long = crossing(0, 2)
    short = np.where(row < ordered[owner, 1, 1], crossing(0, 1), crossing(1, 2))
    first, stop = (
        np.ceil(end(long, short)).clip(0, width).astype(np.intp) for end in (np.minimum, np.maximum)
    )
    (x, y), (a, b), (c, d) = corners[:, 0].T, *np.moveaxis(corners[:, 1:] - corners[:, :1], 0, 2)
    area = np.where(a * d == b * c, 1, a * d - b * c)
    across, up = ((d - 1j * b) / area)[owner], ((1j * a - c) / area)[owner]
    start = across * (first - x[owner]) + up * (row - y[owner])
    return first, stop - first, start.astype(np.complex64), across.astype(np.complex64)
