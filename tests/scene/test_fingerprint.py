import bpy
import numpy as np
import pytest
from PIL import Image

from builders import RED, add_cube, add_grid, base_colour, flat_material, image_material
from coseg_addon.scene.annotations.examples import example_from
from coseg_addon.scene.annotations.seeds import add_seed
from coseg_addon.scene.shapes import shape_of
from probes import write_by_rule
from reads import fingerprint


def model():
    """A textured and subdivided grid, with a flat child and a procedural one."""
    grid = bpy.context.view_layer.objects.active = add_grid()
    grid.data.materials.append(image_material())
    grid.modifiers.new("Finer", "SUBSURF")
    for name in ("Flat", "Procedural"):
        cube = add_cube(name, (3, 0, 0))
        cube.parent = grid
        cube.data.materials.append(flat_material(RED, name))
    material = bpy.data.materials["Procedural"]
    ramp = material.node_tree.nodes.new("ShaderNodeValToRGB")
    material.node_tree.links.new(ramp.outputs["Color"], base_colour(material))
    return grid


def node(material, name):
    return bpy.data.materials[material].node_tree.nodes[name]


def paint_a_pixel(_):
    bpy.data.images["Image"].pixels[0] = 0.1


def use_coseg(grid):
    add_seed(shape_of(grid), "a", (0.5, 0.5, 0))
    write_by_rule(grid, lambda x, y, z: x > 2)
    example_from(shape_of(grid), "RESULT")


CHANGES = {
    "vertex": lambda grid: setattr(grid.data.vertices[6].co, "z", 0.001),
    "turn": lambda grid: setattr(grid.rotation_euler, "x", 0.1),
    "child moved": lambda _: setattr(bpy.data.objects["Flat"].location, "y", 0.1),
    "modifier": lambda grid: setattr(grid.modifiers[0], "levels", 2),
    "uv": lambda grid: setattr(grid.data.uv_layers[0].uv[0], "vector", (0.1, 0.1)),
    "flat colour": lambda _: base_colour(bpy.data.materials["Flat"]).default_value.__setitem__(
        1, 1
    ),
    "pixel": paint_a_pixel,
    "wrapping": lambda _: setattr(node("Textured", "Image Texture"), "extension", "CLIP"),
    "node input": lambda _: setattr(node("Procedural", "Color Ramp").inputs[0], "default_value", 1),
    "ramp": lambda _: setattr(
        node("Procedural", "Color Ramp").color_ramp.elements[0], "position", 0.2
    ),
}
NO_CHANGES = {
    "coseg's data": use_coseg,
    "selection": lambda grid: setattr(grid.data.polygons[0], "select", False),
    "edit mode": lambda _: bpy.ops.object.mode_set(mode="EDIT"),
    "hiding": lambda grid: grid.hide_set(True),
    "name": lambda _: setattr(bpy.data.materials["Flat"], "name", "Other"),
    "node moved": lambda _: setattr(node("Procedural", "Color Ramp"), "location", (9, 9)),
    "roughness": lambda _: setattr(
        node("Procedural", "Principled BSDF").inputs["Roughness"], "default_value", 1
    ),
}


@pytest.mark.parametrize("name", CHANGES | NO_CHANGES)
def test_it_changes_exactly_when_the_reading_does(name):
    grid = model()
    before = fingerprint(shape_of(grid))
    (CHANGES | NO_CHANGES)[name](grid)
    grid.data.update()
    assert (fingerprint(shape_of(grid)) != before) == (name in CHANGES)


def test_moving_a_whole_shape_changes_nothing():
    parent, child = add_cube(), add_cube(location=(0.3, 0.7, 2))
    child.parent = parent
    before = fingerprint(shape_of(parent))
    parent.location = (123.456, -7.89, 0.1)
    assert fingerprint(shape_of(parent)) == before


def test_it_survives_reopening_but_not_a_new_image_file(tmp_path):
    Image.new("RGB", (4, 4), "red").save(tmp_path / "skin.png")
    grid = model()
    node("Textured", "Image Texture").image = bpy.data.images.load(str(tmp_path / "skin.png"))
    before = fingerprint(shape_of(grid))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "model.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "model.blend"))
    assert fingerprint(shape_of(bpy.data.objects["Grid"])) == before
    Image.fromarray(np.arange(48, dtype=np.uint8).reshape(4, 4, 3)).save(tmp_path / "skin.png")
    assert fingerprint(shape_of(bpy.data.objects["Grid"])) != before
