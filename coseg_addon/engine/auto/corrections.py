"""A seed that contradicts labelled faces takes the region that it is in, and nothing else."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..arrays import components
from ..features.shape import Shape
from ..labelling import marks as plain
from ..labelling.annotation import UNKNOWN, Annotation
from ..labelling.borders import finish
from ..labelling.marks import Marks, SeedMark
from ..labelling.results import Belief
from .bank import Bank
from .cues import Question, paths
from .hints import Hints
from .pose import UNTURNED
from .scorer import answer
from .shape_cues import shape_cues
from .table import NO_VISION, table_rows

_RECONSIDERED = 0.6  # of the way from the seed to the farthest spot of the part that it is on
_LEAST_REACH = 0.8


def mark_corrected(shape: Shape, annotation: Annotation, parts: Sequence[str]) -> Marks:
    marks = plain.mark(shape, annotation, parts)
    if annotation.labels is None:
        return marks
    under = [shape.mesh.face_of_triangle[seed.triangles] for seed in annotation.seeds]
    # A face holds one part, so of two seeds on it one disagrees without correcting anything.
    confirmed = np.zeros(len(marks.faces), bool)
    for seed, faces in zip(marks.seeds, under, strict=True):
        confirmed[faces] |= marks.faces[faces] == seed.part
    for seed, faces in zip(marks.seeds, under, strict=True):
        wrong = np.setdiff1d(marks.faces[faces[~confirmed[faces]]], [seed.part, UNKNOWN])
        if len(wrong):
            labels = marks.faces.copy()
            labels[_region(shape, marks, seed, wrong) & np.isin(labels, wrong)] = seed.part
            labels[faces[~confirmed[faces]]] = seed.part
            relabelled = plain.mark(shape, Annotation((), labels, tuple(parts)), parts)
            marks = replace(relabelled, seeds=marks.seeds)
    return marks


def _region(shape: Shape, marks: Marks, seed: SeedMark, wrong: np.ndarray) -> np.ndarray:
    """(F,) the faces around the seed that the scorer gives its part, with their labels hidden."""
    patches, hints = shape.patches, Hints.of(marks)
    clicked = np.isin(np.arange(len(patches)), seed.patches)
    distances = paths(patches.links, shape_cues(shape).lengths[1], clicked[:, None])[:, 0]
    doubtful = hints.labelled[:, wrong].any(axis=1) | clicked
    hidden = doubtful & (distances < max(_RECONSIDERED * distances[doubtful].max(), _LEAST_REACH))
    hints = replace(hints, labelled=hints.labelled * ~hidden[:, None])

    rows = table_rows(shape, UNTURNED, NO_VISION)
    nobody = Bank.empty(rows.shape[1], hints.seeded.shape[1])
    chances = answer(Question(0, shape, hints, rows, nobody, None, False, True, 1.0)).chances
    taken = clicked | (chances.argmax(axis=1) == seed.part) & doubtful
    islands = components(patches.links[taken[patches.links].all(axis=1)], len(patches))
    taken = np.isin(islands, islands[clicked]) * 1
    unmarked = plain.mark(shape, Annotation(), ("outside", "inside"))
    return finish(shape, Belief(taken, np.eye(2)[taken]), unmarked, Annotation()).faces == 1
