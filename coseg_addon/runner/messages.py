"""What passes between a run and its workers. Arrays stay pickled, since the parent needs none."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from ..errors import CosegError
from ..parts import Colour, Found

if TYPE_CHECKING:
    from ..engine.labelling.annotation import Annotation


@dataclass(frozen=True)
class Ref:
    """An analysed shape."""

    name: str
    version: str  # changes whenever it must be analysed again
    annotation: "Annotation | None" = None  # None: the one that was read with it


class NotHeld(CosegError):
    """The worker lacks the shapes that are the arguments, as after a crash."""

    def __str__(self) -> str:
        return "its analysis was lost with a worker process. Run it again, with fewer jobs."


@dataclass(frozen=True)
class ModelFacts:
    """All of a model but its arrays."""

    method: str
    vision: bool
    parts: tuple[str, ...]
    colours: tuple[Colour, ...]
    found: Found | None = None


@dataclass(frozen=True)
class SharedModel:
    facts: ModelFacts
    pickled: bytes
