"""Scenes that released versions saved. Never write these files again."""

from pathlib import Path

import bpy
import pytest

import coseg_addon
from coseg_addon.sidebar import session, updates
from flags import add_flags, parts_of, seed

FORMAT_1 = str(Path(__file__).parent / "formats" / "1.blend")
COVERAGES = {
    "run": "BACKGROUND",
    "named": "BACKGROUND",
    "covered": "EVERYTHING",
    "unused": "AUTOMATIC",
}


def coverages():
    return {scene.name: scene.coseg.coverage for scene in bpy.data.scenes}


@pytest.mark.parametrize("enabled_later", [False, True])
def test_a_scene_of_format_1_keeps_its_coverage(settings, enabled_later):
    if enabled_later:
        coseg_addon.unregister()
    bpy.ops.wm.open_mainfile(filepath=FORMAT_1)
    if enabled_later:
        coseg_addon.register()
    assert coverages() == COVERAGES
    assert session.state.job is None
    assert not updates.out_of_date(bpy.data.scenes["run"].coseg)
    assert not bpy.data.scenes["unused"].coseg.is_property_set("version")


def test_seeds_and_results_of_format_1_go_on(settings):
    bpy.ops.wm.open_mainfile(filepath=FORMAT_1)
    bpy.context.window.scene = bpy.data.scenes["run"]
    assert parts_of("flag0")[33] == "left"
    seed("flag0", "right", 0)
    session.finish()
    assert (parts_of("flag0")[33], parts_of("flag0")[0]) == ("left", "right")
    assert "background" in bpy.context.scene.coseg.parts


def test_a_new_scene_stays_automatic_when_it_is_opened_again(settings, tmp_path):
    add_flags(1, seeded=1)
    settings.property_unset("coverage")
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "new.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "new.blend"))
    assert bpy.context.scene.coseg.coverage == "AUTOMATIC"
