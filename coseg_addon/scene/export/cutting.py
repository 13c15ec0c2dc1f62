"""Cutting faces along the borders that run through them."""

from dataclasses import replace

import numpy as np

from ...errors import CosegError
from ..attributes import read_on_faces, remove_attribute, write_attribute
from ..geometry import join_pieces
from ..pieces import Piece, read_pieces
from ..results.faces import result_objects, store_result, stored_result
from ..shapes import SceneShape
from ..storage.groups import SEED_PREFIX
from ..storage.modes import object_mode
from .editing import (
    FORMER_FACE,
    PART,
    check_faces,
    corner_normals,
    hold_normals,
    release_normals,
    take_parts,
)
from .knife import cut_mesh
from .labels import Detail, Labels
from .outlines import Outline, trace

_TEXTURED_STEPS = 1000  # along the root of the shape's area: a texel or so of a 1024 px map
_PLAIN_STEPS = 300  # with no print to follow, finer cuts would only add faces


def find_outlines(pieces: list[Piece], labels: Labels) -> dict[Piece, list[Outline]]:
    """The outlines on each piece that has some."""
    mesh = join_pieces(pieces)
    textured = labels.detail is not None and labels.detail.analysed.mesh.texture is not None
    step = np.sqrt(mesh.triangle_areas().sum()) / (_TEXTURED_STEPS if textured else _PLAIN_STEPS)
    varied = np.flatnonzero(labels.varied)
    firsts = np.array([piece.first_triangle for piece in pieces])
    found: dict[Piece, list[Outline]] = {}
    for outline in trace(varied, mesh.vertices[mesh.triangles[varied]], step, labels.at):
        piece = pieces[np.searchsorted(firsts, outline.triangle, "right") - 1]
        found.setdefault(piece, []).append(outline)
    return found


def cut_faces(shape: SceneShape, detail: Detail) -> int:
    """Cut the shape's own meshes, and give the new faces their parts. Returns the faces added."""
    with object_mode(), read_pieces(shape) as pieces:
        labels = Labels(pieces, detail)
        outlines, holders = find_outlines(pieces, labels), result_objects(shape)
        for piece in outlines:
            if not piece.in_order or piece.owner not in holders:
                raise CosegError(
                    f"the faces of {piece.owner.name!r} come from a modifier, an instance or a "
                    "shared mesh. Make them its own (Object > Apply), segment, and cut again."
                )
            check_faces(piece.mesh, piece.owner.name)
        once = {piece.owner.data: piece for piece in outlines}.values()
        return sum(_cut_in_place(piece, outlines[piece], labels) for piece in once)


def _cut_in_place(piece: Piece, outlines: list[Outline], labels: Labels) -> int:
    mesh = piece.owner.data
    result = stored_result(mesh)
    assert result is not None
    seeds = {g.index for g in piece.owner.vertex_groups if g.name.startswith(SEED_PREFIX)}
    write_attribute(mesh, FORMER_FACE, "INT", "FACE", np.arange(len(mesh.polygons)))
    write_attribute(mesh, PART, "INT", "FACE", labels.faces[piece.face_range])
    hold_normals(mesh, corner_normals(mesh))
    try:
        cut_mesh(mesh, piece, outlines, labels.at, seeds)
    finally:
        release_normals(mesh)
        faces, origins = take_parts(mesh), read_on_faces(mesh, FORMER_FACE)
        remove_attribute(mesh, FORMER_FACE)
    cut = replace(result, faces=faces, confidence=result.confidence[origins])
    store_result(mesh, replace(cut, parts=labels.parts, colours=labels.colours))
    return len(faces) - len(result.faces)
