"""One vector per patch, comparable across the collection: geometry, appearance and landmarks."""

from collections.abc import Sequence

import numpy as np

from ...blas import times
from ...features.shape import Shape
from ...labelling.marks import SeedMark
from .textons import texton_histograms

GEOMETRY = ("curvature", "pca", "spin", "shape_context")
DIMENSIONS = 8


def landmark_distances(
    shapes: Sequence[Shape], seeds: Sequence[Sequence[SeedMark]], background: int | None
) -> list[np.ndarray]:
    """Per shape (P, landmarks): the geodesic distance to each part that every shape has seeded.

    With no such part, the one landmark is the lowest patch.
    """
    shared = set.intersection(*({seed.part for seed in own} for own in seeds)) - {background}
    distances = []
    for shape, own in zip(shapes, seeds, strict=True):
        landmarks = [
            np.concatenate([seed.patches for seed in own if seed.part == part])
            for part in sorted(shared)
        ] or [shape.patches.centres[:, 2:].argmin(axis=0)]
        distances.append(np.stack([shape.patches.geodesics[at].min(axis=0) for at in landmarks], 1))
    return distances


def descriptors(shapes: Sequence[Shape], landmarks: Sequence[np.ndarray]) -> np.ndarray:
    """(all patches, DIMENSIONS): the principal components of the standardised families."""

    def gathered(family: str, columns: int | None = None) -> np.ndarray:
        return np.vstack([shape.features[family][:, :columns] for shape in shapes])

    families = [*map(gathered, GEOMETRY), gathered("geodesic", 1), np.vstack(landmarks)]
    if any(shape.patches.colours is not None for shape in shapes):
        textons = texton_histograms([shape.features["filters"] for shape in shapes])
        families += [gathered("colour", 3), textons]
    table = np.hstack([_standardise(family) for family in families])
    axes = np.linalg.eigh((times(table.T, table)).astype(float))[1][:, -DIMENSIONS:]
    return times(table, axes)


def _standardise(columns: np.ndarray) -> np.ndarray:
    """A family has a total variance of 1, so that it does not count by its number of columns."""
    centred = columns - columns.mean(axis=0, dtype=float)
    return (centred / (centred.std(axis=0) + 1e-3) / np.sqrt(columns.shape[1])).astype(np.float32)
