"""Pretrained image features: render some views, encode them, and average them onto patches."""

from pathlib import Path

import numpy as np
from scipy import sparse

from ..arrays import dot, rows_to_one, unit
from ..blas import times
from ..geometry.render import CLAY, camera_axes, look, shading
from ..geometry.surface import Surface
from ..layers import Array, Layers, fitted
from .dinov2 import TOKEN, WIDTH, encode, load_tensors
from .fields import FIELDS
from .motifs import chances_of
from .shape import Shape

WEIGHTS = Path(__file__).with_name("probe.npz")
# Towards the camera: four sides, tipped in turn up and down, then above and below.
VIEWS = np.array(
    [[1, 0.3, 0.3], [-0.3, 1, -0.3], [-1, -0.3, 0.3], [0.3, -1, -0.3], [0, -0.3, 1], [0, 0.3, -1]]
)
TOKENS = 300  # per view
_UP = np.array([0.0, 0, 1])


def image_features(shape: Shape, surface: Surface, folder: Path) -> np.ndarray:
    """(P, WIDTH). A patch that no view sees takes after the nearest ones that are seen."""
    tensors, patches = load_tensors(folder), shape.patches
    sums, seen = np.zeros((len(patches), WIDTH), np.float32), np.zeros(len(patches))
    for view in VIEWS:
        image, votes = _render(shape, surface, camera_axes(view, _UP))
        sums += votes @ encode(tensors, image).reshape(-1, WIDTH)
        seen += np.asarray(votes.sum(axis=1)).ravel()
    visible = seen > 0
    features = sums / np.where(visible, seen, 1)[:, None]
    if visible.any():
        gaps = patches.geodesics[~visible][:, visible] / patches.size
        nearness = rows_to_one(np.exp(gaps.min(axis=1, keepdims=True) - gaps))
        features[~visible] = times(nearness, features[visible])
    return unit(features).astype(np.float16)


def reread_motifs(shape: Shape) -> np.ndarray:
    """The mean of what the reader found and of what the image features say, which err apart."""
    motifs = shape.features["motif"]
    if not motifs.any():
        return motifs
    return (motifs + chances_of(probe(fitted(WEIGHTS), shape.features["vision"]))) / 2


def probe(net: Layers, features: np.ndarray) -> Array:
    """Logits (P, columns) of the motifs."""
    return net.dense("motif", net.array(features) * WIDTH**0.5, len(FIELDS["motif"]), 0.1)


def _render(
    shape: Shape, surface: Surface, axes: np.ndarray
) -> tuple[np.ndarray, sparse.csr_matrix]:
    """A view that the shape fills, and how much each patch shows in each of its tokens."""
    width, height = np.ptp(surface.vertices @ axes[:2].T, axis=0) + 1e-6
    aspect = np.clip(width / height, 1 / 4, 4)
    rows, columns = round(np.sqrt(TOKENS / aspect)), round(np.sqrt(TOKENS * aspect))
    triangles, barycentric = look(
        surface.rays, surface.vertices, axes, rows * TOKEN, columns * TOKEN
    )
    pixels = np.flatnonzero(triangles >= 0)
    triangles, barycentric = triangles[pixels], barycentric[pixels]
    cells = shape.cells.grids.cell(triangles, barycentric[:, 1], barycentric[:, 2])

    source, normals = surface.source[triangles], surface.normals[triangles]
    as_given = np.empty_like(barycentric)
    np.put_along_axis(as_given, surface.corners[source], barycentric, axis=1)
    colours = shape.mesh.colours_at(source, as_given)
    light = shading(normals, axes)
    image = np.ones((rows * columns * TOKEN**2, 3), np.float32)
    image[pixels] = CLAY * light if colours is None else colours * np.sqrt(light)

    row, column = np.divmod(pixels, columns * TOKEN)
    places = (shape.patches.of_cell[cells], row // TOKEN * columns + column // TOKEN)
    facing = (dot(normals, axes[2]) ** 2 + 1e-3).astype(np.float32)
    votes = sparse.csr_matrix((facing, places), (len(shape.patches), rows * columns))
    return image.reshape(rows * TOKEN, columns * TOKEN, 3), votes
