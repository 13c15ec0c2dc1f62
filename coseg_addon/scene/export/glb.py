"""GLB with one named node for each part."""

import json
import struct
import typing
from collections import defaultdict
from pathlib import Path

import bpy

from ...errors import CosegError
from ..attributes import set_materials
from ..temporary import temporary_data
from .assign import part_material
from .copies import Copy, alone_in_a_scene
from .editing import release_normals
from .labels import Labels
from .splitting import split

_HEADER = struct.Struct("<4sIII4s")  # magic, version, file length; the first chunk's length, type


def write_glb(copies: list[Copy], labels: Labels, path: Path) -> None:
    if "io_scene_gltf2" not in bpy.context.preferences.addons:
        raise CosegError("GLB needs Blender's glTF add-on. Enable it in Preferences > Add-ons.")
    with temporary_data() as keep:
        meshes, parts, plain = [], [], {}
        for copy in copies:
            for part, (mesh, faces) in split(copy.mesh.copy(), copy.parts).items():
                release_normals(keep(mesh))
                materials = list(copy.materials)
                if not any(materials) and not mesh.color_attributes:
                    if part not in plain:
                        plain[part] = keep(part_material(labels.parts[part], labels.colours[part]))
                    materials = [plain[part]] * len(materials)
                set_materials(mesh, materials, copy.slots[faces])
                meshes.append(mesh)
                parts.append(part)
        with alone_in_a_scene(meshes, keep) as names:
            bpy.ops.export_scene.gltf(
                filepath=str(path),
                export_format="GLB",
                use_active_scene=True,
                export_animations=False,
                export_skins=False,
                export_morph=False,
            )
    _forget_exporter_types()
    _name_nodes(path, dict(zip(names, parts, strict=True)), labels)


def _forget_exporter_types() -> None:
    """The exporter's annotations stay in the caches of `typing`, which outlive Python's shutdown
    once scipy.stats is loaded. They keep the bpy 4 module alive, and the process hangs at exit."""
    for clear in vars(typing)["_cleanups"]:
        clear()


def _name_nodes(path: Path, part_of_node: dict[str, int], labels: Labels) -> None:
    """Join each part's nodes under its full name, which Blender's own names cannot always hold."""
    data = path.read_bytes()
    magic, version, _, length, kind = _HEADER.unpack_from(data)
    document, rest = json.loads(data[_HEADER.size :][:length]), data[_HEADER.size + length :]
    primitives: dict[int, list[dict]] = defaultdict(list)
    for node in document["nodes"]:
        if "mesh" in node:
            primitives[part_of_node[node["name"]]] += document["meshes"][node["mesh"]]["primitives"]
    names = {part: labels.parts[part] for part in sorted(primitives)}
    document["meshes"] = [{"name": names[p], "primitives": primitives[p]} for p in names]
    document["nodes"] = [{"name": name, "mesh": i} for i, name in enumerate(names.values())]
    document["scenes"] = [{"name": path.stem, "nodes": list(range(len(names)))}]
    document["scene"] = 0
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    size = _HEADER.size + len(text) + len(rest)
    path.write_bytes(_HEADER.pack(magic, version, size, len(text), kind) + text + rest)
