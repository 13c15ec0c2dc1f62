"""STL, whose importer drops duplicate and degenerate triangles whatever its options."""

import re
from pathlib import Path

import bpy
import numpy as np

from ..temporary import remove_blocks
from .faces import Faces, add_object
from .outcome import Notes

_HEADER = 84
RECORD = np.dtype([("normal", "<f4", 3), ("corners", "<f4", (3, 3)), ("extra", "<u2")])


def load_stl(path: Path, notes: Notes) -> None:
    corners = _corners(path.read_bytes())
    if not len(corners):
        raise ValueError("it holds no triangles, or is cut short")
    if corners.dtype == np.float32:  # Blender reads text only in lower case and single precision
        bpy.ops.wm.stl_import(filepath=str(path))
        obj = bpy.context.view_layer.objects.active
        if len(obj.data.polygons) == len(corners) // 3:
            return
        remove_blocks([obj, obj.data])
    vertices, indices = np.unique(corners, axis=0, return_inverse=True)
    add_object(path.stem, vertices, Faces(indices.ravel(), np.full(len(corners) // 3, 3)))


def _corners(data: bytes) -> np.ndarray:
    """(3 T, 3). As in Blender, a file is binary if its length fits its count."""
    count = int.from_bytes(data[_HEADER - 4 : _HEADER], "little")
    if len(data) == _HEADER + count * RECORD.itemsize:
        return np.frombuffer(data, RECORD, count, _HEADER)["corners"].reshape(-1, 3)
    return np.array(re.findall(rb"(?i)[\r\n][ \t]*vertex\s+(\S+)\s+(\S+)\s+(\S+)", data), float)
