"""Binary PLY with the part and its colour on every face and vertex."""

import json
from dataclasses import replace
from pathlib import Path

import bmesh
import numpy as np

from ...engine.colour import to_bytes
from ..attributes import corner_faces, corner_vertices, face_sizes, positions, write_attribute
from ..temporary import Keep
from .copies import Copy
from .editing import PART, edited, take_parts
from .labels import Labels

_MOST_CORNERS = 255  # importers expect a face's count in one byte
_TAG = "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty uchar part\n"


def write_ply(copies: list[Copy], labels: Labels, path: Path, keep: Keep) -> None:
    """Blender's exporter would drop the faces' data, and blend the colours along each border."""
    copies = [_without_huge_faces(copy, keep) for copy in copies]
    places: list[np.ndarray] = []
    corners, sizes, vertex_parts = [], [], []
    for copy in copies:
        # A vertex on a border is written once for each of its parts.
        keys = (
            corner_vertices(copy.mesh).astype(np.int64) * 256 + copy.parts[corner_faces(copy.mesh)]
        )
        keys, index = np.unique(keys, return_inverse=True)
        corners.append(index + sum(map(len, places)))
        places.append(positions(copy.mesh)[keys // 256])
        vertex_parts.append(keys % 256)
        sizes.append(face_sizes(copy.mesh))
    tags = np.c_[to_bytes(np.array(labels.colours)), np.arange(len(labels.parts), dtype=np.uint8)]
    vertices = np.c_[_bytes(np.concatenate(places), "<f4"), tags[np.concatenate(vertex_parts)]]
    counts, parts = np.concatenate(sizes), np.concatenate([copy.parts for copy in copies])

    header = "ply\nformat binary_little_endian 1.0\n"
    header += "".join(f"comment part {i} {json.dumps(p)}\n" for i, p in enumerate(labels.parts))
    header += f"element vertex {len(vertices)}\n"
    header += f"property float x\nproperty float y\nproperty float z\n{_TAG}"
    header += f"element face {len(counts)}\n"
    header += f"property list uchar int vertex_indices\n{_TAG}end_header\n"
    faces = _rows(_bytes(counts, "u1"), np.concatenate(corners), counts, tags[parts])
    path.write_bytes(header.encode() + vertices.tobytes() + faces.tobytes())


def _without_huge_faces(copy: Copy, keep: Keep) -> Copy:
    if face_sizes(copy.mesh).max() <= _MOST_CORNERS:
        return copy
    mesh = keep(copy.mesh.copy())
    write_attribute(mesh, PART, "INT", "FACE", copy.parts)
    with edited(mesh) as editor:
        huge = [face for face in editor.faces if len(face.verts) > _MOST_CORNERS]
        bmesh.ops.triangulate(editor, faces=huge)
    return replace(copy, mesh=mesh, parts=take_parts(mesh))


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
