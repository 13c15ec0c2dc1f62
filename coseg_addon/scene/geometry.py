"""The pieces of a shape joined into one set of arrays."""

from collections import defaultdict

import bpy
import numpy as np

from ..engine.geometry.mesh import Mesh
from .pieces import Piece


def join_pieces(pieces: list[Piece]) -> Mesh:
    """Their geometry in world space, without appearance."""
    return Mesh(
        np.concatenate([piece.vertices() for piece in pieces]),
        np.concatenate([piece.triangles() + piece.first_vertex for piece in pieces]),
        np.concatenate([piece.faces + piece.first_face for piece in pieces]),
    )


def by_owner(pieces: list[Piece]) -> dict[bpy.types.Object, list[Piece]]:
    owned = defaultdict(list)
    for piece in pieces:
        owned[piece.owner].append(piece)
    return dict(owned)


def face_range(pieces: list[Piece]) -> slice:
    """The faces of consecutive pieces, such as one owner's."""
    return slice(pieces[0].first_face, pieces[-1].face_range.stop)


def number_materials(pieces: list[Piece]) -> tuple[list[bpy.types.Material | None], np.ndarray]:
    """The materials in use, each once, and (F,) every face's index among them."""
    numbers: dict[bpy.types.Material | None, int] = {}
    faces = []
    for piece in pieces:
        slots = piece.slots()
        table = np.zeros(len(piece.materials), np.int32)
        for slot in np.flatnonzero(np.bincount(slots)):
            table[slot] = numbers.setdefault(piece.materials[slot], len(numbers))
        faces.append(table[slots])
    return list(numbers), np.concatenate(faces)
