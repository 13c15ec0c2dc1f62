"""In print, neighbouring patches look unlike and are scored apart, which leaves specks."""

import numpy as np

from ..features.motifs import has_print
from ..features.shape import Shape
from .cut import expand

_OUTLINE = 0.5  # the log odds over a patch that a border of a patch's width must earn
_LEAST_CHANCE = 0.02


def without_specks(
    shape: Shape, labels: np.ndarray, chances: np.ndarray, given: np.ndarray
) -> np.ndarray:
    """The `labels` (P,), less what is too doubtful for its outline. `given` patches (P,) stay."""
    patches = shape.patches
    if not has_print(shape.features["motif"], patches.shares):
        return labels
    costs = -np.log(chances + _LEAST_CHANCE) * (patches.areas / patches.size)[:, None]
    costs[given[:, None] & (labels[:, None] != np.arange(chances.shape[1]))] = np.inf
    return expand(costs, patches.links, _OUTLINE * patches.lengths * ~patches.loose, labels)
