"""The paper's stages in order, on all seeded shapes at once."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...arrays import graph
from ...features.shape import Shape
from ...labelling.marks import SeedMark
from ...settings import Reporter
from .descriptors import descriptors, landmark_distances
from .evidence import part_probabilities, trust_regions
from .joint import border_weights, cross_links, cut, unary_costs
from .regions import Regions, cannot_links, first_regions


@dataclass(frozen=True)
class Variant:
    """What the paper's ablation and sweep change."""

    components_per_part: int = 8
    cross_links: bool = True


@dataclass(frozen=True, eq=False)
class Solution:
    """What became of one shape's P patches."""

    points: np.ndarray  # (P, d) descriptors
    grown: np.ndarray  # (P,) the labels after region growing alone
    probabilities: np.ndarray  # (P, L) from the mixture and the regions
    labels: np.ndarray  # (P,) from the joint cut
    persuasion: np.ndarray  # (P, L) the weight of links to other shapes' patches of each part


def cosegment(
    shapes: Sequence[Shape],
    seeds: Sequence[Sequence[SeedMark]],
    parts: int,
    background: int | None,
    variant: Variant,
    progress: Reporter,
) -> list[Solution]:
    """Every shape must have a seed."""
    patches = [shape.patches for shape in shapes]
    starts = np.cumsum([0, *map(len, patches)])

    def split(values: np.ndarray) -> list[np.ndarray]:
        return np.split(values, starts[1:-1])

    landmarks = landmark_distances(shapes, seeds, background)
    points = descriptors(shapes, landmarks)
    progress(0.2)

    regions, apart = [], []
    for own, own_points, own_seeds in zip(patches, split(points), seeds, strict=True):
        regions.append(first_regions(own, own_points, own_seeds, background))
        apart.append(cannot_links(own, own_seeds, regions[-1].confidence, background))
    grown = np.concatenate([region.labels for region in regions])
    first = Regions(grown, np.concatenate([region.confidence for region in regions]))
    foreground = {seed.part for own in seeds for seed in own} - {background}
    probabilities = part_probabilities(
        points,
        first,
        sparse.block_diag(apart, "csr"),
        variant.components_per_part * len(foreground),
        parts,
    )
    probabilities = trust_regions(probabilities, first, background)
    progress(0.6)

    costs = [
        unary_costs(*own, background)
        for own in zip(patches, split(probabilities), seeds, strict=True)
    ]
    within = np.vstack([own.links + start for own, start in zip(patches, starts, strict=False)])
    slack = float(np.mean([own.size for own in patches]))
    across, ties = cross_links(landmarks, split(points), slack)
    ties *= variant.cross_links
    borders = np.concatenate([border_weights(own) for own in patches])
    labels = cut(np.vstack(costs), (within, borders), (across, ties), background)
    persuasion = graph(across, ties, len(labels)) @ np.eye(parts)[labels]
    progress(1)
    columns = map(split, (points, grown, probabilities, labels, persuasion))
    return [Solution(*own) for own in zip(*columns, strict=True)]
