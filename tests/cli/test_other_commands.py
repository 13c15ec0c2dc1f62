"""`coseg suggest`, `coseg evaluate` and `coseg demo`."""

import json
from pathlib import Path

import numpy as np
import pytest

from mushrooms import TRUTH, report, write_example, write_obj


def test_suggest_prints_only_unlabelled_names(coseg, models):
    write_obj(models / "sub folder/d.obj", 30)
    write_example(models / "a.obj")
    run = coseg("suggest models --count 1")
    assert (run.status, run.out) == (0, "sub folder/d\n")
    assert sorted(coseg("suggest models --count 9").out.splitlines()) == ["b", "c", "sub folder/d"]


def test_suggest_follows_the_doubts_of_a_run(coseg, models):
    assert coseg("suggest models --seeds seeds.json").status == 2
    assert coseg("segment models --seeds seeds.json --out out --export seg").status == 0
    for doubtful in "ac":
        shapes = report(Path("out")).values()
        shapes = [s | {"doubt": 0.5 * (s["name"] == doubtful), "outlier": False} for s in shapes]
        Path("out/report.json").write_text(json.dumps({"format": 1, "shapes": shapes}))
        run = coseg("suggest models --seeds seeds.json --result out --count 1")
        assert run.out == f"{doubtful}\n"


@pytest.fixture
def scored_square(tmp_path):
    """Faces of areas 1, 2 and 3. The result has the first wrong, and numbers parts differently."""
    corners = "".join(f"v {x} 0 0\nv {x} 1 0\n" for x in (0, 1, 3, 6))
    for name, text in {
        "truth/a.obj": corners + "f 1 3 4 2\nf 3 5 6 4\nf 5 7 8 6\n",
        "truth/a_labels.txt": "left\n1 2\nright\n3\n",
        "result/a.seg": "0\n1\n0\n",
        "result/parts.txt": "right\nleft\n",
    }.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)


@pytest.mark.usefixtures("scored_square")
def test_evaluate_weighs_by_area_and_matches_by_name(coseg):
    scores = json.loads(coseg("evaluate result truth --json").out)
    assert scores["shapes"]["a"]["accuracy"] == pytest.approx(100 * 5 / 6)
    assert scores["parts"]["left"]["iou"] == pytest.approx(100 * 2 / 3)
    assert scores["parts"]["right"]["iou"] == pytest.approx(75)
    run = coseg("evaluate result/a.seg truth/a_labels.txt")
    assert (run.status, run.out.split()[-3:]) == (0, ["mean", "83.3", "70.8"])

    Path("result/parts.txt").write_text("right\nbackground\n")
    assert coseg("evaluate result truth --background left").out == run.out
    assert "no part 'lfet'" in coseg("evaluate result truth --background lfet").err


@pytest.mark.usefixtures("scored_square")
def test_evaluate_says_what_it_could_not_do(coseg):
    Path("truth/a.obj").unlink()
    Path("truth/b.seg").write_text("left")
    run = coseg("evaluate result truth")
    assert (run.status, run.out.split()[-2]) == (1, "66.7")
    assert "every face counts alike" in run.err
    assert "No result for 1 shape" in run.err
    Path("result/parts.txt").unlink()
    assert "no part name in common" in coseg("evaluate result truth").err
    assert coseg("evaluate result nowhere").status == 2


def test_evaluate_finds_the_models_through_the_report(coseg, models):
    write_example(models / "a.obj")
    assert coseg("segment models --out out --export seg").status == 0
    Path("truth").mkdir()
    write_example(Path("truth/a.obj"), np.zeros_like(TRUTH))
    accuracy = json.loads(coseg("evaluate out truth --json").out)["accuracy"]
    assert accuracy == pytest.approx(100 * report(Path("out"))["a"]["areas"]["stem"], abs=0.01)


def test_the_demo_finds_the_cameras_parts(coseg):
    run = coseg("demo")
    assert run.status == 0
    assert float(run.out.split()[-1]) > 60
    assert Path("coseg-demo/result/index.html").read_text("utf-8").count("<img") == 8
