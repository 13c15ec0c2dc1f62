"""A labelled mesh as points and edges, in a frame where front is -Y, left is +X and up is +Z."""

from functools import cached_property

import numpy as np

from ..arrays import group_argmax, group_mean, norm, reflected, sample, search_tree, unit
from ..geometry.mesh import Mesh
from ..labelling.editing import FaceGraph
from ..settings import FRONTS

_POINTS = 12_000
_MOST_ROOTS = 24


class Layout(FaceGraph):
    def __init__(self, mesh: Mesh) -> None:
        super().__init__(mesh)
        self.size = float(np.sqrt(self.areas.sum()))
        self.middle = self.areas @ self.centres / self.areas.sum()
        triangles = sample(mesh.triangle_areas(), _POINTS)
        weights = np.random.default_rng(0).dirichlet(np.ones(3), _POINTS)
        self.points = mesh.points_at(triangles, weights)
        self.faces = mesh.face_of_triangle[triangles]  # of the points

    @cached_property
    def near(self) -> np.ndarray:
        """(n, 2) pairs of points that are as good as touching."""
        reach = self.size / np.sqrt(_POINTS)
        return search_tree(self.points).query_pairs(reach, output_type="ndarray")

    def centres_of(self, groups: np.ndarray) -> np.ndarray:
        return group_mean(groups, self.centres, groups.max() + 1, self.areas)

    def frame(self, labels: np.ndarray, turn: np.ndarray | None, front: str) -> np.ndarray:
        """(3, 3) into the frame. `turn` aligns a shape that stands upright; None if it does not."""
        angle = -np.pi / 2 * FRONTS.index(front)
        cos, sin = np.rint([np.cos(angle), np.sin(angle)])
        yaw = np.array([[cos, -sin, 0], [sin, cos, 0], [0, 0, 1]])
        return yaw @ (self._frame_by_parts(labels) if turn is None else turn)

    def _frame_by_parts(self, labels: np.ndarray) -> np.ndarray:
        """Across the mirror plane, along the trunk, and with the parts that come in several below.

        It follows from the parts alone, so shapes of one kind agree however they lie.
        """
        islands = self.islands(labels)
        sizes = np.bincount(islands, self.areas)
        part = self.of_groups(labels, islands)
        largest = np.maximum(group_argmax(part, sizes, labels.max() + 1), 0)
        is_limb = (sizes[largest] < 0.7 * np.bincount(labels, self.areas))[labels]
        several = is_limb[self.faces]
        trunk = self.points[~several] if (~several).sum() > 3 else self.points
        limbs = self.points[several] if several.sum() > 3 else self.points
        across = self._mirror(trunk, labels, islands, is_limb)
        flat = trunk - np.outer(trunk @ across, across)
        along = np.linalg.eigh(np.cov(flat.T))[1][:, 2]
        offsets, up = limbs - trunk.mean(axis=0), unit(np.cross(across, along))
        up *= -1 if offsets.mean(axis=0) @ up > 0 else 1
        # Small parts, such as a head and its feelers, mostly lie in front.
        shares = np.bincount(labels, self.areas) / self.size**2
        ahead = (shares > 0) / (shares + 0.1) @ (self.centres_of(labels) - self.middle) @ along
        along *= -1 if ahead > 0 else 1
        return np.array([np.cross(along, up), along, up])

    def _mirror(
        self, trunk: np.ndarray, labels: np.ndarray, islands: np.ndarray, is_limb: np.ndarray
    ) -> np.ndarray:
        """The normal of the plane that best mirrors the trunk's points and the limbs' roots.

        Limbs may be posed anyhow, but they leave the trunk in pairs.
        """
        faces = self.links[np.not_equal(*is_limb[self.links].T)].ravel()
        faces = faces[is_limb[faces]]
        _, first, of_face = np.unique(islands[faces], return_index=True, return_inverse=True)
        roots = group_mean(of_face, self.centres[faces], len(first))[:_MOST_ROOTS]
        parts = labels[faces[first]][:_MOST_ROOTS]
        twins = np.argwhere(np.triu(parts[:, None] == parts, 1))
        gaps = np.subtract(*roots[twins.T])
        gaps, axes = unit(gaps[norm(gaps) > 0]), np.linalg.eigh(np.cov(trunk.T))[1].T
        # A bent trunk mirrors itself across its bend, so an axis needs a pair along it.
        normals = np.r_[gaps, axes[(np.abs(gaps @ axes.T) > 0.8).any(axis=0) | (not len(gaps))]]
        clouds = [own - own.mean(axis=0) for own in (trunk, roots) if len(own)]
        sets = [(own[:: len(own) // 200 + 1], search_tree(own)) for own in clouds]

        def misfit(normal: np.ndarray) -> float:
            return sum(tree.query(reflected(own, normal))[0].mean() for own, tree in sets)

        return min(normals, key=misfit)
