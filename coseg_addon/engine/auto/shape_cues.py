"""What the networks are told of a shape whatever its annotation. It is worked out once."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from ..arrays import dot, unit
from ..features.border_odds import border_odds
from ..features.shape import Shape
from ..memory import memory_of


@dataclass(frozen=True, eq=False)
class ShapeCues:
    """P patches and E links."""

    shares: np.ndarray  # (P,)
    of_patches: np.ndarray  # (P, cues)
    of_links: np.ndarray  # (E, cues)
    links: np.ndarray  # (E, 2)
    widths: np.ndarray  # (E,) the border's length over the step across it
    lengths: np.ndarray  # (3, E) of paths: plain, longer across likely borders, and of those alone
    groups: np.ndarray  # (5, P) piece, twin pieces, swatch, twin swatches, and the whole shape
    mirrors: tuple[sparse.csr_matrix, ...]

    @cached_property
    def mirroring(self) -> sparse.csr_matrix:
        """Of one block of values (P, n) for each mirror."""
        return sparse.block_diag(self.mirrors, "csr")

    @cached_property
    def pooling(self) -> tuple[sparse.csc_matrix, sparse.csr_matrix]:
        """Of one block of values for each kind of group: to the groups' means, and back."""
        groups = (self.groups + len(self.shares) * np.arange(len(self.groups))[:, None]).ravel()
        groups = np.unique(groups, return_inverse=True)[1]
        weights = np.tile(self.shares, len(self.groups))
        weights = (weights / (np.bincount(groups, weights)[groups] + 1e-12)).astype(np.float32)
        columns = np.arange(len(groups) + 1)
        return sparse.csc_matrix((weights, groups, columns)), sparse.csr_matrix(
            (np.ones_like(weights), groups, columns)
        )


def shape_cues(shape: Shape) -> ShapeCues:
    return memory_of(shape).once("cues", None, lambda: _gather(shape))


def _gather(shape: Shape) -> ShapeCues:
    patches, repeats, odds = shape.patches, shape.repeats, border_odds(shape)
    shares, steps = patches.shares, patches.steps
    groups = np.array(
        [
            patches.pieces,
            repeats.twin_pieces,
            repeats.swatches,
            repeats.twin_swatches,
            0 * patches.pieces,
        ]
    )
    sizes = np.log([np.bincount(each, shares)[each] for each in groups[:4]]).T
    of_patches = np.c_[
        np.log(repeats.misfits + 0.004) / 2 + 2,
        np.broadcast_to(np.log(shares @ repeats.misfits + 0.004) / 2 + 2, repeats.misfits.shape),
        np.sqrt(repeats.offsets),
        np.log(shares * len(shares) + 1e-3) / 2,
        np.maximum(sizes, -12) / 3 + 1,
        np.minimum(sizes[:, 1::2] - sizes[:, ::2], 3),
    ]
    lengths = np.array([steps, steps * np.exp(odds / 2), odds**3 / 50 + 2e-3])
    return ShapeCues(
        shares,
        of_patches,
        _link_cues(shape, odds),
        patches.links,
        patches.widths,
        lengths,
        groups,
        repeats.mirrors,
    )


def _link_cues(shape: Shape, odds: np.ndarray) -> np.ndarray:
    patches, repeats = shape.patches, shape.repeats
    a, b = patches.links.T
    heading = unit(patches.centres[a] - patches.centres[b])
    return np.c_[
        odds / 2,
        patches.loose,
        np.sqrt(patches.concavity),
        np.sqrt(patches.convexity),
        np.log1p(patches.contrast / 3) / 2,
        patches.material_change,
        dot(patches.normals[b] - patches.normals[a], heading),
        dot(patches.normals[a], patches.normals[b]),
        np.log(patches.lengths / patches.size + 0.02) / 2,
        np.minimum(patches.steps / patches.size, 4) / 2,
        patches.pieces[a] == patches.pieces[b],
        repeats.twin_pieces[a] == repeats.twin_pieces[b],
        repeats.swatches[a] == repeats.swatches[b],
    ]
