"""Whether a shape is of the collection's kind, from its form alone."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import sample, squared_distances
from .fields import column_names
from .shape import Shape

_FAMILIES = ("diameter", "geodesic", "shape_context", "spin", "pca", "radial")
_PATCHES = 48  # per shape
_FEWEST_SHAPES = 4  # fewer do not show how much the kind varies
_PEERS = 2
_LIMIT = 1.25  # times the strangeness of a rather unusual member
_LEAST_STRANGENESS = 0.5  # or a collection of near copies would reject any variation


@dataclass(frozen=True, eq=False)
class Outliers:
    columns: np.ndarray  # their names
    owners: np.ndarray  # (shapes,)
    scale: np.ndarray  # (columns,)
    samples: np.ndarray  # (shapes, patches, columns), scaled
    limit: float  # the strangeness past which a shape does not belong

    @classmethod
    def of(cls, shapes: list[Shape], owners: list[int]) -> Self:
        columns = column_names(*_FAMILIES)
        samples = np.array([_sample(shape, columns) for shape in shapes])
        scale = (samples.std(axis=(0, 1)) + 1e-2) * np.sqrt(samples.shape[2], dtype=np.float32)
        samples /= scale
        if len(shapes) < _FEWEST_SHAPES:
            return cls(columns, np.array(owners), scale, samples, np.inf)
        usual = [_strangeness(own, np.delete(samples, i, axis=0)) for i, own in enumerate(samples)]
        unusual = float(np.quantile(usual, 0.75, method="lower"))
        limit = _LIMIT * max(unusual, _LEAST_STRANGENESS)
        return cls(columns, np.array(owners), scale, samples, limit)

    def oddness(self, shape: Shape, owner: int) -> float:
        """Above 1 for a shape that does not belong."""
        if np.isinf(self.limit):
            return 0.0
        others = self.samples[self.owners != owner]
        return _strangeness(_sample(shape, self.columns) / self.scale, others) / self.limit


def _sample(shape: Shape, columns: np.ndarray) -> np.ndarray:
    return shape.named(columns)[sample(shape.patches.shares, _PATCHES)]


def _strangeness(own: np.ndarray, others: np.ndarray) -> float:
    """The chamfer distance between descriptors, to the few most similar shapes."""
    gaps = squared_distances(others.reshape(-1, own.shape[1]), own).reshape(
        len(others), -1, len(own)
    )
    chamfer = sum(np.sqrt(gaps.min(axis=axis)).mean(axis=1) for axis in (1, 2)) / 2
    return float(np.sort(chamfer)[:_PEERS].mean())
