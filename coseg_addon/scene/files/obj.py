"""OBJ with one group for each part or instance."""

import re
from pathlib import Path

import bpy
import numpy as np

from ..attributes import read_on_faces, set_materials
from ..export.flattening import use_textures_uvs
from ..temporary import temporary_data
from .model import Model, in_a_scene
from .mtl import Finish, write_mtl
from .names import safe_names


def write_obj(model: Model, path: Path) -> list[str]:
    """Returns notes for the user. Blender writes stand-in names, which are then replaced."""
    assembly = model.assembly
    with temporary_data() as keep:
        groups: dict[bpy.types.Object, str] = {}
        stand_ins: dict[Finish, bpy.types.Material] = {}
        for group, name in enumerate(safe_names(assembly.names)):
            if group not in model.meshes:
                continue
            mesh = keep(model.meshes[group].copy())
            use_textures_uvs(mesh)
            plain = None if mesh.color_attributes else int(assembly.parts[group])
            used, slots = np.unique(read_on_faces(mesh, "material_index"), return_inverse=True)
            finishes = [
                (mesh.materials[slot] if mesh.materials else None) or plain for slot in used
            ]
            for finish in finishes:
                stand_ins[finish] = stand_ins.get(finish) or keep(
                    bpy.data.materials.new("CosegFinish")
                )
            set_materials(mesh, [stand_ins[finish] for finish in finishes], slots)
            groups[keep(bpy.data.objects.new("CosegGroup", mesh))] = name
        with in_a_scene(list(groups), keep):
            coloured = any(obj.data.color_attributes for obj in groups)
            bpy.ops.wm.obj_export(filepath=str(path), export_colors=coloured)

        names = dict(
            zip(stand_ins, safe_names(_title(own, model) for own in stand_ins), strict=True)
        )
        lines = {f"o {obj.name}": f"g {name}" for obj, name in groups.items()}
        lines |= {
            f"usemtl {own.name}": f"usemtl {names[finish]}" for finish, own in stand_ins.items()
        }
        text = re.sub(
            r"\n(?:o|usemtl) .*", lambda line: "\n" + lines[line[0][1:]], path.read_text("utf-8")
        )
        text = re.sub(r"\nmtllib .*", lambda _: f"\nmtllib {path.stem}.mtl", text, count=1)
        path.write_text(_moved(text, model.offset[[0, 2, 1]] * (1, 1, -1)), "utf-8", newline="\n")
        return write_mtl(names, model.colours, path.with_suffix(".mtl"), keep)


def _title(finish: Finish, model: Model) -> str:
    if finish is None:
        return "vertex colours"
    return model.parts[finish] if isinstance(finish, int) else finish.name


def _moved(text: str, offset: np.ndarray) -> str:
    """In double precision, which Blender lacks."""

    def vertex(line: re.Match[str]) -> str:
        return "\nv {:.6f} {:.6f} {:.6f}".format(*np.array(line.groups(), float) + offset)

    return re.sub(r"\nv (\S+) (\S+) (\S+)", vertex, text) if offset.any() else text
