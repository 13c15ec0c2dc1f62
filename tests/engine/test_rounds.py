"""Who is heard on whether a collection has a background, whatever the scorer says."""

import numpy as np
import pytest

from coseg_addon.engine import analyse
from coseg_addon.engine.auto.hints import Hints
from coseg_addon.engine.auto.rounds import Answer, Member, study
from coseg_addon.engine.auto.scorer import settle
from coseg_addon.engine.auto.table import NO_VISION
from figures import lamp

BACKGROUND = 4


@pytest.fixture(scope="module")
def shape():
    return analyse(lamp(0)[0])


@pytest.mark.parametrize(
    ("odds", "kept", "heard"),
    [
        ([3, -2.5, -4, -4, 9, 9], False, 4),
        ([-3, 2.5, 4, 4, -9, -9], True, 4),
        ([1, 1, -9, -9, -9, -9], True, 2),
    ],
    ids=["one is wrongly for it", "one is wrongly against it", "both agree"],
)
def test_other_shapes_decide_only_between_guides_that_disagree(shape, odds, kept, heard):
    members, asked = [], set()
    for owner, parts in enumerate([4, 4, 3, 3, 3, 1]):
        seeded = np.eye(len(shape.patches), BACKGROUND + 1, dtype=bool)
        seeded[:, parts:] = False
        members.append(Member(owner, shape, Hints(seeded, np.zeros(seeded.shape))))

    def answers(questions):
        asked.update(question.owner for question in questions if question.undecided)
        chances = np.eye(BACKGROUND + 1)[np.arange(len(shape.patches)) % (BACKGROUND + 1)] + 0.01
        return [Answer(chances, np.ones(len(chances)), odds[own.owner]) for own in questions]

    known, _ = settle(study(members, BACKGROUND, True, NO_VISION), answers)
    assert (known.background == BACKGROUND) == kept
    assert asked == set(range(heard))
