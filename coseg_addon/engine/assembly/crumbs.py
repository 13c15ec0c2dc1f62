"""Tidying labels, so that the parts make good solids."""

import numpy as np

from ..arrays import group_argmax
from .layout import Layout

SHORT = 0.02  # of the root of the area: a border of longer edges was modelled, and stays
_CRUMB = 0.02  # of the part's largest island


def without_crumbs(layout: Layout, labels: np.ndarray) -> np.ndarray:
    """Specks go to their surroundings, and so do the teeth of a ragged border."""
    return _without_specks(layout, _without_teeth(layout, _without_specks(layout, labels)))


def _without_specks(layout: Layout, labels: np.ndarray) -> np.ndarray:
    islands = layout.islands(labels)
    sizes = np.bincount(islands, layout.areas)
    part = layout.of_groups(labels, islands)
    shares = sizes / sizes[group_argmax(part, sizes, labels.max() + 1)][part]
    # On a coarse mesh even a face or two are a larger share.
    small = shares < np.where(np.bincount(islands) < 4, 10 * _CRUMB, _CRUMB)
    return layout.absorbed(labels, islands, small)


def _without_teeth(layout: Layout, labels: np.ndarray) -> np.ndarray:
    ends, lengths = layout.links.ravel(), layout.lengths.repeat(2)
    foreign = np.not_equal(*labels[layout.links].T).repeat(2)
    exposed, whole = (np.bincount(ends, own, len(labels)) for own in (lengths * foreign, lengths))
    teeth = (exposed > 0.6 * whole) & (layout.areas < (SHORT * layout.size) ** 2)
    return layout.absorbed(labels, np.arange(len(labels)), teeth)
