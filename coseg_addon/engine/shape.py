"""What the stages hand to each other."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from ..parts import Colour
from .cells import Cells
from .fields import column_names, find_columns
from .mesh import Mesh
from .patches import Patches
from .repeats import Repeats

Progress = Callable[[float], None]


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    background: bool | None = None  # whether what no part claims is background; None: Coseg judges
    vision: Path | None = None  # the folder of the pretrained weights, to use them
    jobs: int = 1  # threads for learning


@dataclass(frozen=True, eq=False)
class Shape:
    """An analysed mesh. Nothing here depends on annotation, so it keeps until the mesh changes."""

    mesh: Mesh
    cells: Cells
    patches: Patches
    features: dict[str, np.ndarray]  # families of (P, columns)
    repeats: Repeats

    def columns(self, *families: str) -> np.ndarray:
        return np.hstack([self.features[family] for family in families])

    def named(self, columns: np.ndarray) -> np.ndarray:
        """(P, n) the descriptors of these names, each "family.field"."""
        families = list(dict.fromkeys(name.partition(".")[0] for name in columns))
        families = [family for family in families if family in self.features]
        return self.columns(*families)[:, find_columns(columns, column_names(*families))]


@dataclass(frozen=True, eq=False)
class Model:
    """What was learned from a collection."""

    method: str
    parts: tuple[str, ...]
    colours: tuple[Colour, ...]
    vision: bool
    arrays: dict[str, np.ndarray]  # all that labelling a new shape needs; this is what is saved
    notes: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)  # on each shape it saw


@dataclass(frozen=True, eq=False)
class Belief:
    """A method's verdict on the patches of one shape."""

    labels: np.ndarray  # (P,)
    probabilities: np.ndarray  # (P, L)
    confidence: np.ndarray | None = None  # (P,) in each label, if that is not its probability
    outlier: bool = False  # the shape does not belong to the collection


@dataclass(frozen=True, eq=False)
class Result:
    faces: np.ndarray  # (F,) index into the model's parts
    confidence: np.ndarray  # (F,) 0 to 1
    cells: np.ndarray  # (C,) the same labels, finer than faces
    doubt: float  # the share of the area that is likely wrong
    outlier: bool  # the shape does not belong to the collection
