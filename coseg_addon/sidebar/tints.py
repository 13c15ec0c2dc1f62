"""A shape's surface with its parts, as the overlay draws it and the hand tools pick from it."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np

from ..engine.arrays import unit
from ..engine.finding.regions import Regions
from ..engine.geometry.rays import Rays
from ..engine.labelling.annotation import UNKNOWN
from ..engine.labelling.editing import FaceGraph
from ..engine.labelling.subdivision import Subdivision
from ..parts import Colour
from ..scene.annotations.examples import gather_example
from ..scene.geometry import by_owner, number_materials
from ..scene.pieces import transform
from ..scene.read.reading import Reading
from ..scene.results.faces import gather_result

_DOUBTFUL_TO_SURE = np.array(
    [(0.9, 0.1, 0.1), (1.0, 0.65, 0.15), (0.95, 0.95, 0.8), (0.4, 0.6, 0.85)]
)


@dataclass(frozen=True, eq=False)
class Owner:
    """One object's triangles. They are drawn in its space, so that they move with it."""

    key: tuple[str, str | None]
    triangles: slice
    matrix: np.ndarray  # to the world, as it was read

    @property
    def object(self) -> bpy.types.Object | None:
        return bpy.data.objects.get(self.key)


class Tint:
    faces: np.ndarray  # (F,) index into `parts`, or UNKNOWN
    confidence: np.ndarray
    parts: Sequence[str]

    def __init__(self, read: Reading) -> None:
        self.mesh, self.graph = read.geometry, FaceGraph(read.geometry)
        self.owners = [
            Owner(
                (obj.name, obj.library and obj.library.filepath),
                slice(own[0].first_triangle, own[-1].triangle_range.stop),
                own[0].owner_matrix,
            )
            for obj, own in by_owner(read.pieces).items()
        ]
        sizes = [len(piece.mesh.polygons) for piece in read.pieces]
        self.groups = [number_materials(read.pieces)[1], np.arange(len(sizes)).repeat(sizes)]
        self.changed, self.changed_at = np.zeros(self.mesh.face_count, bool), -np.inf
        self.drawn: dict[object, tuple] = {}  # what the overlay has made of it
        self._borders: Subdivision | None = None
        self.regions: Regions | None = None
        if result := gather_result(read.pieces):
            self.show(result.faces, result.confidence, result.parts)
        else:
            labels, names = gather_example(read.pieces)
            none = np.full(self.mesh.face_count, UNKNOWN)
            self.show(none if labels is None else labels, np.ones(len(none)), names)

    def show(self, faces: np.ndarray, confidence: np.ndarray, parts: Sequence[str]) -> None:
        """Borders inside faces stay where the face keeps its part and was not labelled whole."""
        fine = self._borders
        if fine and list(self.parts) == list(parts[: len(self.parts)]):
            same = (faces == self.faces) & ((confidence < 1) | (self.confidence == 1))
            kept = same[self.mesh.face_of_triangle[fine.triangles]]
            self.refine(Subdivision(fine.triangles[kept], fine.corners[kept], fine.parts[kept]))
        else:
            self.refine(None)
        self.faces, self.confidence, self.parts = faces, confidence, parts

    def refine(self, borders: Subdivision | None) -> None:
        self._borders = borders
        self.drawn.clear()

    def flash(self, faces: np.ndarray) -> None:
        self.changed, self.changed_at = faces, time.monotonic()

    @property
    def has_moved(self) -> bool:
        matrices = ((own.object and own.object.matrix_world, own.matrix) for own in self.owners)
        return not all(now and np.allclose(now, then, 1e-6, 1e-6) for now, then in matrices)

    def surface(
        self, owner: Owner, colours: Mapping[str, Colour] | None, opacity: float
    ) -> tuple[np.ndarray, np.ndarray]:
        """Triangles' corners (3 n, 3) and their sRGBA (3 n, 4). With no colours, by confidence."""
        faces = self.mesh.face_of_triangle[owner.triangles]
        corners, entries = self._corners[owner.triangles], self.faces[faces]
        known = entries != UNKNOWN
        if colours is None:
            places = np.linspace(0, 1, len(_DOUBTFUL_TO_SURE))
            palette = np.transpose(
                [np.interp(np.linspace(0, 1, 256), places, own) for own in _DOUBTFUL_TO_SURE.T]
            )
            entries = np.rint(255 * self.confidence[faces].clip(0, 1)).astype(int)
        else:
            palette = np.array([colours.get(part, (0.5,) * 3) for part in (*self.parts, "")])
            if pieces := self._pieces(owner):
                triangles, small, parts = pieces
                known[triangles - owner.triangles.start] = False
                corners, known = np.r_[corners, small], np.r_[known, np.ones(len(small), bool)]
                entries = np.r_[entries, np.where(parts[:, 0] == parts[:, 1], *parts.T[::2])]
        rgba = np.c_[palette, np.full(len(palette), opacity)].astype(np.float32)
        colour = rgba.take(entries[known].repeat(3), axis=0)
        return corners.compress(known, axis=0).reshape(-1, 3), colour

    def outlines(self, owner: Owner) -> np.ndarray:
        """The ends (2 n, 3) of the lines between parts."""
        graph = self.graph
        first = graph.triangles[:, 0]
        between = (
            np.not_equal(*self.faces[graph.links].T)
            & (first >= owner.triangles.start)
            & (first < owner.triangles.stop)
        )
        lines = np.zeros((0, 2, 3), np.float32)
        if pieces := self._pieces(owner):
            divided = np.bincount(pieces[0], minlength=len(self._corners)) > 0
            between[between] = ~divided[graph.triangles[between]].all(axis=1)
            _, corners, parts = pieces
            crossed = parts != np.roll(parts, -1, axis=1)
            crossed[crossed.all(axis=1), 0] = False
            lines = ((corners + np.roll(corners, -1, axis=1)) / 2)[crossed].reshape(-1, 2, 3)
        return np.r_[self._vertices[graph.edges[between]], lines].reshape(-1, 3)

    def corners_of(self, owner: Owner, faces: np.ndarray) -> np.ndarray:
        """(3 n, 3) of the owner's triangles on the chosen faces (F,)."""
        chosen = faces[self.mesh.face_of_triangle[owner.triangles]]
        return self._corners[owner.triangles][chosen].reshape(-1, 3)

    def face_at(self, origin: np.ndarray, direction: np.ndarray) -> int | None:
        middle, size, rays = self._rays
        origin = (origin - middle) / size
        (triangle,), _ = rays.spots(origin, direction)
        return None if triangle < 0 else int(self.mesh.face_of_triangle[triangle])

    def in_sight(self, faces: np.ndarray, towards_eye: np.ndarray) -> np.ndarray:
        """Those of the faces (n,) that nothing of the shape hides, in these directions (n, 3)."""
        middle, size, rays = self._rays
        directions = unit(towards_eye)
        origins = (self.graph.centres[faces] - middle) / size + 2e-3 * directions
        return faces[np.isinf(rays.distances(origins, directions))] if len(faces) else faces

    @cached_property
    def _rays(self) -> tuple[np.ndarray, float, Rays]:
        middle = self.graph.centres.mean(axis=0)
        size = float(np.sqrt(self.graph.areas.sum()))
        return middle, size, Rays((self.mesh.vertices - middle) / size, self.mesh.triangles)

    @cached_property
    def _vertices(self) -> np.ndarray:
        """Each in its owner's space."""
        vertices = np.zeros(self.mesh.vertices.shape, np.float32)
        for owner in self.owners:
            used = self.mesh.triangles[owner.triangles]
            own = slice(used.min(), used.max() + 1)
            vertices[own] = transform(np.linalg.pinv(owner.matrix), self.mesh.vertices[own])
        return vertices

    @cached_property
    def _corners(self) -> np.ndarray:
        return self._vertices.take(self.mesh.triangles, axis=0)

    def _pieces(self, owner: Owner) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Of the owner's divided triangles: each piece's triangle, corners and their parts."""
        if (fine := self._borders) is None:
            return None
        own = (fine.triangles >= owner.triangles.start) & (fine.triangles < owner.triangles.stop)
        return (
            fine.triangles[own],
            fine.corners[own] @ self._corners[fine.triangles[own]],
            fine.parts[own],
        )
