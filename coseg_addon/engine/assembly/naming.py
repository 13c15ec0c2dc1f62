"""Names by place, which end as Blender's mirror tools expect: wheel.front.L."""

from collections.abc import Sequence

import numpy as np

_ROWS = {2: ("front", "back"), 3: ("front", "middle", "back")}
_STACKS = {2: ("top", "bottom"), 3: ("top", "middle", "bottom")}
_RANKS = {2: ("inner", "outer"), 3: ("inner", "middle", "outer")}


def name_instances(parts: Sequence[str], roots: np.ndarray, sides: np.ndarray) -> list[str]:
    """From each instance's part, where it is attached (n, 3), and its side: 1, 0 or -1."""
    names = list(parts)
    for part in dict.fromkeys(parts):
        members = np.flatnonzero([own == part for own in parts])
        own = _paired(roots[members], sides[members]) if len(members) == 2 else sides[members]
        for side, ending in ((1, ".L"), (0, ""), (-1, ".R")) if len(members) > 1 else ():
            row = members[own == side]
            for member, word in zip(row, _words(roots[row], side), strict=True):
                names[member] = part + word + ending
    return names


def _paired(roots: np.ndarray, sides: np.ndarray) -> np.ndarray:
    """Two that are attached side by side are left and right, wherever they then reach."""
    gap = roots[0] - roots[1]
    return np.sign(gap[0]) * np.array([1, -1]) if abs(gap[0]) > np.abs(gap[1:]).max() else sides


def _words(places: np.ndarray, side: int) -> list[str]:
    if len(places) < 2:
        if side or not len(places):
            return [""] * len(places)
        _, back, up = places[0]
        return [f".{_ROWS[2][int(back > 0)] if abs(back) >= abs(up) else _STACKS[2][int(up < 0)]}"]
    keys = np.c_[places[:, 1], -places[:, 2], np.abs(places[:, 0])]
    axis = int((np.ptp(keys, axis=0) * (1.5, 1, 0.5)).argmax())
    words = (_ROWS, _STACKS, _RANKS)[axis].get(len(places), range(1, len(places) + 1))
    return [f".{words[rank]}" for rank in np.argsort(np.argsort(keys[:, axis], kind="stable"))]
