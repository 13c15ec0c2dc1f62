"""The order in which a collection's shapes are scored, each round teaching the next.

The functions here yield lists of questions and are sent the answers. So the add-on can answer them
in threads, and a fit can answer them with gradients, many collections side by side.
"""

from collections.abc import Generator, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

import numpy as np

from ..arrays import rows_to_one
from ..features.shape import Shape
from ..memory import Memory
from .bank import Bank
from .cues import Question, paths
from .hints import Hints
from .pose import UNTURNED, Template, make_template, mirror_agreement, uprightness
from .shape_cues import shape_cues
from .table import table_rows

KEPT_ROWS = 3000  # in a model, whatever the size of the collection
_GUIDES = 4  # seeded shapes that are scored first, unless the parts need more
_SEEDS_SAY = 0.7  # of a shape with seeds of every part, against an example's 1
_WELL_SEEDED = _SEEDS_SAY / 2
_UPRIGHT, _SURELY_UPRIGHT = 0.5, 0.8
_SURE_ENOUGH = 0.85
_SCRAMBLE = np.array([37.1, 91.7, 53.3], np.float32)  # lots by place survive a renumbering


@dataclass(frozen=True, eq=False)
class Answer:
    chances: np.ndarray  # (P, L)
    confidence: np.ndarray  # (P,)
    background: float = 0.0  # the log odds that there is one
    seeded: np.ndarray | None = None  # (P, L) if it took the seeds for more than they were


Found = TypeVar("Found")
Asking = Generator[list[Question], list[Answer], Found]


@dataclass(frozen=True, eq=False)
class Member:
    """A shape with its annotation."""

    owner: int
    shape: Shape
    hints: Hints
    memory: Memory = field(default_factory=Memory)

    @property
    def key(self) -> tuple:
        return self.owner, self.memory, self.hints.key

    def rows(self, turn: np.ndarray | None, axes: np.ndarray) -> np.ndarray:
        key = turn is None or turn.tobytes(), axes.tobytes()
        return self.memory.once("rows", key, lambda: table_rows(self.shape, turn, axes))


@dataclass(frozen=True, eq=False)
class Knowledge:
    """All that scoring one more shape needs."""

    bank: Bank
    template: Template
    axes: np.ndarray  # of the image features, or empty
    background: int | None

    def question(self, member: Member, turn: np.ndarray | None) -> Question:
        rows = member.rows(turn, self.axes)
        facts = self.background, False, turn is not None, self.template.upright
        return Question(member.owner, member.shape, member.hints, rows, self.bank, *facts)


Placed = tuple[np.ndarray, Answer | None]  # a shape's turn, and its result if it was scored


def study(
    members: list[Member], background: int | None, undecided: bool, axes: np.ndarray
) -> Asking[tuple[Knowledge, dict[int, np.ndarray]]]:
    """Learn from a collection. Also gives each shape's turn.

    The guides hear only of each other, and the other shapes only of the guides. So a seed on one
    of those leaves all but that shape as they were, until the last step.
    """
    say = _says(members, background)
    guides = _guides(members, say)
    arbiters = _arbiters(members, guides, say) if undecided else []
    memory, shapes = guides[0].memory, [member.memory for member in members]
    heard = [[(member.key, say[member.owner]) for member in own] for own in (guides, arbiters)]
    key = shapes, heard, background, undecided, axes.tobytes()
    if (lesson := memory.recall("guides", key)) is None:
        lesson = yield from _study_guides(
            members, guides, arbiters, say, background, undecided, axes
        )
        memory.keep("guides", key, lesson)
    known, placed = lesson
    placed = placed | (yield from _place(known, [m for m in members if m not in guides], say))
    bank = _banked(members, placed, say, axes)
    return replace(known, bank=bank), {owner: turn for owner, (turn, _) in placed.items()}


def _study_guides(
    members: list[Member],
    guides: list[Member],
    arbiters: list[Member],
    say: dict[int, float],
    background: int | None,
    undecided: bool,
    axes: np.ndarray,
) -> Asking[tuple[Knowledge, dict[int, Placed]]]:
    shapes = [member.shape for member in members]
    standing = uprightness(shapes)
    upright = max(float(standing.mean()), 0.85 * mirror_agreement(shapes) ** 3)
    upright *= upright >= _UPRIGHT
    turns: dict[int, np.ndarray] = {m.owner: UNTURNED for m in guides if upright}
    answers = {m.owner: _as_labelled(m.hints) for m in guides if m.hints.complete}

    def knowledge(template: Template) -> Knowledge:
        placed = {m.owner: (turns.get(m.owner), answers.get(m.owner)) for m in guides}
        return Knowledge(_banked(guides, placed, say, axes), template, axes, background)

    def ask(known: Knowledge, undecided: bool) -> Asking[None]:
        seeded = [guide for guide in guides if not guide.hints.complete]
        asked = [known.question(guide, turns.get(guide.owner)) for guide in seeded]
        found = yield [replace(question, undecided=undecided) for question in asked]
        answers.update((guide.owner, answer) for guide, answer in zip(seeded, found, strict=True))

    first = knowledge(Template(np.zeros(0), upright))
    yield from ask(first, undecided)
    if undecided:
        odds = {guide: answers[guide.owner].background for guide in guides}
        if arbiters and min(odds.values()) < 0 < max(odds.values()):
            asked = [first.question(member, UNTURNED if upright else None) for member in arbiters]
            found = yield [replace(question, undecided=True) for question in asked]
            odds |= {member: own.background for member, own in zip(arbiters, found, strict=True)}
        if sum(own * (say[member.owner] ** 2 + 1e-6) for member, own in odds.items()) < 0:
            for owner, answer in answers.items():
                chances = answer.chances * (np.arange(answer.chances.shape[1]) != background)
                answers[owner] = replace(answer, chances=rows_to_one(chances))
            background = None

    parts = [answers[guide.owner].chances for guide in guides]
    order = [members.index(guide) for guide in guides]
    template = make_template([guide.shape for guide in guides], parts, standing[order], upright)
    for guide, chances in zip(guides, parts, strict=True):
        turns[guide.owner] = template.turn(guide.shape, chances)[0]
    yield from ask(knowledge(template), False)
    return knowledge(template), {owner: (turns[owner], answers[owner]) for owner in turns}


def _place(
    known: Knowledge, members: list[Member], say: dict[int, float]
) -> Asking[dict[int, Placed]]:
    """Of many well seeded shapes only a few are scored: the seeds of the rest tell their turn."""
    spared = [member for member in members if say[member.owner] > _WELL_SEEDED][_GUIDES:]
    keys = {member: (known, member.key, member in spared) for member in members}
    placed = {member: member.memory.recall("placed", key) for member, key in keys.items()}
    for member in (member for member in spared if placed[member] is None):
        cues, given = shape_cues(member.shape), member.hints.given
        nearest = paths(cues.links, cues.lengths[1], given).argmin(axis=1)
        turn = known.template.turn(member.shape, np.eye(given.shape[1])[nearest])[0]
        placed[member] = turn, None
    rest = [member for member in members if placed[member] is None]
    placed.update(zip(rest, (yield from align(known, rest)), strict=True))
    return {m.owner: m.memory.keep("placed", keys[m], placed[m]) for m in members}


def _banked(
    members: list[Member],
    placed: Mapping[int, tuple[np.ndarray | None, Answer | None]],
    say: dict[int, float],
    axes: np.ndarray,
) -> Bank:
    banks = []
    for member in members:
        turn, answer = placed[member.owner]
        banks.append(_rows_of(member, member.rows(turn, axes), answer, say[member.owner]))
    return Bank.drawn_from(banks, KEPT_ROWS)


def align(known: Knowledge, members: list[Member]) -> Asking[list[tuple[np.ndarray, Answer]]]:
    """Score each shape in the turn that its parts suggest, or as it stands if that is surer."""
    template = known.template
    start = UNTURNED if template.upright > _SURELY_UPRIGHT else None
    first = yield [known.question(member, start) for member in members]
    found = [[] if start is None else [(start, answer)] for answer in first]
    # One that stands otherwise may be misread so badly that its parts suggest no turn.
    unsure = [
        i for i, own in enumerate(found) if own and _sureness(members[i], first[i]) < _SURE_ENOUGH
    ]
    unplaced = yield [known.question(members[i], None) for i in unsure]
    tries = []
    for i, answer in (dict(enumerate(first)) | dict(zip(unsure, unplaced, strict=True))).items():
        turn = template.turn(members[i].shape, answer.chances)[0]
        turns = [turn] if turn is UNTURNED or not template.upright else [turn, UNTURNED]
        tries += [(i, turn) for turn in turns if turn is not start]
    again = yield [known.question(members[i], turn) for i, turn in tries]
    for (i, turn), answer in zip(tries, again, strict=True):
        found[i].append((turn, answer))
    return [_surest(member, own) for member, own in zip(members, found, strict=True)]


def _surest(member: Member, found: list[tuple[np.ndarray, Answer]]) -> tuple[np.ndarray, Answer]:
    return max(found, key=lambda each: _sureness(member, each[1]))


def _sureness(member: Member, answer: Answer) -> float:
    return float(member.shape.patches.shares @ answer.confidence)


def obeying(hints: Hints, answer: Answer) -> Answer:
    """With labelled patches as they were labelled."""
    known = hints.labelled.any(axis=1)
    chances = np.where(known[:, None], rows_to_one(hints.labelled), answer.chances)
    return replace(answer, chances=chances, confidence=np.where(known, 1, answer.confidence))


def _as_labelled(hints: Hints) -> Answer:
    return Answer(rows_to_one(hints.labelled), np.ones(len(hints.labelled), np.float32))


def _says(members: list[Member], background: int | None) -> dict[int, float]:
    """How fully each shape is annotated: by its labelled area, or by the parts that it names."""
    named = np.array([member.hints.parts for member in members])
    named &= np.arange(named.shape[1]) != background
    coverage = named.sum(axis=1) / named.any(axis=0).sum()
    return {
        m.owner: max(
            float(m.shape.patches.shares @ m.hints.labelled.sum(axis=1)), _SEEDS_SAY * c**2
        )
        for m, c in zip(members, coverage, strict=True)
    }


def _guides(members: list[Member], say: dict[int, float]) -> list[Member]:
    """The best annotated shapes, and any more that it takes to show every part."""
    ranked = sorted(members, key=lambda member: -say[member.owner])
    guides: list[Member] = []
    shown = np.zeros_like(ranked[0].hints.parts)
    for member in ranked:
        leads = len(guides) < _GUIDES and say[member.owner] > 0.75 * say[ranked[0].owner]
        if leads or member.hints.complete or (member.hints.parts & ~shown).any():
            guides.append(member)
            shown |= member.hints.parts
    return guides


def _arbiters(members: list[Member], guides: list[Member], say: dict[int, float]) -> list[Member]:
    """Well seeded shapes to ask if a few guides disagree on background, as one odd click may do."""
    others = [m for m in members if m not in guides and say[m.owner] > _WELL_SEEDED]
    wanted = max(_GUIDES - len(guides), 0) if len(guides) > 1 else 0
    return sorted(others, key=lambda member: -say[member.owner])[:wanted]


def _rows_of(member: Member, rows: np.ndarray, answer: Answer | None, say: float) -> Bank:
    """A shape's result, or before it has one, its annotation."""
    hints, count = member.hints, len(rows)
    shares = member.shape.patches.shares * (hints.labelled.any(axis=1) | bool(answer))
    answer = obeying(hints, answer or Answer(rows_to_one(hints.seeded * 1.0), np.ones(count)))
    return Bank(
        rows,
        answer.chances.astype(np.float32),
        hints.seeded if answer.seeded is None else answer.seeded,
        shares,
        answer.confidence.astype(np.float32),
        np.full(count, say, np.float32),
        np.full(count, member.owner),
        1 - (member.shape.patches.centres @ _SCRAMBLE + member.owner % 997 / 997) % 1 * 0.999,
    )
