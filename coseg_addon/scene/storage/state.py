"""What a shape has, told from names alone, so that a panel can ask at every redraw."""

from dataclasses import dataclass

from ...errors import CosegError
from ...parts import Colour
from ..shapes import SceneShape
from .copies import holders_of
from .groups import seed_groups
from .record import load_record


@dataclass(frozen=True)
class State:
    seed_parts: tuple[str, ...]  # a seed group counts even while it is empty
    example_parts: tuple[str, ...]
    colours: dict[str, Colour]  # the parts of its result
    problem: str = ""  # why some of its data cannot be read

    @property
    def has_result(self) -> bool:
        return bool(self.colours)

    @property
    def has_data(self) -> bool:
        return bool(self.seed_parts or self.example_parts or self.colours or self.problem)


def shape_state(shape: SceneShape) -> State:
    """It changes nothing and never raises."""
    seeded, labelled, problem = [], [], ""
    colours: dict[str, Colour] = {}
    for holder in (holder for obj in shape.objects for holder in holders_of(obj)):
        try:
            record = load_record(holder.data)
        except CosegError as error:
            problem = str(error)
            continue
        seeded += list(seed_groups(holder, record))
        labelled += record.example_parts
        colours |= record.part_colours()
    return State(tuple(dict.fromkeys(seeded)), tuple(dict.fromkeys(labelled)), colours, problem)
