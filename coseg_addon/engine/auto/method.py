"""The default method: one fitted scorer, asked first about the best annotated shapes."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np

from ..features.context import CONTEXT as DESCRIBED
from ..features.context import describe_context as describe
from ..features.outliers import Outliers
from ..features.shape import Shape
from ..geometry.cells import Cells
from ..geometry.mesh import Mesh
from ..geometry.patches import grow_patches
from ..labelling.marks import Learned, Marks, Problem
from ..labelling.results import Belief, Model
from ..labelling.specks import without_specks
from ..memory import memory_of
from ..owners import owner_of
from ..packing import pack, unpack
from .corrections import mark_corrected as mark
from .cues import Question
from .hints import Hints
from .insisting import heeding, sparing
from .rounds import Answer, Member, align, study
from .scorer import answer, settle
from .storage import restore, store
from .table import NO_VISION, vision_axes

__all__ = ["DESCRIBED", "assign", "describe", "infer", "learn", "mark"]

_ODDS_OF_A_STRANGER = 4  # the odds of being right fall by this power of the oddness
# To the confidence that the guides gave. Two shapes that no seed explains would confirm each other.
_PEERS_ADD = 0.3


def assign(mesh: Mesh, cells: Cells) -> np.ndarray:
    return grow_patches(cells, mesh.texture is not None)


def learn(problem: Problem) -> Learned:
    members = [
        Member(owner_of(name), shape, Hints.of(marks), memory_of(shape))
        for name, shape, marks in zip(problem.names, problem.shapes, problem.marks, strict=True)
    ]
    axes = vision_axes(problem.shapes) if problem.settings.vision else NO_VISION
    background, undecided = _background(problem, members)
    pool, answered = ThreadPoolExecutor(problem.settings.jobs), 0

    def answer_all(questions: list[Question]) -> Iterator[Answer]:
        nonlocal answered
        for found in pool.map(answer, questions):
            answered += 1
            problem.progress(1 - 0.2 ** (answered / len(members)))  # the total is not known
            yield found

    try:
        known, turns = settle(study(members, background, undecided, axes), answer_all)
    finally:
        pool.shutdown(cancel_futures=True)
    parts = problem.parts
    if problem.background == len(parts) - 1 and not known.bank.chances[:, -1].any():
        parts = parts if known.background is not None else parts[:-1]
    notes = {
        name: {"turn": turns[member.owner], "centres": member.shape.patches.centres}
        for name, member in zip(problem.names, members, strict=True)
    }
    owners = [member.owner for member in members]
    outliers = members[0].memory.once(
        "outliers",
        (owners, [member.memory for member in members]),
        lambda: Outliers.of(problem.shapes, owners),
    )
    return Learned(parts, store(known, len(parts)) | pack(outliers, "outliers"), notes)


def infer(model: Model, name: str, shape: Shape, marks: Marks) -> Belief:
    note, hints = model.notes.get(name), Hints.of(marks)
    known = restore(model.arrays, shape)
    # A saved model may hold another shape of this name.
    turn = note["turn"] if note and np.array_equal(note["centres"], shape.patches.centres) else None
    upright = bool(known.template.upright)
    if hints.complete:
        turn = known.template.turn(shape, hints.labelled)[0] if turn is None else turn
        return Belief(hints.labelled.argmax(axis=1), hints.labelled, turn=turn if upright else None)
    member = Member(-1 if note is None else owner_of(name), shape, hints, memory_of(shape))
    if turn is None:
        ((turn, found),) = settle(align(known, [member]), lambda asked: map(answer, asked))
        surest = 1.0
    else:
        found, surest = None, known.bank.trust_in(member.owner) + _PEERS_ADD
    question = known.question(member, turn)

    def without_seeds() -> Answer:
        bare = replace(hints, seeded=np.zeros_like(hints.seeded))
        key = memory_of(model), member.owner, turn.tobytes(), bare.key
        return member.memory.once("unseeded", key, lambda: answer(replace(question, hints=bare)))

    # Who seeds every part of a shape says that it belongs.
    vouched = hints.parts.sum() >= max(len(model.parts) - 1, 2)
    if hints.seeded.any():
        # Elsewhere a click is a correction, often near a border, where some doubt is right.
        found = heeding(question, found or answer(question), 0.8 if vouched else 0.5)
    found = found or without_seeds()
    if hints.seeded.any() and not vouched and (known.bank.owners != member.owner).any():
        found = sparing(shape, hints.seeded, found, without_seeds())
    labels = (found.chances + hints.seeded).argmax(axis=1)
    outliers = unpack(Outliers, model.arrays, "outliers")
    annotated = known.bank.owners[known.bank.say > 0]
    oddness = 0 if vouched else outliers.oddness(shape, member.owner, annotated)
    return Belief(
        without_specks(shape, labels, found.chances, hints.given.any(axis=1)),
        found.chances,
        _tempered(shape, found.confidence, oddness, surest),
        oddness > 1,
        turn if upright else None,
    )


def _tempered(shape: Shape, confidence: np.ndarray, oddness: float, surest: float) -> np.ndarray:
    """With a mean of at most `surest`, and lower on a stranger, of which the scorer may be sure."""
    if oddness > 1:
        sure = confidence / oddness**_ODDS_OF_A_STRANGER
        confidence, surest = sure / (sure + 1 - confidence), min(surest, 1 / oddness)
    return confidence / max(shape.patches.shares @ confidence / surest, 1)


def _background(problem: Problem, members: list[Member]) -> tuple[int | None, bool]:
    """The part that takes what no seed claims, and whether the scorer is to judge that."""
    wanted = problem.settings.background
    if problem.background is None or wanted is False or any(m.hints.complete for m in members):
        return None, False
    named = np.any([member.hints.parts for member in members], axis=0)
    # One part alone, or a seed of the background, leaves nothing to judge.
    return problem.background, bool(
        not wanted and not named[problem.background] and named.sum() > 1
    )
