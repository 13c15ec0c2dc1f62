"""Toy carts and totems with known parts, each hard in one way."""

from dataclasses import dataclass, replace

import numpy as np

from coseg_addon.engine import Annotation, Mesh, Seed, Settings, segment
from coseg_addon.engine.labelling.metrics import score
from figures import centres
from training.generated.kind import Kind
from training.generated.solids import Solid, X, Y, Z, block, both_sides, build, limb

PARTS = ("body", "wheel", "crate", "light", "horn", "sign")
BODY, WHEEL, CRATE, LIGHT, HORN, SIGN = range(6)
RED, BLUE, BLACK = np.array([(0.8, 0.1, 0.1), (0.1, 0.2, 0.8), (0.1, 0.1, 0.1)])


@dataclass(frozen=True)
class Toy:
    mesh: Mesh
    truth: np.ndarray

    def seed(self, part, towards):
        """On the part's face that is farthest that way."""
        faces = np.flatnonzero((self.truth == part) & (self.mesh.face_areas() > 1e-6))
        return Seed.on_faces(
            self.mesh, PARTS[part], [faces[(centres(self.mesh)[faces] @ towards).argmax()]]
        )

    def seeds(self, *parts):
        towards = {BODY: (1, -1, -0.1)}
        chosen = parts or np.unique(self.truth)
        return Annotation(tuple(self.seed(p, towards.get(p, (1, -0.3, 0.2))) for p in chosen))

    def painted(self, colours):
        palette = np.array([colours.get(part, BLACK) for part in range(len(PARTS))])
        return replace(self, mesh=replace(self.mesh, colours=palette[self.truth]))


def toy(solids, fused=False):
    model = build(Kind(2), solids, fused, 0.05)
    return Toy(model.mesh, model.labels)


def cart(
    length=1.0, height=0.25, axles=3, crates=0, lights=False, radius=0.2, light_at=(0.28, 0.4)
):
    solids = [block(BODY, 0 * Z, (0.45, length, height))]
    for y in np.linspace(-0.7, 0.7, axles) * length:
        hub = 0.44 * X + y * Y - height * Z
        solids += both_sides([Solid(WHEEL, hub, hub + 0.14 * X, radius, radius, Y)])
    for y in np.linspace(-0.7, 0.7, crates) * length:
        solids.append(block(CRATE, y * Y + (height + 0.13) * Z, (0.2, 0.14, 0.14)))
    if lights:
        spot = light_at[0] * X - length * Y + light_at[1] * height * Z
        solids += both_sides([Solid(LIGHT, spot + 0.01 * Y, spot - 0.05 * Y, 0.07, 0.07, X)])
    return toy(solids)


def totem():
    """One skin, with a bent horn on either side."""
    elbow = 0.7 * X + 0.5 * Z
    horn = [limb(HORN, 0.3 * X + 0.4 * Z, elbow, 0.1), limb(HORN, elbow, elbow + 0.5 * Z, 0.1)]
    return toy([limb(BODY, -0.6 * Z, 0.5 * Z, 0.35), *both_sides(horn)], fused=True)


def ferry(length):
    """The same post stands at both ends, under two names."""
    posts = [
        limb(part, y * Y, y * Y + 0.7 * Z, 0.1)
        for part, y in ((HORN, -0.8 * length), (SIGN, 0.8 * length))
    ]
    return toy([block(BODY, 0 * Z, (0.4, length, 0.2)), *posts])


def billboard(spots):
    """A flat sheet with square signs painted on it."""
    side = 24
    y, x = np.mgrid[: side + 1, : side + 1].reshape(2, -1) / side
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    mesh = Mesh(
        np.c_[x, 0 * x, y],
        (first + np.array([0, 1, side + 2, 0, side + 2, side + 1])).reshape(-1, 3),
    )
    on_sign = (np.abs(centres(mesh)[:, None, ::2] - np.divide(spots, 8)).max(axis=2) < 1 / 8).any(
        axis=1
    )
    return Toy(mesh, np.where(on_sign, SIGN, BODY)).painted({BODY: BLUE, SIGN: RED})


def labels_of(found, name):
    """In the numbers of PARTS; the background comes after them."""
    numbers = [(*PARTS, "background").index(part) for part in found.model.parts]
    return np.array(numbers)[found.results[name].faces]


def solved(toys, given, settings=Settings()):  # noqa: B008
    found = segment(
        {str(i): own.mesh for i, own in enumerate(toys)},
        {str(i): a for i, a in given.items()},
        settings,
    )
    return [labels_of(found, str(i)) for i in range(len(toys))]


def worst_iou(toys, labels):
    """Of any part on any shape."""
    scores = (
        score(own, toy.truth, toy.mesh.face_areas()) for toy, own in zip(toys, labels, strict=True)
    )
    return min(min(each.part_ious.values()) for each in scores)
