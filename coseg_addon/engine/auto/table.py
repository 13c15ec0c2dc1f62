"""One standardised row of numbers per patch."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import rows_to_one
from ..descriptors import GEOMETRY
from ..shape import Shape
from .pose import place

_WHOLES = ("region", "piece", "swatch")
FAMILIES = (*GEOMETRY, "exposure", "radial", *_WHOLES, "colour", "print", "around", "standout")
PLACE, VISION = len(FAMILIES), len(FAMILIES) + 1  # numbered after the families above
VISION_COLUMNS = 64
_VISION_SAY, _VISION_SAY_ON_PRINT = 2, 7
_SHARPNESS = 12  # the sum of the weights


@dataclass(frozen=True, eq=False)
class Table:
    vision_axes: np.ndarray  # (384, VISION_COLUMNS) principal axes of the image features, or empty
    kept: np.ndarray  # the columns that vary in the collection
    family: np.ndarray  # of each kept column
    mean: np.ndarray
    scale: np.ndarray
    prior_weights: np.ndarray  # of each column in the metric, before any learning

    @classmethod
    def of(
        cls, shapes: list[Shape], turns: dict[int, np.ndarray], upright: float, vision: bool
    ) -> Self:
        """Measure the collection. Places are measured on the shapes whose turn is known."""
        axes = np.zeros((0, 0), np.float32)
        if vision:
            seen = np.vstack([shape.features["vision"][::3] for shape in shapes], dtype=np.float32)
            seen -= seen.mean(axis=0)
            axes = np.linalg.eigh(seen.T @ seen)[1][:, -VISION_COLUMNS:]
        own = np.vstack([shape.columns(*FAMILIES) for shape in shapes])
        places = np.vstack([place(shapes[i].patches, turn) for i, turn in turns.items()])
        blocks = [own, places]
        if vision:
            blocks.append(np.vstack([shape.features["vision"] @ axes for shape in shapes]))
        widths = [shapes[0].features[name].shape[1] for name in FAMILIES]
        widths += [block.shape[1] for block in blocks[1:]]
        mean = np.concatenate([block.mean(axis=0) for block in blocks])
        scale = np.concatenate([block.std(axis=0) for block in blocks])
        kept = np.flatnonzero(scale > 1e-4 + 1e-3 * np.abs(mean))
        family = np.repeat(np.arange(len(widths)), widths)[kept]
        # A family's say grows with the root of its width; place counts most where it is given.
        weights = np.bincount(family)[family] ** -0.5
        weights[family == PLACE] *= 1 + 3 * upright**4
        printed = (family == FAMILIES.index("print")).any()
        weights[family == VISION] *= _VISION_SAY_ON_PRINT if printed else _VISION_SAY
        weights = (_SHARPNESS * rows_to_one(weights)).astype(np.float32)
        return cls(axes, kept, family, mean[kept], scale[kept], weights)

    def rows(self, shape: Shape, turn: np.ndarray) -> np.ndarray:
        blocks = [shape.columns(*FAMILIES), place(shape.patches, turn)]
        if self.vision_axes.size:
            blocks.append(shape.features["vision"] @ self.vision_axes)
        return np.clip((np.hstack(blocks)[:, self.kept] - self.mean) / self.scale, -5, 5)

    def among(self, *families: str) -> np.ndarray:
        """Whether each column is from one of these families."""
        return np.isin(self.family, [FAMILIES.index(name) for name in families])
