"""OBJ with one group for each part."""

import re
from collections import defaultdict
from pathlib import Path

import bpy
import numpy as np

from ..attributes import set_materials
from ..temporary import temporary_data
from .copies import Copy, alone_in_a_scene
from .editing import release_normals
from .labels import Labels
from .mtl import Look, write_mtl
from .names import safe_names


def write_obj(copies: list[Copy], labels: Labels, path: Path) -> list[str]:
    """Returns notes for the user.

    Blender's exporter has no groups of faces, but it sorts faces by material. So each pair of part
    and material gets a stand-in material, by which the file is then regrouped.
    """
    with temporary_data() as keep:
        meshes, meanings = [], {}
        for copy in copies:
            mesh = keep(copy.mesh.copy())
            release_normals(mesh)
            pairs = copy.parts * len(copy.materials) + copy.slots
            pairs, slots = np.unique(pairs, return_inverse=True)
            stand_ins = [keep(bpy.data.materials.new("CosegGroup")) for _ in pairs]
            for stand_in, pair in zip(stand_ins, pairs.tolist(), strict=True):
                part, slot = divmod(pair, len(copy.materials))
                plain = None if mesh.color_attributes else part
                meanings[stand_in.name] = part, copy.materials[slot] or plain
            set_materials(mesh, stand_ins, slots)
            meshes.append(mesh)
        coloured = any(mesh.color_attributes for mesh in meshes)
        with alone_in_a_scene(meshes, keep):
            bpy.ops.wm.obj_export(filepath=str(path), export_colors=coloured)

        looks = list(dict.fromkeys(look for _, look in meanings.values()))
        titles = [_title(look, labels) for look in looks]
        names = dict(zip(looks, safe_names(titles), strict=True))
        _regroup(path, meanings, names, safe_names(labels.parts))
        return write_mtl(names, labels, path.with_suffix(".mtl"), keep)


def _title(look: Look, labels: Labels) -> str:
    if look is None:
        return "vertex colours"
    return labels.parts[look] if isinstance(look, int) else look.name


def _regroup(
    path: Path, meanings: dict[str, tuple[int, Look]], names: dict[Look, str], groups: list[str]
) -> None:
    """All vertices first, then each part's faces in one run: importers split a repeated group."""
    _, *fields = re.split(rb"\n(mtllib|o|s|usemtl) (.*)", path.read_bytes().rstrip())
    vertices = []
    runs: dict[int, dict[tuple[Look, str], list[bytes]]] = defaultdict(lambda: defaultdict(list))
    state = {}
    for key, value, lines in zip(fields[::3], fields[1::3], fields[2::3], strict=True):
        state[key] = value.decode()
        if key == b"o":
            vertices.append(lines)
        elif lines:
            part, look = meanings[state[b"usemtl"]]
            runs[part][look, state[b"s"]].append(lines)
    with path.open("wb") as file:
        file.writelines([f"mtllib {path.stem}.mtl".encode(), *vertices])
        for part in sorted(runs):
            file.write(f"\ng {groups[part]}".encode())
            for (look, smooth), faces in runs[part].items():
                file.writelines([f"\nusemtl {names[look]}\ns {smooth}".encode(), *faces])
        file.write(b"\n")
