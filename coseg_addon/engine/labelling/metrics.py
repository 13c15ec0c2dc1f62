"""How well labels agree with the truth, by area."""

from dataclasses import dataclass

import numpy as np

from .annotation import UNKNOWN


@dataclass(frozen=True)
class Score:
    """Shares from 0 to 1. The dictionaries have a key for each part that the truth has."""

    accuracy: float
    part_accuracies: dict[int, float]  # how much of the part was found
    part_ious: dict[int, float]

    @property
    def iou(self) -> float:
        return sum(self.part_ious.values()) / len(self.part_ious)


def score(found: np.ndarray, truth: np.ndarray, areas: np.ndarray) -> Score:
    """Compare two labellings (F,) that number parts alike. Faces of UNKNOWN truth do not count."""
    known = truth != UNKNOWN
    # A part made only of degenerate faces still has a score.
    found, truth, areas = found[known], truth[known], areas[known].astype(float) + 1e-300
    true = np.bincount(truth, areas)
    shared = np.bincount(truth, areas * (found == truth))
    claimed = np.bincount(found[found != UNKNOWN], areas[found != UNKNOWN], len(true))
    parts = np.flatnonzero(true).tolist()
    return Score(
        float(shared.sum() / true.sum()),
        {part: float(shared[part] / true[part]) for part in parts},
        {part: float(shared[part] / (true[part] + claimed[part] - shared[part])) for part in parts},
    )
