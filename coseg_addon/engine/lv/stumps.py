"""Decision stumps, one per label a round, with thresholds from quantile bins."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

BINS = 32
LARGEST_STEP = 4.0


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


class StumpSearch:
    """Features binned once, so that a search is one histogram of g and h."""

    def __init__(self, features: np.ndarray) -> None:
        """`features` is (n, columns)."""
        by_column = np.ascontiguousarray(features.T)
        ranks = np.arange(1, BINS) * len(features) // BINS
        self._thresholds = np.sort(by_column, axis=1)[:, ranks]
        self._bins = np.array(
            [np.searchsorted(*pair) for pair in zip(self._thresholds, by_column, strict=True)],
            np.uint8,
        )

    def best(self, gradient: np.ndarray, weight: np.ndarray, columns: np.ndarray) -> Stumps:
        """For each label, the split among `columns` that maximises (Σg)²/Σh over both sides."""
        labels = np.arange(len(gradient))
        totals = self._histograms(np.concatenate([gradient, weight]), columns)
        below = totals.cumsum(axis=1)[:, :-1]
        above = totals[:, ::-1].cumsum(axis=1)[:, -2::-1]  # not by subtraction: Σh must stay ≥ 0
        sums = np.stack([below, above]).reshape(2, -1, 2, len(labels))
        steps = sums[:, :, 0] / (sums[:, :, 1] + 1e-30)
        split = (steps * sums[:, :, 0]).sum(axis=0).argmax(axis=0)
        place, edge = np.divmod(split, BINS - 1)
        low, high = np.clip(steps[:, split, labels], -LARGEST_STEP, LARGEST_STEP)
        chosen = columns[place]
        return Stumps(chosen[None], self._thresholds[chosen, edge][None], low[None], high[None])

    def _histograms(self, values: np.ndarray, columns: np.ndarray) -> np.ndarray:
        """Sums of `values` (k, n) in every bin of these columns: (columns, BINS, k)."""
        count, nodes = len(columns), values.shape[1]
        rows = (self._bins[columns].T + np.arange(count, dtype=np.int32) * BINS).ravel()
        starts = np.arange(nodes + 1, dtype=np.int32) * count
        membership = sparse.csc_array(
            (np.ones(len(rows), values.dtype), rows, starts), (count * BINS, nodes)
        )
        return (membership @ values.T).reshape(count, BINS, -1).astype(float)
