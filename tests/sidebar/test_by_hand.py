"""Find Parts, and edits by hand. The window test drives the same tools with the mouse."""

import bpy
import numpy as np
import pytest

from builders import add_cube
from coseg_addon.scene.attributes import read_attribute, write_attribute
from coseg_addon.scene.shapes import find_shape
from coseg_addon.sidebar import by_hand, overview, run, session, updates, viewport
from flags import HALVES, IS_RIGHT, SIDE, add_flags, parts_of, seed


def give(name, face, part):
    by_hand.give_faces(find_shape(name), np.arange(SIDE**2) == face, part)
    updates.note_edit(name, relabel=False)
    session.finish()


def test_an_edit_changes_only_what_it_touches_and_survives_a_run(flags):
    bpy.ops.coseg.segment()
    give("flag2", 9, "right")
    assert parts_of("flag2") == [*HALVES[:9], "right", *HALVES[10:]]
    bpy.ops.coseg.segment()
    assert parts_of("flag2")[9] == "right"


def test_an_edit_teaches_the_other_shapes_and_the_list_marks_them(settings):
    names = add_flags(3, seeded=0)
    for part, faces in (("left", ~IS_RIGHT), ("right", IS_RIGHT)):
        by_hand.give_faces(find_shape("flag0"), faces, part)
    bpy.ops.coseg.segment()
    assert parts_of("flag2") == HALVES
    by_hand.give_faces(find_shape("flag0"), IS_RIGHT, "fly")
    updates.note_edit("flag0", relabel=False)
    session.finish()
    assert [set(parts_of(name)) for name in names] == [{"left", "fly"}] * 3
    assert settings.outcomes["flag2"].changed == pytest.approx(0.5)


def test_the_fill_tools_sizes_go_from_one_face_by_way_of_the_material_to_all(settings):
    add_flags(1, seeded=0)
    tint = by_hand.fresh_tint(find_shape("flag0"))
    session.start(session.Job(by_hand.fetch_regions("flag0")))
    session.finish()
    regions = []
    for reach in range(-8, 9):
        bpy.context.window_manager.coseg.reach = reach
        regions.append(by_hand.region_at(tint, 9))
    sizes = [region.sum() for region in regions]
    assert sizes == sorted(sizes) and (sizes[0], sizes[-1]) == (1, SIDE**2)
    assert any((region == ~IS_RIGHT).all() for region in regions)


def test_growing_acts_on_the_active_part_of_the_active_shape(settings, flags):
    bpy.ops.coseg.segment()
    settings.part_index = settings.parts.find("left")
    bpy.ops.coseg.edit_part(edit="GROW")
    session.finish()
    assert parts_of("flag0").count("left") == SIDE * (SIDE // 2 + 1)


def test_an_edit_of_a_face_map_is_kept_as_a_correction(flags):
    bpy.ops.coseg.segment()
    mesh = bpy.data.meshes["flag2"]
    edited = read_attribute(mesh, "part:right") | (np.arange(SIDE**2) == 9)
    write_attribute(mesh, "part:right", "BOOLEAN", "FACE", edited)
    for _ in range(2):
        bpy.ops.coseg.segment()
        assert parts_of("flag2")[9] == "right"


def test_found_parts_follow_the_slider_without_a_run_and_are_ordinary(settings, monkeypatch):
    names = add_flags(5, seeded=0)
    bpy.ops.coseg.find_parts()
    with monkeypatch.context() as patch:
        patch.delattr(run.SceneRun, "prepare")
        levels = []
        for count in (1, 4, 2):
            settings.part_count = count
            levels.append(parts_of("flag4"))
    assert set(levels[0]) == {"part_1"}
    assert len(set(zip(levels[1], levels[2], strict=True))) == len(set(levels[1]))
    settings.parts[levels[2][0]].name = "left"
    settings.parts[levels[2][-1]].name = "right"
    bpy.ops.coseg.segment()
    assert [parts_of(name) for name in names] == [HALVES] * 5
    seed("flag4", "right", 0)
    session.finish()
    assert parts_of("flag4")[0] == "right"


def test_finding_parts_never_replaces_the_users_seeds(flags):
    with pytest.raises(RuntimeError, match="flag0 has seeds"):
        bpy.ops.coseg.find_parts()


def test_new_shapes_alone_are_labelled_from_what_the_others_teach(settings, flags):
    viewport.select_only([bpy.data.objects[name] for name in flags[:2]])
    bpy.ops.coseg.segment()
    viewport.select_only([bpy.data.objects["flag2"]])
    bpy.ops.coseg.segment()
    assert parts_of("flag2") == HALVES


def test_accept_all_makes_every_shape_an_example(flags):
    bpy.ops.coseg.segment()
    bpy.ops.coseg.accept_all()
    assert all(state.example_parts for state in overview.refresh().states.values())


@pytest.mark.parametrize(("gap", "offered"), [(1.5, True), (2, True), (2.5, False)])
def test_objects_that_touch_are_offered_as_one_shape(settings, gap, offered):
    cubes = [add_cube(f"Helmet_{number}", (gap * number, 0, 0)) for number in range(3)]
    viewport.select_only(cubes)
    bpy.context.view_layer.update()
    assert bool(overview.refresh().touching) == offered
    bpy.ops.coseg.join_shapes()
    assert overview.refresh().names == ["Helmet"]
    assert cubes[2].matrix_world.translation.x == 2 * gap
