"""GLB with one named node for each part or instance."""

import json
import struct
import typing
from pathlib import Path

import bpy

from ...errors import CosegError
from ..temporary import temporary_data
from .model import Model, hierarchy, in_a_scene

_HEADER = struct.Struct("<4sIII4s")  # magic, version, file length; the first chunk's length, type


def write_glb(model: Model, path: Path) -> None:
    if "io_scene_gltf2" not in bpy.context.preferences.addons:
        raise CosegError("GLB needs Blender's glTF add-on. Enable it in Preferences > Add-ons.")
    with temporary_data() as keep:
        objects = hierarchy(model, keep)
        names = {obj.name: name for obj, name in objects.items()}
        with in_a_scene(list(objects), keep):
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                export_format="GLB",
                use_active_scene=True,
                export_animations=False,
                export_skins=False,
                export_morph=False,
            )
    _forget_exporter_types()
    _name_nodes(path, names, model.name)


def _forget_exporter_types() -> None:
    """The exporter's annotations stay in the caches of `typing`, which outlive Python's shutdown
    once scipy.stats is loaded. They keep the bpy 4 module alive, and the process hangs at exit."""
    for clear in vars(typing)["_cleanups"]:
        clear()


def _name_nodes(path: Path, names: dict[str, str], scene: str) -> None:
    """Blender's own names may be taken, or too short."""
    data = path.read_bytes()
    magic, version, _, length, kind = _HEADER.unpack_from(data)
    document, rest = json.loads(data[_HEADER.size :][:length]), data[_HEADER.size + length :]
    for node in document["nodes"]:
        node["name"] = names[node["name"]]
        if "mesh" in node:
            document["meshes"][node["mesh"]]["name"] = node["name"]
    document["scenes"][0]["name"] = scene
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    size = _HEADER.size + len(text) + len(rest)
    path.write_bytes(_HEADER.pack(magic, version, size, len(text), kind) + text + rest)
