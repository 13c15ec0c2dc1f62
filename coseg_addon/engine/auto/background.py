"""The judge: a small network that says whether one shape's seeds leave a background.

It weighs two answers of the scorer, one with the question left open and one told that there is a
background: what each part then takes, what it was clicked on, and what is left.
"""

from pathlib import Path

import numpy as np

from ..arrays import rows_to_one
from ..features.border_odds import border_odds
from ..features.motifs import has_print
from ..layers import Array, Layers
from .cues import Cues, Question
from .rounds import Answer

WEIGHTS = Path(__file__).with_name("background.npz")
_SPECK = 0.02  # of the area; smaller swatches make a texture busy


def background_odds(net: Layers, evidence: np.ndarray) -> Array:
    """Log odds (…) from evidence (…, parts, columns). Repeating a part's row changes nothing."""
    standard = np.clip((evidence - net.weights["input.mean"]) / net.weights["input.scale"], -4, 4)
    parts = net.mlp("part", net.dropout(net.array(standard)), 64, 32)
    change = net.mlp("whole", net.xp.amax(parts, -2), 32, 1, 0.1)[..., 0]
    return net.array(evidence[..., 0, :1])[..., 0] + change


def prior_odds(question: Question) -> float:
    """Log odds from what users tend to mean. The fit practises the rare cases more often."""
    motifs, patches = question.shape.features["motif"], question.shape.patches
    if (
        has_print(motifs, patches.shares)
        and np.bincount(patches.pieces, patches.shares).max() > 0.95
    ):
        return 1.5  # who clicks the print on a package wants the rest left
    # Who clicks every instance would also click what is left. One click may just have missed the
    # rest of its part, above all in a texture.
    once = -2.5 if motifs.any() else -1
    return float(np.interp(question.hints.seeds_per_part, (1, 1.75), (once, 1.5)))


def gather_evidence(question: Question, cues: Cues, unsure: Answer, told: Answer) -> np.ndarray:
    """(N, columns) for each part in play. The first is the scorer's own odds."""
    shape, patches, shares = question.shape, question.shape.patches, cues.own.shares
    open_chances, chances = unsure.chances[:, cues.parts], told.chances[:, cues.parts]
    rest = int(np.flatnonzero(cues.parts == question.background)[0])
    pieces, _, swatches = (np.bincount(own, shares)[own] for own in cues.own.groups[:3])
    spots = np.c_[
        shape.features["motif"],
        np.sqrt(np.c_[pieces, swatches, pieces / pieces.max(), swatches / swatches.max()]),
        swatches < _SPECK,
        shape.features["exposure"][:, 0],
        shape.features["geodesic"][:, 0],
        shape.features["diameter"][:, 4],
        shape.features["print"][:, 0],
        told.confidence,
    ]
    areas = shares @ chances
    # How long each part's border with the background is, and how much it looks like one.
    ends, others = patches.links.T
    beside = (
        chances[ends] * chances[others, rest, None] + chances[others] * chances[ends, rest, None]
    )
    beside *= patches.lengths[:, None]
    borders = np.c_[
        np.minimum(border_odds(shape), 4), patches.loose, np.minimum(patches.contrast, 30)
    ]
    own = np.c_[
        np.sqrt(np.c_[areas, shares @ open_chances, areas / areas.max()]),
        np.log1p(beside.sum(axis=0) / np.sqrt(patches.areas.sum() * (areas + 1e-3))),
        rows_to_one(beside.T) @ borders,
        rows_to_one(chances.T * shares) @ spots,
        cues.sources.T @ spots,
        cues.of_parts,
    ]
    overall = np.r_[
        np.clip(unsure.background, -5, 5),
        shares @ unsure.confidence,
        np.sqrt(areas[rest]),
        np.sqrt(np.delete(areas, rest).max()),
        shape.features["motif"].any(),
        patches.colours is not None,
        np.log1p(question.hints.seeds_per_part),
        shares @ spots,
    ]
    return np.c_[np.tile(overall, (len(own), 1)), own].astype(np.float32)
