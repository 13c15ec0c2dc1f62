"""How far a corrective click may move a border, whatever the scorer makes of it."""

import numpy as np
import pytest

from coseg_addon.engine import analyse
from coseg_addon.engine.auto.insisting import sparing
from coseg_addon.engine.auto.rounds import Answer
from figures import column, solid


@pytest.mark.parametrize(
    ("click", "least", "most"),
    [(0.37, 0.37, 0.55), (0.6, 0.75, 0.8), (0.1, 0.25, 0.35)],
    ids=["near the border", "far from it", "inside the part"],
)
def test_a_click_moves_a_border_as_far_as_its_place_suggests(click, least, most):
    rod = analyse(solid(lambda points: column(points, 0.2, -1, 1)))
    along = rod.patches.centres[:, np.ptp(rod.patches.centres, axis=0).argmax()]
    along = (along - along.min()) / np.ptp(along)
    seeded = np.zeros((len(along), 2), bool)
    seeded[np.abs(along - click).argmin(), 0] = True
    before, greedy = (
        Answer(np.c_[along < border, along >= border] * 1.0, np.ones(len(along)))
        for border in (0.3, 0.8)
    )
    taken = sparing(rod, seeded, greedy, before).chances[:, 0] > 0.5
    assert least < along[taken].max() <= most
