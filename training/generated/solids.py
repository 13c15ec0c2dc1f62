"""Shapes made of tapered, rounded bars, left as loose pieces or fused into one skin."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy import ndimage
from skimage.measure import marching_cubes

from coseg_addon.engine import Mesh
from coseg_addon.engine.arrays import norm, unit

from ..decimation import decimated
from ..models import Labelled
from .kind import Kind

X, Y, Z = np.eye(3)
_VOXELS = 110_000


@dataclass(frozen=True, eq=False)
class Solid:
    part: int
    start: np.ndarray
    end: np.ndarray
    width: float  # half of it, towards `side`
    depth: float
    side: np.ndarray
    taper: float = 1.0  # the end's size against the start's
    squareness: float = 2.0  # the exponent of the cross-section
    cap: float = 0.0  # the length of the rounding at each end
    loose: bool = False  # stays a piece of its own on a fused shape

    @property
    def frame(self) -> np.ndarray:
        along = unit(self.end - self.start)
        across = unit(self.side - along * (along @ self.side) + 1e-6 * np.cross(along, (1, 2, 3)))
        return np.array([across, np.cross(along, across), along])

    @property
    def length(self) -> float:
        return float(norm(self.end - self.start))

    def mirrored(self, axis: int = 0) -> "Solid":
        flip = 1 - 2 * np.eye(3)[axis]
        return replace(self, start=self.start * flip, end=self.end * flip, side=self.side * flip)

    def distances(self, points: np.ndarray, least: float = 1e-4) -> np.ndarray:
        """Roughly the signed distance, with no measure under `least`."""
        x, y, z = np.moveaxis((points - self.start) @ self.frame.T, -1, 0).astype(np.float32)
        half = max(self.length / 2, least)
        cap = np.clip(self.cap, least, half)
        scale = 1 + (self.taper - 1) * np.clip(z / self.length, 0, 1)
        across = [
            np.abs(t) / np.maximum(size * scale, least) + 1e-3
            for t, size in ((x, self.width), (y, self.depth))
        ]
        radial = (across[0] ** self.squareness + across[1] ** self.squareness) ** (
            1 / self.squareness
        )
        axial = np.maximum(np.abs(z - self.length / 2) - half + cap, 0) / cap
        level = np.hypot(radial, axial)
        return level * (level - 1) / np.hypot(radial**2 / (np.hypot(x, y) + 1e-5), axial / cap)

    def mesh(self, sides: int) -> tuple[np.ndarray, np.ndarray]:
        sides = 4 if self.squareness > 7 else sides
        turn = (np.arange(sides) + 0.5) * 2 * np.pi / sides
        ring = np.c_[np.cos(turn), np.sin(turn)]
        exponent = 50 if sides == 4 else self.squareness
        ring *= (np.abs(ring) ** exponent).sum(axis=1, keepdims=True) ** (-1 / exponent)
        cap = min(self.cap, 0.49 * self.length)
        bend = np.linspace(0, np.pi / 2, 2 + sides // 5 if cap else 2)
        levels = cap * (1 - np.cos(bend))
        levels = np.r_[levels, self.length - levels[::-1]]
        scales = np.sin(np.r_[bend, bend[::-1]]) * (1 + (self.taper - 1) * levels / self.length)
        local = np.dstack(
            [scales[:, None, None] * ring * (self.width, self.depth), np.tile(levels, (sides, 1)).T]
        )
        return local.reshape(-1, 3) @ self.frame + self.start, tube(len(levels), sides)


def tube(rings: int, sides: int) -> np.ndarray:
    """The triangles between consecutive closed rings of vertices."""
    a = np.arange((rings - 1) * sides).reshape(-1, sides)
    b = np.roll(a, -1, axis=1)
    return np.dstack([a, b, b + sides, a, b + sides, a + sides]).reshape(-1, 3)


def block(part: int, middle: Any, half: Any, **form: Any) -> Solid:
    """A box along the axes, by default with sharp edges."""
    rise = Z * half[2]
    form = {"squareness": 8} | form
    return Solid(part, middle - rise, middle + rise, half[0], half[1], X, **form)


def limb(
    part: int, start: np.ndarray, end: np.ndarray, radius: float, flat: float = 1, **form: Any
) -> Solid:
    """A bar whose round ends reach past the two joints."""
    reach = unit(end - start) * radius * min(flat, 1)
    form = {"side": X, "cap": float(norm(reach))} | form
    return Solid(part, start - 0.8 * reach, end + 0.8 * reach, radius, radius * flat, **form)


def both_sides(solids: list[Solid], axis: int = 0) -> list[Solid]:
    return solids + [solid.mirrored(axis) for solid in solids]


def build(
    kind: Kind, solids: list[Solid], fused: bool, blend: float, fleshy: bool = False
) -> Labelled:
    """`blend` is the width of the fillets where fused solids meet. Flesh bulges and folds."""
    sides = 2 * round(kind.size("sides", 3, 10))
    skin = [solid for solid in solids if fused and not solid.loose]
    pieces = [_fuse(kind, skin, blend, fleshy)] if skin else []
    for solid in solids:
        if solid.loose or not fused:
            vertices, triangles = solid.mesh(sides)
            pieces.append((vertices, triangles, np.full(len(triangles), solid.part)))
    points, faces, labels = zip(*pieces, strict=True)
    starts = np.cumsum([0, *map(len, points)])
    triangles = np.vstack([own + start for own, start in zip(faces, starts, strict=False)])
    return Labelled(Mesh(np.vstack(points), triangles.astype(np.int32)), np.concatenate(labels))


def _fuse(
    kind: Kind, solids: list[Solid], blend: float, fleshy: bool
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    corners = [solid.mesh(4)[0] for solid in solids]
    low, high = np.vstack(corners).min(axis=0), np.vstack(corners).max(axis=0)
    voxel = np.prod(high - low + 0.1 * max(high - low)) ** (1 / 3) / _VOXELS ** (1 / 3)
    voxel *= kind.between("voxel", 0.6, 1.1)
    margin = 3 * voxel + 2 * blend
    # An even grid about x = 0 keeps a symmetric shape symmetric.
    low = (np.floor((low - margin) / voxel) - 0.5) * voxel
    field = np.full(np.ceil((high + margin - low) / voxel).astype(int) + 1, margin, np.float32)
    for solid, own in zip(solids, corners, strict=True):
        first = np.maximum((own.min(axis=0) - margin - low) / voxel, 1).astype(int)
        last = np.minimum((own.max(axis=0) + margin - low) / voxel, np.add(field.shape, -1))
        box = tuple(map(slice, first, last.astype(int)))
        near = solid.distances(np.moveaxis(np.mgrid[box], 0, -1) * voxel + low, 0.9 * voxel)
        overlap = np.maximum(blend - np.abs(near - field[box]), 0)
        field[box] = np.minimum(near, field[box]) - overlap**2 / (4 * blend + 1e-9)
    if fleshy:
        for width in (1.5, 4):
            bumps = ndimage.gaussian_filter(kind.random.normal(size=field.shape), width)
            bumps = bumps[np.abs(np.arange(len(field)) + low[0] / voxel).astype(int)] / bumps.std()
            field += voxel * (
                kind.between(f"bumps {width}", 0, 0.13 * width) * np.tanh(bumps - 0.3)
            )
    field = np.pad(field[1:-1, 1:-1, 1:-1], 1, constant_values=margin)
    vertices, triangles, *_ = marching_cubes(field, 0, allow_degenerate=False)
    vertices = vertices * voxel + low
    if kind.has("low poly", 0.55 if fleshy else 0.3):
        vertices, triangles = decimated(vertices, triangles, kind.size("faces", 700, 5000))
    centres = vertices[triangles].mean(axis=1)
    # Where no crease decides, authors draw a border a little to either side. Skin weights go by
    # the bone and not by its flesh, so a limb reaches into the trunk.
    gaps = [
        solid.distances(centres, 0.9 * voxel)
        + 0.5 * blend * kind.usual(f"reach {solid.part}")
        + fleshy * kind.usual("skinned") * 0.4 * min(solid.width, solid.depth)
        for solid in solids
    ]
    return vertices, triangles, np.array([s.part for s in solids])[np.argmin(gaps, axis=0)]
