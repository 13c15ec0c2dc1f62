"""What the stages hand to each other."""

from dataclasses import dataclass

import numpy as np

from ..geometry.cells import Cells
from ..geometry.mesh import Mesh
from ..geometry.patches import Patches
from ..geometry.repeats import Repeats
from .fields import column_names, find_columns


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
