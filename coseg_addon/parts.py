"""Part names and their colours."""

import colorsys
from collections.abc import Sequence
from dataclasses import dataclass

from .errors import CosegError

Colour = tuple[float, float, float]  # sRGB, 0 to 1

BACKGROUND = "background"
# The sidebar's names for the values of `Settings.background`.
COVERAGES = {"AUTOMATIC": None, "BACKGROUND": True, "EVERYTHING": False}
BACKGROUND_COLOUR: Colour = (0.72, 0.72, 0.72)
MAX_PARTS = 255
MOST_FOUND = 48  # without annotation

_FIRST_HUES = (0.58, 0.07, 0.33, 0.97, 0.14, 0.76, 0.48, 0.87)
_GOLDEN_TURN = 0.381966


def check_part_limit(count: int, subject: str = "There are") -> None:
    if count > MAX_PARTS:
        raise CosegError(f"{subject} {count} parts and the limit is {MAX_PARTS}. Merge some.")


def nth_colour(index: int) -> Colour:
    """A colour that is easy to tell from those before it."""
    lap, place = divmod(index, len(_FIRST_HUES))
    hue = (_FIRST_HUES[place] + lap * _GOLDEN_TURN / len(_FIRST_HUES)) % 1
    saturation, value = ((0.75, 0.92), (0.85, 0.55), (0.35, 1.0))[lap % 3]
    return colorsys.hsv_to_rgb(hue, saturation, value)


def part_colours(parts: Sequence[str]) -> tuple[Colour, ...]:
    """One colour per part; the background is grey."""
    order = {part: i for i, part in enumerate(part for part in parts if part != BACKGROUND)}
    return tuple(nth_colour(order[part]) if part in order else BACKGROUND_COLOUR for part in parts)


@dataclass(frozen=True)
class Found:
    """How parts that were found without annotation belong together."""

    merges: tuple[tuple[int, int], ...]  # from fine to coarse: a part, and the one that joins it
    natural: int  # how many parts suit the shapes
    examples: tuple[str, ...]  # the shapes that show them to the others
