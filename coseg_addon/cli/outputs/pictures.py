"""In a worker: the pictures of index.html."""

from collections.abc import Sequence
from io import BytesIO

import numpy as np
from PIL import Image

from ...engine import Mesh, Result, Shape
from ...engine.geometry.render import CLAY, picture
from ...engine.labelling.texels import PointLabels
from ...parts import Colour

SIDE = 288  # pixels


def picture_sheet(shape: Shape, result: Result, colours: Sequence[Colour]) -> bytes:
    """A WebP of four squares in two rows: the model beside its parts, front above back."""
    labels = PointLabels(shape, result)
    rows = [_pair(shape.mesh, labels, np.array(colours), back) for back in (False, True)]
    encoded = BytesIO()
    Image.fromarray(np.vstack(rows)).save(encoded, "WEBP", quality=82, method=2)
    return encoded.getvalue()


def _pair(mesh: Mesh, labels: PointLabels, palette: np.ndarray, back: bool) -> np.ndarray:
    """Both pictures from one casting of rays, by tinting a white one."""
    tints: list[np.ndarray | float] = []

    def white(triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        own = mesh.colours_at(triangles, barycentric)
        parts = labels.at(triangles, barycentric)
        tints.extend([CLAY if own is None else own, palette[parts]])
        return np.ones((len(triangles), 3))

    lit = picture(mesh, SIDE, white, back)
    hit, pair = lit[..., 3] > 0, [lit.copy(), lit.copy()]
    for image, tint in zip(pair, tints, strict=True):
        image[hit, :3] = lit[hit, :3] * np.clip(tint, 0, 1)
    return np.hstack(pair)
