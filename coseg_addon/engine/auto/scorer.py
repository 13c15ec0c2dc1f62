"""The scorer with the weights that ship, answering questions."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from ..arrays import softmax
from ..layers import fitted
from .cues import Cues, Question, gather_cues
from .memory import memory_of
from .network import Scores, score
from .rounds import Answer, Asking, Found, obeying

WEIGHTS = Path(__file__).with_name("weights.npz")
_UNCLAIMED_ODDS = 6.0  # in nats, for the whole surface


def answer(question: Question) -> Answer:
    cues = gather_cues(question)
    found = answer_of(question, cues, score(fitted(WEIGHTS), cues, memory_of(question.shape)))
    # The scorer's estimate falls on any unfamiliar shape, and its chances hardly ever do.
    found = replace(found, confidence=0.6 * found.confidence + 0.4 * found.chances.max(axis=1))
    if not question.undecided:
        return found
    # Told that there is a background, the scorer finds little of one where the seeds leave none.
    told = answer(replace(question, undecided=False))
    unclaimed = float(cues.own.shares @ told.chances[:, question.background])
    # That counts as far as the user took pains: one click a part may just have missed its repeats.
    unclaimed *= 1 - question.hints.parts.sum() / max(question.hints.given.sum(), 1)
    # The trace of the first answer fills the background's place, should there be none.
    chances = 0.98 * told.chances + 0.02 * found.chances
    return Answer(chances, told.confidence, found.background + _UNCLAIMED_ODDS * unclaimed)


def answer_of(question: Question, cues: Cues, scores: Scores) -> Answer:
    chances = np.zeros(question.hints.seeded.shape, np.float32)
    chances[:, cues.parts] = softmax(scores.rounds[-1])
    found = Answer(chances, expit(scores.confidence), float(scores.background))
    return obeying(question.hints, found)


def settle(
    asking: Asking[Found], answer_all: Callable[[list[Question]], Iterable[Answer]]
) -> Found:
    try:
        questions = next(asking)
        while True:
            questions = asking.send(list(answer_all(questions)))
    except StopIteration as end:
        return end.value
