"""From Blender data to the arrays that the engine takes."""

from dataclasses import dataclass

from ..engine.mesh import Mesh
from .appearance import Appearance
from .bake import with_colour
from .geometry import by_owner, join_pieces
from .images import release
from .pieces import read_pieces
from .shapes import SceneShape


@dataclass(frozen=True, eq=False)
class Reading:
    mesh: Mesh  # in world space
    first_faces: tuple[tuple[str, int], ...]  # each object's name and its first face
    warnings: tuple[str, ...] = ()


def read_shape(shape: SceneShape, colour: bool = True) -> Reading:
    """The shape as the viewport shows it. Without `colour`, only its geometry."""
    with read_pieces(shape) as pieces:
        mesh = join_pieces(pieces)
        warnings: list[str] = []
        if colour:
            appearance = Appearance(pieces)
            mesh, warnings = with_colour(mesh, appearance)
            release(appearance.images)
        firsts = tuple((obj.name, own[0].first_face) for obj, own in by_owner(pieces).items())
        return Reading(mesh, firsts, tuple(warnings))
