"""What loading a file tells, besides the objects that it adds."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

_FAR = 256  # in its own sizes from the origin; single precision then moves a vertex by 1/65,000


@dataclass
class Notes:
    warnings: list[str] = field(default_factory=list)
    files: list[Path] = field(default_factory=list)  # looked for, whether or not they exist


def own_origin(vertices: np.ndarray) -> np.ndarray:
    """Zero; or for a model far away, such as a georeferenced scan, a point near it.

    That point is exact in single precision, as an object's location must be.
    """
    finite = vertices[np.isfinite(vertices).all(axis=1)]
    if not len(finite) or np.abs(finite).max() <= _FAR * np.ptp(finite, axis=0).max():
        return np.zeros(3)
    return np.median(finite, axis=0).astype(np.float32).astype(float)
