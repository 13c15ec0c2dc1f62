"""Baking emitted colour with Cycles, in a scene of its own."""

import bpy
import numpy as np

from ...errors import CosegError
from ..attributes import write_attribute
from ..quiet import quiet
from ..temporary import Keep, temporary_data
from .images import float_pixels

_ATLAS = "coseg_atlas"


def node_material(name: str) -> bpy.types.Material:
    """A new material with Blender's default nodes, which 5.0 and later add unasked."""
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    return material


def image_material(name: str, image: bpy.types.Image) -> bpy.types.Material:
    material = node_material(name)
    tree = material.node_tree
    texture = tree.nodes.active = tree.nodes.new("ShaderNodeTexImage")
    texture.image, texture.location = image, (-400, 300)
    shader = next(node for node in tree.nodes if node.type == "BSDF_PRINCIPLED")
    tree.links.new(texture.outputs["Color"], shader.inputs["Base Color"])
    return material


def emitting_material(keep: Keep) -> tuple[bpy.types.Material, bpy.types.NodeSocket]:
    """A temporary material, and the input for the colour that it emits."""
    material = keep(node_material("Coseg Bake"))
    tree = material.node_tree
    emission = tree.nodes.new("ShaderNodeEmission")
    tree.links.new(emission.outputs[0], tree.get_output_node("ALL").inputs["Surface"])
    return material, emission.inputs["Color"]


def bake_emission(obj: bpy.types.Object, uv: np.ndarray, width: int, height: int) -> np.ndarray:
    """Linear (height, width, 3), zero where nothing is, given (corners, 2) UV coordinates.

    The object, its mesh and its materials must all be temporary.
    """
    if "cycles" not in bpy.context.preferences.addons:
        raise CosegError("its texture needs Cycles. Enable Cycles in Preferences > Add-ons.")
    mesh = obj.data
    if not mesh.uv_layers:  # or the atlas would be the map that textures read
        write_attribute(mesh, "UVMap", "FLOAT2", "CORNER", np.zeros_like(uv))
        mesh.uv_layers[0].active_render = True
    write_attribute(mesh, _ATLAS, "FLOAT2", "CORNER", uv)
    with temporary_data() as keep:
        image = keep(
            bpy.data.images.new("Coseg Bake", width, height, float_buffer=True, is_data=True)
        )
        for material in set(mesh.materials):
            _aim_at(image, material)
        scene = keep(bpy.data.scenes.new("Coseg Bake"))
        scene.render.engine = "CYCLES"
        scene.cycles.samples = 1
        scene.cycles.use_denoising = scene.cycles.use_adaptive_sampling = False
        scene.collection.objects.link(obj)
        with (
            quiet(),
            bpy.context.temp_override(
                scene=scene,
                view_layer=scene.view_layers[0],
                object=obj,
                active_object=obj,
                selected_objects=[obj],
                selected_editable_objects=[obj],
            ),
        ):
            bpy.ops.object.bake(type="EMIT", margin=0, use_clear=False, uv_layer=_ATLAS)
        return float_pixels(image)[..., :3]


def _aim_at(image: bpy.types.Image, material: bpy.types.Material) -> None:
    material.cycles.emission_sampling = "NONE"  # or every triangle is prepared as a lamp
    nodes = material.node_tree.nodes
    target = nodes.get(_ATLAS) or nodes.new("ShaderNodeTexImage")
    target.name, target.image, target.select = _ATLAS, image, True
    nodes.active = target
