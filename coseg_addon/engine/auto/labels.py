"""A click on a label's logo means the logo or the label, and never half of the label."""

import numpy as np

from ..arrays import rows_to_one, sample
from ..features.fields import MOTIFS
from ..features.motifs import has_print
from .cues import Question

_MORE_THAN_A_LOGO, _WHOLE = 0.25, 0.9  # shares of the label around its logos
_ALL_OVER = 0.75  # of the area; what covers a whole box is no label
_SEEDS = 4


def seeds_over_label(question: Question, chances: np.ndarray) -> np.ndarray | None:
    """More seeds (P, L), if the `chances` give a click on a logo only some of its label."""
    seeded, shares = question.hints.seeded, question.shape.patches.shares
    motifs = question.shape.features["motif"]
    logo, on_label = motifs[:, MOTIFS.index("logo")], motifs[:, -1]
    parts = np.flatnonzero(seeded[on_label > 0.5].any(axis=0))
    if len(parts) != 1 or not _is_first_say(question) or not has_print(motifs, shares):
        return None
    part = parts[0]
    # Blank ground counts less: it is where the reader takes a body for a label.
    ground = rows_to_one(shares * on_label**8 * (1 - logo) * (1 - 0.8 * motifs[:, 0]))
    if (
        part == question.background
        or logo[seeded[:, part]].min() < 0.5
        or shares @ on_label > _ALL_OVER
        or not _MORE_THAN_A_LOGO < ground @ chances[:, part] < _WHOLE
    ):
        return None
    seeded = seeded.copy()
    seeded[sample(ground, _SEEDS), part] = True
    return seeded


def _is_first_say(question: Question) -> bool:
    """Whether the shape has seeds of every part, and nothing more exact. Else it is corrected."""
    hints = question.hints
    lacking = question.bank.chances.any(axis=0) & ~hints.parts
    return not hints.labelled.any() and set(np.flatnonzero(lacking)) <= {question.background}
