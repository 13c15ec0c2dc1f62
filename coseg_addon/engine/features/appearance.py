"""Colour, and the kind of print: how busy, how directed, how black and white."""

from itertools import product

import numpy as np

from ..arrays import group_mean, norm, squared_distances
from ..geometry.cells import Cells, texel_stride
from ..geometry.mesh import Mesh
from ..geometry.patches import Patches

COLOUR_COLUMNS, PRINT_COLUMNS = 8, 9
_SHARPEST = 2**20  # texels; in a larger atlas, slopes are taken over longer steps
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
    stride, step = texel_stride(mesh), texel_stride(mesh, _SHARPEST)
    height, width = mesh.texture.triangle.shape

    def shifted(image: np.ndarray, up: int, right: int) -> np.ndarray:
        return image[up : height - step + up : stride, right : width - step + right : stride]

    inside = shifted(mesh.texture.triangle, step, step) >= 0
    under = cells.of_texel[: inside.shape[0], : inside.shape[1]]
    inside &= under >= 0
    around = (shifted(mesh.texture.colour, *shift) for shift in product((0, step), repeat=2))
    own, *others = (image.reshape(-1, 3).compress(inside.ravel(), axis=0) for image in around)
    luma, right, above, across = (colours @ _LUMA for colours in (own, *others))
    rising, falling, (red, green, blue) = across - luma, above - right, own.T
    chroma = np.maximum(np.maximum(red, green), blue) - np.minimum(np.minimum(red, green), blue)
    grey, slope = chroma < 40, np.hypot(rising, falling)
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
    owner = patches.of_cell[under[inside]]
    means = group_mean(owner, np.stack(columns, axis=1, dtype=np.float32), len(patches))
    directed = np.hypot(means[:, 1], means[:, 2])
    return np.c_[
        np.sqrt(means[:, 0]),
        np.sqrt(directed),
        directed / (means[:, 0] + 0.01),
        means[:, 3:8],
        np.sqrt(np.maximum(means[:, 9] - means[:, 8] ** 2, 0)),
    ]
