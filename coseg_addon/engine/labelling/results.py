"""What learning and labelling give."""

from dataclasses import dataclass, field

import numpy as np

from ...parts import Colour, Found


@dataclass(frozen=True, eq=False)
class Model:
    """What was learned from a collection."""

    method: str
    parts: tuple[str, ...]
    colours: tuple[Colour, ...]
    vision: bool
    arrays: dict[str, np.ndarray]  # all that labelling a new shape needs; this is what is saved
    notes: dict[str, dict[str, np.ndarray]] = field(default_factory=dict)  # on each shape it saw
    found: Found | None = None  # if no annotation named its parts


@dataclass(frozen=True, eq=False)
class Belief:
    """A method's verdict on the patches of one shape."""

    labels: np.ndarray  # (P,)
    probabilities: np.ndarray  # (P, L)
    confidence: np.ndarray | None = None  # (P,) in each label, if that is not its probability
    outlier: bool = False  # the shape does not belong to the collection
    turn: np.ndarray | None = field(default_factory=lambda: np.eye(3))  # as in `Result`


@dataclass(frozen=True, eq=False)
class Result:
    faces: np.ndarray  # (F,) index into the model's parts
    confidence: np.ndarray  # (F,) 0 to 1
    cells: np.ndarray  # (C,) the same labels, finer than faces
    doubt: float  # the share of the area that is likely wrong
    outlier: bool  # the shape does not belong to the collection
    # (3, 3) aligns it with the collection; None if the shapes do not stand upright.
    turn: np.ndarray | None = field(default_factory=lambda: np.eye(3))
