"""One shape with its annotation, while it is being judged."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import rows_to_one
from ..marks import Marks
from ..shape import Shape
from .flow import FAR, hurdles, reach, walk

ANCHOR = 30.0  # how firmly a seed holds a random walk
STRANGER = -1  # the owner number of a shape that the model did not learn from
_NEAR = 0.15  # a guess is trusted this far towards the next part's seed


@dataclass(eq=False)
class Subject:
    shape: Shape
    owner: int
    heights: np.ndarray  # (E,) hurdles
    seeded: np.ndarray  # (P, L) bool: under a seed, or under labelled faces
    example: bool  # nearly all of it is labelled
    rows: np.ndarray  # (P, columns), once the shape is turned

    @classmethod
    def of(cls, shape: Shape, marks: Marks, owner: int) -> Self:
        shares = marks.shares
        parts = np.arange(shares.shape[1])
        seeded = (shares.argmax(axis=1)[:, None] == parts) & marks.labelled[:, None]
        # Labelled faces that fill no patch still get one, unless they are specks on an example.
        example = bool(shape.patches.shares @ marks.labelled > 0.9)
        for part in parts[(shares.max(axis=0) > 0.3 * example) & ~seeded.any(axis=0)]:
            seeded[shares[:, part].argmax()] = parts == part
        for seed in marks.seeds:
            seeded[seed.patches, seed.part] = True
        return cls(shape, owner, hurdles(shape), seeded, example, np.zeros((0, 0)))

    @property
    def has(self) -> np.ndarray:
        """(L,) the parts that the annotation names."""
        return self.seeded.any(axis=0)

    def coverage(self, frequency: np.ndarray) -> float:
        """Its seeded parts over the number that a shape usually has, up to 1."""
        return min(float((self.has & (frequency > 0)).sum() / (frequency.sum() + 1e-9)), 1)

    def covers(self, frequency: np.ndarray) -> bool:
        """Whether it has seeds for enough parts that they may be all of its parts."""
        return self.coverage(frequency) > (0.45 if self.has.sum() > 1 else 0.7)

    def agreement(self, chances: np.ndarray) -> float:
        """The mean of these chances (P, L) for the annotated spots' parts."""
        return float((chances * self.seeded).sum() / self.seeded.sum())

    def rough_chances(self, background: int) -> np.ndarray:
        """(P, L) from this shape alone: enough to tell which way it points."""
        if self.example or background >= 0:
            return np.eye(len(self.has))[self.first_guess(background)[0]]
        return rows_to_one(walk(self.shape.patches, self.heights, ANCHOR * self.seeded) ** 3)

    def as_labelled(self) -> tuple[np.ndarray, np.ndarray]:
        """An example's labels (P,) and chances (P, L); gaps take the nearest label."""
        patches = self.shape.patches
        chances = walk(patches, self.heights, ANCHOR * self.seeded)
        return np.where(
            self.seeded.any(axis=1), self.seeded.argmax(axis=1), chances.argmax(axis=1)
        ), chances

    def first_guess(self, background: int) -> tuple[np.ndarray, np.ndarray]:
        """The part of each patch by its nearest seed, and how far that can be trusted (P,)."""
        patches = self.shape.patches
        if self.example:
            return self.seeded.argmax(axis=1), rows_to_one(patches.shares * self.seeded.any(axis=1))
        distances = reach(patches, patches.steps * (0.3 + 2 * self.heights), self.seeded)
        labels = distances.argmin(axis=1)
        nearest, second = np.sort(np.c_[distances, np.full(len(labels), FAR)], axis=1)[:, :2].T
        trust = np.exp(-2 * np.minimum(nearest / (second + 1e-9) / _NEAR, 4) ** 2)
        if background >= 0:
            trust *= np.exp(-(np.minimum(nearest / 0.2, 5) ** 2))
        trust *= patches.shares
        trust = rows_to_one(trust / np.sqrt(np.bincount(labels, trust)[labels] + 1e-12))
        if background >= 0:
            far = nearest > 0.4
            labels[far] = background
            trust[far] = rows_to_one(np.minimum(nearest[far] / 1.5, 1) ** 2 * patches.shares[far])
        return labels, rows_to_one(trust)
