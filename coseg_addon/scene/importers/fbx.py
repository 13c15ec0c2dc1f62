"""FBX, binary or text."""

import re
from pathlib import Path

import bpy
import numpy as np

from .faces import keeping_faces
from .outcome import Notes


def load_fbx(path: Path, notes: Notes) -> None:
    if _is_binary(path):
        with keeping_faces():
            bpy.ops.import_scene.fbx(filepath=str(path))
    elif bpy.app.version >= (4, 5):
        before = set(bpy.data.meshes)
        bpy.ops.wm.fbx_import(filepath=str(path), validate_meshes=False)
        with keeping_faces():
            for mesh in set(bpy.data.meshes) - before:
                mesh.validate()
    else:
        raise ValueError("Blender reads FBX text only from 4.5 on; binary FBX works")


def fbx_axes(path: Path) -> tuple[np.ndarray, float]:
    """The turn (4, 4) from the file's axes to Blender's, and the metres in its unit."""
    settings = _settings(path)
    turn = np.diag([0.0, 0, 0, 1])
    for row, (name, default, sign) in enumerate((("Coord", 0, 1), ("Front", 2, -1), ("Up", 1, 1))):
        axis = int(settings.get(f"{name}Axis", default))
        turn[row, axis] = sign * settings.get(f"{name}AxisSign", 1)
    return turn, settings.get("UnitScaleFactor", 1) / 100


def _is_binary(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(18) == b"Kaydara FBX Binary"


def _settings(path: Path) -> dict[str, float]:
    if not _is_binary(path):
        pattern = r'"(\w+Axis|\w+AxisSign|UnitScaleFactor)",.*, *([-+\d.eE]+)'
        return {
            name: float(value) for name, value in re.findall(pattern, path.read_text("latin-1"))
        }
    from io_scene_fbx import parse_fbx

    sections = {element.id: element for element in parse_fbx.parse(str(path))[0].elems}
    table = next(e for e in sections[b"GlobalSettings"].elems if e.id == b"Properties70")
    return {entry.props[0].decode(): entry.props[-1] for entry in table.elems}
