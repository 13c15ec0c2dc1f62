"""What is printed on each patch, as read by a small convolutional network from flat views."""

from pathlib import Path

import numpy as np
from scipy.special import expit

from ..arrays import group_sum, softmax
from ..geometry.cells import Cells
from ..geometry.mesh import Mesh
from ..geometry.patches import Patches, own_axes
from ..geometry.surface import Surface
from ..layers import Array, Layers, fitted
from .fields import FIELDS, MOTIFS
from .views import flat_views

WEIGHTS = Path(__file__).with_name("motifs.npz")
_LETTERED, _BRANDED = 0.05, 0.015  # of the area
_LEVELS = ((32, 1), (48, 2), (64, 2), (64, 3))  # width and depth; each at half the scale


def read_motifs(mesh: Mesh, surface: Surface, cells: Cells, patches: Patches) -> np.ndarray:
    """(P, columns) the share of each motif, and of labels. All zero without a texture."""
    sums = np.zeros((len(patches), len(FIELDS["motif"])), np.float32)
    if mesh.texture is None:
        return sums
    for view in flat_views(mesh.texture, surface, own_axes(patches)[1]):
        if len(view.hit):
            logits = read(fitted(WEIGHTS), view.pixels[None], view.facing[None])
            found = chances_of(logits.reshape(view.facing.size, -1)[view.hit])
            under = patches.of_cell[cells.grids.cell(view.triangles, *view.barycentric.T[1:])]
            sums += group_sum(under, found, len(patches), view.facing.ravel()[view.hit] ** 3)
    sums[:, 0] += 1e-3  # what no view shows counts as blank
    return sums / sums[:, : len(MOTIFS)].sum(axis=1, keepdims=True)


def has_print(motifs: np.ndarray, shares: np.ndarray) -> bool:
    """Whether there is much lettering, some of it large.

    Fur and stains pass for pictures, and scales and wrinkles for small text and tables.
    """
    area = dict(zip(MOTIFS, shares @ motifs[:, : len(MOTIFS)], strict=True))
    large = area["headline"] + area["logo"] + area["barcode"]
    return bool(large > _BRANDED and large + area["text"] + area["table"] > _LETTERED)


def chances_of(logits: np.ndarray) -> np.ndarray:
    return np.c_[softmax(logits[:, :-1]), expit(logits[:, -1])]


def read(net: Layers, pixels: np.ndarray, facing: np.ndarray) -> Array:
    """Logits (views, R, C, columns) for the blocks of some views. The network is a U-Net."""
    state = net.array(np.concatenate([pixels / np.float32(64) - 2, 2 * facing[..., None]], -1))

    def deepened(name: str, state: Array) -> Array:
        return state + net.convolution(name, net.relu(net.normalised(state)), 0.5)

    levels = []
    for level, (width, depth) in enumerate(_LEVELS):
        if level:
            count, rows, columns, _ = state.shape
            quads = net.xp.swapaxes(state.reshape(count, rows // 2, 2, columns // 2, -1), 2, 3)
            state = net.normalised(quads.reshape(count, rows // 2, columns // 2, -1))
        state = net.dense(f"down{level}", state, width)
        for number in range(depth):
            state = deepened(f"down{level}.{number}", state)
        levels.append(state)
    for level, finer in reversed([*enumerate(levels[:-1])]):
        count, rows, columns, width = finer.shape
        told = net.dense(f"up{level}", net.normalised(state), width)[:, :, None, :, None]
        state = (finer.reshape(count, rows // 2, 2, columns // 2, 2, width) + told).reshape(
            finer.shape
        )
        if level:
            state = deepened(f"up{level}.0", state)
    return net.mlp("motif", net.normalised(state), 32, len(FIELDS["motif"]))
