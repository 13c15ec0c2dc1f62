"""Telling a palette, which gives each triangle one colour, from a picture."""

import numpy as np

from ...engine.geometry.raster import bounds
from .appearance import Appearance

# Strides in pixels, and the step (of 255) that is an edge at each: a sharp one, or a soft one.
_EDGES = ((1, 6), (8, 18))
_WIDEST_GRADIENT = 48 / 255  # from a triangle's centre to its corners; palettes shade this much
_MOST_PATTERNED = 1e-4  # share of the surface


def only_swatches(appearance: Appearance, areas: np.ndarray) -> bool:
    """Whether one colour per triangle loses nothing. All base_colours must be simple."""
    patterned = np.zeros(len(areas), bool)
    for index, base in enumerate(appearance.base_colours):
        if base is None or base.lookup is None:
            continue
        chosen = np.flatnonzero(appearance.material_of_triangle == index)
        centres = appearance.colours_at(chosen, np.full((len(chosen), 3), 1 / 3, np.float32))
        for corner in np.eye(3, dtype=np.float32) * 0.85 + 0.05:
            colours = appearance.colours_at(chosen, np.broadcast_to(corner, (len(chosen), 3)))
            patterned[chosen] |= (np.abs(colours - centres) > _WIDEST_GRADIENT).any(axis=1)
            if areas[patterned].sum() > _MOST_PATTERNED * areas.sum():
                return False
        pixels = appearance.pixels(base.lookup.image)
        uv, repeats = appearance.uv[chosen], base.lookup.extension == "REPEAT"
        for stride, step in _EDGES:
            coarse = pixels[stride // 2 :: stride, stride // 2 :: stride]
            if coarse.size:
                patterned[chosen] |= _spans_an_edge(coarse, step, uv, repeats)
    return bool(areas[patterned].sum() <= _MOST_PATTERNED * areas.sum())


def _spans_an_edge(pixels: np.ndarray, step: int, uv: np.ndarray, repeats: bool) -> np.ndarray:
    """Whether each triangle's box holds a step in colour, by summed-area tables of the steps."""
    size = np.array(pixels.shape[1::-1])
    low, high = bounds(uv)
    tile = np.floor((low + high) / 2) if repeats else 0
    first, last = np.floor((low - tile) * size + 0.5), np.floor((high - tile) * size - 0.5)
    spans = ((first < 0) | (last >= size)).any(axis=1) & (last > first).any(axis=1)
    first = first.clip(0, size - 1).astype(int)
    (left, bottom), (right, top) = first.T, last.clip(first, size - 1).astype(int).T
    for axis in (0, 1):
        steps = np.abs(np.diff(pixels.astype(np.int16), axis=axis)) > step
        steps = steps[..., 0] | steps[..., 1] | steps[..., 2]
        table = np.pad(steps.cumsum(axis=1, dtype=np.int32).cumsum(axis=0), ((1, 0), (1, 0)))
        up, across = top + axis, right + 1 - axis
        inside = table[up, across] - table[bottom, across] - table[up, left] + table[bottom, left]
        spans |= inside > 0
    return spans
