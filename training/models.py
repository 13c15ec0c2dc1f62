"""Labelled models, and reading them from folders."""

import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from coseg_addon.engine import Mesh


@dataclass(frozen=True, eq=False)
class Labelled:
    mesh: Mesh
    labels: np.ndarray  # (T,) each triangle's part; the numbers hold across a collection
    zones: np.ndarray | None = None  # (T,) finer regions, which paint may follow
    texels: np.ndarray | None = None  # (3, H, W) each texel's part, motif, and if it is on a label


def collections_in(folder: Path) -> list[list[Path]]:
    """The folder's models as one collection, or as many if they do not share their parts.

    Then shapes belong together if their parts and the first word of their names are the same.
    """
    paths = sorted(folder.glob("*.npz"))
    parts = {path: tuple(np.load(path)["label_names"]) for path in paths}
    if len(set(parts.values())) == 1:
        return [paths]
    kinds = defaultdict(list)
    for path in paths:
        kinds[re.split(r"(?<=[a-z])[^a-z]", path.stem)[0], parts[path]].append(path)
    return list(kinds.values())


def read_model(path: Path) -> Labelled:
    """With Z up, and one colour for each triangle."""
    arrays = np.load(path)
    colours = materials = None
    if "face_colors" in arrays:
        colours = arrays["face_colors"] / 255
        materials = np.unique(colours, axis=0, return_inverse=True)[1].ravel()
    elif "uv" in arrays:
        image = np.array(Image.open(path.parent / str(arrays["texture"])).convert("RGB"))
        x, y = (arrays["uv"].mean(axis=1) * (1, -1) % 1 * image.shape[1::-1]).astype(int).T
        colours = image[y % len(image), x % image.shape[1]] / 255
    vertices = arrays["vertices"][:, [0, 2, 1]] * (1.0, -1, 1)
    mesh = Mesh(vertices, arrays["faces"].astype(np.int32), None, colours, materials)
    return Labelled(mesh, arrays["labels"].astype(int))
