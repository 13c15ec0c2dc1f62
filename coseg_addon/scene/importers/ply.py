"""Stanford PLY, whose importer always drops duplicate and degenerate faces."""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO

import bpy
import numpy as np

from .faces import Faces, restore_faces

_CODES = {
    "char": "b", "int8": "b", "uchar": "B", "uint8": "B", "short": "h", "int16": "h",
    "ushort": "H", "uint16": "H", "int": "i", "int32": "i", "uint": "I", "uint32": "I",
    "float": "f", "float32": "f", "double": "d", "float64": "d",
}  # fmt: skip
_BYTE_ORDERS = {"binary_little_endian": "<", "binary_big_endian": ">", "ascii": ""}
_INDEX_LISTS = ("vertex_indices", "vertex_index")


@dataclass
class _Element:
    count: int
    # Each property's struct code, after that of its length if it is a list.
    properties: dict[str, str] = field(default_factory=dict)


def load_ply(path: Path) -> None:
    with path.open("rb") as file:
        byte_order, elements = _header(file)
        before = set(bpy.data.meshes)
        bpy.ops.wm.ply_import(filepath=str(path))
        if not (made := set(bpy.data.meshes) - before):
            raise ValueError("it is damaged or cut short")
        mesh = made.pop()
        if "face" in elements and len(mesh.polygons) < elements["face"].count:
            restore_faces(mesh, _faces(file, byte_order, elements), {})


def _header(file: BinaryIO) -> tuple[str, dict[str, _Element]]:
    byte_order, elements = "", {}
    for line in file:
        match line.decode("latin-1").split():
            case ["format", name, _]:
                byte_order = _BYTE_ORDERS[name]
            case ["element", name, count]:
                element = elements[name] = _Element(int(count))
            case ["property", "list", *types, name] | ["property", *types, name]:
                element.properties[name] = "".join(_CODES[word] for word in types)
            case ["end_header"]:
                return byte_order, elements
    raise ValueError("it has no PLY header")


def _faces(file: BinaryIO, byte_order: str, elements: dict[str, _Element]) -> Faces:
    words = iter(() if byte_order else file.read().split())

    def take(code: str, count: int) -> tuple:
        if not byte_order:
            return tuple(float(next(words)) for _ in range(count))
        layout = f"{byte_order}{count}{code}"
        return struct.unpack(layout, file.read(struct.calcsize(layout)))

    corners: list[float] = []
    sizes = []
    for name, element in elements.items():
        row = element.properties.values()
        if byte_order and all(len(codes) == 1 for codes in row):
            file.seek(element.count * struct.calcsize(byte_order + "".join(row)), 1)
            continue
        for _ in range(element.count):
            for property_name, codes in element.properties.items():
                values = take(codes[-1], int(take(codes[0], 1)[0]) if len(codes) > 1 else 1)
                if name == "face" and property_name in _INDEX_LISTS:
                    corners.extend(values)
                    sizes.append(len(values))
    return Faces(np.array(corners, np.int64), np.array(sizes))
