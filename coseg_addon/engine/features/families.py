"""What each patch looks like, as named families of columns."""

import numpy as np

from ..geometry.cells import Cells
from ..geometry.mesh import Mesh
from ..geometry.patches import Patches
from ..geometry.surface import Surface
from .appearance import appearance
from .histograms import contexts_and_spins, geodesic_statistics
from .local import curvature_and_pca
from .motifs import read_motifs
from .volume import ray_descriptors

GEOMETRY = ("curvature", "pca", "diameter", "medial", "geodesic", "shape_context", "spin")


def describe(mesh: Mesh, cells: Cells, patches: Patches, surface: Surface) -> dict[str, np.ndarray]:
    """Each family as (P, columns). All shapes have the same families and columns."""
    families = {
        **curvature_and_pca(patches),
        **ray_descriptors(cells, patches, surface.rays),
        "geodesic": geodesic_statistics(patches),
        **contexts_and_spins(patches),
        **appearance(mesh, cells, patches),
        "motif": read_motifs(mesh, surface, cells, patches),
    }
    return {name: columns.astype(np.float32) for name, columns in families.items()}
