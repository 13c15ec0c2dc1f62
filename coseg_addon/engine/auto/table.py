"""One row of descriptors for each patch: the form in which shapes are compared."""

from functools import cache

import numpy as np

from ..blas import times
from ..features.families import GEOMETRY
from ..features.fields import FIELDS, VISION_AXES, column_names
from ..features.shape import Shape
from .pose import place

FORM = (*GEOMETRY, "exposure", "radial", "region", "piece", "swatch")
LOOKS = ("colour", "print", "around", "standout", "motif")
FAMILIES = (*FORM, *LOOKS)
NO_VISION = np.zeros((0, 0), np.float32)


@cache
def table_columns(vision: bool) -> np.ndarray:
    return column_names(*FAMILIES, "place", *["vision"] * vision)


@cache
def among(vision: bool, *families: str) -> np.ndarray:
    """Whether each column of the table is from one of these families."""
    return np.isin(table_columns(vision), column_names(*families))


def table_rows(shape: Shape, turn: np.ndarray | None, axes: np.ndarray) -> np.ndarray:
    """(P, columns). Places are zero until the shape's turn is known."""
    nowhere = np.zeros((len(shape.patches), len(FIELDS["place"])))
    blocks = [shape.columns(*FAMILIES), nowhere if turn is None else place(shape.patches, turn)]
    if axes.size:
        blocks.append(times(shape.features["vision"], axes))
    return np.hstack(blocks, dtype=np.float32)


def vision_axes(shapes: list[Shape]) -> np.ndarray:
    """(features, VISION_AXES) the directions in which the image features vary most."""
    seen = np.vstack([shape.features["vision"][::3] for shape in shapes], dtype=np.float32)
    seen -= seen.mean(axis=0)
    return np.linalg.eigh(times(seen.T, seen))[1][:, -VISION_AXES:]
