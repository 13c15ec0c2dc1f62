"""From Blender data to what the engine takes, with one read of a shape's meshes."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from ...engine.geometry.mesh import Mesh
from ...engine.labelling.annotation import Annotation
from ..annotations.examples import gather_example
from ..annotations.locating import locate_seeds
from ..colour.appearance import Appearance
from ..colour.bake import with_colour
from ..colour.images import release
from ..geometry import by_owner, join_pieces
from ..pieces import Piece, read_pieces
from ..shapes import SceneShape
from ..storage.state import shape_state
from .fingerprint import fingerprint


class Reading:
    """The shape as the viewport shows it, in world space. Each thing is found when asked for."""

    def __init__(self, shape: SceneShape, pieces: list[Piece]) -> None:
        self.shape, self.pieces = shape, pieces

    @cached_property
    def geometry(self) -> Mesh:
        return join_pieces(self.pieces)

    @cached_property
    def appearance(self) -> Appearance:
        return Appearance(self.pieces)

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.appearance)

    @cached_property
    def annotation(self) -> Annotation:
        if not shape_state(self.shape).has_data:
            return Annotation()
        seeds = tuple(own.seed for own in locate_seeds(self.pieces, self.geometry))
        return Annotation(seeds, *gather_example(self.pieces))

    @property
    def first_faces(self) -> tuple[tuple[str, int], ...]:
        """Each object's name and its first face."""
        return tuple((obj.name, own[0].first_face) for obj, own in by_owner(self.pieces).items())

    @property
    def warnings(self) -> tuple[str, ...]:
        return tuple(self.appearance.warnings)

    def coloured(self) -> Mesh:
        return with_colour(self.geometry, self.appearance)


@contextmanager
def reading(shape: SceneShape) -> Iterator[Reading]:
    """Valid inside the block."""
    with read_pieces(shape) as pieces:
        read = Reading(shape, pieces)
        yield read
        if "appearance" in vars(read):
            release(read.appearance.images)
