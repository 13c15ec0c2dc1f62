"""What a click means, where the scorer would make too little of it or too much."""

from dataclasses import replace

import numpy as np

from ..features.shape import Shape
from .cues import Question, paths
from .rounds import Answer
from .scorer import answer
from .shape_cues import shape_cues

_TRIES = 2
_SURE = 0.9
_STRIDE, _SLACK = 2.5, 1.0  # times the click's way from the old border, and in patches


def heeding(question: Question, found: Answer, believed: float) -> Answer:
    """A click with less than the `believed` chance is drawn out over the smooth surface near it."""
    hints, patches = question.hints, question.shape.patches
    steps = shape_cues(question.shape).lengths
    smooth = patches.links[(steps[1] < 2 * steps[0]) & ~patches.loose]
    start, end = np.r_[smooth, smooth[:, ::-1]].T
    for _ in range(_TRIES):
        doubted = hints.seeded & (found.chances < believed)
        doubted[hints.given.sum(axis=1) > 1] = False  # the user disagrees with themself there
        wider = np.zeros_like(doubted)
        np.logical_or.at(wider, end, doubted[start])
        wider[hints.given.any(axis=1)] = False
        if not wider.any():
            break
        hints = replace(hints, seeded=hints.seeded | wider)
        found = answer(replace(question, hints=hints))
    return found


def sparing(shape: Shape, seeded: np.ndarray, found: Answer, before: Answer) -> Answer:
    """A click says that one part is really another. A third that was sure `before` stays."""
    labels, clicked = before.chances.argmax(axis=1), seeded.any(axis=1)
    concerned = np.union1d(labels[clicked], seeded.nonzero()[1])
    wanted = found.chances.argmax(axis=1)
    third = (before.confidence > _SURE) & ~np.isin(labels, concerned)
    too_far = _out_of_reach(shape, seeded, labels)[np.arange(len(wanted)), wanted]
    spared = seeded.any(axis=0)[wanted] & (third | too_far)
    return replace(
        found,
        chances=np.where(spared[:, None], before.chances, found.chances),
        confidence=np.where(spared, before.confidence, found.confidence),
    )


def _out_of_reach(shape: Shape, seeded: np.ndarray, before: np.ndarray) -> np.ndarray:
    """(P, L). People click the middle of a mistake, so a click near a border moves it a little."""
    cues = shape_cues(shape)
    ways = paths(cues.links, cues.lengths[1], np.eye(seeded.shape[1], dtype=bool)[before])
    return ways > _STRIDE * (ways * seeded).max(axis=0) + _SLACK * np.median(cues.lengths[0])
