"""Ever larger regions around a face, for tools that take one with a click."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..arrays import components, group_argmax
from ..features.shape import Shape
from ..labelling.editing import FaceGraph
from .tree import Tree, segments_of

_GROWTH = 1.25  # from one size to the next, at the least


@dataclass(frozen=True, eq=False)
class Regions:
    of_face: np.ndarray  # (F,) its patch
    of_patch: np.ndarray  # (P,) its segment
    links: np.ndarray  # (E, 2) between patches, also of pieces that only touch
    tree: Tree

    @classmethod
    def of(cls, shape: Shape) -> Self:
        mesh, cells, segments = shape.mesh, shape.cells, segments_of(shape)
        count = len(shape.patches)
        pairs, rows = np.unique(
            cells.triangle.astype(np.int64) * count + shape.patches.of_cell, return_inverse=True
        )
        best = group_argmax(pairs // count, np.bincount(rows, cells.areas), len(cells.grids.first))
        largest = group_argmax(mesh.face_of_triangle, mesh.triangle_areas(), mesh.face_count)
        return cls(
            (pairs % count)[best][cells.grids.of_mesh[largest]],
            segments.of_patch,
            shape.patches.links,
            segments.tree,
        )

    def around(
        self, face: int, allowed: np.ndarray, faces: FaceGraph, groups: list[np.ndarray], steps: int
    ) -> np.ndarray:
        """(F,) among the allowed faces: the likeliest region, or one so many sizes larger.

        The sizes run from the face alone to everything. The face's own loose piece is among them,
        and its share of each of the `groups` (F,), such as materials.
        """
        levels, likeliest = self._levels(face, allowed, faces)
        wholes = [own == own[face] for own in (faces.islands(allowed), *groups)]
        regions = [np.arange(len(allowed)) == face, *(own[self.of_face] for own in levels)]
        regions = [own & allowed for own in (*regions, *wholes, allowed)]
        sizes = [faces.areas @ own for own in regions]
        distinct, first = np.unique(sizes, return_index=True)
        place = distinct.searchsorted(sizes[likeliest + 1]) + steps
        return regions[first[np.clip(place, 0, len(first) - 1)]]

    def _levels(
        self, face: int, allowed: np.ndarray, faces: FaceGraph
    ) -> tuple[list[np.ndarray], int]:
        """Ever more patches (P,) around the face's own, and which of those is likeliest."""
        patch, count = self.of_face[face], len(self.of_patch)
        areas = np.bincount(self.of_face, faces.areas * allowed, count)
        usable = self.links[(areas > 0)[self.links].all(axis=1)]
        levels, groups, likeliest = [np.arange(count) == patch], self.of_patch.copy(), 0
        merges = [(groups[patch], -1), *self.tree.merges]
        for done, (kept, gone) in enumerate(merges):
            groups[groups == gone] = kept
            if groups[patch] == kept:
                islands = components(usable[(groups[usable] == kept).all(axis=1)], count)
                if areas @ (own := islands == islands[patch]) > _GROWTH * (areas @ levels[-1]):
                    levels.append(own)
                elif len(merges) - done >= self.tree.natural_count or likeliest < len(levels) - 1:
                    levels[-1] = own
            if len(merges) - done >= self.tree.natural_count:
                likeliest = len(levels) - 1
        return levels, likeliest
