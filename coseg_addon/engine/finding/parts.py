"""The same parts on several shapes: each shape's segments are merged with those of the others."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from ...parts import Found
from ..arrays import group_sum, rows_to_one, sample
from ..features.shape import Shape
from ..labelling.results import Belief
from ..layers import fitted
from ..suggestion import suggest, summarise
from .network import WEIGHTS, same_part_odds
from .tree import Segments, between_groups, grow_tree, segments_of

_COMPARED = 10  # shapes
_EXAMPLES = 3  # of those, and any more that it takes to show every part
_FEWEST_SEGMENTS = 16  # of each shape
_PROBES = 8  # patches of a segment


@dataclass(frozen=True, eq=False)
class Finding:
    parts: tuple[str, ...]  # by falling area
    beliefs: dict[str, Belief]  # of the shapes that are examples to the rest
    found: Found


def find_parts(shapes: Mapping[str, Shape], most: int | None) -> Finding:
    """At most so many parts, or as many as suit."""
    names = list(shapes)
    if len(names) > _EXAMPLES:
        summaries = {name: summarise(shape) for name, shape in shapes.items()}
        names = suggest(summaries, _EXAMPLES)
        names += suggest(summaries, _COMPARED - _EXAMPLES, names)
    segments = [segments_of(shapes[name]) for name in names]
    counts = [max(_FEWEST_SEGMENTS, 2 * own.tree.natural_count, most or 0) for own in segments]
    groups = [
        own.tree.cut(count)[own.of_patch] for own, count in zip(segments, counts, strict=True)
    ]
    shares = [shapes[name].patches.shares for name in names]
    areas = np.concatenate([*map(np.bincount, groups, shares)])
    tree = grow_tree(_likeness(segments, groups, shares), areas)

    of_group = tree.cut(most or tree.natural_count)
    of_group = np.argsort(np.argsort(-np.bincount(of_group, areas), kind="stable"))[of_group]
    count, starts = of_group.max() + 1, np.cumsum([0, *(own.max() + 1 for own in groups)])
    # Parts that are finer than the shapes suggest are as sure as the part that they are cut from.
    of_coarse = tree.cut(min(tree.natural_count, count))
    beliefs, shown = {}, np.zeros(count, bool)
    for number, name in enumerate(names):
        own = starts[number] + groups[number]
        if number < _EXAMPLES or not shown[of_group[own]].all():
            shown[of_group[own]] = True
            fine, coarse = (
                _chances(segments[number], labels[own], shares[number], count)
                for labels in (of_group, of_coarse)
            )
            beliefs[name] = Belief(of_group[own], fine, coarse[range(len(own)), of_coarse[own]])
    merges = of_group[tree.merges[len(of_group) - count :]]
    found = Found(
        tuple((kept, gone) for kept, gone in merges.tolist()),
        min(tree.natural_count, int(count)),
        tuple(beliefs),
    )
    return Finding(tuple(f"part_{number + 1}" for number in range(count)), beliefs, found)


def _likeness(
    segments: list[Segments], groups: list[np.ndarray], shares: list[np.ndarray]
) -> np.ndarray:
    """Between all groups of all shapes."""
    probes = np.vstack(
        [
            own.places[sample(areas * (of_patch == group), _PROBES)]
            for own, of_patch, areas in zip(segments, groups, shares, strict=True)
            for group in range(of_patch.max() + 1)
        ]
    )
    chances = expit(same_part_odds(fitted(WEIGHTS), probes, probes, False))
    count = len(probes) // _PROBES
    likeness, start = chances.reshape(count, _PROBES, count, _PROBES).mean(axis=(1, 3)), 0
    for own, of_patch, areas in zip(segments, groups, shares, strict=True):
        block = slice(start, start := start + of_patch.max() + 1)
        likeness[block, block] = between_groups(own.likeness, of_patch, areas)
    return likeness


def _chances(segments: Segments, labels: np.ndarray, shares: np.ndarray, count: int) -> np.ndarray:
    """A patch is as sure as it is more like its own part than like any other."""
    weights = shares / np.bincount(labels, shares)[labels]
    chances = rows_to_one(group_sum(labels, segments.likeness, count, weights).T ** 2)
    return chances.astype(np.float32)
