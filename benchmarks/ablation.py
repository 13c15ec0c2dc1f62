"""Ways to take one kind of cue from the scorer, which is not fitted again."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import replace
from unittest.mock import patch

import numpy as np
from scipy import sparse

from coseg_addon.engine.auto import cues, scorer
from coseg_addon.engine.auto.cues import Question
from coseg_addon.engine.auto.table import FORM, LOOKS, among, table_columns


def _blanked(question: Question, *families: str) -> Question:
    """With those descriptors the same on every patch."""
    columns = among(question.rows.shape[1] > len(table_columns(False)), *families)
    rows, bank = (
        np.where(columns, question.rows.mean(axis=0), each)
        for each in (question.rows, question.bank.rows)
    )
    return replace(question, rows=rows, bank=replace(question.bank, rows=bank))


def _without_repeats(question: Question) -> Question:
    """Also without the form and place by which a patch would recognise its twin."""
    shape, repeats = question.shape, question.shape.repeats
    itself = sparse.identity(len(shape.patches), np.float32, "csr")
    repeats = replace(
        repeats,
        mirrors=(itself,) * len(repeats.mirrors),
        misfits=np.full_like(repeats.misfits, 0.2),
        offsets=0 * repeats.offsets,
        twin_pieces=shape.patches.pieces,
        twin_swatches=repeats.swatches,
    )
    return _blanked(replace(question, shape=replace(shape, repeats=repeats)), *FORM, "place")


def _without_colour(question: Question) -> Question:
    shape, patches = question.shape, question.shape.patches
    repeats = replace(
        shape.repeats, swatches=patches.pieces, twin_swatches=shape.repeats.twin_pieces
    )
    patches = replace(patches, contrast=0 * patches.contrast, material_change=0 * patches.contrast)
    plain = replace(question, shape=replace(shape, patches=patches, repeats=repeats))
    return _blanked(plain, *LOOKS, "swatch", "region", "piece")


def _without_others(question: Question) -> Question:
    """The other shapes still say which parts there are, but not where."""
    bank = question.bank
    order = np.random.default_rng(0).permutation(len(bank))
    return replace(question, bank=replace(bank, rows=bank.rows[order]))


def _without_creases(question: Question) -> Question:
    shape, patches = question.shape, question.shape.patches
    flat = 0 * patches.concavity
    patches = replace(
        patches, concavity=flat, convexity=flat, loose=flat > 0, pieces=0 * patches.pieces
    )
    repeats = replace(shape.repeats, swatches=0 * patches.pieces)
    repeats = replace(repeats, twin_pieces=repeats.swatches, twin_swatches=repeats.swatches)
    return _blanked(
        replace(question, shape=replace(shape, patches=patches, repeats=repeats)), *FORM
    )


REMOVALS: dict[str, Callable[[Question], Question]] = {
    "Nothing": lambda question: question,
    "Form": lambda question: _blanked(question, *FORM),
    "Form, place, mirrors and twins": _without_repeats,
    "Form, creases and pieces": _without_creases,
    "Colour": _without_colour,
    "Place": lambda question: _blanked(question, "place"),
    "Other shapes": _without_others,
}


def without(cue: str) -> AbstractContextManager:
    return patch.object(scorer, "gather_cues", lambda asked: cues.gather_cues(REMOVALS[cue](asked)))
