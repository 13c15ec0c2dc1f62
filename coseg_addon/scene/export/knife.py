"""Replacing a mesh's faces by the triangles between their outlines."""

from collections import defaultdict
from collections.abc import Set
from dataclasses import dataclass

import bpy
import numpy as np
from bmesh.types import BMEdge, BMesh, BMFace, BMVert
from bmesh.utils import edge_split

from ...engine.arrays import norm
from ..attributes import edited
from ..pieces import Piece
from .editing import PART
from .outlines import TOLERANCE, LabelAt, Outline, region_parts, triangulate

_SNAP = 2 * TOLERANCE  # steps; lines that reach an edge this near to each other share a vertex

End = tuple[int, int, int]  # a triangle, one of its lines, and 0 or -1 for the line's two ends


@dataclass(frozen=True, eq=False)
class _Fill:
    """The faces that stand in one of the shape's triangles."""

    faces: list[BMFace]
    corners: np.ndarray  # (F, 3, 3) barycentric
    regions: np.ndarray  # (F,)


def cut_mesh(
    mesh: bpy.types.Mesh,
    piece: Piece,
    outlines: list[Outline],
    label_at: LabelAt,
    closed_groups: Set[int] = frozenset(),
) -> None:
    """Cut a mesh that has the piece's faces, and bring its attribute PART up to date.

    New vertices join their neighbours' vertex groups, except the closed ones.
    """
    with edited(mesh) as editor:
        knife = _Knife(editor)
        knife.triangulate(piece, np.array([outline.triangle for outline in outlines]))
        knife.split_edges(outlines)
        for outline in outlines:
            knife.fill(outline)
        knife.label(label_at)
        if weights := editor.verts.layers.deform.active:
            for vertex in knife.added:
                for group in closed_groups & set(vertex[weights].keys()):
                    del vertex[weights][group]


class _Knife:
    """The steps of a cut, in order. Triangles go by their numbers in the shape."""

    def __init__(self, editor: BMesh) -> None:
        self.editor = editor
        self.corners: dict[int, list[BMVert]] = {}
        self.fills: dict[int, _Fill] = {}
        self.ends: dict[End, BMVert] = {}
        self.on_edges: dict[BMVert, dict[BMVert, float]] = {}  # as weights of the edge's ends
        self.added: list[BMVert] = []

    def triangulate(self, piece: Piece, crossed: np.ndarray) -> None:
        """A polygon first becomes the triangles that it is drawn as, so its surface stays."""
        polygons = piece.faces[crossed - piece.first_triangle]
        members = np.flatnonzero(np.isin(piece.faces, polygons))
        winding = -1 if np.linalg.det(piece.matrix[:3, :3]) < 0 else 1
        vertices, faces = list(self.editor.verts), list(self.editor.faces)
        replaced = [faces[i] for i in np.unique(polygons) if len(faces[i].verts) > 3]
        for t, indices in zip(members.tolist(), piece.triangles()[members].tolist(), strict=True):
            face, corners = faces[piece.faces[t]], [vertices[i] for i in indices]
            if len(face.verts) > 3:
                face = self._face_in(face, corners[::winding])
                corners = list(face.verts)[::winding]
            self.corners[t + piece.first_triangle] = corners
            self.fills[t + piece.first_triangle] = _Fill([face], np.eye(3)[None], np.zeros(1, int))
        for face in replaced:
            self.editor.faces.remove(face)

    def split_edges(self, outlines: list[Outline]) -> None:
        """An edge is split for every face on it, so no crack opens."""
        stops: dict[BMEdge, list[tuple[float, End]]] = defaultdict(list)
        snaps: dict[BMEdge, float] = {}
        for outline in outlines:
            corners = self.corners[outline.triangle]
            for number, line in enumerate(outline.lines):
                for end in (end for end in (0, -1) if not line[end].all()):
                    a, b = (line[end].argmin() + np.array([1, 2])) % 3
                    edge = self.editor.edges.get((corners[a], corners[b]))
                    share = line[end, b if edge.verts[0] is corners[a] else a]
                    stops[edge].append((share, (outline.triangle, number, end)))
                    snaps[edge] = min(_SNAP / float(norm(outline.plane[a] - outline.plane[b])), 0.2)
        for edge, found in stops.items():
            (first, last), done = edge.verts, 0.0
            vertex = first
            for share, line_end in sorted(found):
                if share > 1 - snaps[edge]:
                    vertex = last
                elif share > done + snaps[edge]:
                    rest = self.editor.edges.get((vertex, last))
                    vertex, done = edge_split(rest, vertex, (share - done) / (1 - done))[1], share
                    self.on_edges[vertex] = {first: 1 - share, last: share}
                    self.added.append(vertex)
                self.ends[line_end] = vertex

    def fill(self, outline: Outline) -> None:
        triangle = outline.triangle
        corners, (face,) = self.corners[triangle], self.fills[triangle].faces
        vertices = list(face.verts)
        rim = [[self.on_edges.get(v, {v: 1.0}).get(c, 0.0) for c in corners] for v in vertices]
        index = {vertex: i for i, vertex in enumerate(vertices)}
        ends = [
            [index.get(self.ends.get((triangle, number, end)), -1) for end in (0, -1)]
            for number in range(len(outline.lines))
        ]
        weights, triangles, regions = triangulate(outline, np.array(rim), ends)
        if len(triangles) < 2:
            return
        places = weights[len(rim) :] @ np.array([corner.co for corner in corners])
        inner = [self.editor.verts.new(place) for place in places]
        vertices += inner
        faces = [self._face_in(face, [vertices[i] for i in row]) for row in triangles.tolist()]
        for vertex in inner:
            for loop in vertex.link_loops[:1]:
                loop.copy_from_face_interp(face, True, False)  # weights and shape keys
        self.editor.faces.remove(face)
        self.added += inner
        self.fills[triangle] = _Fill(faces, weights[triangles], regions)

    def label(self, label_at: LabelAt) -> None:
        fills = self.fills.values()
        counts = np.array([len(fill.faces) for fill in fills])
        parts = region_parts(
            np.repeat(list(self.fills), counts),
            np.concatenate([fill.corners for fill in fills]),
            np.concatenate([f.regions for f in fills]) + (counts.cumsum() - counts).repeat(counts),
            label_at,
        )
        layer = self.editor.faces.layers.int[PART]
        for face, part in zip((f for fill in fills for f in fill.faces), parts, strict=True):
            face[layer] = int(part)

    def _face_in(self, source: BMFace, vertices: list[BMVert]) -> BMFace:
        """A new face inside `source`, with its attributes."""
        # BMesh allows no second face on the same vertices, as a double-sided model would need.
        if self.editor.faces.get(vertices):
            vertices = [self.editor.verts.new(vertex.co, vertex) for vertex in vertices]
            self.added += vertices
        face = self.editor.faces.new(vertices, source)
        face.normal_update()
        face.copy_from_face_interp(source, False)
        return face
