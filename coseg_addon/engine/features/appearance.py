"""Colour, and the kind of print: how busy, how directed, how black and white."""

import numpy as np

from ..arrays import group_mean, norm, squared_distances
from ..geometry.cells import Cells, texel_stride
from ..geometry.mesh import Mesh
from ..geometry.patches import Patches

COLOUR_COLUMNS, PRINT_COLUMNS = 8, 9
_LUMA = np.array([0.299, 0.587, 0.114], np.float32) / 255


def appearance(mesh: Mesh, cells: Cells, patches: Patches) -> dict[str, np.ndarray]:
    """The first three columns of "colour" are Lab. What a shape lacks is zero."""
    colour = np.zeros((len(patches), COLOUR_COLUMNS))
    printed = np.zeros((len(patches), PRINT_COLUMNS))
    if cells.colours is not None and patches.colours is not None:
        lab = patches.colours
        scatter = (cells.colours - lab[patches.of_cell]) ** 2
        scatter = group_mean(patches.of_cell, scatter, len(patches), cells.areas)
        gaps = np.sqrt(squared_distances(lab, lab))
        colour = np.c_[
            lab,
            norm(lab[:, 1:]),
            np.sqrt(scatter[:, 0]),
            np.sqrt(scatter[:, 1:].sum(axis=1)),
            gaps @ patches.shares,
            np.sqrt(np.exp(-gaps / 10) @ patches.shares),
        ]
    if mesh.texture is not None:
        printed = _print_statistics(mesh, cells, patches)
    return {"colour": colour, "print": printed}


def _print_statistics(mesh: Mesh, cells: Cells, patches: Patches) -> np.ndarray:
    assert mesh.texture is not None and cells.of_texel is not None
    stride, under = texel_stride(mesh), cells.of_texel
    image = mesh.texture.colour[::stride, ::stride]
    inside = (under[:-1, :-1] >= 0) & (under[1:, 1:] >= 0)
    luma = image @ _LUMA
    rising = (luma[1:, 1:] - luma[:-1, :-1])[inside]
    falling = (luma[1:, :-1] - luma[:-1, 1:])[inside]
    red, green, blue = (image[:-1, :-1, channel][inside] for channel in range(3))
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    grey, luma, slope = chroma < 40, luma[:-1, :-1][inside], np.hypot(rising, falling)
    damping = 1 / (slope + 0.01)
    columns = [
        slope,
        (rising**2 - falling**2) * damping,
        2 * rising * falling * damping,
        slope > 0.03,
        slope > 0.12,
        grey & (luma > 0.6),
        grey & (luma < 0.35),
        chroma / np.float32(255),
        luma,
        luma**2,
    ]
    owner = patches.of_cell[under[:-1, :-1][inside]]
    means = group_mean(owner, np.stack(columns, axis=1, dtype=np.float32), len(patches))
    directed = np.hypot(means[:, 1], means[:, 2])
    return np.c_[
        np.sqrt(means[:, 0]),
        np.sqrt(directed),
        directed / (means[:, 0] + 0.01),
        means[:, 3:8],
        np.sqrt(np.maximum(means[:, 9] - means[:, 8] ** 2, 0)),
    ]
