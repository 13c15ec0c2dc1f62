"""Merging the likeliest groups again and again, which gives nested parts from fine to coarse."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ..arrays import group_sum, rows_to_one
from ..features.shape import Shape
from ..layers import fitted
from .network import WEIGHTS, place_patches, same_part_odds

_SEGMENTS = 48  # of one shape, which are then merged with regard to their areas
_SPECK = 0.002  # of the area; a smaller group must differ more to stay apart
_APART = 0.5  # groups that are one part with less chance than this stay apart, unless asked


@dataclass(frozen=True, eq=False)
class Tree:
    """Groups 0 to n - 1. Each merge puts its second group into its first."""

    merges: np.ndarray  # (n - 1, 2)
    chances: np.ndarray  # (n - 1,) that the two are one part

    @property
    def natural_count(self) -> int:
        return 1 + int((np.minimum.accumulate(self.chances) < _APART).sum())

    def cut(self, count: int) -> np.ndarray:
        """(n,) each group's part, numbered from 0, when there are at most so many."""
        groups = np.arange(len(self.merges) + 1)
        for kept, gone in self.merges[: max(len(groups) - count, 0)]:
            groups[groups == gone] = kept
        return np.unique(groups, return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class Segments:
    """One shape's patches, grouped."""

    places: np.ndarray  # (P, axes)
    of_patch: np.ndarray  # (P,)
    likeness: np.ndarray  # (P, P) the chance that two patches are of one part
    tree: Tree  # of the segments


def segments_of(shape: Shape) -> Segments:
    from scipy.cluster.hierarchy import fcluster, linkage

    net, shares = fitted(WEIGHTS), shape.patches.shares
    places = place_patches(net, shape)
    likeness = expit(same_part_odds(net, places, places, True))
    of_patch = np.zeros(1, int)
    if len(shares) > 1:
        joined = linkage(1 - likeness[np.triu_indices(len(shares), 1)].astype(float), "average")
        of_patch = fcluster(joined, _SEGMENTS, "maxclust") - 1
    between = between_groups(likeness, of_patch, shares)
    return Segments(places, of_patch, likeness, grow_tree(between, np.bincount(of_patch, shares)))


def between_groups(likeness: np.ndarray, groups: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """The mean of each block, by area."""
    count = groups.max() + 1
    weights = areas / np.bincount(groups, areas)[groups]
    return group_sum(groups, group_sum(groups, likeness, count, weights).T, count, weights)


def grow_tree(likeness: np.ndarray, areas: np.ndarray) -> Tree:
    """Average linkage by area."""
    likeness, areas, merges, chances = likeness.astype(float), rows_to_one(areas), [], []
    np.fill_diagonal(likeness, -np.inf)
    for _ in range(len(areas) - 1):
        worth = areas / (areas + _SPECK)
        eagerness = 1 - (1 - likeness) * np.minimum.outer(worth, worth)
        pair = np.unravel_index(eagerness.argmax(), likeness.shape)
        kept, gone = sorted(pair, key=lambda group: -areas[group])
        merges.append((kept, gone))
        chances.append(eagerness[pair])
        likeness[kept] = likeness[:, kept] = rows_to_one(areas[[kept, gone]]) @ likeness[
            [kept, gone]
        ].clip(-1e30)
        likeness[kept, kept] = likeness[gone] = likeness[:, gone] = -np.inf
        areas[kept] += areas[gone]
    return Tree(np.array(merges, int).reshape(-1, 2), np.array(chances))
