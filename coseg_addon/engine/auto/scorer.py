"""The scorer with the weights that ship, answering questions."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.special import expit

from ..arrays import softmax
from ..layers import fitted
from ..memory import memory_of
from . import background
from .cues import Cues, Question, gather_cues
from .labels import seeds_over_label
from .network import Scores, score
from .rounds import Answer, Asking, Found, obeying

WEIGHTS = Path(__file__).with_name("weights.npz")


def answer(question: Question) -> Answer:
    if not question.undecided:
        found = _scored(question, gather_cues(question))
        if (seeded := seeds_over_label(question, found.chances)) is None:
            return found
        question = replace(question, hints=replace(question.hints, seeded=seeded))
        return replace(_scored(question, gather_cues(question)), seeded=seeded)
    found, evidence = weigh_background(question)
    odds = background.background_odds(fitted(background.WEIGHTS), evidence)
    return replace(found, background=float(odds) + background.prior_odds(question))


def weigh_background(question: Question) -> tuple[Answer, np.ndarray]:
    """The answer if there is a background, and the evidence on whether there is."""
    cues, decided = gather_cues(question), replace(question, undecided=False)
    unsure, told = _scored(question, cues), _scored(decided, gather_cues(decided))
    # The trace of the first answer fills the background's place, should there be none.
    found = replace(told, chances=0.98 * told.chances + 0.02 * unsure.chances)
    return found, background.gather_evidence(question, cues, unsure, told)


def _scored(question: Question, cues: Cues) -> Answer:
    found = answer_of(question, cues, score(fitted(WEIGHTS), cues, memory_of(question.shape)))
    # The scorer's estimate falls on any unfamiliar shape, and its chances hardly ever do.
    return replace(found, confidence=0.6 * found.confidence + 0.4 * found.chances.max(axis=1))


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
