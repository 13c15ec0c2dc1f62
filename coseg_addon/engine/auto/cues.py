"""All that the scorer is told of one shape. No cue depends on what a part is called."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import dijkstra

from ..arrays import group_mean, group_sum, rows_to_one, sample
from ..features.fields import FIELDS, column_names, find_columns
from ..features.shape import Shape
from ..memory import memory_of
from .bank import Bank
from .hints import Hints
from .shape_cues import ShapeCues, shape_cues
from .table import FAMILIES, FORM, among, table_columns

_REFERENCES = 900  # patches of the other shapes; with fewer, results waver from click to click
_OWN_ROWS = 96  # of its own annotated patches
_FAR = 20.0  # the path to a part that has no seed
UPRIGHTS = np.array(["place.boxed_z", "place.normal_z", "place.z_level", "place.z_slab"])


@dataclass(frozen=True, eq=False)
class Question:
    """One shape to score."""

    owner: int
    shape: Shape
    hints: Hints
    rows: np.ndarray  # (P, columns)
    bank: Bank
    background: int | None  # the part that takes what no seed claims
    undecided: bool  # there may be no background after all
    placed: bool  # the rows say where each patch lies on the aligned shape
    upright: float


@dataclass(frozen=True, eq=False)
class Cues:
    """P patches, E links, N parts that are in play, and R reference patches."""

    parts: np.ndarray  # (N,) their numbers among the model's parts
    vision: bool
    own: ShapeCues
    rows: np.ndarray  # (P + R, columns) the shape's patches, then the references
    standard: np.ndarray  # the same in units of their spread
    of_columns: np.ndarray  # (columns, cues) how well each column tells the parts apart
    prior: np.ndarray  # (columns,) its weight in the metric before that is known
    votes: np.ndarray  # (R, 4, N) own annotation, others' seeds, guides' results, all results
    uprights: np.ndarray  # (P, cues) height and slope, as far as the shapes stand upright
    of_parts: np.ndarray  # (N, cues)
    of_pairs: np.ndarray  # (P, N, cues)
    sources: np.ndarray  # (P, N) each part's annotation on this shape; sums to 1 or 0


def gather_cues(question: Question, references: int = _REFERENCES) -> Cues:
    shape, hints, patches = question.shape, question.hints, question.shape.patches
    shares = patches.shares
    bank = question.bank.sample(references, without=question.owner)
    in_play = hints.parts | (question.bank.chances.any(axis=0))
    if question.background is not None:
        in_play[question.background] = True
    parts = np.flatnonzero(in_play)
    sources = rows_to_one((hints.seeded + 30 * shares[:, None] * hints.labelled)[:, parts].T).T
    own = np.unique(sample(sources.sum(axis=1), _OWN_ROWS)) if sources.any() else parts[:0]

    results = bank.chances[:, parts] ** 2 * (bank.shares * bank.trust)[:, None]
    votes = np.zeros((len(own) + len(bank), 4, len(parts)), np.float32)
    votes[: len(own), 0] = sources[own]
    votes[len(own) :, 1:] = np.stack(
        [bank.seeded[:, parts], results * bank.say[:, None], results], 1
    )
    # Faint chances of a part that no shape has must not be scaled up to a whole vote.
    votes /= votes.sum(axis=0) + 1e-4
    rows = np.vstack([question.rows, question.rows[own], bank.rows])
    vision = rows.shape[1] > len(table_columns(False))
    if not question.placed:
        rows[:, among(vision, "place")] = 0
    standard, prior = standardised(rows, vision)
    uprights = question.rows[:, find_columns(UPRIGHTS, table_columns(vision))] * question.upright
    owners = np.r_[np.full(len(own), question.owner), bank.owners]
    return Cues(
        parts,
        vision,
        shape_cues(shape),
        rows,
        standard,
        _column_cues(question, standard, votes, owners, bank),
        prior,
        votes,
        uprights,
        _part_cues(question, bank, parts),
        memory_of(shape).once(
            "pairs", (hints.key, parts.tobytes()), lambda: _pair_cues(question, parts)
        ),
        sources,
    )


def standardised(rows: np.ndarray, vision: bool) -> tuple[np.ndarray, np.ndarray]:
    """The rows in units of their spread, and each column's weight before more is known."""
    middle, spread = rows.mean(axis=0), rows.std(axis=0)
    varies = spread > 1e-3 + 1e-3 * np.abs(middle)
    standard = rows - middle
    standard *= (varies / (spread + 1e-6)).astype(np.float32)
    return standard.clip(-5, 5, out=standard), varies * _prior_weights(vision, varies)


def _prior_weights(vision: bool, varies: np.ndarray) -> np.ndarray:
    """A family's say grows with the root of its width. Image features count most on print."""
    widths = [len(FIELDS[name]) for name in (*FAMILIES, "place", *["vision"] * vision)]
    weights = np.repeat(widths, widths) ** -0.5
    weights[among(vision, "vision")] *= 7 if varies[among(vision, "print")].any() else 2
    return weights


def _column_cues(
    question: Question, standard: np.ndarray, votes: np.ndarray, owners: np.ndarray, bank: Bank
) -> np.ndarray:
    """Variance between parts, between shapes within a part, and this shape's departure."""
    shares, vision = question.shape.patches.shares, standard.shape[1] > len(table_columns(False))
    own, references = np.split(standard, [len(shares)])
    count, weights = votes.shape[2], votes.sum(axis=1)
    labels, weights = weights.argmax(axis=1), rows_to_one(weights.sum(axis=1))
    shapes = np.unique(owners, return_inverse=True)[1]
    cells = shapes * count + labels

    def explained(groups: np.ndarray) -> np.ndarray:
        size = groups.max() + 1
        means = group_mean(groups, references, size, weights)
        return np.bincount(groups, weights) @ means**2 - (weights @ references) ** 2

    total = weights @ references**2 - (weights @ references) ** 2
    by_part, by_cell = explained(labels), explained(cells)
    usual = rows_to_one(bank.shares) @ references[len(references) - len(bank) :]
    shift = (shares @ own - usual) ** 2 * bank.shares.any()
    variances = [by_part, by_cell - by_part, total - by_cell, shift, own.var(axis=0)]
    kinds = [
        ("place",),
        ("colour",),
        ("print", "around", "standout", "motif", "vision"),
        ("piece", "swatch"),
    ]
    overall = [question.upright, np.log(shapes.max() + 1).clip(0, 1.5), bank.shares.any()]
    return np.c_[
        np.log(np.abs(variances) + 0.02).T / 2,
        np.transpose([among(vision, *families) for families in kinds]),
        np.tile(overall, (len(total), 1)),
    ]


def _part_cues(question: Question, bank: Bank, parts: np.ndarray) -> np.ndarray:
    hints, shares = question.hints, question.shape.patches.shares
    areas, say = bank.by_shape()
    areas, has = areas[:, parts], hints.parts[parts]
    logs, weights = np.log(areas + 0.002), rows_to_one(say + 0.02)
    seeded = group_sum(np.unique(bank.owners, return_inverse=True)[1], bank.seeded * 1.0, len(bank))
    seeded = seeded[seeded.any(axis=1)][:, parts] > 0
    is_background = parts == question.background
    frequency = weights @ (areas > 0.002)
    columns = [
        has,
        np.log1p(hints.seeded[:, parts].sum(axis=0)).clip(0, 3),
        np.sqrt(shares @ hints.labelled[:, parts]),
        is_background,
        is_background * question.undecided,
        (np.log(weights @ areas + 0.002) / 3 + 1) * bool(len(say)),
        np.sqrt(np.abs(weights @ logs**2 - (weights @ logs) ** 2)),
        frequency,
        seeded.sum(axis=0) / max(len(seeded), 1),
        *_claims(shape_cues(question.shape), hints.given[:, parts]),
        # From here on, the same for every part.
        has[~is_background].mean(),
        has @ frequency / (frequency[~is_background].sum() + 1e-3),
        seeded.sum() / max(seeded.size, 1),
        np.log(len(parts)).clip(0, 2.5) - 1,
        np.log1p(say.sum()).clip(0, 1.5),
        np.log1p(len(say)).clip(0, 1.5),
        say.max(initial=0),
        bank.trust @ rows_to_one(bank.shares),
        is_background.any(),
        question.undecided,
        question.placed,
        question.upright,
    ]
    return np.transpose(np.broadcast_arrays(*columns))


def _claims(cues: ShapeCues, given: np.ndarray) -> Iterator[np.ndarray]:
    """How the pieces and swatches that each part is given on compare with those that none is."""
    for groups in cues.groups[:4]:
        sizes = np.bincount(groups, cues.shares)
        held = group_sum(groups, given * 1.0, len(sizes)) > 0
        free = sizes * ~held.any(axis=1) * given.any()
        yield np.sqrt((sizes[:, None] * held).max(axis=0) / sizes.max())
        yield np.sqrt(free.max() / sizes.max())
        yield free.sum()


def _pair_cues(question: Question, parts: np.ndarray) -> np.ndarray:
    """Paths from the shape's own annotation and its mirror image, and groups shared with it."""
    cues, found = shape_cues(question.shape), []
    mirror, groups, given = cues.mirrors[0], cues.groups[:4], question.hints.given[:, parts]
    for lengths in cues.lengths:
        near = -np.log(paths(cues.links, lengths, given) + 0.04) / 2
        found += [near, np.maximum(near, mirror @ near)]
    nearness = np.dstack(found)
    margins = np.tanh(2 * (nearness - nearness.max(axis=1, keepdims=True)))
    holds = [group_sum(each, given * 1.0, each.max() + 1)[each] > 0 for each in groups]
    shared = np.dstack([*holds, mirror @ holds[0], mirror @ holds[2]])
    own = question.hints.seeded[:, parts], question.hints.labelled[:, parts]
    alone = shared / np.maximum(shared.sum(axis=1, keepdims=True), 1)
    return np.dstack([nearness, margins, shared, alone, *own, _label_cues(question.shape, given)])


def _label_cues(shape: Shape, given: np.ndarray) -> np.ndarray:
    """A click on a logo may mean its label, if that has no other part and lies on a bare body."""
    patches, on_label = shape.patches, shape.features["motif"][:, -1]
    clicked = rows_to_one(given.T * 1.0) @ on_label
    only = clicked * np.clip(1 - (clicked.sum() - clicked), 0, 1)
    outline = rows_to_one(np.subtract(*on_label[patches.links.T]) ** 2 * patches.lengths)
    flush = outline @ np.exp(-4 * (patches.convexity + patches.concavity))
    of_parts = np.c_[clicked, only, only * (1 - patches.shares @ on_label), only * flush]
    return 3 * on_label[:, None, None] * of_parts


def paths(links: np.ndarray, lengths: np.ndarray, given: np.ndarray) -> np.ndarray:
    """(P, N) the shortest path to each part's given patches, which hang on a node of its own."""
    count, parts = given.shape
    if not given.any():
        return np.full(given.shape, _FAR)
    patches, part = given.nonzero()
    ends = np.r_[links[:, 0], links[:, 1], count + part], np.r_[links[:, 1], links[:, 0], patches]
    steps = np.r_[lengths, lengths, np.full(len(part), 1e-9)]
    matrix = sparse.csr_matrix((steps, ends), (count + parts,) * 2)
    return np.minimum(dijkstra(matrix, indices=count + np.arange(parts))[:, :count].T, _FAR)


def embedded_columns() -> np.ndarray:
    """The descriptors that mean the same in every collection: all but hue and place."""
    names = column_names(*FORM, "colour", "print", "motif")
    return names[~np.isin(names, ["colour.a", "colour.b"])]
