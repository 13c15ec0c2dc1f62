"""Textons: clustered responses of a bank of 17 filters."""

from collections.abc import Sequence

import numpy as np

from ...arrays import tally
from ...colour import to_lab
from ...features.shape import Shape
from ...geometry.cells import texel_cells
from .kmeans import kmeans, nearest
from .superpixels import superpixel_side

FILTERS = 17
TEXTONS = 16
SAMPLES = 24  # texels of each patch whose responses are kept for the collection's clustering
_SUPERPIXEL_SIDE = np.sqrt(250)  # the paper's, in texels: it sets the scale of the filters
_MOST_CLUSTERED = 20_000


def filter_bank(lab: np.ndarray) -> list[np.ndarray]:
    """The 17 responses (H, W) to an image (H, W, 3)."""
    from scipy.ndimage import correlate1d, gaussian_filter, laplace

    blurred = {s: [gaussian_filter(lab[:, :, c], s) for c in range(3)] for s in (1, 2, 4)}
    lightness = {s: channels[0] for s, channels in blurred.items()}
    lightness[8] = gaussian_filter(lab[:, :, 0], 8)
    return [
        *(channel for channels in blurred.values() for channel in channels),
        *(laplace(image) for image in lightness.values()),
        *(correlate1d(lightness[s], [-0.5, 0, 0.5], axis) for s in (2, 4) for axis in (1, 0)),
    ]


def sample_responses(shape: Shape) -> np.ndarray:
    """(P, SAMPLES * FILTERS) from texels spread over each patch; flat colour has no edges."""
    mesh, cells, patches = shape.mesh, shape.cells, shape.patches
    responses = np.zeros((len(patches), SAMPLES, FILTERS), np.float32)
    responses[:, :, :9] = np.tile(shape.features["colour"][:, None, :3], 3)
    if mesh.texture is not None:
        stride = max(round(superpixel_side(mesh) / _SUPERPIXEL_SIDE), 1)
        under = texel_cells(mesh, cells.grids, stride).ravel()
        texels = np.flatnonzero(under >= 0)
        owner = patches.of_cell[under[texels]]
        texels = texels[np.argsort(owner, kind="stable")]
        counts = np.bincount(owner, minlength=len(patches))
        places = (counts[:, None] * (np.arange(SAMPLES) + 0.5) / SAMPLES).astype(np.intp)
        chosen = texels[((np.cumsum(counts) - counts)[:, None] + places)[counts > 0]]
        bank = filter_bank(to_lab(_shrink(mesh.texture.colour, stride) / 255))
        responses[counts > 0] = np.stack([image.take(chosen) for image in bank], axis=2)
    return responses.reshape(len(patches), -1)


def texton_histograms(sampled: Sequence[np.ndarray]) -> np.ndarray:
    """(all patches, TEXTONS), given `sample_responses` of every shape."""
    step = 1 + sum(map(len, sampled)) * SAMPLES // _MOST_CLUSTERED
    some = np.vstack([responses.reshape(-1, FILTERS)[::step] for responses in sampled])
    mean, scale = some.mean(axis=0), some.std(axis=0) + 1e-3
    textons = kmeans((some - mean) / scale, TEXTONS)
    histograms = []
    for responses in sampled:
        found = nearest((responses.reshape(-1, FILTERS) - mean) / scale, textons)
        owner = np.arange(len(found)) // SAMPLES
        histograms.append(tally(owner, found, None, (len(responses), TEXTONS)) / SAMPLES)
    return np.vstack(histograms)


def _shrink(image: np.ndarray, stride: int) -> np.ndarray:
    """The mean of each block, as float32 of the shape of `image[::stride, ::stride]`."""
    height, width, _ = image.shape
    image = np.pad(image, ((0, -height % stride), (0, -width % stride), (0, 0)), mode="edge")
    total = np.zeros(image[::stride, ::stride].shape, np.float32)
    for row, column in np.ndindex(stride, stride):
        total += image[row::stride, column::stride]
    return total / stride**2
