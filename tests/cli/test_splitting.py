"""--parts, --instances and --closed, from files to files."""

from pathlib import Path

import numpy as np
import pytest
import trimesh

from carts import PARTS, cart
from mushrooms import TRUTH, report


def test_parts_are_found_with_no_annotation(coseg, models):
    assert "--parts" in coseg("segment models --out out").err
    assert coseg("segment models --parts 2 --out out").status == 0
    assert Path("out/parts.txt").read_text().split() == ["part_1", "part_2"]
    found = np.array([np.loadtxt(f"out/{name}.seg") for name in "abc"])
    assert max(np.mean(found == TRUTH), np.mean(found != TRUTH)) > 0.9
    assert "has seeds" in coseg("segment models --parts 2 --seeds seeds.json --out other").err


def test_instances_reach_the_label_file_the_exports_and_the_scene(coseg, blender):
    toy = cart(axles=2)
    Path("models").mkdir()
    trimesh.Trimesh(toy.mesh.vertices, toy.mesh.triangles, process=False).export("models/a.ply")
    Path("models/a.seg").write_text("\n".join(np.array(PARTS)[toy.truth]))
    run = coseg("segment models --out out --instances --closed --export stl,blend")
    assert run.status == 0
    instances, numbers = report(Path("out"))["a"]["instances"], np.loadtxt("out/a.instances", int)
    assert [instances[i]["part"] for i in numbers] == np.array(PARTS)[toy.truth].tolist()
    wheel = trimesh.load("out/a.wheel_front_L.stl")
    assert wheel.is_volume and wheel.centroid == pytest.approx((0.51, -0.7, -0.25), abs=0.02)
    blender.ops.wm.open_mainfile(filepath=str(Path("out/result.blend").absolute()))
    stored = blender.data.objects["a"].data.attributes["coseg_instance"].data
    assert [face.value for face in stored] == numbers.tolist()
