"""What was learned from a collection, and the verdict that it gives on one shape."""

from dataclasses import dataclass

import numpy as np

from ..arrays import rows_to_one, softmax
from .cues import CONSENSUS_WEIGHTS, SEED_WEIGHTS, Cues, consensus_cues, seed_cues, weigh
from .flow import cut, diffuse, walk
from .pose import UNTURNED, Template
from .seed_bank import SeedBank
from .subject import ANCHOR, Subject
from .table import PLACE, Table
from .teacher import KernelFit, Teacher

_SURELY_UPRIGHT = 0.8
_UNSEEDED_PENALTY = 3.0  # in nats, on a shape that has seeds for as many parts as is usual
_MOST_LEFT_OUT = 0.07  # of the area
_AREA_PULL = 4.0
_REPAIR_LEAK, _REPAIR_GAIN = 8.0, 2.3


@dataclass(frozen=True, eq=False)
class Novice:
    """What the annotation alone teaches."""

    table: Table
    seeds: SeedBank
    teacher: Teacher
    background: int  # the part that takes what no seed claims, or -1

    def allowed(self, subject: Subject) -> np.ndarray:
        """(L,) the parts that a shape may have if it is seeded throughout."""
        return subject.has | (np.arange(len(subject.has)) == self.background)

    def neighbours(self, subject: Subject) -> np.ndarray:
        """(P, L) what the other shapes' annotation says."""
        return self.teacher.match(subject.rows, subject.owner).neighbours()

    def finds_more(self, subject: Subject, frequency: np.ndarray) -> bool:
        """Whether the other shapes find usual parts on this one that its seeds leave out."""
        lacking = np.maximum(frequency**2, 0.2) * ~self.allowed(subject)
        if not lacking.any():
            return False
        found = self.neighbours(subject) > 0.7
        return bool(subject.shape.patches.shares @ found @ lacking > _MOST_LEFT_OUT)

    def opinion(self, subject: Subject) -> tuple[np.ndarray, Cues]:
        """The chances (P, L) on a shape that is seeded throughout, and the cues behind them."""
        cues = seed_cues(subject, self.seeds, self.teacher, self.table, self.background)
        return weigh(cues, SEED_WEIGHTS, self.background >= 0, self.allowed(subject)), cues


@dataclass(frozen=True, eq=False)
class Judge:
    novice: Novice
    template: Template
    teacher: Teacher  # taught by the verdicts on the collection
    fit: KernelFit
    areas: np.ndarray  # (L,) each part's usual share of a shape
    frequency: np.ndarray  # (L,) the share of well-annotated shapes that have the part
    clashes: np.ndarray  # (L, L) the price of a border between two parts
    has_examples: bool

    def turn(self, subject: Subject) -> np.ndarray:
        """Align a shape by the parts that show without knowing which way it points."""
        shape, table = subject.shape, self.novice.table
        if subject.covers(self.frequency) and not self.has_examples:
            return self.template.turn(shape, subject.rough_chances(self.novice.background))[0]
        used = (table.family != PLACE) | (self.template.upright > _SURELY_UPRIGHT)
        chances = self.teacher.match(table.rows(shape, UNTURNED), subject.owner, used).neighbours()
        labels = cut(shape.patches, subject.heights, chances + 0.02, subject.seeded)
        return self.template.turn(shape, (chances + np.eye(len(self.areas))[labels]) / 2)[0]

    def verdict(self, subject: Subject) -> tuple[np.ndarray, np.ndarray]:
        """Labels (P,) and chances (P, L)."""
        patches = subject.shape.patches
        match = self.teacher.match(subject.rows, subject.owner)
        neighbours = match.neighbours()
        described = self._seeded_throughout(subject, neighbours)
        if described:
            chances = self._from_seeds(subject, neighbours)
        else:
            chances = self._from_others(subject, neighbours, match.landings(patches.shares))
        chances = _repair(subject, chances)
        # Chances grown from seeds are smooth already.
        clashes = self.clashes * (0.4 if described else 1)
        return cut(patches, subject.heights, chances, subject.seeded, clashes), chances

    def _seeded_throughout(self, subject: Subject, neighbours: np.ndarray) -> bool:
        """Whether the seeds describe the shape, or only correct what the others say of it.

        Corrections contradict the other shapes, and leave out parts that all shapes have.
        """
        if not subject.covers(self.frequency) or self.novice.finds_more(subject, self.frequency):
            return False
        lacks_a_sure_part = (self.frequency[~subject.has] > 0.97).any()
        return subject.agreement(neighbours) > 0.5 or not (self.has_examples or lacks_a_sure_part)

    def _from_seeds(self, subject: Subject, neighbours: np.ndarray) -> np.ndarray:
        novice, allowed = self.novice, self.novice.allowed(subject)
        first, cues = novice.opinion(subject)
        neighbours = rows_to_one(neighbours * allowed + 1e-9)
        cues |= consensus_cues(
            subject, first, neighbours, self.teacher, novice.table, self.areas, novice.background
        )
        return weigh(cues, CONSENSUS_WEIGHTS, novice.background >= 0, allowed)

    def _from_others(
        self, subject: Subject, neighbours: np.ndarray, landed: np.ndarray
    ) -> np.ndarray:
        patches = subject.shape.patches
        scores = 0.6 * np.log(neighbours + 0.03) + 5 * self.fit.scores(subject.rows)
        scores += 0.1 * np.log(self.areas + 0.003)
        if not subject.shape.features["print"].any():
            scores += 0.7 * self.novice.seeds.colour_fit(subject) * (self.novice.background < 0)
        scores += self._area_bias(patches.shares, scores)
        chances = softmax(scores)
        sure, carried = (
            np.log(walk(patches, subject.heights, anchors) + 0.02)
            for anchors in (100 * patches.shares[:, None] * chances**3, ANCHOR * landed * chances)
        )
        scores = 0.5 * scores + 0.5 * sure + 0.8 * carried + 0.2 * np.log(self.areas + 0.003)
        unseeded = ~self.novice.allowed(subject)
        scores -= _UNSEEDED_PENALTY * subject.coverage(self.frequency) ** 2 * unseeded
        return rows_to_one(softmax(scores) * (self.teacher.votes.any(axis=0) | subject.has))

    def _area_bias(self, shares: np.ndarray, scores: np.ndarray) -> np.ndarray:
        """(L,) lifts a part that every shape has until it nears its usual size."""
        usual = self.areas / np.maximum(self.frequency, 0.3)
        bias = np.zeros(len(usual))
        for _ in range(6):
            lack = np.log((usual + 0.002) / (shares @ softmax(2 * (scores + bias)) + 0.002))
            bias += 0.4 * (_AREA_PULL * np.maximum(lack, 0.3 * lack) * self.frequency**2 - bias)
        return bias


def _repair(subject: Subject, chances: np.ndarray) -> np.ndarray:
    """A seed that the chances contradict takes over its region, up to the next hurdle or border."""
    patches = subject.shape.patches
    surprise = subject.seeded * np.clip(1.4 - 2 * chances, 0, 1)
    if not surprise.any():
        return chances
    a, b = patches.links.T
    heights = subject.heights + np.abs(chances[a] - chances[b]).sum(axis=1)
    leak = _REPAIR_LEAK * patches.shares + ANCHOR * subject.seeded.any(axis=1)
    heat = np.minimum(_REPAIR_GAIN * diffuse(patches, heights, ANCHOR * surprise, leak), 1) ** 2
    heat *= surprise.any(axis=0)
    return rows_to_one(chances * (1.001 - heat.max(axis=1, keepdims=True)) + heat)
