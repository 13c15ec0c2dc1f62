"""What the labelled patches of some shapes say about the patches of another."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import linalg

from ..arrays import rows_to_one, sample, softmax, squared_distances
from .relevance import learn_weights
from .table import Table

_BANK = 2400  # rows kept, whatever the size of the collection
_CENTRES = 500
_BALANCE = 0.7  # 0 samples by area, 1 gives all parts the same number of rows
_KEPT_WEIGHT = 0.97  # columns beyond this share of the metric are dropped, for speed


@dataclass(frozen=True, eq=False)
class Lesson:
    """One shape's patches, as far as their parts are known."""

    owner: int
    rows: np.ndarray  # (P, columns)
    labels: np.ndarray  # (P,)
    trust: np.ndarray  # (P,) sums to at most 1


@dataclass(frozen=True, eq=False)
class Match:
    """A shape's P patches against B labelled ones, read in either direction."""

    gaps: np.ndarray  # (P, B) squared distances
    votes: np.ndarray  # (B, L)

    def neighbours(self) -> np.ndarray:
        """(P, L) the parts of the labelled patches that are most like each patch."""
        return rows_to_one(softmax(-self.gaps) @ self.votes)

    def landings(self, shares: np.ndarray) -> np.ndarray:
        """(P, L) where each part lands, if each labelled patch goes to the patches most like it."""
        return (rows_to_one(self.votes.T) @ softmax(np.log(shares) - self.gaps.T)).T


@dataclass(frozen=True, eq=False)
class Teacher:
    """Nearest neighbours under a learned metric, and a linear fit."""

    weights: np.ndarray  # (columns,) the metric
    rows: np.ndarray  # (B, columns)
    votes: np.ndarray  # (B, L)
    owners: np.ndarray  # (B,)
    slopes: np.ndarray  # (columns, L)
    offsets: np.ndarray  # (L,)

    @classmethod
    def of(cls, lessons: list[Lesson], table: Table, part_count: int) -> Self:
        labels = np.concatenate([lesson.labels for lesson in lessons])
        trust = np.concatenate([lesson.trust for lesson in lessons])
        owners = np.concatenate([np.full(len(lesson.labels), lesson.owner) for lesson in lessons])
        chosen = sample(trust / (np.bincount(labels, trust)[labels] + 1e-12) ** _BALANCE, _BANK)
        rows = np.vstack([lesson.rows for lesson in lessons])[chosen]
        labels, owners = labels[chosen], owners[chosen]
        weights = learn_weights(rows, labels, owners, table.family, table.prior_weights)
        order = np.argsort(-weights)
        surplus = np.cumsum(weights[order]) - weights[order] > _KEPT_WEIGHT * weights.sum()
        weights[order[surplus]] = 0

        _, once, counts = np.unique(chosen, return_index=True, return_counts=True)
        votes = (np.eye(part_count)[labels[once]] * counts[:, None]).astype(np.float32)
        return cls(weights, rows[once], votes, owners[once], *_linear_fit(rows[once], votes))

    def match(self, rows: np.ndarray, owner: int, used: np.ndarray | bool = True) -> Match:
        """Compare a shape's patches with those of the other shapes, by these columns."""
        columns = np.flatnonzero((self.weights > 0) & used)
        heard = self.owners != owner
        # A part that only the owner shows can only be learned from the owner.
        heard |= self.votes[:, ~self.votes[heard].any(axis=0)].any(axis=1)
        scale = np.sqrt(self.weights[columns])
        bank = self.rows[np.ix_(heard, columns)] * scale
        return Match(squared_distances(rows[:, columns] * scale, bank), self.votes[heard])

    def linear(self, rows: np.ndarray) -> np.ndarray:
        """(P, L) near 1 for the right part and near 0 for the others."""
        return rows @ self.slopes + self.offsets


@dataclass(frozen=True, eq=False)
class KernelFit:
    """Kernel ridge regression onto the parts, on a subset of centres (Nyström)."""

    scale: np.ndarray  # (columns,)
    centres: np.ndarray  # (n, columns), scaled
    coefficients: np.ndarray  # (n, L)

    @classmethod
    def of(cls, teacher: Teacher, table: Table) -> Self:
        # Mostly the prior metric: a fit can weigh all columns, where neighbours need the best few.
        scale = np.sqrt(
            0.15 * rows_to_one(teacher.weights) + 0.35 * rows_to_one(table.prior_weights)
        )
        rows, counts = teacher.rows * scale, teacher.votes.sum(axis=1)
        centres = np.unique(sample(counts, _CENTRES))
        basis = _kernel(rows, rows[centres])
        weighted = basis * np.sqrt(counts)[:, None].astype(float)
        gram = weighted.T @ weighted + 0.3 * basis[centres] + 1e-2 * np.eye(len(centres))
        coefficients = linalg.cho_solve(
            linalg.cho_factor(gram), basis.T @ teacher.votes.astype(float)
        )
        return cls(scale, rows[centres], coefficients.astype(np.float32))

    def scores(self, rows: np.ndarray) -> np.ndarray:
        """(P, L) near 1 for the right part and near 0 for the others."""
        return _kernel(rows * self.scale, self.centres) @ self.coefficients


def _kernel(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.exp(-np.sqrt(squared_distances(rows, centres)))


def _linear_fit(rows: np.ndarray, votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Ridge regression onto the parts, each of which counts alike."""
    targets = rows_to_one(votes.T).T
    targets /= targets.sum()
    shares = targets.sum(axis=1)
    mean = shares @ rows
    weighted = (rows - mean) * np.sqrt(shares)[:, None]
    gram = weighted.T @ weighted + np.eye(len(mean), dtype=np.float32)
    slopes = np.linalg.solve(gram, (rows - mean).T @ targets)
    return slopes, targets.sum(axis=0) - mean @ slopes
