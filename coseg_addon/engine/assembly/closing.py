"""Solids that fit together: each group is cut off what remains, and both get the same cap."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import crossed, dot, graph, group_argmax, group_sum, norm, spans, unit
from ..geometry.mesh import Mesh
from ..geometry.surface import clean_surface, edge_ends, weld
from .assembly import Assembly
from .crumbs import SHORT
from .layout import Layout

# From loops of points, holes after their outline, to triangles among all those points.
Tessellate = Callable[[Sequence[np.ndarray]], np.ndarray]

_THIN = 0.025  # volume over area to the 1.5; a sphere has 0.094, and a skin nothing
_DROPPED = -1  # the group of triangles that have lost a corner
_NUDGE = 1e-3  # of an edge
_INSET = 0.05  # of an edge: the cap's own rim, which keeps its edges off the surface's


@dataclass(frozen=True, eq=False)
class Solids:
    vertices: np.ndarray  # (V, 3)
    triangles: np.ndarray  # (T, 3)
    groups: np.ndarray  # (T,)
    source: np.ndarray  # (T,) the mesh's triangle, or -1 on a cap
    flipped: np.ndarray  # (T,) wound against its source
    problems: dict[int, str]  # why a group is no solid


def close(layout: Layout, assembly: Assembly, inlay: float, tessellate: Tessellate) -> Solids:
    """`inlay` is the depth of a group that has no volume; at 0 it stays on its host."""
    cutting = _Cutting(layout, assembly.of_face, tessellate)
    problems = {}
    for group in reversed(assembly.top_down):
        if (parent := assembly.parents[group]) >= 0 and not cutting.cut_off(group, parent, inlay):
            problems[group] = (
                "it has no volume, so it stays on the part around it. Give an inlay depth."
            )
    for group in np.unique(cutting.groups).tolist():
        if problem := cutting.mend(group):
            problems[group] = problem
    kept = cutting.groups != _DROPPED
    columns = cutting.triangles, cutting.groups, cutting.source, cutting.flipped
    triangles, groups, source, flipped = (column[kept] for column in columns)
    return Solids(cutting.vertices, triangles, groups, source, flipped, problems)


class _Cutting:
    def __init__(self, layout: Layout, of_face: np.ndarray, tessellate: Tessellate) -> None:
        mesh, self._tessellate, self._size = layout.mesh, tessellate, layout.size
        points, welded = weld(mesh)
        self.vertices = np.zeros_like(points)
        self.vertices[welded] = mesh.vertices[mesh.triangles]
        surface = clean_surface(Mesh(mesh.vertices, mesh.triangles))
        self.source = surface.source[
            (welded != np.roll(welded, 1, axis=1)).all(axis=1)[surface.source]
        ]
        self.triangles = welded[self.source].astype(np.int64)
        self.flipped = (
            dot(self._crossed(self.triangles), surface.normals[surface.of_mesh[self.source]]) < 0
        )
        if len(self._open_edges(self.triangles)) <= len(self._open_edges(self._wound())):
            # Its own winding is sound, cavities too.
            self.flipped[:] = self._volume(self.triangles) < 0
        self.triangles = self._wound()
        self.groups = of_face[mesh.face_of_triangle[self.source]]
        self._done = np.zeros(of_face.max() + 1, bool)
        self._normals = _vertex_normals(self.triangles, self._crossed(self.triangles), len(points))
        self._relax_borders()

    def cut_off(self, group: int, parent: int, inlay: float) -> bool:
        """False if it is only a skin on its host, and has been given to that."""
        own = self.triangles[self.groups == group]
        edges, host = self._open_edges(own), self._hosts(group)
        loops = [(loop, [host.get(edge, -1) for edge in _edges_of(loop)]) for loop in _loops(edges)]
        shared = [
            (loop, max(set(hosts), key=hosts.count)) for loop, hosts in loops if min(hosts) >= 0
        ]
        if not shared:
            self._done[group] = True
            return True
        before = len(self.vertices)
        caps = {
            h: self._caps([loop for loop, own_host in shared if own_host == h])
            for h in {h for _, h in shared}
        }
        area = norm(self._crossed(own)).sum() / 2
        is_skin = (
            len(shared) == len(loops)
            and self._volume(np.vstack([own, *caps.values()])) < _THIN * area**1.5
        )
        is_skin &= sum(norm(self._crossed(cap)).sum() for cap in caps.values()) / 2 > 0.6 * area
        is_band = bool(inlay) and len(shared) > 1 and list(caps) == [parent]
        if is_skin or is_band:
            self.vertices, around = self.vertices[:before], next(iter(caps))
            if not inlay:
                self.groups[self.groups == group] = around
                return False
            caps = {around: self._pocket(own, edges, inlay)}
        for owner, cap in caps.items():
            self._add(cap, group)
            self._add(cap[:, ::-1], owner)
        self._done[group] = True
        return True

    def mend(self, group: int) -> str:
        """Close the model's own holes. Gives what still keeps the group from being a solid."""
        if loops := _loops(self._open_edges(self.triangles[self.groups == group])):
            self._add(self._caps(loops), group)
        own = self.triangles[self.groups == group]
        if abs(self._volume(own)) < 1e-5 * (norm(self._crossed(own)).sum() / 2) ** 1.5:
            return "it is a flat sheet. Give it a thickness, as with a Solidify modifier."
        self._weld(group)
        while self._part_crowded_edges(group):
            pass
        return ""

    def _weld(self, group: int) -> None:
        """Caps may meet at new points, and an STL file knows a vertex only by its place."""
        own = np.flatnonzero(self.groups == group)
        used, corners = np.unique(self.triangles[own], return_inverse=True)
        places = self.vertices[used].astype(np.float32)
        _, first, same = np.unique(places, axis=0, return_index=True, return_inverse=True)
        welded = self.triangles[own] = used[first][same.ravel()][corners].reshape(-1, 3)
        self.groups[own[(welded == np.roll(welded, 1, axis=1)).any(axis=1)]] = _DROPPED

    def _part_crowded_edges(self, group: int) -> bool:
        """Where more than two faces share an edge, a pair gets its own, from a point very near."""
        own = np.flatnonzero(self.groups == group)
        start, end = edge_ends(self.triangles[own], np.arange(3 * len(own)))
        _, rows, counts = np.unique(
            start * len(self.vertices) + end, return_inverse=True, return_counts=True
        )
        crowded = defaultdict(list)
        for side in np.flatnonzero(counts[rows] > 1):
            crowded[start[side], end[side]].append(own[side // 3])
        changed: set[int] = set()
        points: list[np.ndarray] = []
        slivers = []
        for (a, b), ahead in crowded.items():
            pair = ahead[0], crowded[b, a][0]
            if a < b and changed.isdisjoint(pair):
                changed.update(pair)
                near = len(self.vertices) + len(points)
                share = _NUDGE * len(ahead)
                points.append((1 - share) * self.vertices[a] + share * self.vertices[b])
                for corners in (self.triangles[triangle] for triangle in pair):
                    slivers.append(np.where(corners == b, near, corners))
                    corners[corners == a] = near
        if points:
            self._new_vertices(np.array(points))
            self._add(np.array(slivers), group)
        return bool(points)

    def _wound(self) -> np.ndarray:
        return np.where(self.flipped[:, None], self.triangles[:, ::-1], self.triangles)

    def _crossed(self, triangles: np.ndarray) -> np.ndarray:
        return crossed(self.vertices[triangles])

    def _volume(self, triangles: np.ndarray) -> float:
        corners = self.vertices[triangles[:, 0]]
        return float(dot(corners - corners[0], self._crossed(triangles)).sum() / 6)

    def _open_edges(self, triangles: np.ndarray) -> np.ndarray:
        """(n, 2) the directed edges that no opposite one cancels."""
        start, end = edge_ends(triangles, np.arange(triangles.size))
        count = len(self.vertices)
        keys, rows = np.unique(
            np.minimum(start, end) * count + np.maximum(start, end), return_inverse=True
        )
        surplus = np.bincount(rows, np.sign(end - start)).astype(int)
        pairs = np.transpose(np.divmod(keys, count))
        return np.where(surplus[:, None] > 0, pairs, pairs[:, ::-1]).repeat(np.abs(surplus), axis=0)

    def _hosts(self, group: int) -> dict[tuple[int, int], int]:
        """For each edge of the group, the remaining group that has it in the other direction."""
        touched = np.zeros(len(self.vertices), bool)
        touched[self.triangles[self.groups == group]] = True
        near = (
            (self.groups != group)
            & ~self._done[self.groups]
            & (touched[self.triangles].sum(axis=1) > 1)
        )
        start, end = edge_ends(self.triangles[near], np.arange(3 * near.sum()))
        backwards = zip(end.tolist(), start.tolist(), strict=True)
        return dict(zip(backwards, self.groups[near].repeat(3).tolist(), strict=True))

    def _add(self, triangles: np.ndarray, group: int) -> None:
        count = len(triangles)
        self.triangles = np.r_[self.triangles, triangles]
        self.groups = np.r_[self.groups, np.full(count, group)]
        self.source = np.r_[self.source, np.full(count, -1)]
        self.flipped = np.r_[self.flipped, np.zeros(count, bool)]

    def _new_vertices(self, points: np.ndarray) -> np.ndarray:
        self.vertices = np.r_[self.vertices, points]
        return np.arange(len(self.vertices) - len(points), len(self.vertices))

    def _caps(self, loops: list[np.ndarray]) -> np.ndarray:
        """Triangles that close the loops. One that lies within another, as in a tube, is a hole."""
        points = [self.vertices[loop] for loop in loops]
        areas = [
            np.cross(own - own[0], np.roll(own, -1, axis=0) - own[0]).sum(axis=0) / 2
            for own in points
        ]
        families: list[list[int]] = []
        for number in sorted(range(len(loops)), key=lambda number: -norm(areas[number])):
            around = (
                f
                for f in families
                if _is_hole(points[number], areas[number], points[f[0]], areas[f[0]])
            )
            if family := next(around, None):
                family.append(number)
            else:
                families.append([number])
        triangles = []
        for family in families:
            rims = [
                self._new_vertices(_inset(points[number], areas[family[0]])) for number in family
            ]
            strips = [
                _strip(loops[number], np.roll(loops[number], -1), rim, np.roll(rim, -1))
                for number, rim in zip(family, rims, strict=True)
            ]
            triangles += [*strips, self._filled(rims)]
        return np.vstack(triangles)

    def _filled(self, rims: list[np.ndarray]) -> np.ndarray:
        """Wound against the rims. What cannot be laid flat is fanned from its middle."""
        wanted = {(b, a) for rim in rims for a, b in _edges_of(rim)}
        found = np.concatenate(rims)[self._tessellate([self.vertices[rim] for rim in rims])]
        for triangles in (found, found[:, ::-1]) if len(found) else ():
            if set(map(tuple, self._open_edges(triangles).tolist())) == wanted:
                return triangles
        middles = self._new_vertices(np.array([self.vertices[rim].mean(axis=0) for rim in rims]))
        ends = np.concatenate([np.c_[np.roll(rim, -1), rim] for rim in rims])
        return np.c_[ends, middles.repeat([len(rim) for rim in rims])]

    def _pocket(self, own: np.ndarray, edges: np.ndarray, depth: float) -> np.ndarray:
        """The floor and the walls of an inlay under these triangles."""
        used, corners = np.unique(own, return_inverse=True)
        corners = corners.reshape(-1, 3)
        normals = _vertex_normals(corners, self._crossed(own), len(used))
        below = self._new_vertices(self.vertices[used] - depth * normals)
        return np.r_[
            below[corners[:, ::-1]], _strip(*edges.T, *below[np.searchsorted(used, edges.T)])
        ]

    def _relax_borders(self) -> None:
        """Slide the vertices of a jagged border along the surface, towards a smooth line."""
        start, end = edge_ends(self.triangles, np.arange(self.triangles.size))
        count, groups = len(self.vertices), self.groups.repeat(3)
        order = np.argsort(np.minimum(start, end) * count + np.maximum(start, end), kind="stable")
        one, other = order[:-1], order[1:]
        border = one[
            (start[one] == end[other]) & (end[one] == start[other]) & (groups[one] != groups[other])
        ]
        edges = np.c_[start[border], end[border]]
        lengths = spans(self.vertices, edges)
        facing = dot(unit(self._crossed(self.triangles)).repeat(3, axis=0), self._normals[start])
        free = np.bincount(edges.ravel(), minlength=count) == 2
        free[edges[lengths > SHORT * self._size]] = free[start[facing < 0.9]] = False
        mean = graph(edges, np.full(len(edges), 0.5), count)[free]
        normals = self._normals[free]
        home = self.vertices[free]
        # Less than a triangle's height, so that none turns over.
        heights = norm(self._crossed(self.triangles)).repeat(3) / (
            norm(self.vertices[np.roll(self.triangles, 1, axis=1).ravel()] - self.vertices[end])
            + 1e-30
        )
        room = 0.4 * heights[group_argmax(start, -heights, count)][free, None]
        for _ in range(3):
            move = self.vertices[free] + 0.5 * (mean @ self.vertices - self.vertices[free]) - home
            move -= normals * dot(move, normals)[:, None]
            self.vertices[free] = home + move * np.minimum(room / (norm(move)[:, None] + 1e-30), 1)


def _vertex_normals(triangles: np.ndarray, normals: np.ndarray, count: int) -> np.ndarray:
    return unit(group_sum(triangles.ravel(), normals.repeat(3, axis=0), count))


def _edges_of(loop: np.ndarray) -> list[tuple[int, int]]:
    return list(zip(loop.tolist(), np.roll(loop, -1).tolist(), strict=True))


def _loops(edges: np.ndarray) -> list[np.ndarray]:
    """Directed edges as loops that visit no vertex twice."""
    onward, loops = defaultdict(list), []
    for start, end in edges.tolist():
        onward[start].append(end)
    for first in list(onward):
        path = {first: None}
        while onward[here := next(reversed(path))]:
            if (there := onward[here].pop()) not in path:
                path[there] = None
                continue
            loop = []
            while next(reversed(path)) != there:
                loop.append(path.popitem()[0])
            loops.append(np.array([there, *loop[::-1]]))
    return loops


def _strip(
    start: np.ndarray, end: np.ndarray, new_start: np.ndarray, new_end: np.ndarray
) -> np.ndarray:
    """Triangles that cancel these edges, and leave the new ones open in their place."""
    return np.r_[np.c_[end, start, new_start], np.c_[end, new_start, new_end]]


def _inset(points: np.ndarray, span: np.ndarray) -> np.ndarray:
    ahead, behind = np.roll(points, -1, axis=0) - points, points - np.roll(points, 1, axis=0)
    inward = unit(np.cross(unit(span), unit(ahead) + unit(behind)))
    return points + _INSET * np.minimum(norm(ahead), norm(behind))[:, None] * inward


def _is_hole(
    points: np.ndarray, span: np.ndarray, outline: np.ndarray, outer_span: np.ndarray
) -> bool:
    normal = unit(outer_span)
    offset = abs((points.mean(axis=0) - outline.mean(axis=0)) @ normal)
    if unit(span) @ normal > -0.7 or offset > 0.3 * np.sqrt(norm(outer_span)):
        return False
    spokes = outline - points[0]
    spokes -= np.outer(spokes @ normal, normal)
    following = np.roll(spokes, -1, axis=0)
    return bool(
        np.arctan2(np.cross(spokes, following) @ normal, dot(spokes, following)).sum() > np.pi
    )
