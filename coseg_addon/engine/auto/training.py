"""Learning, in rounds: from the annotation, from the seeded shapes, then from all shapes."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from typing import TypeVar

import numpy as np

from ..arrays import tally
from ..marks import Problem
from .flow import cut
from .judge import Judge, Novice
from .pose import Template, make_template, uprightness
from .seed_bank import SeedBank
from .subject import Subject
from .table import Table
from .teacher import KernelFit, Lesson, Teacher

Found = TypeVar("Found")
_SHAPES_PER_ROUND = 11
_STRANGE_BORDER = 3.0  # the extra price of a border that no annotated shape has


def train(problem: Problem) -> tuple[Judge, dict[int, np.ndarray]]:
    """The judge, and the turn of every shape."""
    count, shapes = len(problem.parts), problem.shapes
    background = -1
    if problem.settings.background and problem.background is not None:
        background = problem.background
    subjects = [Subject.of(shapes[i], marks, i) for i, marks in enumerate(problem.marks)]
    frequency = _frequency(subjects, background, 2)
    guides = _guides(subjects, frequency)

    def each(
        work: Callable[[Subject], Found], group: list[Subject], span: tuple[float, float]
    ) -> dict[int, Found]:
        """Do the work on every shape of the group, and report progress over the span."""
        found: dict[int, Found] = {}
        pool = ThreadPoolExecutor(problem.settings.jobs)
        try:
            for subject, result in zip(group, pool.map(work, group), strict=True):
                found[subject.owner] = result
                problem.progress(float(np.interp(len(found), (0, len(group)), span)))
        finally:
            pool.shutdown(cancel_futures=True)
        return found

    standing = uprightness(shapes)

    def begin(
        span: tuple[float, float],
    ) -> tuple[Novice, Template, dict[int, np.ndarray], dict[int, Lesson]]:
        """Align the guides, and learn from the surface near their annotation."""
        spans = pairwise(np.linspace(*span, 4))
        rough = each(lambda subject: subject.rough_chances(background), guides, next(spans))
        template = make_template(
            [shapes[i] for i in rough],
            [*rough.values()],
            standing[[*rough]],
            float(standing.mean()),
        )
        turns = each(lambda s: template.turn(s.shape, rough[s.owner])[0], guides, next(spans))
        table = Table.of(shapes, turns, template.upright, bool(problem.settings.vision))

        def guess(subject: Subject) -> Lesson:
            subject.rows = table.rows(subject.shape, turns[subject.owner])
            return Lesson(subject.owner, subject.rows, *subject.first_guess(background))

        lessons = each(guess, guides, next(spans))
        teacher = Teacher.of([*lessons.values()], table, count)
        return Novice(table, SeedBank.of(guides), teacher, background), template, turns, lessons

    novice, template, turns, lessons = begin((0, 0.25))
    thorough = _without_corrected(guides, novice, _frequency(subjects, background, 6))
    if 0 < len(thorough) < len(guides) - 1:  # a single one may just be unusual
        guides, frequency = thorough, _frequency(thorough, background, 2)
        novice, template, turns, lessons = begin((0.25, 0.35))
    table, teacher = novice.table, novice.teacher
    seeded = [subject for subject in guides if not subject.example]
    rest = [subject for subject in subjects if subject not in guides]

    def grow_seeds(subject: Subject) -> Lesson:
        chances = novice.opinion(subject)[0]
        labels = cut(subject.shape.patches, subject.heights, chances, subject.seeded)
        return _lesson(subject, labels, chances, 1)

    if seeded:
        lessons |= each(grow_seeds, seeded, (0.35, 0.6))
        teacher = Teacher.of([*lessons.values()], table, count)
    judge = Judge(
        novice,
        template,
        teacher,
        KernelFit.of(teacher, table),
        np.mean(
            [np.bincount(lessons[i].labels, shapes[i].patches.shares, count) for i in lessons], 0
        ),
        frequency,
        _clashes(guides, lessons, count),
        len(seeded) < len(guides),
    )

    # A large collection strays further from its examples, so it takes more and smaller steps.
    rounds = max(len(rest) // _SHAPES_PER_ROUND, 1) if rest else 0

    def follow(subject: Subject) -> Lesson:
        if subject.owner not in turns:
            turns[subject.owner] = judge.turn(subject)
            subject.rows = table.rows(subject.shape, turns[subject.owner])
        # Together, the guessed shapes never outvote the annotated ones.
        return _lesson(subject, *judge.verdict(subject), min(len(guides) / len(rest), 1) / rounds)

    for span in pairwise(np.linspace(0.65, 1, rounds + 1)):
        lessons |= each(follow, rest, span)
        teacher = Teacher.of([*lessons.values()], table, count)
        judge = replace(judge, teacher=teacher, fit=KernelFit.of(teacher, table))
    return judge, turns


def _frequency(subjects: list[Subject], background: int, power: float) -> np.ndarray:
    """(L,) the share of shapes with each part. Each counts by a power of its number of parts."""
    has = np.array([subject.has for subject in subjects])
    has &= np.arange(has.shape[1]) != background
    return np.average(has, axis=0, weights=has.sum(axis=1, dtype=float) ** power + 1e-9)


def _guides(subjects: list[Subject], frequency: np.ndarray) -> list[Subject]:
    """The shapes to learn from first: examples, and well-seeded shapes that show other parts."""
    shown = np.any([subject.has & subject.example for subject in subjects], axis=0)
    guides = [s for s in subjects if s.example or (s.covers(frequency) and (s.has & ~shown).any())]
    return guides or [subject for subject in subjects if subject.has.any()]


def _without_corrected(
    guides: list[Subject], novice: Novice, frequency: np.ndarray
) -> list[Subject]:
    """Corrections make poor guides: they leave out parts, and lie where the others are wrong."""
    surprises = [1 - s.agreement(novice.neighbours(s)) for s in guides]
    limit = 0.25 + 4 * np.quantile(surprises, 0.2)
    return [
        subject
        for subject, surprise in zip(guides, surprises, strict=True)
        if subject.example or (surprise < limit and not novice.finds_more(subject, frequency))
    ]


def _lesson(subject: Subject, labels: np.ndarray, chances: np.ndarray, say: float) -> Lesson:
    sureness = chances[np.arange(len(labels)), labels] ** 2 + 1e-6
    return Lesson(
        subject.owner, subject.rows, labels, say * sureness * subject.shape.patches.shares
    )


def _clashes(guides: list[Subject], lessons: dict[int, Lesson], count: int) -> np.ndarray:
    lengths = np.zeros((count, count))
    for subject in guides:
        patches = subject.shape.patches
        a, b = lessons[subject.owner].labels[patches.links].T
        lengths += tally(a, b, patches.lengths / np.sqrt(patches.areas.sum()), (count, count))
    apart = 1 - np.eye(count)
    lengths = (lengths + lengths.T) * apart
    outlines = lengths.sum(axis=0)
    share = lengths / (np.minimum.outer(outlines, outlines) + 1e-9)
    return (1 + _STRANGE_BORDER * np.exp(-share / 0.05)) * apart
