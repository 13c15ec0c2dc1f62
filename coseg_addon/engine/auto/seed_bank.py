"""The annotated spots of the whole collection, side by side."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import squared_distances
from .subject import Subject

_MOST_PATCHES = 12  # per part and shape; long strokes and labelled faces are thinned
_ANY_COLOUR = 100.0  # a gap in Lab that rules nothing out


@dataclass(frozen=True, eq=False)
class SeedBank:
    rows: np.ndarray  # (S, columns)
    votes: np.ndarray  # (S, L)
    owners: np.ndarray  # (S,)
    colours: np.ndarray  # (S, 3)
    colour_spread: np.ndarray  # (L,) how far a part's seed usually is from its like on other shapes

    @classmethod
    def of(cls, subjects: list[Subject]) -> Self:
        entries = zip(*map(_entries, subjects), strict=True)
        rows, votes, owners, colours = map(np.concatenate, entries)
        spread = np.full(votes.shape[1], _ANY_COLOUR, np.float32)
        for part in np.flatnonzero(votes.any(axis=0)):
            own = votes[:, part] > 0
            gaps = np.sqrt(squared_distances(colours[own], colours[own]))
            peers = owners[own, None] != owners[own]
            spread[part] = np.quantile(gaps.min(axis=1, where=peers, initial=_ANY_COLOUR), 0.8) + 1
        return cls(rows, votes, owners, colours, spread)

    def updated(self, subject: Subject) -> "SeedBank":
        """With this shape's seeds as they are now."""
        others = self.owners != subject.owner
        kept = (self.rows[others], self.votes[others], self.owners[others], self.colours[others])
        rows, votes, owners, colours = map(
            np.concatenate, zip(kept, _entries(subject), strict=True)
        )
        return SeedBank(rows, votes, owners, colours, self.colour_spread)

    def colour_fit(self, subject: Subject) -> np.ndarray:
        """(P, L) 0 at a seed's colour; falls fast for a part that has one colour on all shapes."""
        gaps = squared_distances(subject.shape.features["colour"][:, :3], self.colours)
        nearest = [gaps[:, own > 0].min(axis=1, initial=_ANY_COLOUR**2) for own in self.votes.T]
        return -np.log1p(np.transpose(nearest) / self.colour_spread**2)


def _entries(subject: Subject) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    seeded = subject.seeded
    strides = np.ceil(seeded.sum(axis=0) / _MOST_PATCHES).clip(1)
    kept = seeded & ((seeded.cumsum(axis=0) - 1) % strides == 0)
    patches, parts = kept.nonzero()
    votes = (np.eye(len(strides))[parts] / np.sqrt(kept.sum(axis=0))[parts, None]).astype(
        np.float32
    )
    colours = subject.shape.features["colour"][patches, :3]
    return subject.rows[patches], votes, np.full(len(parts), subject.owner), colours
