"""OBJ with one group for each part."""

import re
from pathlib import Path

import bpy
import numpy as np

from ..temporary import temporary_data
from .copies import Copy, alone_in_a_scene, set_materials
from .editing import release_normals
from .labels import Labels
from .mtl import write_mtl
from .names import safe_names


def write_obj(copies: list[Copy], labels: Labels, path: Path) -> list[str]:
    """Returns notes for the user.

    Blender's exporter has no groups of faces, but it sorts faces by material. So each pair of part
    and material gets a stand-in material, whose line in the file is then rewritten.
    """
    with temporary_data() as keep:
        meshes, meanings = [], {}
        for copy in copies:
            mesh = keep(copy.mesh.copy())
            release_normals(mesh)
            pairs, slots = np.unique(copy.parts * len(copy.materials) + copy.slots, False, True)
            stand_ins = [keep(bpy.data.materials.new("CosegGroup")) for _ in pairs]
            for stand_in, pair in zip(stand_ins, pairs.tolist(), strict=True):
                part, slot = divmod(pair, len(copy.materials))
                meanings[stand_in.name.encode()] = part, copy.materials[slot] or part
            set_materials(mesh, stand_ins, slots)
            meshes.append(mesh)
        with alone_in_a_scene(meshes, keep):
            bpy.ops.wm.obj_export(
                filepath=str(path), export_materials=False, export_material_groups=True,
                export_colors=any(mesh.color_attributes for mesh in meshes),
            )  # fmt: skip

        looks = list(dict.fromkeys(look for _, look in meanings.values()))
        titles = [labels.parts[look] if isinstance(look, int) else look.name for look in looks]
        names, groups = dict(zip(looks, safe_names(titles), strict=True)), safe_names(labels.parts)

        def rewritten(line: re.Match[bytes]) -> bytes:
            if line[1] != b"usemtl":
                return b""
            part, look = meanings[line[2]]
            return f"\ng {groups[part]}\nusemtl {names[look]}".encode()

        library = path.with_suffix(".mtl")
        body = re.sub(rb"\n(o|g|usemtl) (.*)", rewritten, path.read_bytes())
        path.write_bytes(f"mtllib {library.name}\n".encode() + body)
        return write_mtl(names, labels, library, keep)
