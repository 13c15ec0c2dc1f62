"""Binary PLY with the part and its colour on every face and vertex."""

import json
from dataclasses import replace
from pathlib import Path

import bmesh
import numpy as np

from ...engine.colour import to_bytes
from ..attributes import (
    corner_faces,
    corner_vertices,
    edited,
    face_sizes,
    positions,
    write_attribute,
)
from ..export.editing import PART, take_parts
from ..export.flattening import Flattened
from ..export.labels import Labels
from ..temporary import Keep

_MOST_CORNERS = 255  # importers expect a face's count in one byte
_TAG = "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty uchar part\n"


def write_ply(flat: Flattened, labels: Labels, offset: np.ndarray, path: Path, keep: Keep) -> None:
    """Blender's exporter would drop the faces' data, and blend the colours along each border."""
    flat = _without_huge_faces(flat, keep)
    mesh, parts, counts = flat.mesh, flat.parts, face_sizes(flat.mesh)
    # A vertex on a border is written once for each of its parts.
    keys = corner_vertices(mesh).astype(np.int64) * 256 + parts[corner_faces(mesh)]
    keys, corners = np.unique(keys, return_inverse=True)
    tags = np.c_[to_bytes(np.array(labels.colours)), np.arange(len(labels.parts), dtype=np.uint8)]
    kind, code = ("double", "<f8") if offset.any() else ("float", "<f4")
    vertices = np.c_[_bytes(positions(mesh)[keys // 256] + offset, code), tags[keys % 256]]

    header = "ply\nformat binary_little_endian 1.0\n"
    header += "".join(f"comment part {i} {json.dumps(p)}\n" for i, p in enumerate(labels.parts))
    header += f"element vertex {len(vertices)}\n"
    header += f"property {kind} x\nproperty {kind} y\nproperty {kind} z\n{_TAG}"
    header += f"element face {len(counts)}\n"
    header += f"property list uchar int vertex_indices\n{_TAG}end_header\n"
    faces = _rows(_bytes(counts, "u1"), corners, counts, tags[parts])
    path.write_bytes(header.encode() + vertices.tobytes() + faces.tobytes())


def _without_huge_faces(flat: Flattened, keep: Keep) -> Flattened:
    if face_sizes(flat.mesh).max() <= _MOST_CORNERS:
        return flat
    mesh = keep(flat.mesh.copy())
    write_attribute(mesh, PART, "INT", "FACE", flat.parts)
    with edited(mesh) as editor:
        huge = [face for face in editor.faces if len(face.verts) > _MOST_CORNERS]
        bmesh.ops.triangulate(editor, faces=huge)
    return replace(flat, mesh=mesh, parts=take_parts(mesh))


def _bytes(values: np.ndarray, code: str) -> np.ndarray:
    return np.ascontiguousarray(values, code).view(np.uint8).reshape(len(values), -1)


def _rows(
    heads: np.ndarray, corners: np.ndarray, counts: np.ndarray, tails: np.ndarray
) -> np.ndarray:
    """The bytes of each face in turn: its head, its `counts` corners, and its tail."""
    fields = heads, _bytes(corners, "<i4"), tails
    lengths = np.stack(np.broadcast_arrays(heads.shape[1], 4 * counts, tails.shape[1]), axis=1)
    field_of_byte = np.tile(np.arange(3, dtype=np.uint8), len(counts)).repeat(lengths.ravel())
    rows = np.empty(len(field_of_byte), np.uint8)
    for number, field in enumerate(fields):
        rows[field_of_byte == number] = field.ravel()
    return rows
