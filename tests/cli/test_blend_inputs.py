"""Shapes that come from .blend files and from the open scene."""

import subprocess
import sys
from pathlib import Path

import pytest

from builders import add_mesh, snapshot
from coseg_addon import batch, checkout
from mushrooms import AROUND, CAP_FACE, STEM_FACE, agreement, mushroom, report

OUT = Path("out")


def add_mushroom(name, variant=0):
    obj = add_mesh(name, *mushroom(variant))
    obj.location.x = 3 * variant
    obj.vertex_groups.new(name="seed:stem").add([STEM_FACE], 1, "REPLACE")
    obj.vertex_groups.new(name="seed:cap").add([CAP_FACE + AROUND], 1, "REPLACE")


@pytest.fixture
def scene(blender, tmp_path):
    add_mushroom("Tall", 1)
    add_mushroom("../Short")
    blender.context.collection.objects.link(blender.data.objects.new("Marker", None))
    blender.ops.wm.save_as_mainfile(filepath=str(tmp_path / "scene.blend"))
    return tmp_path / "scene.blend"


def test_a_blend_is_copied_with_its_results(coseg, scene, blender):
    before = scene.read_bytes()
    assert coseg("segment scene.blend --no-background --out out").status == 0
    assert scene.read_bytes() == before
    assert sorted(report(OUT)) == ["../Short", "Tall"]
    for shape in report(OUT).values():
        assert agreement(OUT / f"{shape['stem']}.seg") > 0.9
    blender.ops.wm.open_mainfile(filepath=str((OUT / "result.blend").absolute()))
    assert "Marker" in blender.data.objects
    assert blender.data.objects["Tall"].matrix_world.translation.x == 3
    assert "coseg_part" in blender.data.objects["Tall"].data.attributes


def test_blends_in_a_folder_are_named_by_path(coseg, scene, blender):
    Path("lib").mkdir()
    scene.rename("lib/pair.blend")
    blender.data.objects.remove(blender.data.objects["../Short"])
    blender.ops.wm.save_as_mainfile(filepath=str(Path("lib/one.blend").absolute()))
    assert coseg("segment lib --no-background --out out --export seg").status == 0
    assert sorted(report(OUT)) == ["one", "pair/../Short", "pair/Tall"]
    assert agreement(OUT / "pair/Tall.seg", OUT / "parts.txt") > 0.9


def test_the_open_scene_is_read_as_it_is_and_left_so(coseg, scene, blender):
    add_mushroom("Unsaved", 2)
    before = snapshot()
    command = "segment --no-background --out out --export seg"
    assert coseg(command).status == 0
    assert snapshot() == before
    assert report(OUT)["Unsaved"]["source"] == str(scene)
    assert "3 shapes done by an earlier run" in coseg(command).err
    blender.data.objects["Tall"].scale.y = 2
    assert "earlier run" not in coseg(command).err


def test_batch_passes_on_arguments_and_status(tmp_path):
    command = [sys.executable, "-P", batch.__file__, "--", "segment", "nowhere", "--out", "out"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert run.returncode == 2
    assert "nowhere: there is no such file" in run.stderr


def test_batch_names_the_command_for_missing_libraries(tmp_path, monkeypatch):
    pins = '["bpy==9", "scipy>=1", "Not-Installed==1.0"]'
    (tmp_path / "pyproject.toml").write_text(f"[project]\ndependencies = {pins}")
    monkeypatch.setattr(checkout, "PACKAGE", tmp_path / "coseg_addon")
    monkeypatch.setattr(sys, "path", [*sys.path])
    assert checkout.prepare().endswith(f"--target {checkout.LIBRARIES} Not-Installed==1.0")
