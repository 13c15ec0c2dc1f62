"""Where exports take the parts from: the stored result, and the engine's finer one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np

from ...engine import UNKNOWN, Mesh, Result, Shape
from ...engine.assembly.assembly import Assembly
from ...engine.assembly.instances import nearest_alike
from ...engine.labelling.texels import PointLabels
from ...errors import CosegError
from ..colour.appearance import Appearance
from ..formats import MAX_MAP_SIZE
from ..pieces import Piece
from ..results.faces import gather_result, result_objects
from ..shapes import COPY_MARK, SceneShape, is_copy


class WouldOverwrite(CosegError):
    """Something of the user's is in the way. Nothing has been changed."""


@dataclass(frozen=True, eq=False)
class Detail:
    """What the engine knows beyond the faces. It holds until the shape changes."""

    analysed: Shape
    result: Result
    parts: Sequence[str]  # the model's


class Labels:
    """The parts of one shape. Its pieces must stay valid."""

    def __init__(self, pieces: list[Piece], detail: Detail | None) -> None:
        stored = gather_result(pieces)
        if stored is None or (stored.faces == UNKNOWN).any():
            raise CosegError("it has no parts, or has changed since it got them. Segment it first.")
        self.parts, self.colours, self.faces = stored.parts, stored.colours, stored.faces
        self.detail, self._pieces = detail, pieces
        faces = self.faces.astype(np.int16)
        self._whole = np.concatenate([faces[piece.face_range][piece.faces] for piece in pieces])
        if detail is not None and len(detail.analysed.mesh.triangles) != len(self._whole):
            raise CosegError("it has changed since it was segmented. Segment it again.")

    def at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        """The index into `parts` (n,) at surface points."""
        labels = self._whole[triangles]
        if len(points := np.flatnonzero(self.varied[triangles])):
            fine = self._renumbering[self._fine.at(triangles[points], barycentric[points])]
            labels[points] = np.where(fine == UNKNOWN, labels[points], fine)
        return labels

    @cached_property
    def varied(self) -> np.ndarray:
        """(T,) where `at` may differ from `faces`: never on a face relabelled since the run."""
        if self.detail is None:
            return np.zeros(len(self._whole), bool)
        mesh, result = self.detail.analysed.mesh, self.detail.result
        faces = mesh.face_of_triangle
        middles = self._fine.at(np.arange(len(faces)), np.full((len(faces), 3), 1 / 3, np.float32))
        varied = self._fine.varied | (middles != result.faces[faces])
        return varied & (self._renumbering[result.faces] == self.faces)[faces]

    @cached_property
    def _renumbering(self) -> np.ndarray:
        assert self.detail is not None
        index = {part: i for i, part in enumerate(self.parts)}
        return np.array([index.get(part, UNKNOWN) for part in self.detail.parts], np.int16)

    @cached_property
    def _fine(self) -> PointLabels:
        """Colours come from the images themselves where they can, not from the smaller atlas."""
        assert self.detail is not None
        analysed, result = self.detail.analysed, self.detail.result
        appearance = Appearance(self._pieces, MAX_MAP_SIZE)
        readable = analysed.mesh.texture is not None and all(appearance.base_colours)
        return PointLabels(analysed, result, appearance.colours_at if readable else None)


class InstanceLabels:
    """A point belongs to its face's instance; or, within a face, to the nearest of its own part."""

    def __init__(self, labels: Labels, assembly: Assembly, mesh: Mesh) -> None:
        self._labels, self._assembly, self._mesh = labels, assembly, mesh

    def at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        mesh, assembly, parts = self._mesh, self._assembly, self._labels.at(triangles, barycentric)
        of_triangle = assembly.of_face[mesh.face_of_triangle]
        found = of_triangle[triangles]
        strays = np.flatnonzero(assembly.parts[found] != parts)
        centres = mesh.vertices[mesh.triangles].mean(axis=1)
        points = mesh.points_at(triangles[strays], barycentric[strays])
        near = nearest_alike(centres, assembly.parts[of_triangle], points, parts[strays])
        found[strays[near >= 0]] = of_triangle[near[near >= 0]]
        return found


def labelled_objects(shapes: Iterable[SceneShape]) -> list[bpy.types.Object]:
    """The objects whose meshes hold the shapes' results. Call it in Object Mode."""
    objects = [obj for shape in shapes for obj in result_objects(shape)]
    if copies := [obj for obj in objects if is_copy(obj)]:
        raise CosegError(
            f"The parts of {copies[0][COPY_MARK].name!r} are not on its own faces. Apply its "
            "modifiers and segment it again, or use Separate or Export."
        )
    if not objects:
        raise CosegError("No shape has parts yet. Segment the shapes first.")
    return objects
