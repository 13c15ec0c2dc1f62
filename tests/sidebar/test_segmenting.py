import os
import sys
import time

import bpy
import pytest

from builders import add_mesh, snapshot
from coseg_addon.runner.workers.pool import Pool
from coseg_addon.sidebar import jobs, run, session
from flags import HALVES, add_flags, advance_until, parts_of


def start(names):
    return session.start(session.Job(jobs.segment(names)))


def worker_id():
    pool: Pool = session.crew().pool
    return pool.wait(pool.submit_to(0, os.getpid))


def worker_is_alive(pid):
    workers = session.crew().pool._workers.values()
    return any(own.process.pid == pid and own.process.poll() is None for own in workers)


def all_data():
    """The user's data and Coseg's own."""
    settings = bpy.context.scene.coseg
    attributes = {mesh.name: mesh.attributes.keys() for mesh in bpy.data.meshes}
    return snapshot(), attributes, settings.parts.keys(), settings.outcomes.keys(), settings.look


def test_a_script_gets_the_selected_shapes_segmented_and_nothing_else_changed(flags):
    add_mesh("bystander", [(0, 0, 5), (1, 0, 5), (0, 1, 5)], [(0, 1, 2)])
    before = snapshot()
    assert bpy.ops.coseg.segment() == {"FINISHED"}
    assert [parts_of(name) for name in flags] == [HALVES] * 3
    assert parts_of("bystander") is None
    assert snapshot() == before


@pytest.mark.parametrize("stage", ["Reading 2", "Labelling 3"])
def test_a_cancelled_run_leaves_the_data_identical_and_no_process(flags, stage):
    before, process = all_data(), worker_id()
    job = start(flags)
    advance_until(lambda: job.text.startswith(stage))
    bpy.ops.coseg.cancel()
    assert job.done and job.message is None
    assert all_data() == before
    if sys.platform != "win32":
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


def test_shapes_deleted_or_edited_meanwhile_are_reported_and_the_rest_written(settings, flags):
    job = start(flags)
    advance_until(lambda: job.text.startswith("Labelling 3"))
    bpy.data.objects.remove(bpy.data.objects["flag0"])
    bpy.data.objects["flag1"].data.vertices[0].co.z = 0.5
    session.finish()
    assert "deleted" in settings.outcomes["flag0"].error
    assert "changed" in settings.outcomes["flag1"].error
    assert parts_of("flag1") is None
    assert parts_of("flag2") == HALVES


def test_opening_a_file_ends_the_run(flags):
    job = start(flags)
    advance_until(lambda: job.text.startswith("Reading 2"))
    bpy.ops.wm.read_homefile(use_empty=True)
    assert job.done and job.message is None
    assert not session.crew().holdings and not session.crew().pool.pending


def test_a_shape_without_faces_fails_alone(settings, flags):
    add_mesh("dots", [(0, 0, 0)], []).select_set(True)
    bpy.ops.coseg.segment()
    assert "no faces" in settings.outcomes["dots"].error
    assert parts_of("flag2") == HALVES


def test_a_worker_that_died_between_runs_costs_no_shape(settings, flags):
    bpy.ops.coseg.segment()
    os.kill(process := worker_id(), 9)
    while worker_is_alive(process):
        time.sleep(0.01)
    bpy.ops.coseg.segment()
    assert not any(outcome.error for outcome in settings.outcomes)
    assert [parts_of(name) for name in flags] == [HALVES] * 3


def test_a_crash_during_a_run_costs_one_shape_until_the_next(settings, flags):
    process = worker_id()
    session.crew().pool.submit_to(0, time.sleep, 0)
    os.kill(process, 9)
    bpy.ops.coseg.segment()
    assert sum(parts_of(name) == HALVES for name in flags) >= 2
    bpy.ops.coseg.segment()
    assert [parts_of(name) for name in flags] == [HALVES] * 3


def test_what_is_missing_is_named(settings, tmp_path, monkeypatch):
    with pytest.raises(RuntimeError, match="no shapes"):
        bpy.ops.coseg.segment()
    add_flags(1, seeded=0)
    with pytest.raises(RuntimeError, match="no seeds"):
        bpy.ops.coseg.segment()
    monkeypatch.setenv("COSEG_WEIGHTS", str(tmp_path))
    settings.vision = True
    with pytest.raises(RuntimeError, match="need their weights"):
        bpy.ops.coseg.segment()


def test_a_saved_model_labels_new_shapes_in_its_colours_keeping_few(flags, tmp_path, monkeypatch):
    path = str(tmp_path / "flags.coseg")
    bpy.context.scene.coseg.parts["left"].colour = (1, 0.5, 0)
    bpy.ops.coseg.save_model(filepath=path)
    bpy.ops.wm.read_homefile(use_empty=True)
    names = add_flags(5, seeded=0)
    monkeypatch.setattr(run, "MOST_KEPT", 2)
    bpy.ops.coseg.load_model(filepath=path)
    bpy.ops.coseg.segment()
    assert [parts_of(name) for name in names] == [HALVES] * 5
    assert bpy.context.scene.coseg.parts["left"].colour[:] == (1, 0.5, 0)
    assert len(session.crew().holdings) == 2


@pytest.mark.skipif(not os.environ.get("COSEG_TEST_VISION"), reason="set COSEG_TEST_VISION=1")
def test_image_features_from_the_download_button_to_a_saved_model(flags, tmp_path, monkeypatch):
    monkeypatch.setenv("COSEG_WEIGHTS", str(tmp_path))
    monkeypatch.setattr(bpy.context.preferences.system, "use_online_access", True)
    bpy.ops.coseg.download_weights()
    bpy.context.scene.coseg.vision = True
    bpy.ops.coseg.segment()
    assert [parts_of(name) for name in flags] == [HALVES] * 3
    bpy.ops.coseg.save_model(filepath=str(tmp_path / "flags.coseg"))
    bpy.ops.coseg.load_model(filepath=str(tmp_path / "flags.coseg"))
    assert bpy.context.scene.coseg.model_needs_vision
