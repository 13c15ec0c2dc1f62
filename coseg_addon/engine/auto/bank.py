"""Patches of the collection whose parts are known or guessed: what a model remembers."""

from dataclasses import dataclass, fields, replace

import numpy as np

from ..arrays import group_sum, rows_to_one

_BALANCE = 0.75  # 0 samples by area, 1 gives all parts the same number of rows
_SEED_SHARE = 0.3  # of the rows that are kept, at the most


@dataclass(frozen=True, eq=False)
class Bank:
    """B patches. Nothing here depends on the scorer's weights, so it outlives them."""

    rows: np.ndarray  # (B, columns) of the table
    chances: np.ndarray  # (B, L)
    seeded: np.ndarray  # (B, L) bool
    shares: np.ndarray  # (B,) of its shape's area that the row stands for; 0 for a bare seed
    trust: np.ndarray  # (B,) the confidence in its chances
    say: np.ndarray  # (B,) how fully its shape is annotated, 0 to 1
    owners: np.ndarray  # (B,) numbers its shape
    lots: np.ndarray  # (B,) fixed draws from 0 to 1, so that a small change keeps most of a sample

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, chosen: np.ndarray | slice) -> "Bank":
        return Bank(*(getattr(self, field.name)[chosen] for field in fields(self)))

    @classmethod
    def empty(cls, columns: int, parts: int) -> "Bank":
        none = np.zeros(0, np.float32)
        rows, chances = (np.zeros((0, width), np.float32) for width in (columns, parts))
        return cls(rows, chances, chances > 0, none, none, none, np.zeros(0, int), none)

    @classmethod
    def drawn_from(cls, banks: list["Bank"], count: int) -> "Bank":
        """A sample of the banks of single shapes. Only the rows that it keeps are copied."""
        light = [replace(bank, rows=np.arange(len(bank))) for bank in banks]
        kept = cls(*(np.concatenate([getattr(b, f.name) for b in light]) for f in fields(cls)))
        kept = kept.sample(count)
        rows = [bank.rows[kept.rows[kept.owners == bank.owners[0]]] for bank in banks]
        return replace(kept, rows=np.vstack(rows))

    def sample(self, count: int, without: int | None = None) -> "Bank":
        """At most so many rows of the other shapes, by priority sampling (Duffield et al. 2007)."""
        heard = self.owners != without
        # However many shapes are only guessed at, the annotated ones keep most of the rows.
        weights = rows_to_one(heard * self.shares * self.say) + 0.6 * rows_to_one(
            heard * self.shares
        )
        worth = weights * (self.chances @ (weights @ self.chances + 1e-6) ** -_BALANCE)
        seeded = self.seeded & heard[:, None]
        seed_worth = seeded @ (1 / np.maximum(seeded.sum(axis=0), 1))
        seeds = _highest(seed_worth / self.lots, int(_SEED_SHARE * count))[0]
        priority = worth / self.lots
        priority[seeds] = np.inf
        chosen, threshold = _highest(priority, count)
        odds = np.minimum(worth[chosen] / (threshold + 1e-30), 1)
        odds[np.isin(chosen, seeds)] = 1
        return replace(self[chosen], shares=(self.shares[chosen] / odds).astype(np.float32))

    def trust_in(self, owner: int) -> float:
        """The mean confidence in one shape's result, or 1 if it has none here."""
        shares = self.shares * (self.owners == owner)
        return float(rows_to_one(shares) @ self.trust) if shares.any() else 1.0

    def by_shape(self) -> tuple[np.ndarray, np.ndarray]:
        """Of each shape that has a result: its parts' shares (n, L), and its say (n,)."""
        _, first, shape = np.unique(self.owners, return_index=True, return_inverse=True)
        areas = group_sum(shape, self.chances, len(first), self.shares)
        known = areas.any(axis=1)
        return rows_to_one(areas[known]), self.say[first][known]


def _highest(priority: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    """The indices of the highest values above zero, and the highest value that is left."""
    order = np.argsort(-priority, kind="stable")[: np.count_nonzero(priority)]
    return np.sort(order[:count]), float(priority[order[count:]].max(initial=0))
