"""Where the seeds in vertex groups lie on the surface that is analysed."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import bpy
import numpy as np
from scipy import sparse

from ...engine.arrays import components, norm
from ...engine.geometry.mesh import Mesh
from ...engine.labelling.annotation import Seed
from ...errors import CosegError
from ..attributes import corner_faces, corner_vertices, positions, read_attribute
from ..geometry import by_owner
from ..pieces import Piece, settled_mesh, transform
from ..storage.clicks import is_for, live_clicks
from ..storage.copies import holders_of, matches
from ..storage.groups import seed_vertices
from ..storage.record import Click, load_record
from ..temporary import temporary_data

_TOWARDS_CENTRE = 0.02  # a vertex's seed lies just inside a triangle, so that it is in one patch


@dataclass(frozen=True, eq=False)
class LocatedSeed:
    """A seed, and what it is stored as."""

    seed: Seed
    holder: bpy.types.Object
    vertices: np.ndarray  # of the holder's mesh
    stroke: int | None = None  # None if it was made by hand, with no exact points


def locate_seeds(pieces: list[Piece], geometry: Mesh) -> list[LocatedSeed]:
    """Each click, stroke and connected cluster of other vertices."""
    spots: list[LocatedSeed] = []
    with temporary_data() as keep:
        for owner, own in by_owner(pieces).items():
            surface = _Surface(own, geometry)
            for holder in holders_of(owner):
                spots += _seeds_of(holder, settled_mesh(holder, keep), surface)
    return spots


class _Surface:
    """One object's share of a shape's geometry."""

    def __init__(self, pieces: list[Piece], geometry: Mesh) -> None:
        self.pieces, self.geometry = pieces, geometry
        self.first_triangle, self.first_vertex = pieces[0].first_triangle, pieces[0].first_vertex
        self.vertex_count = sum(len(piece.mesh.vertices) for piece in pieces)
        self.triangles = geometry.triangles[self.first_triangle : pieces[-1].triangle_range.stop]

    def origins(self, holder: bpy.types.Object) -> np.ndarray:
        """(t,) the face of the holder's mesh that each triangle is from, or -1."""
        if holder == self.pieces[0].owner:
            return np.concatenate([piece.origins()[piece.faces] for piece in self.pieces])
        faces = np.concatenate([piece.faces + piece.first_face for piece in self.pieces])
        return faces - faces[0] if matches(holder, self.pieces) else np.full(len(faces), -1)

    def at_click(self, click: Click) -> Seed | None:
        if click.vertex_count != self.vertex_count:
            return self.nearest(click.part, click.point)
        vertices = np.array(click.vertices) + self.first_vertex
        around = min(map(self._triangles_at, vertices), key=len)
        same = self.triangles[around, :, None] == vertices
        whole = np.flatnonzero(same.any(axis=1).all(axis=1))
        if len(whole):
            weights = same[whole[:1]] @ np.array(click.weights)
            return Seed(click.part, around[whole[:1]] + self.first_triangle, weights)
        # Its quad is now split along the other diagonal.
        return self._nearest_in_world(click.part, click.weights @ self.geometry.vertices[vertices])

    def _triangles_at(self, vertex: int) -> np.ndarray:
        return self._incidence.indices[slice(*self._incidence.indptr[vertex : vertex + 2])]

    @cached_property
    def _incidence(self) -> sparse.csc_matrix:
        corners = self.triangles.ravel()
        entries = np.ones(len(corners), bool), corners, np.arange(0, len(corners) + 1, 3)
        return sparse.csr_matrix(
            entries, (len(self.triangles), len(self.geometry.vertices))
        ).tocsc()

    def nearest(self, part: str, local_point: np.ndarray | list[float]) -> Seed | None:
        matrix = self.pieces[0].owner_matrix
        return self._nearest_in_world(part, transform(matrix, np.array(local_point)))

    def _nearest_in_world(self, part: str, point: np.ndarray) -> Seed | None:
        try:
            seed = Seed.at_points(Mesh(self.geometry.vertices, self.triangles), part, point)
        except CosegError:  # a modifier or an edit has taken the surface away there
            return None
        return Seed(part, seed.triangles + self.first_triangle, seed.barycentric)


def _seeds_of(
    holder: bpy.types.Object, mesh: bpy.types.Mesh, surface: _Surface
) -> Iterator[LocatedSeed]:
    record = load_record(mesh)
    if not (members := seed_vertices(holder, mesh, record)):
        return
    clicks = live_clicks(record, positions(mesh), members)
    traced = cache(lambda: _Traced(holder, mesh, surface))
    strokes = defaultdict(list)
    for click in clicks:
        if is_for(click, holder):
            strokes[click.stroke].append(click)
    for stroke, own in strokes.items():
        if seed := _merged([surface.at_click(c) or traced().near_click(c) for c in own]):
            yield LocatedSeed(seed, holder, np.array([click.anchor for click in own]), stroke)

    for part, vertices in members.items():
        unclicked = np.setdiff1d(vertices, [c.anchor for c in clicks if c.part == part])
        for cluster in _clusters(mesh, unclicked):
            if seed := traced().on_cluster(part, cluster):
                yield LocatedSeed(seed, holder, cluster)


class _Traced:
    """Finds the holder's vertices on the surface, through the faces that modifiers made."""

    def __init__(self, holder: bpy.types.Object, mesh: bpy.types.Mesh, surface: _Surface) -> None:
        self._surface, self._origins = surface, surface.origins(holder)
        self._rest = positions(mesh)
        self._corner_vertices, self._corner_faces = corner_vertices(mesh), corner_faces(mesh)
        self._sizes = np.bincount(self._corner_faces)
        self._in_order = holder == surface.pieces[0].owner and surface.pieces[0].in_order

    def near_click(self, click: Click) -> Seed | None:
        """For a click whose surface has moved away, as when a new modifier rounds it off."""
        surface = self._surface
        faces = self._corner_faces[self._corner_vertices == click.anchor]
        around = np.flatnonzero(np.isin(self._origins, faces))
        if not len(around):
            return None
        centres = surface.geometry.vertices[surface.triangles[around]].mean(axis=1)
        point = transform(surface.pieces[0].owner_matrix, np.array(click.point))
        nearest = around[[norm(centres - point).argmin()]]
        return Seed(click.part, nearest + surface.first_triangle, np.full((1, 3), 1 / 3))

    def on_cluster(self, part: str, cluster: np.ndarray) -> Seed | None:
        """On the faces that the vertices span, and on the other vertices themselves."""
        corners = np.flatnonzero(np.isin(self._corner_vertices, cluster))
        vertices, faces = self._corner_vertices[corners], self._corner_faces[corners]
        touched, counts = np.unique(faces, return_counts=True)
        spanned = touched[counts == self._sizes[touched]]
        near = np.flatnonzero(np.isin(self._origins, touched))
        covered = near[np.isin(self._origins[near], spanned)]
        seeds: list[Seed | None] = []
        if len(covered):
            centres = np.full((len(covered), 3), 1 / 3)
            seeds.append(Seed(part, covered + self._surface.first_triangle, centres))
            cluster = np.setdiff1d(cluster, vertices[np.isin(faces, spanned)])
        for vertex in cluster:
            around = near[np.isin(self._origins[near], faces[vertices == vertex])]
            seeds.append(self._on_vertex(part, vertex, around))
        return _merged(seeds)

    def _on_vertex(self, part: str, vertex: int, around: np.ndarray) -> Seed | None:
        """`around` are the triangles made from the faces at this vertex."""
        surface = self._surface
        if not len(around):
            return surface.nearest(part, self._rest[vertex])
        corners = surface.triangles[around].ravel()
        if self._in_order:
            best = np.argmax(corners == vertex + surface.first_vertex)
        else:  # where the most of those faces meet; among equals, nearest to the original
            pairs = np.unique(np.c_[corners, self._origins[around].repeat(3)], axis=0)[:, 0]
            meeting = np.searchsorted(pairs, corners, "right") - np.searchsorted(pairs, corners)
            original = transform(surface.pieces[0].owner_matrix, self._rest[vertex])
            best = np.lexsort([norm(surface.geometry.vertices[corners] - original), -meeting])[0]
        weights = np.eye(3)[[best % 3]] * (1 - _TOWARDS_CENTRE) + _TOWARDS_CENTRE / 3
        return Seed(part, around[[best // 3]] + surface.first_triangle, weights)


def _clusters(mesh: bpy.types.Mesh, vertices: np.ndarray) -> list[np.ndarray]:
    """Sorted vertices, split into those joined by edges or lying in one place."""
    edges = read_attribute(mesh, ".edge_verts") if len(vertices) else None
    if edges is None:
        return []
    inside = np.isin(edges, vertices)
    links = np.searchsorted(vertices, edges[inside[:, 0] & inside[:, 1]])
    _, first, same = np.unique(
        positions(mesh)[vertices], axis=0, return_index=True, return_inverse=True
    )
    seams = np.c_[np.arange(len(vertices)), first[same.ravel()]]
    cluster = components(np.concatenate([links, seams]), len(vertices))
    return np.split(
        vertices[np.argsort(cluster, kind="stable")], np.bincount(cluster).cumsum()[:-1]
    )


def _merged(seeds: list[Seed | None]) -> Seed | None:
    found = [seed for seed in seeds if seed is not None]
    if not found:
        return None
    triangles = np.concatenate([seed.triangles for seed in found])
    return Seed(found[0].part, triangles, np.concatenate([seed.barycentric for seed in found]))
