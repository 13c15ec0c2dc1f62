"""Whatever Coseg does, the user's data, renders and exports stay as they were."""

import bpy
import numpy as np
import pytest
from PIL import Image

from builders import RED, add_cube, add_grid, base_colour, flat_material, image_material, snapshot
from coseg_addon.errors import CosegError
from coseg_addon.scene.annotations.part_edits import remove_coseg_data
from coseg_addon.scene.annotations.seeds import add_seed
from coseg_addon.scene.colour import cycles
from coseg_addon.scene.importers import imported
from coseg_addon.scene.shapes import shape_of
from probes import mesh_of, run, write_by_rule
from reads import fingerprint, read_shape


def model():
    """One shape that takes every route: an image, Cycles, a modifier, and no material."""
    grid = bpy.context.view_layer.objects.active = add_grid()
    grid.data.materials.append(image_material())
    grid.data.uv_layers.new(name="Second")
    grid.vertex_groups.new(name="Weights").add([0, 1], 0.3, "REPLACE")
    grid.modifiers.new("Finer", "SUBSURF")
    grid.select_set(True)
    shaded, bare = add_cube("Shaded", (3, 0, 0)), add_cube("Bare", (-2, 0, 0))
    shaded.parent = bare.parent = grid
    material = flat_material(RED)
    shaded.data.materials.append(material)
    # With no colour attribute of the user's, this node would show Coseg's if it were the default.
    layer, invert = map(material.node_tree.nodes.new, ("ShaderNodeVertexColor", "ShaderNodeInvert"))
    material.node_tree.links.new(layer.outputs["Color"], invert.inputs["Color"])
    material.node_tree.links.new(invert.outputs["Color"], base_colour(material))
    return grid


def seed_and_run(grid):
    for part, point in (("a", (0.5, 0.5, 0)), ("b", (3, 0, 1)), ("c", (-2, 0, 1))):
        add_seed(shape_of(grid), part, point)
    fingerprint(shape_of(grid))
    assert set(run(grid)) == {"a", "b", "c"}


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT", "SCULPT"])
def test_a_run_changes_nothing_of_the_users(mode):
    grid = model()
    for settled in (mode, "OBJECT", mode):  # a mode adds attributes of its own, once
        bpy.ops.object.mode_set(mode=settled)
    before = snapshot()
    seed_and_run(grid)
    assert snapshot() == before
    assert grid.vertex_groups.active.name == "Weights"


def test_a_failed_run_changes_nothing():
    grid = model()
    bpy.data.objects["Bare"].data.vertices[0].co.x = np.nan
    before = snapshot()
    with pytest.raises(CosegError):
        seed_and_run(grid)
    assert snapshot() == before


def test_a_run_interrupted_during_the_bake_changes_nothing(monkeypatch):
    def interrupt_shading(image):
        raise KeyboardInterrupt

    monkeypatch.setattr(cycles, "float_pixels", interrupt_shading)
    grid = model()
    before = snapshot()
    with pytest.raises(KeyboardInterrupt):
        mesh_of(grid)
    assert snapshot() == before


def test_removing_cosegs_data_leaves_no_trace():
    grid = model()
    bpy.data.objects["Bare"].modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 2, 0)

    def everything():
        meshes = [
            (m.attributes.keys(), list(m.keys()), m.attributes.active_color_name)
            for m in bpy.data.meshes
        ]
        return snapshot(), meshes, grid.vertex_groups.keys()

    before = everything()
    add_seed(shape_of(grid), "a", (0.5, 0.5, 0))
    assert write_by_rule(grid, lambda x, y, z: y > 2), "it should need an evaluated copy"
    remove_coseg_data([shape_of(grid)])
    assert everything() == before


def test_renders_are_the_same_while_parts_are_shown(tmp_path):
    grid, scene = model(), bpy.context.scene
    bpy.data.objects["Bare"].modifiers.new("Array", "ARRAY").relative_offset_displace = (0, 1, 0)
    scene.camera = bpy.data.objects.new("Camera", bpy.data.cameras.new("Camera"))
    scene.camera.location = (0.5, 0, 12)
    sun = bpy.data.objects.new("Sun", bpy.data.lights.new("Sun", "SUN"))
    for obj in (scene.camera, sun):
        scene.collection.objects.link(obj)
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 48
    scene.render.filepath = str(tmp_path / "render.png")

    def render():
        bpy.ops.render.render(write_still=True)
        return np.array(Image.open(scene.render.filepath))

    before = render()
    assert write_by_rule(grid, lambda x, y, z: (y > 1.1) | (x > 3))
    assert before[..., :3].std() > 10
    np.testing.assert_array_equal(render(), before)


def exported_look(suffix, path):
    """What is seen on importing an export made with Blender's default options."""
    export = {".obj": bpy.ops.wm.obj_export, ".ply": bpy.ops.wm.ply_export}
    export |= {".glb": bpy.ops.export_scene.gltf, ".fbx": bpy.ops.export_scene.fbx}
    export[suffix](filepath=str(path.with_suffix(suffix)))
    with imported(path.with_suffix(suffix), "export") as model:
        mesh = model.shape.objects[0].data
        for layer in () if mesh.materials and suffix == ".fbx" else mesh.color_attributes:
            layer.name = layer.name.upper()  # or Coseg would know its own, and ignore them
        mesh = read_shape(model.shape).mesh
    count = len(mesh.triangles)
    colours = mesh.colours_at(np.arange(count), np.full((count, 3), 1 / 3))
    return np.ones((count, 3)) if colours is None else np.sort(colours, axis=0)


@pytest.mark.parametrize("material", [False, True])
@pytest.mark.parametrize("suffix", [".obj", ".glb", ".fbx", ".ply"])
def test_ordinary_exports_look_the_same(tmp_path, suffix, material):
    cube = add_cube()
    if material:
        cube.data.materials.append(flat_material(RED))
    before = exported_look(suffix, tmp_path / "before")
    write_by_rule(cube, lambda x, y, z: z > 0.9)
    np.testing.assert_allclose(exported_look(suffix, tmp_path / "after"), before, atol=0.01)
    assert cube.data.attributes.default_color_name != "coseg_color"
