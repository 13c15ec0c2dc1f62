"""Cues for a shape that is seeded throughout: (P, L) or (L,), summing to a log chance.

Each weight has two values: for parts that share the whole surface, and for parts on a background.
They come from a fit over many collections at once; none is set per category.
"""

from collections.abc import Callable
from functools import cache

import numpy as np

from ..arrays import dot, rows_to_one, softmax, squared_distances
from .flow import FAR, reach, walk
from .seed_bank import SeedBank
from .subject import ANCHOR, Subject
from .table import PLACE, Table
from .teacher import Match, Teacher

Cues = dict[str, Callable[[], np.ndarray]]  # lazy, since a weight of 0 needs no work
Weights = dict[str, tuple[float, float]]

SEED_WEIGHTS: Weights = {
    "own walk": (0, 0.6),
    "carried walk": (0.6, 1.7),
    "agreed walk": (0.7, 1.2),
    "colour": (0.6, 0.3),
    "colour path": (-0.8, 0.9),
    "piece": (3.5, 1.8),
    "thickness": (-0.6, -0.9),
    "outlying": (1.9, 0),
    "support": (0.7, -0.9),
    "range": (1.6, -0.8),
    "count": (0, -1.4),
    "novice walk": (0.6, 0.9),
    "linear": (2.8, 2.3),
    "own looks": (0, 0.5),
}
CONSENSUS_WEIGHTS: Weights = {
    "first": (1.3, 0.5),
    "neighbours": (0.3, 0),
    "taught walk": (0.7, 0.6),
    "linear": (0, 1.0),
    "usual area": (1.5, 1.7),
    "area": (-0.4, -0.9),
    # Stand-ins, within "first", for the taught walk and the usual area; those now replace them.
    "novice walk": (-1.2, 0),
    "support": (-1.1, 0),
    "own looks": (0, 0.6),
    "part": (0, 1.6),
}


def seed_cues(
    subject: Subject, bank: SeedBank, novice: Teacher, table: Table, background: int
) -> Cues:
    """From seeds alone: the shape's own, and those of other shapes carried over to it."""
    patches, heights, seeded = subject.shape.patches, subject.heights, subject.seeded
    bank = bank.updated(subject)
    scale = np.sqrt(novice.weights)
    gaps = squared_distances(subject.rows * scale, bank.rows * scale)
    means = rows_to_one(bank.votes.T)
    # Each seed lands on the patches most like it, so a part with uniform seeds stays small.
    landed = Match(gaps, bank.votes).landings(patches.shares) * subject.has
    support = 1 / ((landed**2).T @ (1 / patches.shares) + 1)
    likeness = rows_to_one(softmax(-gaps / 2) @ bank.votes * subject.has + 1e-9)
    carried = landed * likeness**2 * np.sqrt(support)
    alone = walk(patches, heights, ANCHOR * seeded)
    at_seeds = rows_to_one(seeded.T * 1.0).T
    thickness = subject.shape.features["diameter"][:, 0] @ at_seeds
    places = bank.rows[:, table.family == PLACE]
    place_variance = np.abs(means @ places**2 - (means @ places) ** 2)
    colour_steps = patches.steps * (0.3 + patches.contrast / 5)

    of_parts: Cues = {
        "own walk": lambda: _log(alone),
        "carried walk": lambda: _anchored_walk(subject, carried),
        "agreed walk": lambda: _anchored_walk(subject, 10 * carried * alone),
        "colour": lambda: bank.colour_fit(subject),
        "colour path": lambda: -np.log(reach(patches, colour_steps, seeded) + 0.2),
        "piece": lambda: _shares_group(patches.pieces, seeded) - 1,
        "thickness": lambda: thickness - thickness[subject.has].mean(),
        # A limb is seeded far out, so its seeds lie farther from its border than the trunk's do.
        "outlying": lambda: subject.shape.features["geodesic"][:, 0] @ at_seeds,
        "support": lambda: np.log(support),
        "range": lambda: np.log(
            np.sqrt(place_variance.sum(axis=1) / max(places.shape[1], 1)) + 0.1
        ),
        "count": lambda: np.log(seeded.sum(axis=0).clip(0.1, 8)),
    }

    @cache
    def novice_walk() -> np.ndarray:
        neighbours = novice.match(subject.rows, subject.owner).neighbours()
        if background < 0:
            neighbours = rows_to_one(neighbours * subject.has + 1e-9)
        return _anchored_walk(subject, patches.shares[:, None] * neighbours**2)

    def own_looks() -> np.ndarray:
        """How like the surface near each part's seeds a patch looks; the background's is far."""
        distances = np.transpose(
            [patches.geodesics[part].min(axis=0, initial=FAR) for part in seeded.T]
        )
        distances = distances / np.sqrt(patches.areas.sum())
        nearness = np.exp(-(np.minimum(distances / 0.05, 6) ** 2))
        nearness[:, background] = np.minimum(distances.min(axis=1) / 0.23, 1) ** 2
        palette = rows_to_one(nearness.T * patches.shares).T
        return np.log(_looks_alike(subject, table, 0.15) @ palette + 0.003)

    # The background has no seeds to judge by: it is the zero against which parts are measured.
    is_part = np.arange(len(support)) != background

    def on_parts(cue: Callable[[], np.ndarray]) -> Callable[[], np.ndarray]:
        return lambda: cue() * is_part

    return {name: on_parts(cue) for name, cue in of_parts.items()} | {
        "novice walk": novice_walk,
        "linear": lambda: novice.linear(subject.rows),
        "own looks": own_looks,
    }


def consensus_cues(
    subject: Subject,
    first: np.ndarray,
    neighbours: np.ndarray,
    teacher: Teacher,
    table: Table,
    areas: np.ndarray,
    background: int,
) -> Cues:
    """From the chances that seeds alone gave (P, L), and from the verdicts on the other shapes."""
    shares = subject.shape.patches.shares
    palette = first * shares[:, None] / np.sqrt(shares @ first + 1e-4)
    return {
        "first": lambda: np.log(first + 1e-3),
        "neighbours": lambda: _log(neighbours),
        "taught walk": lambda: _anchored_walk(subject, shares[:, None] * neighbours**3),
        "linear": lambda: teacher.linear(subject.rows),
        "usual area": lambda: np.log(areas + 0.003),
        "area": lambda: np.log(shares @ first + 0.003),
        "own looks": lambda: _log(rows_to_one(_looks_alike(subject, table, 0.1) @ palette)),
        "part": lambda: 1.0 * (np.arange(len(areas)) != background),
    }


def weigh(cues: Cues, weights: Weights, on_background: bool, allowed: np.ndarray) -> np.ndarray:
    """Chances (P, L), which are zero for parts that are not allowed (L,)."""
    chosen = {name: pair[on_background] for name, pair in weights.items()}
    scores = sum(weight * cues[name]() for name, weight in chosen.items() if weight)
    return rows_to_one(softmax(np.where(allowed, scores, -1e9)) * allowed)


def _anchored_walk(subject: Subject, anchors: np.ndarray) -> np.ndarray:
    """A walk to the shape's own seeds and to these further anchors (P, L)."""
    return _log(walk(subject.shape.patches, subject.heights, ANCHOR * (subject.seeded + anchors)))


def _shares_group(groups: np.ndarray, seeded: np.ndarray) -> np.ndarray:
    """(P, L) 1 where the patch's group holds a seed of the part."""
    holds = np.zeros((groups.max() + 1, seeded.shape[1]))
    patches, parts = seeded.nonzero()
    holds[groups[patches], parts] = 1
    return holds[groups]


def _looks_alike(subject: Subject, table: Table, width: float) -> np.ndarray:
    """(P, P) how alike the shape's patches are in colour and print."""
    shares = subject.shape.patches.shares
    looks = subject.rows[:, table.among("colour", "print")]
    looks = looks - shares @ looks
    variance = shares @ dot(looks, looks)
    return np.exp(-np.minimum(squared_distances(looks, looks) / (width * variance + 1e-3), 30))


def _log(chances: np.ndarray) -> np.ndarray:
    return np.log(chances + 0.02)
