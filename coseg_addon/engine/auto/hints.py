"""A shape's annotation, as the scorer sees it: on whole patches."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..labelling.marks import Marks


@dataclass(frozen=True, eq=False)
class Hints:
    seeded: np.ndarray  # (P, L) bool: under a click or a stroke
    labelled: np.ndarray  # (P, L) the part's share of the patch; zero unless most of it is labelled

    @classmethod
    def of(cls, marks: Marks) -> Self:
        labelled = marks.shares * marks.labelled[:, None]
        seeded = np.zeros(labelled.shape, bool)
        # Labelled faces that fill no patch count as a seed, so that their part is not lost.
        for part in np.flatnonzero(marks.shares.any(axis=0) & ~labelled.any(axis=0)):
            seeded[marks.shares[:, part].argmax(), part] = True
        for seed in marks.seeds:
            seeded[seed.patches, seed.part] = True
        return cls(seeded, labelled)

    @cached_property
    def key(self) -> tuple:
        """Equal for equal hints."""
        return self.seeded.shape, self.seeded.tobytes(), self.labelled.tobytes()

    @property
    def given(self) -> np.ndarray:
        """(P, L) bool: what the user has said of each patch, in either way."""
        return self.seeded | (self.labelled > 0.5)

    @property
    def parts(self) -> np.ndarray:
        """(L,) bool: the parts that the annotation names."""
        return (self.seeded | (self.labelled > 0)).any(axis=0)

    @property
    def seeds_per_part(self) -> float:
        return self.seeded.sum() / max(self.parts.sum(), 1)

    @property
    def complete(self) -> bool:
        return bool(self.labelled.any(axis=1).all())
