"""Where exports take the parts from: the stored result, and the engine's finer one."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import bpy
import numpy as np

from ...engine import UNKNOWN, Result, Shape, label_points
from ...engine.render import ColourAt
from ...errors import CosegError
from ...parts import Colour
from ..appearance import Appearance
from ..pieces import Piece
from ..results import gather_result, result_objects
from ..shapes import SceneShape

MAX_SIZE = 8192  # of a map's longer side, and so of the images as read


class WouldOverwrite(CosegError):
    """Something of the user's is in the way. Nothing has been changed."""


@dataclass(frozen=True, eq=False)
class Detail:
    """What the engine knows beyond the faces. It holds until the shape changes."""

    analysed: Shape
    result: Result
    parts: Sequence[str]  # the model's


@dataclass(frozen=True, eq=False)
class Labels:
    """The parts of one shape."""

    parts: Sequence[str]
    colours: Sequence[Colour]
    faces: np.ndarray  # (F,) index into `parts`
    triangles: np.ndarray  # (T,) the same, of each face's triangles
    detail: Detail | None
    colour_at: ColourAt | None  # from the images themselves, not from the engine's smaller atlas

    def at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        """The part (n,) at surface points. A face that was changed since the run is one part."""
        whole = self.triangles[triangles]
        if self.detail is None:
            return whole
        analysed, result = self.detail.analysed, self.detail.result
        index = {part: i for i, part in enumerate(self.parts)}
        renumber = np.array([index.get(part, -1) for part in self.detail.parts], np.int16)
        unchanged = (renumber[result.faces] == self.faces)[analysed.mesh.face_of_triangle]
        fine = renumber[label_points(analysed, result, triangles, barycentric, self.colour_at)]
        return np.where(unchanged[triangles] & (fine >= 0), fine, whole)


def read_labels(pieces: list[Piece], detail: Detail | None) -> Labels:
    """The pieces must have been read with `trace`."""
    stored = gather_result(pieces)
    if stored is None or (stored.faces == UNKNOWN).any():
        raise CosegError("it has no parts, or has changed since it got them. Segment it first.")
    triangles = np.concatenate([stored.faces[piece.face_range][piece.faces] for piece in pieces])
    if detail is not None and len(detail.analysed.mesh.triangles) != len(triangles):
        raise CosegError("it has changed since it was segmented. Segment it again.")
    colour_at = None
    if detail is not None and detail.analysed.mesh.texture is not None:
        appearance = Appearance(pieces, MAX_SIZE)
        colour_at = appearance.colours_at if all(appearance.paints) else None
    return Labels(
        stored.parts, stored.colours, stored.faces, triangles.astype(np.int16), detail, colour_at
    )


def labelled_objects(shapes: Iterable[SceneShape]) -> list[bpy.types.Object]:
    """The objects whose meshes hold the shapes' results. Call it in Object Mode."""
    objects = [obj for shape in shapes for obj in result_objects(shape)]
    if not objects:
        raise CosegError("No shape has parts yet. Segment the shapes first.")
    return objects
