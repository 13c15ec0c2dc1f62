"""What the user has said about a shape in Blender, without its appearance."""

from ..engine.annotation import Annotation
from .examples import gather_example
from .geometry import join_pieces
from .pieces import read_pieces
from .shapes import SceneShape
from .spots import find_spots
from .state import shape_state


def read_annotation(shape: SceneShape) -> Annotation:
    """Seeds and example, for the triangles and faces of `read_shape`."""
    state = shape_state(shape)
    if not (state.seed_parts or state.example_parts or state.problem):
        return Annotation()
    with read_pieces(shape, trace=True) as pieces:
        spots = find_spots(pieces, join_pieces(pieces))
        return Annotation(tuple(spot.seed for spot in spots), *gather_example(pieces))


def annotated_parts(shape: SceneShape) -> tuple[str, ...]:
    """Unlike `shape_state`, it leaves out empty seed groups."""
    return read_annotation(shape).parts
