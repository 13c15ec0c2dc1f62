"""What a user says about a shape: seeds, labelled faces, or both."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ...errors import CosegError
from ..arrays import norm
from ..geometry.mesh import Mesh
from ..geometry.raster import bounds

UNKNOWN = -1
FARTHEST_SEED = 0.05  # from the surface, as a share of the bounding box's diagonal


@dataclass(frozen=True, eq=False)
class Seed:
    """One click (a single spot) or one stroke (several)."""

    part: str
    triangles: np.ndarray  # (n,)
    barycentric: np.ndarray  # (n, 3)

    def points_on(self, mesh: Mesh) -> np.ndarray:
        return mesh.points_at(self.triangles, self.barycentric)

    @classmethod
    def on_faces(cls, mesh: Mesh, part: str, faces: np.ndarray | list[int]) -> Self:
        """A seed on the centres of these faces."""
        for face in (min(faces), max(faces)):
            if not 0 <= face < mesh.face_count:
                raise CosegError(
                    f"the seed for {part!r} is on face {face}, but there are {mesh.face_count} "
                    "faces. Count faces from 0."
                )
        triangles = np.flatnonzero(np.isin(mesh.face_of_triangle, faces))
        return cls(part, triangles, np.full((len(triangles), 3), 1 / 3))

    @classmethod
    def at_points(cls, mesh: Mesh, part: str, points: np.ndarray | list) -> Self:
        """A seed on the surface nearest to each point, (3,) or (n, 3)."""
        corners = mesh.vertices.astype(float).take(mesh.triangles, axis=0)
        low, high = bounds(corners)
        diagonal = np.linalg.norm([np.ptp(corners[..., axis]) for axis in range(3)])
        triangles, weights = [], []
        for point in np.reshape(points, (-1, 3)).astype(float):
            box_gap = norm(point - np.clip(point, low, high))
            upper_bound = _nearest_spots(corners[[box_gap.argmin()]], point)[1][0]
            near = np.flatnonzero(box_gap <= upper_bound + 1e-9 * diagonal)
            if len(near):
                barycentric, gaps = _nearest_spots(corners[near], point)
            if not len(near) or gaps.min() > FARTHEST_SEED * diagonal:
                raise CosegError(
                    f"the seed for {part!r} at {point.round(6).tolist()} is far off the surface. "
                    "Give points in the model's own axes and units."
                )
            triangles.append(near[gaps.argmin()])
            weights.append(barycentric[gaps.argmin()])
        return cls(part, np.array(triangles), np.array(weights))


@dataclass(frozen=True, eq=False)
class Annotation:
    """Any mix of seeds and labelled faces. The default says nothing."""

    seeds: tuple[Seed, ...] = ()
    labels: np.ndarray | None = None  # (faces,) index into `names`, or UNKNOWN
    names: tuple[str, ...] = ()

    @property
    def parts(self) -> tuple[str, ...]:
        """The parts that it really uses, each once."""
        used = [] if self.labels is None else np.unique(self.labels[self.labels != UNKNOWN])
        return tuple(dict.fromkeys([*(self.names[i] for i in used), *(s.part for s in self.seeds)]))

    @property
    def complete(self) -> bool:
        """Whether every face is labelled."""
        return self.labels is not None and bool((self.labels != UNKNOWN).all())


def _nearest_spots(corners: np.ndarray, point: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Barycentrics (n, 3) and distance (n,) of each triangle's spot nearest to the point."""
    offsets = corners - point
    following = np.roll(offsets, -1, axis=1)
    edges = following - offsets
    along = -np.einsum("ned,ned->ne", offsets, edges) / ((edges**2).sum(axis=2) + 1e-300)
    along = np.clip(along, 0, 1)[:, :, None]
    on_edges = (1 - along) * np.eye(3) + along * np.roll(np.eye(3), 1, axis=1)

    # The foot of the perpendicular, clipped into the triangle: when clipped, an edge is nearer.
    normals = np.cross(edges[:, 0], edges[:, 1])
    inside = np.einsum("ned,nd->ne", np.cross(following, np.roll(offsets, -2, axis=1)), normals)
    inside = np.maximum(inside, 0) + 1e-300
    inside /= inside.sum(axis=1, keepdims=True)

    candidates = np.concatenate([inside[:, None], on_edges], axis=1)
    gaps = np.linalg.norm(candidates @ offsets, axis=2)
    return candidates[np.arange(len(gaps)), gaps.argmin(axis=1)], gaps.min(axis=1)
