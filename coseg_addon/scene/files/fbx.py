"""FBX with one named object for each part or instance, and its textures inside."""

import itertools
import re
import struct
from pathlib import Path

import bpy

from ...errors import CosegError
from ..storage.record import fitted_name
from ..temporary import temporary_data
from .model import Model, hierarchy, in_a_scene

_LETTERS = "~^`|{}[]<>!$&=+;"


def write_fbx(model: Model, path: Path) -> None:
    """The wanted names may be taken in the open file. So the objects get others of the same
    lengths, which can be swapped in the binary file without moving anything."""
    if "io_scene_fbx" not in bpy.context.preferences.addons:
        raise CosegError("FBX needs Blender's FBX add-on. Enable it in Preferences > Add-ons.")
    with temporary_data() as keep:
        objects, swaps = hierarchy(model, keep), {}
        for obj, name in objects.items():
            wanted = fitted_name("", name).encode()
            choices = map("".join, itertools.product(_LETTERS, repeat=len(wanted)))
            obj.name = next(choice for choice in choices if choice not in bpy.data.objects)
            swaps[_stored(obj.name.encode())] = _stored(wanted)
        with in_a_scene(list(objects), keep):
            bpy.ops.export_scene.fbx(
                filepath=str(path), bake_anim=False, path_mode="COPY", embed_textures=True
            )
    pattern = b"|".join(map(re.escape, swaps))
    path.write_bytes(re.sub(pattern, lambda found: swaps[found[0]], path.read_bytes()))


def _stored(name: bytes) -> bytes:
    return b"S" + struct.pack("<I", len(name) + 7) + name + b"\x00\x01Model"
