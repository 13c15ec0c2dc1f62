"""The parts of some triangles as one image of their UV square."""

from itertools import product

import numpy as np

from ...engine.arrays import blend
from ...engine.geometry.raster import bounds, rasterise, signed_areas
from ..export.labels import Labels
from ..export.outlines import LabelAt

EMPTY = 255  # the texels that no face uses; parts count from 0 to 254
MARGIN = 4  # texels by which the charts are continued, for filtering and mip-maps
_DEEPEST = 16  # layers of overlapping faces; beyond that a map means nothing and takes minutes
_PROBES = 20_000
_MOST_TEXELS = 2**21  # labelled at once


def paint(
    triangles: np.ndarray, uv: np.ndarray, label_at: LabelAt, width: int, height: int
) -> np.ndarray:
    """Part numbers (height, width), row 0 at v = 0, for triangles centred in the unit square.

    What leaves the map at one side comes in at the other, as in a repeating texture.
    """
    low, high = bounds(uv)
    copies = []
    for shift in sorted(product((-1, 0, 1), repeat=2), key=any, reverse=True):
        reach = (high > np.add(shift, 1e-4)) & (low < np.add(shift, 1 - 1e-4))
        inside = np.flatnonzero(reach[:, 0] & reach[:, 1])
        copies.append((triangles[inside], uv[inside] - np.array(shift, np.float32)))
    owners, placed = (np.concatenate(column) for column in zip(*copies, strict=True))
    depth = np.minimum(np.abs(signed_areas(placed)), 1)[::-1].cumsum(dtype=float)[::-1]
    owners, placed = owners[depth <= _DEEPEST], placed[depth <= _DEEPEST]
    under, weights = rasterise(placed, width, height)

    ids = np.full((height, width), EMPTY, np.uint8)
    step = max(_MOST_TEXELS // width, 1)
    for rows in (slice(top, top + step) for top in range(0, height, step)):
        covered = under[rows] >= 0
        second, third = weights[rows][covered].T
        barycentric = np.stack([1 - second - third, second, third], axis=1)
        ids[rows][covered] = label_at(owners[under[rows][covered]], barycentric)

    # A face between texel centres, or collapsed onto a palette, still claims a free texel.
    texels = _texels(ids, (uv[:, 0] + uv[:, 1] + uv[:, 2]) / 3)
    free = ids.ravel()[texels] == EMPTY
    ids.ravel()[texels[free]] = label_at(triangles[free], np.full((free.sum(), 3), 1 / 3))
    _continue_charts(ids)
    return ids


def _texels(ids: np.ndarray, uv: np.ndarray) -> np.ndarray:
    height, width = ids.shape
    x, y = np.floor(uv * (width, height)).astype(np.int64).T
    return y % height * width + x % width


def _continue_charts(ids: np.ndarray) -> None:
    for _ in range(MARGIN):
        for image in (ids, ids.T):
            before = image.copy(order="K")
            for into, beside in ((image[1:], before[:-1]), (image[:-1], before[1:])):
                np.copyto(into, beside, where=into == EMPTY)


def misread_share(
    ids: np.ndarray, triangles: np.ndarray, uv: np.ndarray, areas: np.ndarray, labels: Labels
) -> float:
    """The share of the area that finds its part neither in its own texel nor in one beside it."""
    reach = np.cumsum(areas)
    probes = np.searchsorted(reach, np.arange(_PROBES) / _PROBES * reach[-1])
    barycentric = np.random.default_rng(0).dirichlet(np.ones(3), _PROBES)
    parts = labels.at(triangles[probes], barycentric)
    places = blend(barycentric, uv[probes])
    nudges = np.array(list(product((-0.5, 0.5), repeat=2))) / ids.shape[::-1]
    found = [ids.ravel()[_texels(ids, places + nudge)] == parts for nudge in nudges]
    return 1 - float(np.any(found, axis=0).mean())
