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
    leaps: np.ndarray | None  # (shapes, shapes) the longest step on the easiest way between two

    @classmethod
    def of(cls, shapes: list[Shape], owners: list[int]) -> Self:
        columns = column_names(*_FAMILIES)
        samples = np.array([_sample(shape, columns) for shape in shapes])
        scale = (samples.std(axis=(0, 1)) + 1e-2) * np.sqrt(samples.shape[2], dtype=np.float32)
        samples /= scale
        if len(shapes) < _FEWEST_SHAPES:
            return cls(columns, np.array(owners), scale, samples, np.inf, None)
        leaps = np.array([_gaps(own, samples) for own in samples])
        usual = [_strangeness(np.delete(gaps, i)) for i, gaps in enumerate(leaps)]
        unusual = float(np.quantile(usual, 0.75, method="lower"))
        for by in range(len(leaps)):
            leaps = np.minimum(leaps, np.maximum(leaps[:, by, None], leaps[by]))
        limit = _LIMIT * max(unusual, _LEAST_STRANGENESS)
        return cls(columns, np.array(owners), scale, samples, limit, leaps)

    def oddness(self, shape: Shape, owner: int, annotated: np.ndarray) -> float:
        """Above 1 for a shape that does not belong. `annotated` holds owners."""
        if np.isinf(self.limit):
            return 0.0
        gaps = _gaps(_sample(shape, self.columns) / self.scale, self.samples)
        strangeness = _strangeness(gaps[self.owners != owner])
        # Several strangers are one another's peers, but no small steps lead to an annotated shape.
        if self.leaps is not None and (ends := np.isin(self.owners, annotated)).any():
            leaps = self.leaps[ends].min(axis=0)
            if np.median(leaps) < self.limit:  # or else the annotated shapes are the odd ones
                strangeness = max(strangeness, float(np.maximum(gaps, leaps).min()))
        return strangeness / self.limit


def _sample(shape: Shape, columns: np.ndarray) -> np.ndarray:
    return shape.named(columns)[sample(shape.patches.shares, _PATCHES)]


def _strangeness(gaps: np.ndarray) -> float:
    return float(np.sort(gaps)[:_PEERS].mean())


def _gaps(own: np.ndarray, others: np.ndarray) -> np.ndarray:
    """The chamfer distance between descriptors, to each of the other shapes."""
    squares = squared_distances(others.reshape(-1, own.shape[1]), own).reshape(
        len(others), -1, len(own)
    )
    return np.mean([np.sqrt(squares.min(axis=axis)).mean(axis=1) for axis in (1, 2)], axis=0)
