"""Turn every shape the same way, so that "where on the shape" means the same on all of them."""

from dataclasses import dataclass
from itertools import permutations, product

import numpy as np

from ..arrays import dot, group_mean, sample, squared_distances, weighted_quantile
from ..features.shape import Shape
from ..geometry.patches import Patches, own_axes

UNTURNED = np.eye(3, dtype=np.float32)
_SIGNED = [np.diag(s)[list(p)] for p in permutations(range(3)) for s in product((1, -1), repeat=3)]
_CUBE_TURNS = np.array([m for m in _SIGNED if np.linalg.det(m) > 0], np.float32)  # unturned first
_POINTS = 96
_MOST_MODELS = 6  # shapes that make up the template
_STAY = 0.5  # in an aligned collection, a turn must cut the misfit by this share


@dataclass(frozen=True, eq=False)
class Template:
    points: np.ndarray  # (n, 7 + L) position, normal and what the spot is, on several shapes
    upright: float  # 1 if the collection came aligned, 0 if it points every which way

    def turn(self, shape: Shape, chances: np.ndarray) -> tuple[np.ndarray, float]:
        """The rotation that lays a shape with these parts (P, L) on the template; its misfit."""
        cloud = _cloud(shape, chances)
        starts = (_CUBE_TURNS @ own_axes(shape.patches)[:, None]).reshape(-1, 3, 3)
        turns = starts[
            np.argsort(_match(cloud[::2], starts, self.points[::2])[0], kind="stable")[:4]
        ]
        for _ in range(3):
            turns = _improve(cloud, turns, self.points)
        *misfits, as_given = _match(cloud, np.r_[turns, [UNTURNED]], self.points)[0]
        as_given *= 1 - _STAY * self.upright**2
        if self.upright and as_given <= min(misfits):
            return UNTURNED, as_given
        best = turns[np.argmin(misfits)]
        # The shape's own axes are more exact than a fit to other shapes.
        agreement = np.einsum("nij,ij->n", starts, best)
        return (starts[agreement.argmax()] if agreement.max() > 2.9 else best), min(misfits)


def uprightness(shapes: list[Shape]) -> np.ndarray:
    """Per shape: 1 if no quarter turn makes it more like its peers, 0 if any is as good."""
    clouds = [_cloud(shape, np.ones((len(shape.patches), 1)))[::2] for shape in shapes]
    steps = {1 + step % max(len(shapes) - 1, 1) for step in (0, 2, 6)}
    misfits = np.array(
        [
            sum(_match(cloud, _CUBE_TURNS, clouds[(i + step) % len(clouds)])[0] for step in steps)
            for i, cloud in enumerate(clouds)
        ]
    )
    usual = misfits.mean(axis=1)
    return (usual - misfits[:, 0]) / (usual - misfits.min(axis=1) + 1e-6)


def mirror_agreement(shapes: list[Shape]) -> float:
    """The share of shapes whose best mirror lies across one and the same axis.

    Shapes too unlike for `uprightness` to judge still show by this that they came aligned.
    """
    across = [
        np.abs(np.abs(shape.patches.centres) - shape.repeats.offsets[:, :1]).mean(axis=0) < 0.03
        for shape in shapes
    ]
    return float(np.mean(across, axis=0).max())


def make_template(
    shapes: list[Shape], chances: list[np.ndarray], standing: np.ndarray, upright: float
) -> Template:
    """From the most typical of these shapes, and those that fit it best."""
    pairs = list(zip(shapes, chances, strict=True))
    traits = np.array([s.patches.shares @ np.c_[c, s.features["radial"]] for s, c in pairs])
    typical = np.argsort(
        (np.sqrt(squared_distances(traits, traits)).sum(axis=1) + 1e-3) * (2 - standing)
    )
    shape, parts = pairs[typical[0]]
    turn = UNTURNED
    if upright < 0.5:
        upright, frames = 0, own_axes(shape.patches)
        boxy = [
            shape.patches.shares @ ((shape.patches.normals @ f.T) ** 8).sum(axis=1) for f in frames
        ]
        turn = frames[int(boxy[1] > boxy[0] + 0.05)]
    first = Template(_turned(_cloud(shape, parts), turn[None])[0], upright)

    fits = [(*first.turn(*pairs[i]), i) for i in typical[: _MOST_MODELS + 2]]
    fits = sorted(fits, key=lambda fit: fit[1])[:_MOST_MODELS]
    stride = max(len(fits) // 2, 1)
    clouds = [_turned(_cloud(*pairs[i]), turn[None])[0] for turn, _, i in fits]
    return Template(np.vstack([c[k % stride :: stride] for k, c in enumerate(clouds)]), upright)


def place(patches: Patches, turn: np.ndarray) -> np.ndarray:
    """Descriptors (P, columns) of where each patch lies on the turned shape."""
    points, normals, shares = patches.centres @ turn.T, patches.normals @ turn.T, patches.shares
    low, high = points.min(axis=0), points.max(axis=0)
    boxed = (points - low) / (high - low + 1e-3)
    pieces, count = patches.pieces, patches.pieces.max() + 1
    piece_middle = group_mean(pieces, boxed, count, shares)[pieces]
    piece_size = np.sqrt(group_mean(pieces, (boxed - piece_middle) ** 2, count, shares))[pieces]
    levels = []
    for along, facing in zip(points.T, normals.T, strict=True):
        order = np.argsort(along)
        below = np.cumsum(shares[order])
        levels.append(np.interp(along + np.c_[[-0.04, 0.04]], along[order], below).mean(axis=0))
        # Above or below the main slab across this axis, such as a seat or a table's top.
        slab = weighted_quantile(along, shares * facing**4 + 1e-9, 0.5)
        levels.append(np.clip(3 * (along - slab), -1, 1))
    return np.c_[
        points,
        boxed,
        np.abs(points - (low + high) / 2),
        np.abs(boxed - 0.5),
        normals,
        np.abs(normals),
        np.sqrt(np.abs(dot(points, points)[:, None] - points**2)),
        piece_middle,
        piece_size,
        np.transpose(levels),
    ].astype(np.float32)


def _cloud(shape: Shape, chances: np.ndarray) -> np.ndarray:
    """Points on the shape; small parts get more than their share, since they tell ends apart."""
    patches = shape.patches
    chosen = sample(patches.shares * (chances @ (patches.shares @ chances + 0.01) ** -0.5), _POINTS)
    outlying = shape.features["geodesic"][:, :1]
    columns = np.c_[patches.centres, 0.4 * patches.normals, 0.7 * outlying, chances]
    return columns[chosen].astype(np.float32)


def _turned(cloud: np.ndarray, turns: np.ndarray) -> np.ndarray:
    clouds = np.repeat(cloud[None], len(turns), axis=0)
    for vector in (slice(0, 3), slice(3, 6)):
        clouds[:, :, vector] = cloud[:, vector] @ turns.swapaxes(1, 2)
    return clouds


def _match(
    cloud: np.ndarray, turns: np.ndarray, target: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The chamfer distance under each turn, and all squared distances (turns, cloud, target)."""
    gaps = squared_distances(_turned(cloud, turns).reshape(-1, cloud.shape[1]), target)
    gaps = gaps.reshape(len(turns), len(cloud), -1)
    return sum(np.sqrt(gaps.min(axis=axis)).mean(axis=1) for axis in (1, 2)), gaps


def _improve(cloud: np.ndarray, turns: np.ndarray, target: np.ndarray) -> np.ndarray:
    """One step of iterative closest points, in both directions."""
    gaps = _match(cloud, turns, target)[1]
    forward, backward = target[gaps.argmin(axis=2)], cloud[gaps.argmin(axis=1)]
    moment = sum(
        forward[:, :, v].swapaxes(1, 2) @ cloud[:, v] / len(cloud)
        + target[:, v].T @ backward[:, :, v] / len(target)
        for v in (slice(0, 3), slice(3, 6))
    )
    left, _, right = np.linalg.svd(moment)
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return left @ right
