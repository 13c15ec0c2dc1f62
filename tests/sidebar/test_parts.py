import bpy
import numpy as np
import pytest
from PIL import Image

from builders import BLUE, RED, add_grid, add_image, image_material, snapshot
from coseg_addon.scene.files.writing import FileOptions
from coseg_addon.scene.formats import WHOLE_PARTS
from coseg_addon.scene.shapes import find_shape
from coseg_addon.scene.storage.state import shape_state
from coseg_addon.sidebar import overview, session
from coseg_addon.sidebar.exporting import write_files
from flags import HALVES, IS_RIGHT, add_flags, parts_of, seed


def test_new_parts_get_distinct_names_and_colours(settings):
    for _ in range(3):
        bpy.ops.coseg.add_part(name=" leg ")
    settings.part_index = 0
    bpy.ops.coseg.remove_part()
    bpy.ops.coseg.add_part(name="leg")
    assert settings.parts.keys() == ["leg.001", "leg.002", "leg"]
    assert len({part.colour[:] for part in settings.parts}) == 3


def test_a_group_made_by_hand_becomes_a_part_and_others_can_be_adopted(settings):
    flag = bpy.data.objects[add_flags(1, seeded=0)[0]]
    flag.vertex_groups.new(name="seed:pole").add([0], 1, "REPLACE")
    flag.vertex_groups.new(name="tip").add([80], 1, "REPLACE")
    bpy.ops.coseg.adopt_group(group="tip")
    overview.refresh()
    markers = overview.read_for_viewport().markers["flag0"]
    assert sorted(settings.parts.keys()) == ["pole", "tip"]
    assert {m.part: m.points.round(2).tolist() for m in markers} == {
        "pole": [[0, 0, 0]],
        "tip": [[1, 1, 0]],
    }


def test_markers_follow_a_moved_shape_and_then_rest(flags):
    flag = bpy.data.objects["flag0"]
    flag.modifiers.new("Subdivision", "SUBSURF")
    for height in (0, 3):
        flag.location.z = height
        bpy.context.view_layer.update()
        overview.refresh()
        markers = overview.read_for_viewport().markers["flag0"]
        assert [marker.points[0, 2] for marker in markers] == pytest.approx([height] * 2)
    bpy.context.view_layer.update()
    assert not overview.current.stale and not overview.refresh().unread


def test_rename_recolour_and_merge_reach_every_shape(settings, flags):
    bpy.ops.coseg.segment()
    bpy.ops.object.select_all(action="DESELECT")
    add_grid("damaged").data["coseg"] = "{"
    settings.parts["left"].name = "right"
    assert settings.parts.keys() == ["right.001", "right"]
    settings.parts[0].name = "hoist"
    settings.parts["hoist"].colour = (0, 1, 0)
    assert set(parts_of("flag2")) == {"hoist", "right"}
    assert shape_state(find_shape("flag2")).colours["hoist"] == pytest.approx((0, 1, 0))

    seed("flag2", "right", face=7)  # the worker's model still has the old name
    session.finish()
    assert settings.parts.keys() == ["hoist", "right"]

    settings.part_index = 1
    bpy.ops.coseg.merge_part(into="hoist")
    assert settings.parts.keys() == ["hoist"]
    assert {part for name in flags for part in parts_of(name)} == {"hoist"}


def test_an_example_from_materials_labels_the_others(settings):
    names = add_flags(3, seeded=0)
    bpy.ops.coseg.take_example(source="MATERIALS")
    bpy.ops.coseg.suggest(count=5)
    assert sorted(overview.current.suggested) == names[1:]
    bpy.ops.coseg.segment()
    assert parts_of("flag2") == HALVES


def test_faces_assigned_in_edit_mode_keep_their_part(settings, flags):
    bpy.ops.coseg.segment()
    settings.part_index = settings.parts.find("left")
    bpy.ops.coseg.select_part()
    assert bpy.context.mode == "EDIT_MESH"
    settings.part_index = settings.parts.find("right")
    bpy.ops.coseg.assign_faces()
    session.finish()
    assert bpy.context.mode == "EDIT_MESH"
    assert set(parts_of("flag2")) == {"right"}


def test_exports_have_texel_detail_and_nothing_is_overwritten_unasked(flags, tmp_path):
    bpy.ops.coseg.segment()
    session.close()  # as after reopening the file
    options = {"directory": str(tmp_path), "formats": {"glb", "masks"}, "size": 8}
    steps = write_files(flags, tmp_path, FileOptions({"masks"}, size=8), WHOLE_PARTS)
    job = session.start(session.Job(steps))
    session.finish()
    assert job.message.splitlines()[1:] == []
    mask = np.array(Image.open(tmp_path / "flag2.mask.right.png").convert("L"))
    assert np.array_equal(mask.ravel() > 127, IS_RIGHT)
    with pytest.raises(RuntimeError, match="Overwrite"):
        bpy.ops.coseg.export(**options)
    bpy.ops.coseg.export(**options, overwrite=True)
    assert len(list(tmp_path.glob("*.glb"))) == 3
    with pytest.raises(RuntimeError, match="material"):
        bpy.ops.coseg.make_materials()


def test_removing_all_data_gives_back_the_file_as_it_was(settings):
    add_flags(2, seeded=0)
    before = snapshot(), bpy.data.meshes["flag0"].attributes.keys()
    seed("flag0", "left", face=0)
    seed("flag0", "right", face=7)
    bpy.ops.coseg.segment()
    settings.look = "PARTS"
    bpy.ops.coseg.remove_data()
    assert (snapshot(), bpy.data.meshes["flag0"].attributes.keys()) == before
    assert not bpy.data.objects["flag0"].vertex_groups
    assert not (bpy.context.scene.coseg.parts or bpy.context.scene.coseg.outcomes)


def test_a_border_through_faces_is_cut_and_then_made_into_groups_and_face_sets(settings):
    board = add_grid("board", side=1)
    pixels = np.tile(RED, (64, 64, 1))
    pixels[:, 48:] = BLUE
    board.data.materials.append(image_material(add_image(pixels)))
    board.select_set(True)
    settings.coverage = "EVERYTHING"
    for part, x in (("field", 0.3), ("stripe", 0.9)):
        points = [{"name": "", "location": (x, 0.5, 0)}]
        bpy.ops.coseg.add_seed(shape="board", part=part, points=points)
    bpy.ops.coseg.segment()
    bpy.ops.coseg.cut_faces()
    areas = np.array([face.area for face in board.data.polygons])
    assert areas @ (np.array(parts_of("board")) == "stripe") == pytest.approx(0.25, abs=0.02)
    bpy.ops.coseg.make_vertex_groups()
    bpy.ops.coseg.make_face_sets()
    assert {"field", "stripe"} <= set(board.vertex_groups.keys())
    assert len({face.value for face in board.data.attributes[".sculpt_face_set"].data}) == 2


@pytest.mark.parametrize(("method", "seeded"), [("yumer2014", 2), ("lv2012", 0)])
def test_the_papers_methods_can_be_chosen(settings, method, seeded):
    names = add_flags(2, seeded)
    if not seeded:  # lv2012 sees only form, so the right half gets pleats
        for vertex in (v for name in names for v in bpy.data.objects[name].data.vertices):
            vertex.co.z = 0.15 * (vertex.co.x > 0.5) * (round(8 * vertex.co.x) % 2)
        bpy.ops.coseg.take_example(source="MATERIALS")
    settings.method = method
    bpy.ops.coseg.segment()
    assert session.crew().model.facts.method == method
    assert set(parts_of("flag1")) == {"left", "right"}
