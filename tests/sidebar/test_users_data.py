"""What the user made in a scene stays, and Blender's own exporters see nothing of Coseg's."""

import bpy
import pytest

from builders import GREEN, add_grid, base_colour, flat_material
from coseg_addon.scene.read.reading import reading
from coseg_addon.scene.shapes import find_shape
from flags import add_flags, parts_of
from reads import fingerprint


def test_attributes_with_names_like_cosegs_stay(settings):
    mine, flag = add_grid("Mine").data, bpy.data.meshes[add_flags(1, seeded=1)[0]]
    for mesh in (mine, flag):
        mesh.attributes.new("part:left", "FLOAT", "POINT")
        mesh.attributes.new("part:mine", "BOOLEAN", "FACE")
        mesh["cosegmentation"] = "mine"
    before = [sorted(mesh.attributes.keys()) for mesh in (mine, flag)]
    bpy.ops.coseg.segment()
    assert flag.attributes["part:left"].data_type == "FLOAT" and "part:left.part" in flag.attributes
    bpy.ops.coseg.remove_data()
    assert [sorted(mesh.attributes.keys()) for mesh in (mine, flag)] == before
    assert mine["cosegmentation"] == flag["cosegmentation"] == "mine"


def test_weights_painted_into_a_group_that_coseg_made_stay(flags):
    bpy.ops.coseg.segment()
    bpy.ops.coseg.make_vertex_groups()
    groups = bpy.data.objects["flag2"].vertex_groups
    groups["left"].add([0], 0.37, "REPLACE")
    bpy.ops.coseg.make_vertex_groups()
    assert groups["left"].weight(0) == pytest.approx(0.37)
    assert sorted(groups.keys()) == ["left", "left.part", "right"]


@pytest.fixture
def remeshed(settings):
    flag = bpy.data.objects[add_flags(1, seeded=1)[0]]
    flag.modifiers.new("Solidify", "SOLIDIFY").thickness = 0.2
    flag.modifiers.new("Remesh", "REMESH").voxel_size = 0.06
    return flag


def test_an_example_on_a_copy_outlasts_a_change_of_the_modifier(remeshed):
    bpy.ops.coseg.segment()
    bpy.ops.coseg.take_example(source="RESULT")
    bpy.ops.coseg.clear_seeds()
    remeshed.modifiers["Remesh"].voxel_size = 0.05
    bpy.ops.coseg.segment()
    assert set(parts_of("flag0")) == {"left", "right"}
    with reading(find_shape("flag0")) as read:
        assert read.annotation.labels.min() == 0


def test_exporters_write_neither_a_copy_nor_the_parts_colours(settings, remeshed, tmp_path):
    plain = add_grid("plain")
    plain.select_set(True)
    layer = plain.data.color_attributes.new("Col", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", [*GREEN, 1] * len(layer.data))
    plain.data.attributes.active_color_name = "Col"

    def exported():
        bpy.ops.wm.obj_export(filepath=str(tmp_path / "a.obj"), export_colors=True)
        bpy.ops.wm.ply_export(filepath=str(tmp_path / "a.ply"), ascii_format=True, export_uv=False)
        return [sorted((tmp_path / name).read_text().splitlines()) for name in ("a.obj", "a.ply")]

    before = exported()
    bpy.ops.coseg.segment()
    settings.look = "PARTS"
    assert "Coseg Copies" in bpy.data.collections
    assert exported() == before


def test_a_linked_object_does_not_come_back_beside_its_pieces(settings, tmp_path):
    add_flags(1, seeded=0)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "library.blend"))
    bpy.ops.wm.read_homefile(use_empty=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, linked):
        linked.objects = ["flag0"]
    bpy.context.scene.collection.objects.link(linked.objects[0])
    linked.objects[0].select_set(True)
    bpy.ops.coseg.find_parts(count=2)
    bpy.ops.coseg.separate()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "scene.blend"))
    assert sum(len(o.data.polygons) for o in bpy.context.scene.objects if o.data) == 64


def test_moving_the_empty_that_places_a_decal_needs_a_new_bake(settings):
    material, empty = flat_material(GREEN), bpy.data.objects.new("Projector", None)
    bpy.context.scene.collection.objects.link(empty)
    place = material.node_tree.nodes.new("ShaderNodeTexCoord")
    place.object = empty
    material.node_tree.links.new(place.outputs["Object"], base_colour(material))
    add_grid().data.materials.append(material)
    before = fingerprint(find_shape("Grid"))
    empty.scale.x = 2
    assert fingerprint(find_shape("Grid")) != before
