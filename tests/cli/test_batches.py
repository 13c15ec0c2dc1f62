"""Nothing is lost: bad files, crashes, interruptions, second runs."""

import os
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

import worker_tasks
from coseg_addon.cli.outputs.folder import Output
from mushrooms import SEEDS, agreement, report, write_example, write_obj, write_seeds

OUT = Path("out")
SEEDED = "segment models --seeds seeds.json --no-background --out out --export seg"
pytestmark = pytest.mark.usefixtures("models")


def rewritten(action, pattern="*.seg"):
    """The names of the output files that an action writes."""
    before = {path: path.stat().st_ctime_ns for path in OUT.glob(pattern)}
    assert action().status == 0
    return sorted(p.name for p in OUT.glob(pattern) if before.get(p) != p.stat().st_ctime_ns)


def test_bad_files_and_a_crash_cost_only_their_shapes(coseg, models, warm_pool):
    write_obj(models / "b crash.obj")
    (models / "junk.glb").write_bytes(b"not a model")
    (models / "junk2.blend").write_bytes(b"not a model")
    (models / "empty.obj").write_text("")
    warm_pool.wait(warm_pool.submit(worker_tasks.crash_on_importing, "b crash"))
    assert coseg(SEEDED).status == 1
    errors = {name: shape["error"] for name, shape in report(OUT).items() if "error" in shape}
    assert list(report(OUT))[:4] == list(errors) == ["b crash", "empty", "junk", "junk2"]
    assert "crashed" in errors["b crash"]
    assert min(agreement(OUT / f"{name}.seg") for name in "abc") > 0.9


@pytest.mark.skipif(sys.platform != "linux", reason="other systems forbid such names")
def test_unusable_names_fail_alone(coseg, models):
    for name in ("two\nlines", os.fsdecode(b"caf\xe9"), "椅子 #1"):
        write_obj(models / f"{name}.OBJ")
    assert coseg(SEEDED, "--export", "seg,html").status == 1
    assert sum("Rename it" in shape.get("error", "") for shape in report(OUT).values()) == 2
    assert agreement(OUT / "椅子 #1.seg") > 0.9


def test_when_every_shape_fails_the_report_says_so(coseg, models):
    for path in models.iterdir():
        path.write_text("")
    assert coseg(SEEDED).status == 2
    assert {shape["status"] for shape in report(OUT).values()} == {"failed"}


def test_only_what_changed_is_done_again(coseg, models):
    write_obj(models / "c.obj", header="mtllib paint.mtl\n")
    assert coseg(SEEDED, "--save-model", "model").status == 0

    def again():
        return coseg("segment models --model model --out out --export seg,blend")

    assert rewritten(again) == ["a.seg", "b.seg", "c.seg"]
    assert rewritten(again, "*.[sb]*") == []
    write_obj(models / "b.obj", 5)
    assert rewritten(again, "*.[sb]*") == ["b.seg", "result.blend"]
    (models / "paint.mtl").write_text("newmtl red\nKd 1 0 0\n")
    (OUT / "a.seg").unlink()
    assert rewritten(again) == ["a.seg", "c.seg"]


def test_changed_annotation_changes_every_shape(coseg, models):
    assert coseg(SEEDED, "--export", "seg,html").status == 0
    assert "Analysing" not in coseg(SEEDED).err
    assert (OUT / "index.html").exists()
    write_seeds(Path("seeds.json"), {"a": SEEDS[::-1]})
    assert rewritten(lambda: coseg(SEEDED)) == ["a.seg", "b.seg", "c.seg"]
    assert (OUT / "parts.txt").read_text() == "cap\nstem\n"
    assert not (OUT / "index.html").exists()  # it showed the earlier result
    write_example(models / "c.obj")
    assert rewritten(lambda: coseg(SEEDED)) == ["a.seg", "b.seg", "c.seg"]


def test_a_shape_that_now_fails_loses_its_old_result(coseg, models):
    assert coseg(SEEDED).status == 0
    (models / "c.obj").write_text("")
    assert coseg(SEEDED).status == 1
    assert sorted(path.name for path in OUT.glob("*.seg")) == ["a.seg", "b.seg"]


@pytest.mark.parametrize("earlier_run", [False, True])
def test_the_users_files_are_not_overwritten(coseg, earlier_run):
    if earlier_run:
        assert coseg(SEEDED).status == 0
    OUT.mkdir(exist_ok=True)
    (OUT / "b.seg").write_text("my corrections")
    run = coseg(SEEDED)
    assert run.status == 2
    assert "b.seg" in run.err
    assert (OUT / "b.seg").read_text() == "my corrections"
    assert coseg(SEEDED, "--overwrite").status == 0
    assert agreement(OUT / "b.seg") > 0.9


def test_results_below_the_models_are_not_read_back(coseg):
    command = SEEDED.replace("--out out", "--out models/out") + ",obj"
    assert coseg(command).status == coseg(command).status == 0
    assert sorted(report(Path("models/out"))) == ["a", "b", "c"]


def test_two_runs_cannot_share_a_folder(coseg):
    with closing(Output(OUT)):
        run = coseg(SEEDED)
    assert run.status == 2
    assert "Another run" in run.err


@pytest.mark.skipif(sys.platform == "win32", reason="sends signals")
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (9, -9)])
def test_a_stopped_run_resumes_to_the_same_result(coseg, models, tmp_path, stop, status):
    assert coseg(SEEDED, "--out", "whole").status == 0
    # The signal comes at a set moment: just as the second shape is moved into place.
    script = f"""
import os, pathlib, sys, coseg_addon.cli
replace, moved = pathlib.Path.replace, []
def replace_then_stop(source, target):
    replace(source, target)
    moved.extend([target] * (target.suffix == ".seg"))
    if len(moved) == 2:
        os.kill(os.getpid(), {int(stop)})
pathlib.Path.replace = replace_then_stop
sys.exit(coseg_addon.cli.main())
"""
    stopped = subprocess.run(
        [sys.executable, "-c", script, *SEEDED.split(), "--jobs", "2"],
        env={**os.environ, "TMPDIR": str(tmp_path)},
        capture_output=True,
        check=False,
    )
    assert stopped.returncode == status
    assert b"Traceback" not in stopped.stderr
    assert len(list(OUT.glob("*.seg"))) == 2
    assert len(rewritten(lambda: coseg(SEEDED))) == 2
    for whole in Path("whole").glob("[!.]*"):
        assert (OUT / whole.name).read_bytes() == whole.read_bytes()


def test_the_parent_loads_neither_numpy_nor_blender(tmp_path):
    script = (
        "import sys, coseg_addon.cli as c; print(c.main(), {'numpy', 'bpy'} & set(sys.modules))"
    )
    command = [
        sys.executable,
        "-c",
        script,
        *SEEDED.split(),
        "--export",
        "html,blend",
        "--jobs",
        "1",
    ]
    assert subprocess.check_output(command, cwd=tmp_path, text=True) == "0 set()\n"
