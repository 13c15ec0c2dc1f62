"""Which shapes are most worth labelling."""

from collections.abc import Collection, Mapping

import numpy as np

from .arrays import squared_distances
from .descriptors import GEOMETRY
from .shape import Shape


def summarise(shape: Shape) -> np.ndarray:
    """The mean and the deviation (2, columns) of the shape's descriptors."""
    columns, shares = shape.columns(*GEOMETRY, "colour"), shape.patches.shares
    mean = shares @ columns
    return np.stack([mean, np.sqrt(shares @ (columns - mean) ** 2)])


def suggest(
    summaries: Mapping[str, np.ndarray],
    count: int,
    labelled: Collection[str] = (),
    doubts: Mapping[str, float] | None = None,
) -> list[str]:
    """The shapes that, with those already labelled, leave every shape close to an example."""
    names = list(summaries)
    table = np.array(list(summaries.values()))
    scale = np.sqrt(table[:, 0].var(axis=0) + (table[:, 1] ** 2).mean(axis=0)) + 1e-6
    table = (table / scale).reshape(len(names), -1)
    gaps = np.sqrt(squared_distances(table, table))
    need = np.array([(doubts or {}).get(name, 1.0) for name in names]) + 1e-3
    fixed = [i for i, name in enumerate(names) if name in labelled]

    def best_beside(others: list[int]) -> int:
        left = need @ np.minimum(gaps, gaps[:, others].min(axis=1, initial=gaps.max())[:, None])
        left[others] = np.inf
        return int(left.argmin())

    chosen: list[int] = []
    for _ in range(min(count, len(names) - len(fixed))):
        chosen.append(best_beside(fixed + chosen))
    for place in [*range(len(chosen))] * 2:
        chosen[place] = best_beside(fixed + chosen[:place] + chosen[place + 1 :])
    return [names[i] for i in chosen]
