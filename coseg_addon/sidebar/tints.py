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

    def local(self, points: np.ndarray) -> np.ndarray:
        return transform(np.linalg.pinv(self.matrix), points).astype(np.float32).reshape(-1, 3)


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
        self, owner: Owner, colours: Mapping[str, Colour] | None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Triangles' corners (3 n, 3) and their sRGB (3 n, 3). With no colours, by confidence."""
        triangles = np.arange(owner.triangles.start, owner.triangles.stop)
        faces = self.mesh.face_of_triangle[triangles]
        corners, parts = self._corners(triangles), self.faces[faces]
        if colours is None:
            places = np.linspace(0, 1, len(_DOUBTFUL_TO_SURE))
            rgb = np.transpose(
                [np.interp(self.confidence[faces], places, c) for c in _DOUBTFUL_TO_SURE.T]
            )
        else:
            if pieces := self._pieces(owner):
                whole = ~np.isin(triangles, pieces[0])
                corners = np.r_[corners[whole], pieces[1]]
                parts = np.r_[parts[whole], np.median(pieces[2], axis=1).astype(int)]
            rgb = np.array([colours.get(part, (0.5,) * 3) for part in (*self.parts, "")])[parts]
        known = parts != UNKNOWN
        return owner.local(corners[known]), rgb[known].astype(np.float32).repeat(3, axis=0)

    def outlines(self, owner: Owner) -> np.ndarray:
        """The ends (2 n, 3) of the lines between parts."""
        graph = self.graph
        first = graph.triangles[:, 0]
        between = (
            np.not_equal(*self.faces[graph.links].T)
            & (first >= owner.triangles.start)
            & (first < owner.triangles.stop)
        )
        lines = np.zeros((0, 2, 3))
        if pieces := self._pieces(owner):
            between &= ~np.isin(graph.triangles, pieces[0]).all(axis=1)
            _, corners, parts = pieces
            crossed = parts != np.roll(parts, -1, axis=1)
            crossed[crossed.all(axis=1), 0] = False
            lines = ((corners + np.roll(corners, -1, axis=1)) / 2)[crossed].reshape(-1, 2, 3)
        return owner.local(np.r_[self.mesh.vertices[graph.edges[between]], lines])

    def corners_of(self, owner: Owner, faces: np.ndarray) -> np.ndarray:
        """(3 n, 3) of the owner's triangles on the chosen faces (F,)."""
        chosen = np.flatnonzero(faces[self.mesh.face_of_triangle[owner.triangles]])
        return owner.local(self._corners(chosen + owner.triangles.start))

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

    def _corners(self, triangles: np.ndarray) -> np.ndarray:
        return self.mesh.vertices[self.mesh.triangles[triangles]]

    def _pieces(self, owner: Owner) -> tuple[np.ndarray, np.ndarray, np.ndarray] | None:
        """Of the owner's divided triangles: each piece's triangle, corners and their parts."""
        if (fine := self._borders) is None:
            return None
        own = (fine.triangles >= owner.triangles.start) & (fine.triangles < owner.triangles.stop)
        return (
            fine.triangles[own],
            fine.corners[own] @ self._corners(fine.triangles[own]),
            fine.parts[own],
        )
