"""Edits to the labels of faces: growing, shrinking, smoothing and cleaning one part."""

from functools import cached_property

import numpy as np
from scipy.sparse.csgraph import dijkstra

from ..arrays import (
    components,
    graph,
    group_argmax,
    group_mean,
    reflected,
    search_tree,
    spans,
)
from ..geometry.mesh import Mesh
from ..geometry.surface import edge_ends, hinges_of, weld
from .cut import expand

_STEP = 0.008  # of the root of the area: how far a border moves at the least
_SPECK = 0.04  # of the part's largest island


class FaceGraph:
    """Which faces share an edge, however the vertices are split. Edits give new labels (F,)."""

    def __init__(self, mesh: Mesh) -> None:
        self.mesh = mesh
        vertices, welded = weld(mesh)
        hinges = hinges_of(welded, len(vertices))[0]
        faces = mesh.face_of_triangle[hinges // 3]
        between = faces[:, 0] != faces[:, 1]
        self.links, self.triangles = faces[between], hinges[between] // 3
        self.edges = np.transpose(edge_ends(mesh.triangles, hinges[between, 0]))

    @cached_property
    def areas(self) -> np.ndarray:
        return self.mesh.face_areas() + 1e-30

    @cached_property
    def centres(self) -> np.ndarray:
        mesh = self.mesh
        middles = mesh.vertices[mesh.triangles].mean(axis=1)
        return group_mean(
            mesh.face_of_triangle, middles, mesh.face_count, mesh.triangle_areas() + 1e-20
        )

    @cached_property
    def lengths(self) -> np.ndarray:
        """Of the edges between faces."""
        return spans(self.mesh.vertices, self.edges)

    def islands(self, labels: np.ndarray) -> np.ndarray:
        return components(self.links[np.equal(*labels[self.links].T)], len(labels))

    def of_groups(self, values: np.ndarray, groups: np.ndarray) -> np.ndarray:
        """Each group's value, such as an island's part, from its largest face."""
        return values[group_argmax(groups, self.areas, groups.max() + 1)]

    def absorbed(self, labels: np.ndarray, islands: np.ndarray, chosen: np.ndarray) -> np.ndarray:
        """Each chosen island takes the part of its largest neighbour."""
        own, other = self._across_borders(labels)
        sizes = np.bincount(islands, self.areas)
        largest = group_argmax(islands[own], sizes[islands[other]], len(sizes))
        around = np.append(labels[other], 0)[largest]
        return np.where((chosen & (largest >= 0))[islands], around[islands], labels)

    def grown(self, labels: np.ndarray, part: int) -> np.ndarray:
        return np.where(self._near(labels == part)[0], part, labels)

    def shrunk(self, labels: np.ndarray, part: int) -> np.ndarray:
        """What it gives up goes to the nearest other part."""
        near, source = self._near(labels != part)
        return np.where(near, labels[source], labels)

    def smoothed(self, labels: np.ndarray, part: int) -> np.ndarray:
        """The shortest border that stays near the present one."""
        inside = labels == part
        near, source = self._near(~inside, 2)
        free = np.where(inside, near, self._near(inside, 2)[0])
        costs = np.zeros((len(labels), 2))
        reach = max(2 * self._step, np.sqrt(np.median(self.areas[free]))) if free.any() else 1
        costs[np.arange(len(labels)), ~inside * 1] = np.where(
            free, 0.5 * self.areas / reach, np.inf
        )
        kept = expand(costs, self.links, self.lengths, inside * 1) == 1
        return np.where(kept, part, np.where(inside, labels[source], labels))

    def without_specks(self, labels: np.ndarray, part: int) -> np.ndarray:
        """Its small islands go to their surroundings, and its small holes close."""
        islands = self.islands(labels)
        sizes = np.bincount(islands, self.areas)
        small = sizes < _SPECK * sizes[islands[labels == part]].max(initial=0)
        own, other = self._across_borders(labels)
        is_hole = np.bincount(islands[own], labels[other] != part, len(sizes)) == 0
        is_speck = self.of_groups(labels, islands) == part
        return self.absorbed(labels, islands, small & (is_speck | is_hole))

    def mirrored(self, faces: np.ndarray) -> np.ndarray:
        """(F,) these faces (F,) and their images across the shape's best plane of symmetry."""
        return faces | faces[self._images] & (self._images >= 0)

    @cached_property
    def _images(self) -> np.ndarray:
        centres = self.centres - self.areas @ self.centres / self.areas.sum()
        tree, some = search_tree(centres), centres[:: len(centres) // 500 + 1]
        normals = np.r_[np.eye(3), np.linalg.eigh((centres.T * self.areas) @ centres)[1].T]

        def landing(points: np.ndarray, normal: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return tree.query(reflected(points, normal))

        # A flat shape is its own image across its own plane, which mirrors nothing.
        misfits = [
            landing(some, n)[0].mean() + (np.ptp(centres @ n) < self._step) * 1e30 for n in normals
        ]
        best = np.argmin(misfits + 0.05 * self._step * np.arange(6))
        gaps, nearest = landing(centres, normals[best])
        return np.where(gaps < np.sqrt(self.areas) + 2 * self._step, nearest, -1)

    def _across_borders(self, labels: np.ndarray) -> np.ndarray:
        """(2, n) faces, and their neighbours of other parts."""
        links = self.links[np.not_equal(*labels[self.links].T)]
        return np.r_[links, links[:, ::-1]].T

    @property
    def _step(self) -> float:
        return _STEP * float(np.sqrt(self.areas.sum()))

    def _near(self, chosen: np.ndarray, steps: float = 1) -> tuple[np.ndarray, np.ndarray]:
        """The faces that touch the chosen ones or lie within some steps; and each one's nearest."""
        if not chosen.any():
            return chosen, np.arange(len(chosen))
        lengths = spans(self.centres, self.links) + 1e-30
        lengths[np.not_equal(*chosen[self.links].T)] = 1e-30
        gaps, _, source = dijkstra(
            graph(self.links, lengths, len(chosen)),
            indices=np.flatnonzero(chosen),
            min_only=True,
            return_predecessors=True,
            limit=steps * self._step,
        )
        return np.isfinite(gaps), np.where(source < 0, np.arange(len(chosen)), source)
