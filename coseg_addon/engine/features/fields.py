"""The name of every column of every family of descriptors.

Saved models and the scorer's weights find their columns by these names. So a descriptor whose
meaning changes needs a new name, and a family may gain columns anywhere.
"""

from collections.abc import Sequence
from itertools import product

import numpy as np

from ...errors import CosegError

VISION_AXES = 64
MOTIFS = ("blank", "picture", "text", "headline", "logo", "table", "barcode")


def _crossed(*words: str | Sequence[str]) -> tuple[str, ...]:
    groups = (group.split() if isinstance(group, str) else group for group in words)
    return tuple("_".join(each) for each in product(*groups))


def _numbered(word: str, count: int) -> tuple[str, ...]:
    return tuple(f"{word}{number}" for number in range(count))


_LENGTHS = _crossed("log relative", "median harmonic mean quartic")
_COLOUR = "lightness a b chroma lightness_scatter hue_scatter oddity commonness"
_PRINT = "slope direction directedness edges strong_edges white black chroma luma_scatter"
_EXTENT = (
    "thin middle long flatness breadth remoteness offset planarity "
    "diameter geodesic exposure lightness log_area"
)
_AROUND = _crossed("r12 r30", _crossed("print", _PRINT) + _crossed("colour", _COLOUR))
_AVERAGES = "mean root_mean square_mean longest p3 p10 p20 p30 p50 p90"
_PLACES = "point boxed off_middle off_box_middle normal facing off_axis piece_middle piece_size"

FIELDS = {
    "curvature": _crossed("r0 r12 r25 r50", "high low sum difference product abs_low"),
    "pca": _crossed(
        "r12 r25 r50 r100", "thin middle long flatness breadth normals0 normals1 normals2"
    ),
    "diameter": _crossed("cone15 cone30 cone45", _LENGTHS),
    "medial": _LENGTHS,
    "geodesic": (*_crossed("ranged relative", _AVERAGES), "variation", "skew", "kurtosis"),
    "shape_context": _crossed(_numbered("band", 6), _numbered("angle", 6)),
    "spin": _crossed(_numbered("ring", 6), _numbered("level", 8)),
    "exposure": _crossed("sky zenith log_clearance open_sheet"),
    "colour": _crossed(_COLOUR),
    "print": _crossed(_PRINT),
    "motif": (*MOTIFS, "label"),
    "radial": _crossed("distance outward"),
    "region": _crossed("small large", _EXTENT),
    "piece": _crossed(_EXTENT),
    "swatch": _crossed(_EXTENT),
    "around": _AROUND,
    "standout": _AROUND,
    "place": _crossed(_PLACES, "x y z") + _crossed("x y z", "level slab"),
    "vision": _numbered("axis", VISION_AXES),  # along a model's own principal axes
}
RANKED = ("curvature", "pca", "diameter", "medial")  # the others are relative already
FIELDS["rank"] = tuple(f"{family}_{field}" for family in RANKED for field in FIELDS[family])


def column_names(*families: str) -> np.ndarray:
    """As "family.field", in the order of `Shape.columns`."""
    return np.array([f"{family}.{field}" for family in families for field in FIELDS[family]])


def find_columns(wanted: np.ndarray, present: np.ndarray) -> np.ndarray:
    """The index among the present names of each wanted one, in any shape."""
    index = {name: number for number, name in enumerate(present.tolist())}
    try:
        return np.array([index[name] for name in wanted.ravel().tolist()], int).reshape(
            wanted.shape
        )
    except KeyError as error:
        raise CosegError(
            f"the model needs the descriptor {error}, which this Coseg lacks. Update Coseg."
        ) from None
