"""Between the faces that were analysed and the faces of the user's own meshes."""

from collections import defaultdict
from dataclasses import dataclass

import bpy
import numpy as np

from ...engine.arrays import TINY, components, tally
from ...engine.geometry.mesh import Mesh
from ...engine.labelling.annotation import UNKNOWN
from ..attributes import corner_faces, corner_vertices
from ..geometry import by_owner
from ..pieces import Piece
from ..shapes import has_own_mesh
from .copies import copy_of, matches, nearest_faces
from .record import RECORD, load_record

# Shares of the area. Within these, the majority's label is right for all copies of a face.
_MOST_UNTRACED = 0.02
_MOST_OUTVOTED = 0.05
_MOST_OUTVOTED_OF_A_PART = 0.3


@dataclass(frozen=True, eq=False)
class Vote:
    """How the analysed faces bear on those of an original mesh."""

    labels: np.ndarray  # (original faces,)
    faces: np.ndarray  # (n,) the analysed faces that are from this mesh
    origins: np.ndarray  # (n,) the original face of each
    areas: np.ndarray  # (n,)

    def mean(self, values: np.ndarray) -> np.ndarray:
        """Of values on all analysed faces, for each original face; 0 where none is from it."""
        count = len(self.labels)
        total = np.bincount(self.origins, values[self.faces] * self.areas, count)
        return total / np.maximum(np.bincount(self.origins, self.areas, count), TINY)


def by_mesh(pieces: list[Piece]) -> list[list[Piece]]:
    """The pieces of objects that share a mesh, together."""
    shared = defaultdict(list)
    for piece in pieces:
        shared[piece.owner.data if has_own_mesh(piece.owner) else piece.owner].append(piece)
    return list(shared.values())


def vote(pieces: list[Piece], geometry: Mesh, labels: np.ndarray) -> Vote | None:
    """Labels for the mesh that these pieces' owners share, or None if none can be right.

    An original face takes the label that most of its area has, say after subdivision. That will
    not do if its mirrored, arrayed or linked copies disagree, or if faces have no original.
    Original faces that a modifier hides are UNKNOWN.
    """
    if not has_own_mesh(pieces[0].owner):
        return None
    count = len(pieces[0].owner.data.polygons)
    faces = np.concatenate([np.arange(p.face_range.start, p.face_range.stop) for p in pieces])
    if len(pieces) == 1 and pieces[0].in_order:
        return Vote(labels[faces], faces, np.arange(count), np.ones(count))

    origins = np.concatenate([piece.origins() for piece in pieces])
    areas = geometry.face_areas()[faces]
    areas = areas / (areas.sum() + TINY) + 1e-15
    traced = (origins >= 0) & (origins < count)
    if areas[~traced].sum() > _MOST_UNTRACED or not traced.any():
        return None
    copies = _face_copies(pieces, origins)[traced]
    faces, origins, areas = faces[traced], origins[traced], areas[traced]
    of_copy = _majority(copies, labels[faces], areas, copies.max() + 1)[copies]
    chosen = _majority(origins, of_copy, areas, count)
    if disagree(of_copy, chosen[origins], areas):
        return None
    return Vote(chosen, faces, origins, areas)


def disagree(labels: np.ndarray, others: np.ndarray, areas: np.ndarray) -> bool:
    """Whether the others differ by more than ragged borders."""
    whole = np.bincount(labels - UNKNOWN, areas)
    lost = np.bincount(labels - UNKNOWN, areas * (labels != others))
    too_much = lost.sum() > _MOST_OUTVOTED * whole.sum()
    return bool(too_much or (lost > _MOST_OUTVOTED_OF_A_PART * whole).any())


def face_sources(
    pieces: list[Piece], stale_too: bool = False
) -> list[tuple[bpy.types.Object, np.ndarray, np.ndarray]]:
    """Each object that may hold face data, with analysed faces and its own face for each.

    Evaluated copies come before their owners. With `stale_too`, so do those whose faces differ now.
    """
    sources = []
    for owner, own in by_owner(pieces).items():
        faces = np.arange(own[0].first_face, own[-1].face_range.stop)
        if (copy := copy_of(owner)) and matches(copy, own):
            sources.append((copy, faces, faces - faces[0]))
        elif copy and stale_too and load_record(copy.data).example_parts:
            sources.append((copy, faces, nearest_faces(copy, own)))
        if owner.type == "MESH" and RECORD in owner.data:
            origins = np.concatenate([piece.origins() for piece in own])
            traced = (origins >= 0) & (origins < len(owner.data.polygons))
            sources.append((owner, faces[traced], origins[traced]))
    return sources


def _majority(groups: np.ndarray, labels: np.ndarray, areas: np.ndarray, count: int) -> np.ndarray:
    """UNKNOWN for a group with no members."""
    table = tally(groups, labels - UNKNOWN, areas, (count, labels.max() - UNKNOWN + 1))
    return table.argmax(axis=1) + UNKNOWN


def _face_copies(pieces: list[Piece], origins: np.ndarray) -> np.ndarray:
    """Numbers the faces such that those from one original that touch share a number."""
    firsts = np.cumsum([0] + [len(piece.mesh.polygons) for piece in pieces[:-1]])
    faces = np.concatenate([corner_faces(p.mesh) + n for p, n in zip(pieces, firsts, strict=True)])
    vertices = np.concatenate([corner_vertices(p.mesh) + p.first_vertex for p in pieces])
    keys = origins[faces].astype(np.int64) * (vertices.max() + 1) + vertices
    _, first, same = np.unique(keys, return_index=True, return_inverse=True)
    return components(np.c_[faces, faces[first][same]], len(origins))
