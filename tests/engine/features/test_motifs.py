"""Reading print, on generated packages that the reader was not fitted on."""

import numpy as np

from carts import cart
from coseg_addon.engine import analyse
from coseg_addon.engine.features.fields import FIELDS, MOTIFS
from coseg_addon.engine.features.motifs import has_print
from training.corpus import sample_of
from training.generated.kind import Kind
from training.printing.packages import package


def test_motifs_are_read_better_than_by_guessing_the_commonest():
    samples = [sample_of(package(Kind(seed)), 32) for seed in range(4)]
    found = np.vstack([own.shape.features["motif"][:, :-1] for own in samples]).argmax(axis=1)
    true = np.vstack([own.motifs[:, :-1] for own in samples]).argmax(axis=1)
    printed = true != np.bincount(true).argmax()
    assert np.mean(found == true) > 0.8
    assert np.mean(found[printed] == true[printed]) > 0.6
    assert any(has_print(own.shape.features["motif"], own.shape.patches.shares) for own in samples)


def test_a_shape_with_no_texture_has_no_print():
    shape = analyse(cart().mesh)
    assert not has_print(shape.features["motif"], shape.patches.shares)


def test_scales_that_read_as_tables_are_no_print_until_there_is_a_logo():
    motifs = np.eye(len(FIELDS["motif"]))[[MOTIFS.index(own) for own in ("blank", "table", "logo")]]
    assert not has_print(motifs, np.array([0.6, 0.4, 0]))
    assert has_print(motifs, np.array([0.6, 0.37, 0.03]))
