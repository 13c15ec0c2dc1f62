"""Episodes: a simulated user annotates a few shapes, looks at the result, and corrects it."""

from collections.abc import Generator
from dataclasses import dataclass, replace

import numpy as np
from scipy.spatial.transform import Rotation

from coseg_addon.engine import Shape
from coseg_addon.engine.arrays import norm, rows_to_one
from coseg_addon.engine.auto.cues import Question
from coseg_addon.engine.auto.hints import Hints
from coseg_addon.engine.auto.rounds import Answer, Asking, Found, Member, study
from coseg_addon.engine.auto.table import NO_VISION, vision_axes
from coseg_addon.engine.features.motifs import chances_of

from .corpus import Sample
from .user import correction, scattered, seeds_for, strokes_from, wanted_parts, whim

TASKS = {"alone": 0.3, "one": 0.3, "several": 0.22, "examples": 0.13, "partial": 0.05}
_MISREADING = 2.6  # the largest deviation of the errors in motifs, in nats
_UNLIKE = 0.5  # of the episodes on large collections
_WHIMS = 0.25  # of the episodes that have a shape without annotation
_SEEDED_BACKGROUND = 0.2  # of the episodes that leave one
_LIVERIES = 0.2, 0.6  # of the unprinted collections without a texture, and with one
# The shares of the episodes that leave one: with one click a part, with more, and on print.
_BACKGROUND, _THOROUGH_BACKGROUND, _PRINTED_BACKGROUND = 0.27, 0.45, 0.85


@dataclass(frozen=True, eq=False)
class Exercise:
    question: Question
    truth: np.ndarray  # (P, L); all zero on a shape of another kind
    task: str
    leaves_background: bool
    was_right: np.ndarray | None = None  # (P,) before the latest corrections


Episode = Generator[Exercise, Answer, Found]


def episode(samples: list[Sample], stranger: Sample, random: np.random.Generator) -> Episode[None]:
    task = str(random.choice(list(TASKS), p=list(TASKS.values()))) if len(samples) > 1 else "alone"
    lone = task == "alone" or (task == "partial" and random.random() < 0.6)
    count = 1 if lone else random.choice([2, 3, 3, 3, 4, 5])
    if 1 < count < len(samples) / 2 and random.random() < _UNLIKE:
        samples = _ending_unlike(samples, count, random)
    else:
        samples = [samples[i] for i in random.permutation(len(samples))[:count]]
    thorough = random.random() < {"several": 0.8, "alone": 0.3}.get(task, 0.08)
    printed = samples[0].printed
    chance = _PRINTED_BACKGROUND if printed else _THOROUGH_BACKGROUND if thorough else _BACKGROUND
    truths = wanted_parts(samples, task != "examples" and random.random() < chance, random)
    hints = _annotate(task, thorough, samples, truths, random)
    # A part that nobody named is as good as background.
    named = np.any([own.parts for own in hints], axis=0)
    last, leaves = len(named) - 1, any(truth[:, -1].any() for truth in truths)
    if named[:-1].sum() + leaves < 2:
        return
    for truth in truths:
        truth[:, -1] += truth[:, :-1] @ ~named[:-1] * leaves
        truth[:, :-1] *= named[:-1]
    bare = [i for i, own in enumerate(hints) if not own.parts.any()]
    if bare and named.sum() > 1 and random.random() < _WHIMS:
        i = random.choice(bare)
        truths[i], *click = whim(samples[i].shape.patches, truths[i], np.flatnonzero(named), random)
        hints[i].seeded[tuple(click)] = True
    if leaves and task != "examples" and random.random() < _SEEDED_BACKGROUND:
        for sample, truth, own in zip(samples, truths, hints, strict=True):
            if own.parts.any():
                own.seeded[:, -1] |= scattered(sample.shape.patches, truth[:, -1], random)
    shapes = [sample.shape for sample in samples]
    if not printed and random.random() < _LIVERIES[int(shapes[0].features["motif"].any())]:
        shapes = [_in_livery(shape, random) for shape in shapes]
    shapes = _turned([misread(shape, random) for shape in shapes], random)
    sees = "vision" in shapes[0].features and random.random() < 0.8
    axes = vision_axes(shapes) if sees else NO_VISION
    owners = random.integers(2**31, size=len(shapes)).tolist()
    truth_of = dict(zip(owners, truths, strict=True))

    answered: dict[tuple, Answer] = {}
    right: dict[int, np.ndarray] = {}

    def practise(question: Question, stage: str = "") -> Episode[Answer]:
        """Until another shape has a result, every round asks the same, so once will do."""
        owner, bank = question.owner, question.bank
        key = owner, question.undecided, hash(question.rows.tobytes())
        if key not in answered or bank.shares[bank.owners != owner].any():
            facts = "print " * printed + task + stage, leaves, right.get(owner)
            answered[key] = yield Exercise(question, truth_of[owner], *facts)
        return answered[key]

    def exercises(asking: Asking[Found]) -> Episode[Found]:
        try:
            questions = next(asking)
            while True:
                answers = []
                for question in questions:
                    answer = yield from practise(question)
                    # The later rounds are practised on the right decision.
                    answers.append(replace(answer, background=1 if leaves else -1))
                questions = asking.send(answers)
        except StopIteration as end:
            return end.value

    for run in range(4):
        answered.clear()
        members = [Member(*each) for each in zip(owners, shapes, hints, strict=True)]
        undecided = task != "examples" and not any(own.parts[-1] for own in hints)
        undecided &= random.random() < (0.4 if run else 0.9)
        asking = study(members, last if leaves or undecided else None, undecided, axes)
        known, turns = yield from exercises(asking)
        corrects = random.random() < (0.35 if task in ("several", "examples") else 0.7)
        for i, member in enumerate(members):
            if member.hints.complete:
                continue
            question = known.question(member, turns[member.owner])
            answer = yield from practise(question, "+" if run else "!")
            right[member.owner] = truths[i][range(len(truths[i])), answer.chances.argmax(axis=1)]
            if corrects:
                hints[i] = _corrected(member, truths[i], answer, random)
        if random.random() < 0.1 and task != "alone" and not sees:
            nothing = np.zeros((len(stranger.truth), last + 1), np.float32)
            alien = Member(-1, stranger.shape, Hints(nothing > 0, nothing))
            yield Exercise(known.question(alien, np.eye(3)), nothing, "stranger", leaves)
        if not corrects or all(m.hints is own for m, own in zip(members, hints, strict=True)):
            return


def _ending_unlike(samples: list[Sample], count: int, random: np.random.Generator) -> list[Sample]:
    """Shapes that agree in the form of one part, and last, one on which it has another form."""
    first = samples[random.integers(len(samples))]
    part = random.choice(np.flatnonzero(first.truth.any(axis=0)))

    def form(sample: Sample) -> np.ndarray:
        weights = rows_to_one(sample.shape.patches.shares * sample.truth[:, part])
        return weights @ sample.shape.columns("diameter", "pca")

    having = [sample for sample in samples if sample.truth[:, part].any()]
    forms = np.array([form(sample) for sample in having])
    order = np.argsort(norm((forms - form(first)) / (forms.std(axis=0) + 1e-3)))
    near, far = np.split(order, [max(len(order) // 3, 1)])
    return [
        having[i] for i in (*random.permutation(near)[: count - 1], *random.permutation(far)[:1])
    ]


def _annotate(
    task: str,
    thorough: bool,
    samples: list[Sample],
    truths: list[np.ndarray],
    random: np.random.Generator,
) -> list[Hints]:
    count = len(samples)
    annotated = (
        count if task == "several" and random.random() < 0.6 else random.integers(1, max(count, 2))
    )
    hints: list[Hints] = [None] * count  # type: ignore[list-item]
    taken = np.zeros(truths[0].shape[1], bool)
    by_parts = sorted(range(count), key=lambda i: -(truths[i].max(axis=0) > 0.3).sum())
    for rank, i in enumerate(by_parts if task == "one" or random.random() < 0.5 else range(count)):
        patches, truth = samples[i].shape.patches, truths[i]
        seeded, labelled = seeds_for(samples[i], truth, thorough, random), np.zeros_like(truth)
        if task == "one":
            seeded &= ~taken
            taken |= seeded.any(axis=0)
        elif rank >= annotated:
            seeded[:] = False
        elif task == "examples":
            seeded[:], labelled = False, truth.copy()
        elif task == "partial":
            gaps = norm(patches.centres - patches.centres[random.integers(len(patches))])
            labelled = truth * (gaps > np.quantile(gaps, random.uniform(0.05, 0.8)))[:, None]
            seeded &= ~labelled.any(axis=1, keepdims=True) & (random.random(len(taken)) < 0.6)
        if random.random() < 0.08:
            seeded = strokes_from(patches, truth, seeded, random)
        hints[i] = Hints(seeded, labelled)
    return hints


def _corrected(
    member: Member, truth: np.ndarray, answer: Answer, random: np.random.Generator
) -> Hints:
    """With one or two more clicks, unless the shape is good enough."""
    patches, found = member.shape.patches, answer.chances.argmax(axis=1)
    overlap = (np.eye(truth.shape[1])[found] * patches.shares[:, None]).T @ truth
    right, present = overlap.diagonal(), overlap.sum(axis=0) > 1e-4
    ious = right[present] / (overlap.sum(axis=0) + overlap.sum(axis=1) - right)[present]
    if not present.any() or ious.mean() > random.uniform(0.85, 0.97):
        return member.hints
    seeded = member.hints.seeded.copy()
    for _ in range(random.integers(1, 3)):
        patch, part, region = correction(patches, truth, found, random)
        seeded[patch, part] = True
        found = np.where(region, truth.argmax(axis=1), found)
    return replace(member.hints, seeded=seeded)


def _in_livery(shape: Shape, random: np.random.Generator) -> Shape:
    """With print that says nothing of its parts, as on a racing car."""
    centres, count = shape.patches.centres, shape.features["motif"].shape[1]
    waves = np.sin(centres @ random.normal(size=(3, 24)) * 6 + random.uniform(0, 7, 24))
    logits = waves @ random.normal(size=(24, count)) / 2 + random.normal(size=count)
    logits[:, 0] += random.uniform(1, 6)
    logits[:, -1] -= 3
    return replace(
        shape, features=shape.features | {"motif": chances_of(logits).astype(np.float32)}
    )


def misread(shape: Shape, random: np.random.Generator) -> Shape:
    """Real print is read less surely, and more often wrongly, than generated print."""
    found = shape.features["motif"]
    if not found.any():
        return shape
    waves = np.sin(
        shape.patches.centres @ random.normal(size=(3, 24)) * 3 + random.uniform(0, 7, 24)
    )
    errors = waves @ random.normal(size=(24, found.shape[1])) / 3.5 + 0.5 * random.normal(
        size=found.shape[1]
    )
    factors, power = np.exp(errors * random.uniform(0, _MISREADING)), random.uniform(0.6, 1)
    unsure = found[:, :-1] + 0.015 * (1 - found[:, :1]).clip(0)  # any print may pass for any other
    kinds = rows_to_one(unsure**power * factors[:, :-1])
    label = rows_to_one(np.c_[found[:, -1] * factors[:, -1], np.abs(1 - found[:, -1])] ** power)
    motif = np.c_[kinds, label[:, 0]].astype(np.float32)
    return replace(shape, features=shape.features | {"motif": motif})


def _turned(shapes: list[Shape], random: np.random.Generator) -> list[Shape]:
    """Mostly all facing one way; sometimes a few face another, or all lie anyhow."""
    quarter_turns = Rotation.create_group("O").as_matrix()
    upright = quarter_turns[quarter_turns[:, 2, 2] > 0.5]
    common = random.choice(quarter_turns if random.random() < 0.12 else upright)
    disorder = random.choice(["none", "facing", "any"], p=[0.8, 0.1, 0.1])
    turned = []
    for shape in shapes:
        turn = common
        if disorder == "any":
            turn = Rotation.from_quat(random.normal(size=4)).as_matrix()
        elif disorder == "facing" and random.random() < 0.4:
            turn = random.choice(upright)
        patches, turn = shape.patches, turn.T.astype(np.float32)
        patches = replace(patches, centres=patches.centres @ turn, normals=patches.normals @ turn)
        turned.append(replace(shape, patches=patches))
    return turned
