"""Stanford PLY. Blender's importer drops odd faces, and ignores textures and colours on faces."""

import itertools
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import bpy
import numpy as np

from ..attributes import corner_faces, corner_vertices, positions, write_attribute
from ..colour.cycles import image_material
from .faces import Faces, restore_faces, set_colours
from .outcome import Notes, own_origin

_CODES = {
    "char": "i1", "int8": "i1", "uchar": "u1", "uint8": "u1", "short": "i2", "int16": "i2",
    "ushort": "u2", "uint16": "u2", "int": "i4", "int32": "i4", "uint": "u4", "uint32": "u4",
    "float": "f4", "float32": "f4", "double": "f8", "float64": "f8",
}  # fmt: skip
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": ""}
_RGB = ("red", "green", "blue")
_OTHER_UVS = (("u", "v"), ("texture_u", "texture_v"))  # Blender reads s and t

Columns = dict[str, np.ndarray]  # a list has its values end to end, and its lengths as "#name"


@dataclass
class _Element:
    count: int
    # Each property's type, after that of its length if it is a list.
    properties: dict[str, list[str]] = field(default_factory=dict)


@dataclass
class _Header:
    byte_order: str = ""
    elements: dict[str, _Element] = field(default_factory=dict)
    textures: list[str] = field(default_factory=list)


def load_ply(path: Path, notes: Notes) -> None:
    with path.open("rb") as file:
        header, before = _header(file), set(bpy.data.objects)
        bpy.ops.wm.ply_import(filepath=str(path))
        if not (made := set(bpy.data.objects) - before):
            raise ValueError("it is damaged or cut short")
        obj, face = made.pop(), header.elements.get("face", _Element(0))
        mesh = obj.data
        dropped, far = len(mesh.polygons) < face.count, own_origin(positions(mesh)).any()
        if not face.count or not (dropped or far or header.textures or "red" in face.properties):
            return
        elements = _elements(file.read(), header)
    points, faces = elements["vertex"], elements["face"]
    if far:
        vertices = np.c_[points["x"], points["y"], points["z"]].astype(float)
        obj.location = origin = own_origin(vertices)
        write_attribute(mesh, "position", "FLOAT_VECTOR", "POINT", vertices - origin)
    indices = "vertex_indices" if "vertex_indices" in faces else "vertex_index"
    listed = Faces(faces[indices].astype(np.int64), faces[f"#{indices}"].astype(np.int64))
    if dropped:
        restore_faces(mesh, listed, {})
    if all(name in faces for name in _RGB) and not mesh.color_attributes:
        set_colours(
            mesh, "CORNER", np.transpose([faces[name] for name in _RGB])[corner_faces(mesh)]
        )
    if header.textures:
        _add_uv(mesh, points, faces)
        _add_textures(mesh, header.textures, faces.get("texnumber"), notes)
    mesh.update()


def _add_uv(mesh: bpy.types.Mesh, points: Columns, faces: Columns) -> None:
    pairs = (np.c_[points[u], points[v]] for u, v in _OTHER_UVS if u in points and v in points)
    if len(faces.get("texcoord", ())):
        counts, owner = faces["#texcoord"].astype(np.intp) // 2, corner_faces(mesh)
        place = np.arange(len(owner)) - np.searchsorted(owner, owner)
        corners = (counts.cumsum() - counts)[owner] + np.minimum(place, counts[owner] - 1)
        uv = faces["texcoord"].reshape(-1, 2)[corners]
    elif (of_vertex := next(pairs, None)) is not None:
        uv = of_vertex.take(corner_vertices(mesh), axis=0, mode="clip")
    else:
        return
    write_attribute(
        mesh, (mesh.uv_layers.active or mesh.uv_layers.new()).name, "FLOAT2", "CORNER", uv
    )


def _add_textures(
    mesh: bpy.types.Mesh, names: list[str], slots: np.ndarray | None, notes: Notes
) -> None:
    if not mesh.uv_layers:
        notes.warnings.append(
            f"it names the texture {names[0]!r} but has no UVs. Export it with them."
        )
        return
    for name in names:
        image = bpy.data.images.new(Path(name).name, 1, 1)
        image.source, image.filepath = "FILE", name  # found with the images of any other format
        mesh.materials.append(image_material(Path(name).stem, image))
    if slots is not None:
        write_attribute(mesh, "material_index", "INT", "FACE", slots.clip(0))


def _header(file: BinaryIO) -> _Header:
    header = _Header()
    for line in file:
        match line.decode(errors="replace").split():
            case ["format", name, _]:
                header.byte_order = _BYTE_ORDERS[name]
            case ["comment", word, *name] if word.lower() == "texturefile" and name:
                header.textures.append(" ".join(name))
            case ["element", name, count]:
                element = header.elements[name] = _Element(int(count))
            case ["property", "list", *types, name] | ["property", *types, name]:
                element.properties[name] = [_CODES[word] for word in types]
            case ["end_header"]:
                return header
    raise ValueError("it has no PLY header")


def _elements(body: bytes, header: _Header) -> dict[str, Columns]:
    """Text is read as if it were binary, with every value a double."""
    body = body if header.byte_order else np.array(body.split(), float).tobytes()
    found, at = {}, 0
    for name, element in header.elements.items():
        types = {
            key: [
                np.dtype(header.byte_order + code if header.byte_order else float) for code in codes
            ]
            for key, codes in element.properties.items()
        }
        runs, left, most = [], element.count, element.count
        while left:
            runs.append(run := _run(body, at, types, min(left, most)))
            at, left, most = at + run.nbytes, left - len(run), 2 * len(run) + 16
        names = itertools.chain(types, (f"#{key}" for key, own in types.items() if len(own) > 1))
        found[name] = {
            key: np.concatenate([run[key].ravel() for run in runs]) for key in names if runs
        }
    return found


def _run(body: bytes, at: int, types: dict[str, list[np.dtype]], most: int) -> np.ndarray:
    """The next rows, for as long as their lists are as long as the first one's."""
    layout: list[tuple] = []
    for key, (*counter, value) in types.items():
        if counter:
            length = int(np.frombuffer(body, counter[0], 1, at + np.dtype(layout).itemsize)[0])
            layout += [(f"#{key}", counter[0]), (key, value, (length,))]
        else:
            layout.append((key, value))
    row = np.dtype(layout)
    rows = np.frombuffer(body, row, max(min(most, (len(body) - at) // row.itemsize), 1), at)
    differs = [rows[key] != rows[key][0] for key, *_ in layout if key.startswith("#")]
    return rows[: np.append(np.any(differs, axis=0), True).argmax()] if differs else rows
