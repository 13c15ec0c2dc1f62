"""Wavefront OBJ, always as one object, since splitting it would reorder the faces."""

import codecs
import mmap
import re
from pathlib import Path

import bpy
import numpy as np

from ...folders import scratch_folder
from ..attributes import positions, read_attribute
from ..temporary import remove_blocks
from .faces import set_colours
from .links import find_file
from .outcome import Notes, own_origin

_BLOCK = 1 << 22
_LIBRARY = re.compile(rb"mtllib(?<!#mtllib)(?<!# mtllib)[ \t]+([^\r\n]*\S)")


def load_obj(path: Path, notes: Notes) -> None:
    """As it is, if Blender reads all of it right; otherwise from a mended copy."""
    libraries, plain, uses_materials = _libraries(path, notes)
    texts = [library.read_bytes() for library in libraries]
    materials = b"\n".join(
        line for text in texts for line in text.removeprefix(codecs.BOM_UTF8).splitlines()
    )
    names = re.findall(rb"(?m)^\s*newmtl\s+(.*\S)", materials)
    implied = [b"usemtl " + names[0]] if len(names) == 1 and not uses_materials else []
    plain &= not any(
        text.startswith(codecs.BOM_UTF8) or re.search(rb"\r[^\n]", text) for text in texts
    )
    obj = _import(path) if plain and not implied else None
    if obj is not None:
        mesh = obj.data
        if (
            _count_faces(path) != (len(mesh.polygons), len(mesh.loops))
            or own_origin(positions(mesh)).any()
        ):
            remove_blocks([obj, mesh, *filter(None, mesh.materials)])
            obj = None
    if obj is None:
        lines, origin = _mend(path.read_bytes())
        with scratch_folder() as folder:
            (folder / "mended.mtl").write_bytes(materials + b"\n")
            (folder / "mended.obj").write_bytes(
                b"\n".join([b"mtllib mended.mtl", *implied, *lines, b""])
            )
            obj = _import(folder / "mended.obj")
        if obj is not None:
            obj.location = origin[[0, 2, 1]] * (1, -1, 1)
    if obj is not None:
        _mend_colours(obj.data)


def _libraries(path: Path, notes: Notes) -> tuple[list[Path], bool, bool]:
    """Its material files; whether Blender finds just those; and whether a face uses a material."""
    if not path.stat().st_size:
        return [], True, False
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        lines = dict.fromkeys(found.decode(errors="replace") for found in _LIBRARY.findall(text))
        uses_materials = text.find(b"usemtl") >= 0
    namesake, found, plain = path.with_suffix(".mtl"), [], True
    for line in lines:
        several = re.findall(r"(?i)\S.*?\.mtl\b", line) or [line]
        for name in [line] if find_file(line, [path.parent]) else several:
            notes.files.append(library := find_file(name, [path.parent]) or path.parent / name)
            if library.is_file():
                found.append(library)
                plain &= library == path.parent / line
            elif not namesake.is_file():
                notes.warnings.append(
                    f"its material file {name!r} is missing, so grey is used. Put it back."
                )
    notes.files.append(namesake)  # Blender reads that too
    return list(dict.fromkeys(found + [namesake] * namesake.is_file())), plain, uses_materials


def _mend_colours(mesh: bpy.types.Mesh) -> None:
    """Blender takes vertex colours from 0 to 255 for sRGB that is far too bright."""
    for name in mesh.color_attributes.keys():  # noqa: SIM118
        linear = read_attribute(mesh, name)
        if linear is not None and linear.max(initial=0) > 4:
            set_colours(
                mesh, "POINT", np.rint(1.055 * linear[:, :3] ** (1 / 2.4) - 0.055).clip(0), name
            )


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


def _mend(text: bytes) -> tuple[list[bytes], np.ndarray]:
    """The lines, such that Blender finds no face invalid; and what was taken off each vertex."""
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
    vertices, origin = _near_origin(lists[b"v"])
    count = len(vertices)
    rest = [s if isinstance(s, bytes) else _face(s, vertices, count) for s in statements]
    return [*vertices, *lists[b"vt"], *lists[b"vn"], *rest], origin


def _near_origin(lines: list[bytes]) -> tuple[list[bytes], np.ndarray]:
    rows = [line.split() for line in lines]
    points = np.array([row[1:4] for row in rows], float).reshape(-1, 3)
    if (origin := own_origin(points)).any():
        moved = zip((points - origin).tolist(), rows, strict=True)
        lines = [b" ".join([b"v %r %r %r" % tuple(point), *row[4:]]) for point, row in moved]
    return lines, origin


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
