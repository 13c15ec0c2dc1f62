"""Which shapes are most worth labelling: those whose patches are most like everyone else's."""

from collections.abc import Collection, Mapping

import numpy as np

from .arrays import sample, squared_distances
from .features.shape import Shape

Summary = dict[str, np.ndarray]  # per family of descriptors, the rows of some patches

_PATCHES = 96
_MOST_QUERIES = 2000  # patches of the whole collection that look for their like
_PER_SHAPE = ("piece", "swatch", "standout")  # these say more of the shape than of the patch


def summarise(shape: Shape) -> Summary:
    """The little that `suggest` needs of a shape."""
    chosen = sample(shape.patches.shares, _PATCHES)
    families = shape.features.items()
    return {
        name: rows[chosen].astype(np.float16) for name, rows in families if name not in _PER_SHAPE
    }


def suggest(
    summaries: Mapping[str, Summary],
    count: int,
    labelled: Collection[str] = (),
    doubts: Mapping[str, float] | None = None,
) -> list[str]:
    """The shapes that, with those already labelled, leave every patch close to a labelled one.

    After a run, `doubts` makes the patches of doubtful shapes count for more.
    """
    names, listed = list(summaries), list(summaries.values())
    count = min(count, sum(name not in labelled for name in names))
    if count < 1:
        return []

    def table(summary: Summary) -> np.ndarray:
        return np.hstack(list(summary.values()), dtype=np.float32)

    need = np.array([(doubts or {}).get(name, 1.0) for name in names]) + 1e-3
    picks = sample(np.repeat(need, _PATCHES), min(_MOST_QUERIES, len(names) * _PATCHES))
    owners, rows = np.divmod(picks, _PATCHES)
    queries = np.vstack([table(listed[i])[rows[owners == i]] for i in np.unique(owners)])
    widths = np.array([family.shape[1] for family in listed[0].values()])
    scale = (np.repeat(widths**-0.25, widths) / (queries.std(axis=0) + 1e-3)).astype(np.float32)
    mean = queries.mean(axis=0)
    queries = (queries - mean) * scale
    gaps = np.sqrt(
        [squared_distances((table(s) - mean) * scale, queries).min(axis=0) for s in listed]
    )
    fixed = [i for i, name in enumerate(names) if name in labelled]

    def best_beside(others: list[int]) -> int:
        left = np.minimum(gaps, gaps[others].min(axis=0, initial=np.inf)).sum(axis=1)
        left[others] = np.inf
        return int(left.argmin())

    chosen: list[int] = []
    for _ in range(count):
        chosen.append(best_beside(fixed + chosen))
    for place in [*range(count)] * 2:
        chosen[place] = best_beside(fixed + chosen[:place] + chosen[place + 1 :])
    return [names[i] for i in chosen]
