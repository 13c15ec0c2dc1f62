"""No run loses an input or a good result, or leaves results that contradict each other."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from coseg_addon.folders import scratch_folder
from mushrooms import CAP_FACE, SEEDS, STEM_FACE, agreement, mushroom, write_obj, write_seeds

pytestmark = pytest.mark.usefixtures("models")
SEEDED = "segment models --seeds seeds.json --no-background --out out --export seg"
COMMAND = [sys.executable, "-c", "import sys, coseg_addon.cli as cli; sys.exit(cli.main())"]


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).glob("*.*") if path.is_file()}


def on_a_small_disk(size, command):
    resource = pytest.importorskip("resource")
    return subprocess.run(
        [*COMMAND, *command.split(), "--jobs=1"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        capture_output=True,
        text=True,
        check=False,
    )


@pytest.mark.parametrize("link", [os.link] + [os.symlink] * (sys.platform != "win32"))
def test_an_input_is_not_replaced_through_a_link(coseg, link):
    Path("out").mkdir()
    Path("models/a.obj").rename("out/a.obj")
    link(Path("out/a.obj").absolute(), "models/a.obj")
    before = contents("out")
    run = coseg(f"{SEEDED},obj --overwrite")
    assert run.status == 2 and "is an input" in run.err
    assert contents("out") == before


def test_a_rerun_that_fails_keeps_the_good_results(coseg):
    assert coseg(SEEDED).status == 0
    before = {path: data for path, data in contents("out").items() if path.suffix == ".seg"}
    Path("out/a.mtl").write_text("in the way")
    assert coseg(f"{SEEDED},obj").status == 1
    assert len(before) == 3 and before.items() <= contents("out").items()


def test_a_full_disk_is_explained(coseg):
    run = on_a_small_disk(40_000, SEEDED)
    assert run.returncode == 2 and "free space" in run.stderr and "Traceback" not in run.stderr


def test_results_that_new_seeds_contradict_are_set_aside(coseg):
    assert coseg(SEEDED).status == 0
    earlier = Path("out/c.seg").read_bytes()
    swapped = [{"part": "stem", "face": CAP_FACE}, {"part": "cap", "face": STEM_FACE}]
    write_seeds(Path("seeds.json"), {"a": swapped})
    run = coseg(SEEDED.replace("models", "models/a.obj models/b.obj"))
    assert "outdated" in run.err and not Path("out/c.seg").exists()
    assert Path("out/outdated/1/c.seg").read_bytes() == earlier
    assert agreement(Path("out/outdated/1/c.seg")) > 0.9 > agreement(Path("out/a.seg"))


def test_a_model_from_another_run_is_replaced_only_when_asked(coseg):
    saving = f"{SEEDED} --save-model m.coseg"
    assert [coseg(saving).status, coseg(saving).status] == [0, 0]
    write_seeds(Path("seeds.json"), {"a": SEEDS})
    before, elsewhere = Path("m.coseg").read_bytes(), saving.replace("out out", "out other")
    assert coseg(elsewhere).status == 2 and Path("m.coseg").read_bytes() == before
    assert coseg(elsewhere, "--overwrite").status == 0 and Path("m.coseg").read_bytes() != before


def test_the_users_models_in_an_output_folder_are_still_found(coseg):
    write_obj(Path("out/mine.obj"))
    assert coseg(f"{SEEDED},obj --save-model m.coseg").status == 0
    assert coseg("segment out --model m.coseg --out next --export seg").status == 0
    assert [path.name for path in Path("next").glob("*.seg")] == ["mine.seg"]


def test_a_georeferenced_model_is_exported_where_it_was(coseg):
    vertices, quads = mushroom()
    vertices += (500_000, 100, 5_000_000)
    lines = [f"v {x:.6f} {y:.6f} {z:.6f}" for x, y, z in vertices]
    lines += ["f {} {} {} {}".format(*quad) for quad in quads + 1]
    Path("models/b.obj").write_text("\n".join(lines))
    assert coseg(f"{SEEDED},obj").status == 0
    written = Path("out/b.obj").read_text().splitlines()
    points = np.array([line.split()[1:4] for line in written if line.startswith("v ")], float)
    assert np.abs(points[:, None] - vertices).max(axis=2).min(axis=1).max() < 1e-4
    assert agreement(Path("out/b.seg")) > 0.9


def test_models_of_other_formats_are_named(coseg):
    Path("models/sketch.dae").touch()
    assert "sketch.dae" in coseg(SEEDED).err


def test_a_part_name_that_is_no_unicode_is_refused(coseg):
    write_seeds(Path("seeds.json"), {"a": [*SEEDS, {"part": "\ud800", "face": 0}]})
    assert coseg(SEEDED).status == 2


def test_a_closed_pipe_does_not_stop_the_work(coseg):
    with subprocess.Popen([*COMMAND, *SEEDED.split()], stderr=subprocess.PIPE) as run:
        run.stderr.close()
    assert run.returncode == 0 and Path("out/c.seg").exists()


def test_what_a_killed_run_left_is_removed_but_not_a_living_ones(tmp_path):
    script = (
        "import os, sys, pathlib, coseg_addon.folders as folders\n"
        "with folders.scratch_folder(pathlib.Path(sys.argv[1])): os._exit(0)"
    )
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)
    (left,) = tmp_path.glob(".coseg-scratch-*")
    with scratch_folder(tmp_path) as living, scratch_folder(tmp_path):
        assert living.exists() and not left.exists()
