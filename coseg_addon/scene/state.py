"""What a shape has, told from names alone, so that a panel can ask at every redraw."""

from contextlib import suppress
from dataclasses import dataclass

from ..errors import CosegError
from ..parts import Colour
from .copies import holders_of
from .groups import seed_groups
from .shapes import SceneShape
from .stored import load_record


@dataclass(frozen=True)
class State:
    seed_parts: tuple[str, ...]  # a seed group counts even while it is empty
    example_parts: tuple[str, ...]
    colours: dict[str, Colour]  # the parts of its result

    @property
    def has_result(self) -> bool:
        return bool(self.colours)


def shape_state(shape: SceneShape) -> State:
    """It changes nothing and never raises: unreadable data is reported when it is used."""
    seeded, labelled, colours = [], [], {}
    for holder in (holder for obj in shape.objects for holder in holders_of(obj)):
        with suppress(CosegError):
            record = load_record(holder.data)
            seeded += list(seed_groups(holder, record))
            labelled += record.example_parts
            for part, (red, green, blue) in zip(record.parts, record.colours, strict=True):
                colours[part] = (red, green, blue)
    return State(tuple(dict.fromkeys(seeded)), tuple(dict.fromkeys(labelled)), colours)
