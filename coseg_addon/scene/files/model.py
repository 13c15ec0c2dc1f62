"""What the writers take: a mesh for each part or instance, in the shape's own space."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

import bpy
import numpy as np
from mathutils import Matrix

from ...engine.assembly.assembly import Assembly
from ...parts import Colour
from ..attributes import read_on_faces, set_materials
from ..export.assign import part_material
from ..quiet import quiet
from ..temporary import Keep


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    assembly: Assembly
    meshes: dict[int, bpy.types.Mesh]  # by group; temporary
    parts: Sequence[str]
    colours: Sequence[Colour]
    offset: np.ndarray  # (3,) to add to every point: zero, unless the model is far from its origin


@contextmanager
def in_a_scene(objects: Sequence[bpy.types.Object], keep: Keep) -> Iterator[None]:
    """Blender's exporters see only these objects."""
    scene = keep(bpy.data.scenes.new("Coseg Export"))
    for name in ("system", "scale_length"):
        setattr(scene.unit_settings, name, getattr(bpy.context.scene.unit_settings, name))
    for obj in objects:
        scene.collection.objects.link(obj)
    window = bpy.context.window
    shown = window and (window.scene, window.view_layer)
    alone = {
        "scene": scene,
        "view_layer": scene.view_layers[0],
        "active_object": None,
        "object": None,
    }
    try:
        with quiet(), bpy.context.temp_override(**alone):
            yield
    finally:
        if shown and window.scene != shown[0]:  # the glTF exporter shows the scene that it writes
            window.scene, window.view_layer = shown


def hierarchy(model: Model, keep: Keep) -> dict[bpy.types.Object, str]:
    """Objects on their pivots, under one root, each with the name that the file is to give it.

    A shape with no colours of its own gets the parts'.
    """
    assembly, plain = model.assembly, {}
    root = keep(bpy.data.objects.new("Coseg Export", None))
    root.location, names = model.offset, {root: model.name}
    hosts = {-1: (root, np.zeros(3))}
    for group in assembly.top_down:
        parent, origin = hosts[group] = hosts[assembly.parents[group]]
        if group not in model.meshes:
            continue
        mesh = keep(model.meshes[group].copy())
        pivot = assembly.pivots[group]
        part = assembly.parts[group]
        mesh.transform(Matrix.Translation(-pivot))
        if not any(mesh.materials) and not mesh.color_attributes:
            if part not in plain:
                plain[part] = keep(part_material(model.parts[part], model.colours[part]))
            set_materials(mesh, [plain[part]], 0 * read_on_faces(mesh, "material_index"))
        obj = keep(bpy.data.objects.new("Coseg Export", mesh))
        obj.parent, obj.location = parent, pivot - origin
        hosts[group], names[obj] = (obj, pivot), assembly.names[group]
    return names
