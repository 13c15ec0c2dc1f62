"""Decision stumps, one per label a round."""

from dataclasses import dataclass

import numpy as np

from ...blas import times

LARGEST_STEP = 4.0
_RIDGE = 1e-4


@dataclass(frozen=True, eq=False)
class Stumps:
    """Every array is (rounds, labels)."""

    columns: np.ndarray
    thresholds: np.ndarray
    below: np.ndarray  # the score where the column is at most the threshold
    above: np.ndarray

    def scores(self, features: np.ndarray) -> np.ndarray:
        """F (labels, n) for features (n, columns)."""
        higher = features.T[self.columns] > self.thresholds[..., None]
        steps = (self.above - self.below).astype(np.float32)
        return np.einsum("rl,rln->ln", steps, higher) + self.below.sum(axis=0)[:, None]


def draw_splits(
    features: np.ndarray, count: int, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """Random columns of features (n, columns), each with a threshold between two of its values."""
    columns = random.integers(features.shape[1], size=count)
    a, b = features[random.integers(len(features), size=(2, count)), columns]
    return columns, a + (b - a) * random.random(count, np.float32)


def best_stumps(
    features: np.ndarray,
    columns: np.ndarray,
    thresholds: np.ndarray,
    gradient: np.ndarray,
    weight: np.ndarray,
) -> Stumps:
    """For each label, the one of these splits that maximises (Σg)²/Σh over both sides."""
    labels = np.arange(len(gradient))
    values = np.concatenate([gradient, weight])
    totals = values.sum(axis=1)
    above = times((features.T[columns] > thresholds[:, None]).astype(values.dtype), values.T)
    pulls, weights = np.split(np.stack([totals - above, above]), 2, axis=2)
    # The ridge outweighs the subtraction's rounding on a side that is empty.
    steps = pulls / (np.abs(weights) + _RIDGE * totals[len(labels) :] + 1e-30)
    best = (steps * pulls).sum(axis=0).argmax(axis=0)
    low, high = np.clip(steps[:, best, labels], -LARGEST_STEP, LARGEST_STEP)
    return Stumps(columns[best][None], thresholds[best][None], low[None], high[None])
