"""What becomes of a label that the scorer is in two minds about, and of letters and specks."""

from dataclasses import replace

import numpy as np
import pytest

from coseg_addon.engine import Annotation, analyse
from coseg_addon.engine.auto import scorer
from coseg_addon.engine.auto.bank import Bank
from coseg_addon.engine.auto.cues import Question
from coseg_addon.engine.auto.hints import Hints
from coseg_addon.engine.auto.rounds import Answer
from coseg_addon.engine.features.fields import FIELDS, MOTIFS
from coseg_addon.engine.labelling.borders import finish
from coseg_addon.engine.labelling.marks import mark
from coseg_addon.engine.labelling.results import Belief
from coseg_addon.engine.labelling.specks import without_specks
from plates import plate, printed, texel_centres

CLICKED, OTHER, BACKGROUND = range(3)


@pytest.fixture(scope="module")
def lettered():
    x, y = texel_centres(256)
    return analyse(plate(printed((x * 12 % 1 < 0.3) & (y * 8 % 1 < 0.7))))


def across(shape):
    """Of each patch, from 0 to 1."""
    x = shape.patches.centres[:, 0]
    return (x - x.min()) / np.ptp(x)


def labelled_up_to(shape, end):
    """With a label that starts with its logo."""
    x = across(shape)
    kinds = np.select([x < 0.15, x < end], [MOTIFS.index("logo"), MOTIFS.index("text")])
    motifs = np.eye(len(FIELDS["motif"]))[kinds]
    motifs[:, -1] = x < end
    return replace(shape, features=shape.features | {"motif": motifs})


@pytest.mark.parametrize(
    ("clicks", "taken", "end", "widened"),
    [
        ({CLICKED: 0.1}, 0.4, 0.6, True),
        ({CLICKED: 0.1, OTHER: 0.9}, 0.4, 0.6, True),
        ({CLICKED: 0.1}, 0.17, 0.6, False),
        ({CLICKED: 0.3}, 0.4, 0.6, False),
        ({CLICKED: 0.1, OTHER: 0.5}, 0.4, 0.6, False),
        ({CLICKED: 0.1, BACKGROUND: 0.5}, 0.4, 0.6, False),
        ({CLICKED: 0.1}, 0.5, 0.95, False),
    ],
    ids=["half", "and a cap", "the logo", "text", "two parts", "the ground refused", "a box"],
)
def test_a_logos_click_that_takes_half_its_label_is_spread_over_it(
    lettered, monkeypatch, clicks, taken, end, widened
):
    shape, x, asked = labelled_up_to(lettered, end), across(lettered), []
    seeded = np.zeros((len(x), 3), bool)
    for part, place in clicks.items():
        seeded[np.abs(x - place).argmin(), part] = True
    half = Answer(np.eye(3)[np.where(x < taken, CLICKED, BACKGROUND)], np.ones(len(x)))
    monkeypatch.setattr(scorer, "gather_cues", lambda question: None)
    monkeypatch.setattr(scorer, "_scored", lambda own, _: asked.append(own.hints.seeded) or half)
    hints, nobody = Hints(seeded, np.zeros(seeded.shape)), Bank.empty(1, 3)
    found = scorer.answer(Question(0, shape, hints, None, nobody, BACKGROUND, False, True, 1.0))
    added = asked[-1] & ~seeded
    assert added.any() == widened == (found.seeded is asked[-1])
    assert not added[:, CLICKED + 1 :].any()
    assert ((x[added[:, CLICKED]] >= 0.15) & (x[added[:, CLICKED]] < end)).all()


def test_in_print_a_border_cuts_out_fewer_letters(lettered):
    patches, x = lettered.patches, across(lettered)
    inked = patches.colours[:, 0] < 60
    labels = ((x < 0.3) | inked & (x < 0.7)) * 1
    belief = Belief(labels, 0.3 + 0.4 * np.eye(2)[labels])

    def border(end):
        shape = labelled_up_to(lettered, end)
        shape.features["motif"] *= end > 0
        cells = finish(shape, belief, mark(shape, Annotation(), "ab"), Annotation()).cells
        return shape.cells.lengths @ np.not_equal(*cells[shape.cells.links].T)

    assert border(end=0.7) < 0.7 * border(end=0)


@pytest.mark.parametrize(
    ("chance", "given", "end", "stays"),
    [
        (0.7, False, 0.7, False),
        (1, False, 0.7, True),
        (0.7, True, 0.7, True),
        (0.7, False, 0, True),
    ],
    ids=["doubtful", "sure", "clicked", "no print"],
)
def test_in_print_doubtful_specks_and_holes_go(lettered, chance, given, end, stays):
    shape, x = labelled_up_to(lettered, end), across(lettered)
    shape.features["motif"] *= end > 0
    sides, areas = (x < 0.5) * 1, lettered.patches.areas
    odd = np.zeros(len(x), bool)
    odd[[(areas * (abs(x - middle) < 0.1)).argmax() for middle in (0.2, 0.8)]] = True
    labels, sure = sides ^ odd, np.where(odd, chance, 1)[:, None]
    chances = np.where(np.eye(2)[labels], sure, 1 - sure)
    found = without_specks(shape, labels, chances, odd & given)
    assert np.array_equal(found[odd], (labels if stays else sides)[odd])
    assert areas[(found != labels) & ~odd].sum() < 0.02 * areas.sum()
