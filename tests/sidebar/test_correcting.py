import bpy
import pytest

from coseg_addon.scene.read.reading import Reading
from coseg_addon.sidebar import run, session, updates, viewport
from flags import HALVES, advance_until, centre, parts_of, seed

CORNER = 0  # a face of the left half


@pytest.fixture
def segmented(flags):
    bpy.ops.coseg.segment()
    return flags


def test_a_seed_shows_before_learning_and_only_changed_shapes_are_read(segmented, monkeypatch):
    read, coloured = [], Reading.coloured
    monkeypatch.setattr(Reading, "coloured", lambda r: read.append(r.shape.name) or coloured(r))
    bpy.data.objects["flag1"].scale.y = 1.1
    bpy.ops.object.select_all(action="DESELECT")
    model = session.crew().model_key

    seed("flag2", "right", CORNER)
    advance_until(lambda: parts_of("flag2")[CORNER] == "right")
    assert session.crew().model_key == model
    session.finish()
    assert session.crew().model_key != model
    assert read == ["flag1"]
    assert not updates.out_of_date(bpy.context.scene.coseg)

    bpy.ops.coseg.remove_seed(shape="flag2", point=centre("flag2", CORNER))
    session.finish()
    assert parts_of("flag2") == HALVES


def test_quick_seeds_all_count_even_for_a_new_part(segmented):
    seed("flag2", "right", CORNER)
    advance_until(lambda: session.state.job.text.startswith("Labelling"))
    seed("flag0", "corner", CORNER)
    seed("flag1", "right", CORNER)
    session.finish()
    assert [parts_of(name)[CORNER] for name in segmented] == ["corner", "right", "right"]


def test_undo_and_redo_bring_the_parts_back_without_a_run(segmented, monkeypatch):
    bpy.ops.ed.undo_push(message="Segment")
    seed("flag2", "right", CORNER)
    bpy.ops.ed.undo_push(message="Add Seed")
    session.finish()
    corrected = [parts_of(name) for name in segmented]
    assert corrected[2][CORNER] == "right"
    monkeypatch.delattr(run.SceneRun, "get_model")
    bpy.ops.ed.undo()
    session.finish()
    assert [parts_of(name) for name in segmented] == [HALVES] * 3
    bpy.ops.ed.redo()
    session.finish()
    assert [parts_of(name) for name in segmented] == corrected


def test_a_seed_after_undo_does_not_get_the_undone_seeds_parts(segmented):
    bpy.ops.ed.undo_push(message="Segment")
    seed("flag2", "right", CORNER)
    bpy.ops.ed.undo_push(message="Add Seed")
    session.finish()
    bpy.ops.ed.undo()
    seed("flag1", "right", CORNER)
    bpy.ops.ed.undo_push(message="Add Seed")
    bpy.ops.ed.undo()
    bpy.ops.ed.redo()
    session.finish()
    assert parts_of("flag1")[CORNER] == "right"


def test_merging_parts_learns_again(settings, segmented):
    seed("flag0", "corner", CORNER)
    session.finish()
    model = session.crew().model_key
    settings.part_index = settings.parts.find("corner")
    bpy.ops.coseg.merge_part(into="left")
    session.finish()
    assert session.crew().model_key != model
    assert [parts_of(name) for name in segmented] == [HALVES] * 3


def test_the_share_of_the_background_is_kept_for_the_panel(settings, segmented):
    settings.coverage = "AUTOMATIC"
    settings.part_index = settings.parts.find("right")
    bpy.ops.coseg.remove_part()
    session.finish()
    assert parts_of("flag2") == [part.replace("right", "background") for part in HALVES]
    assert settings.outcomes["flag2"].background == pytest.approx(0.5)


def test_corrections_go_on_after_saving_and_reopening(segmented, tmp_path):
    path = str(tmp_path / "flags.blend")
    doubt = bpy.context.scene.coseg.outcomes["flag2"].doubt
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert bpy.context.scene.coseg.outcomes["flag2"].doubt == doubt
    seed("flag2", "right", CORNER)
    session.finish()
    assert parts_of("flag2")[CORNER] == "right"


def test_with_updates_off_the_parts_wait_and_are_marked_out_of_date(settings, segmented):
    settings.auto_update = False
    seed("flag2", "right", CORNER)
    session.finish()
    assert parts_of("flag2") == HALVES
    assert updates.out_of_date(settings)


def test_the_background_comes_and_goes_with_its_switch(settings, segmented):
    for coverage, extra in (("BACKGROUND", ["background"]), ("EVERYTHING", [])):
        settings.coverage = coverage
        session.finish()
        assert settings.parts.keys() == ["left", "right", *extra]


def test_next_doubtful_shape_goes_round_from_the_worst(settings, segmented):
    for name, doubt in zip(segmented, (0.2, 0.1, 0.3), strict=True):
        settings.outcomes[name].doubt, settings.outcomes[name].outlier = doubt, False
    visited = []
    for _ in range(4):
        bpy.ops.coseg.next_doubtful()
        visited.append(bpy.context.view_layer.objects.active.name)
    assert visited == ["flag2", "flag0", "flag1", "flag2"]


def test_outcomes_are_listed_by_name_whichever_shape_was_done_first(settings, segmented):
    settings.outcomes.move(0, 2)
    bpy.ops.coseg.segment()
    assert settings.outcomes.keys() == ["flag0", "flag1", "flag2"]


def begin_editing(obj):
    """Its BMesh, which is valid until Edit Mode is left."""
    import bmesh

    viewport.select_only([obj])
    bpy.ops.object.mode_set(mode="EDIT")
    return bmesh.from_edit_mesh(obj.data)


def test_an_update_does_not_interrupt_editing_for_a_shape_that_it_skips(settings, segmented):
    seed("flag2", "right", CORNER)
    edited = begin_editing(bpy.data.objects["flag1"])
    advance_until(lambda: session.state.job.text.startswith("Labelling"))
    next(iter(edited.verts)).co.z += 0.5
    bpy.data.objects["flag1"].data.update_tag()
    session.finish()
    assert edited.is_valid
    assert "changed during the run" in settings.outcomes["flag1"].error
    assert parts_of("flag2")[CORNER] == "right"
