"""Wavefront OBJ, always as one object, since splitting it would reorder the faces."""

import codecs
import re
import tempfile
from pathlib import Path

import bpy
import numpy as np

from ..temporary import remove_blocks

_BLOCK = 1 << 22


def load_obj(path: Path) -> None:
    obj = _import(path)
    if obj is None or _count_faces(path) == (len(obj.data.polygons), len(obj.data.loops)):
        return
    with tempfile.TemporaryDirectory() as folder:
        mended = Path(folder, "mended.obj")
        mended.write_bytes(b"\n".join([*_mend(path.read_bytes()), b""]))
        whole = _import(mended)
    if whole is None:
        return
    # The copy cannot find the material library, but has the same slots.
    blanks = list(whole.data.materials)
    for slot, material in enumerate(obj.data.materials[: len(blanks)]):
        whole.data.materials[slot] = material
    remove_blocks([obj, obj.data, *(m for m in blanks if m and not m.users)])


def _import(path: Path) -> bpy.types.Object | None:
    before = set(bpy.data.objects)
    bpy.ops.wm.obj_import(filepath=str(path), use_split_objects=False, validate_meshes=False)
    return next((obj for obj in set(bpy.data.objects) - before if obj.type == "MESH"), None)


def _count_faces(path: Path) -> tuple[int, int]:
    """Faces and corners. If Blender has as many of both, it has dropped and split none."""
    faces = corners = 0
    with path.open("rb") as file:
        if file.read(3) == codecs.BOM_UTF8:
            return -1, -1  # Blender skips the line that it is on, which may be the first vertex
        file.seek(0)
        while block := file.read(_BLOCK) + file.readline():
            text = np.frombuffer(b"\n" + block + b"\n", np.uint8)
            blank = text <= ord(" ")
            words = np.flatnonzero(blank[:-1] > blank[1:]) + 1
            firsts = np.searchsorted(words, np.flatnonzero(text == ord("\n")))
            lengths = np.diff(firsts)
            keywords = words[firsts[:-1][lengths > 0]]
            is_face = (text[keywords] == ord("f")) & blank[keywords + 1]
            faces += int(is_face.sum())
            corners += int((lengths[lengths > 0][is_face] - 1).sum())
    return faces, corners


def _mend(text: bytes) -> list[bytes]:
    """The file's lines, vertices first, such that Blender finds no face invalid."""
    lists: dict[bytes, list[bytes]] = {b"v": [], b"vt": [], b"vn": []}
    statements: list[bytes | list[list[bytes]]] = []
    for line in re.sub(rb"\\[ \t\r]*\n", b" ", text.removeprefix(codecs.BOM_UTF8)).splitlines():
        keyword, *words = line.partition(b"#")[0].split() or [b""]
        if keyword in lists:
            lists[keyword].append(line)
        elif keyword == b"f":
            counts = [len(lines) for lines in lists.values()]
            statements.append([_absolute(word, counts) for word in words])
        elif keyword != b"mtllib":
            statements.append(line)
    vertices, count = lists[b"v"], len(lists[b"v"])
    rest = [s if isinstance(s, bytes) else _face(s, vertices, count) for s in statements]
    return [*vertices, *lists[b"vt"], *lists[b"vn"], *rest]


def _absolute(corner: bytes, counts: list[int]) -> list[bytes]:
    """Negative indices count back from the last vertex, UV or normal so far."""
    return [
        b"%d" % (count + 1 + int(index)) if index.startswith(b"-") else index
        for index, count in zip(corner.split(b"/"), counts, strict=False)
    ]


def _face(corners: list[list[bytes]], vertices: list[bytes], count: int) -> bytes:
    """A valid face in the same place. It may append copies to the `count` vertices."""
    corners = [c for c in corners if c[0].isdigit() and 0 < int(c[0]) <= count] or [[b"1"]]
    words, seen = [], set()
    for vertex, *others in corners + corners[-1:] * (3 - len(corners)):
        index = int(vertex)
        if index in seen:
            vertices.append(vertices[index - 1])
            index = len(vertices)
        seen.add(index)
        words.append(b"/".join([b"%d" % index, *others]))
    return b" ".join([b"f", *words])
