import os
import random
import subprocess
import sys
import time
from pathlib import Path

import pytest

import worker_tasks
from coseg_addon.errors import CosegError
from coseg_addon.parts import part_colours
from coseg_addon.runner.workers.pool import Pool
from coseg_addon.runner.workers.task import TaskError


@pytest.fixture
def pool():
    with Pool(2) as pool:
        yield pool


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().split()[2] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


def eventually(condition):
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.02)
    return False


def test_large_messages_cross_while_only_polling(pool):
    messages = [random.Random(seed).randbytes(3_000_000) for seed in range(5)]
    tasks = [pool.submit(bytes, message) for message in messages]
    finished = []
    assert eventually(lambda: finished.extend(pool.poll()) or not pool.pending)
    assert sorted(map(id, finished)) == sorted(map(id, tasks))
    assert [task.result() for task in tasks] == messages
    assert {task.worker for task in tasks} == {0, 1}


def test_a_worker_keeps_its_state_and_order(pool):
    tasks = [pool.submit_to(i % 2, worker_tasks.remember, i) for i in range(6)]
    assert [pool.wait(task) for task in tasks][-2:] == [[0, 2, 4], [1, 3, 5]]


def test_a_crash_fails_only_its_own_task(pool):
    before = pool.submit_to(0, worker_tasks.remember, "before")
    crash = pool.submit_to(0, worker_tasks.crash)
    after = pool.submit_to(0, worker_tasks.remember, "after")
    assert pool.wait(after) == ["after"]
    assert before.result() == ["before"]
    with pytest.raises(TaskError, match="crashed"):
        crash.result()


def test_errors_come_back(pool):
    with pytest.raises(CosegError, match=r"^no seeds$"):
        pool.wait(pool.submit(worker_tasks.refuse))
    with pytest.raises(TaskError, match="ValueError") as caught:
        pool.wait(pool.submit(int, "one"))
    assert "Traceback" in caught.value.details


def test_cancel_ends_the_process_and_the_pool_goes_on(pool):
    task = pool.submit(worker_tasks.linger)
    assert eventually(lambda: pool.poll() or task.progress)
    process = pool._workers[task.worker].process
    pool.cancel()
    assert process.poll() is not None
    with pytest.raises(TaskError, match="cancelled"):
        task.result()
    assert pool.wait(pool.submit(part_colours, ["background"])) == ((0.72,) * 3,)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_busy_worker_dies_with_its_parent(tmp_path):
    pid_file = tmp_path / "pid"
    script = (
        "import sys, worker_tasks; from coseg_addon.runner.workers.pool import Pool;"
        "pool = Pool();"
        "pool.wait(pool.submit(worker_tasks.linger, sys.argv[1]))"
    )
    with subprocess.Popen(
        [sys.executable, "-c", script, pid_file],
        cwd=Path(worker_tasks.__file__).parent,
        env={**os.environ, "TMPDIR": str(tmp_path)},
    ) as parent:
        started = eventually(lambda: pid_file.exists() and pid_file.read_text())
        parent.kill()
    assert started
    assert eventually(lambda: not is_running(pid_file.read_text()))


def test_blas_has_one_thread(pool):
    assert pool.wait(pool.submit(worker_tasks.blas_threads)) == {1}


def test_a_worker_has_its_own_blender():
    import bpy

    bpy.data.objects.new("only in the parent", None)
    with Pool(blender=True) as pool:
        assert pool.wait(pool.submit(worker_tasks.blender_objects)) == ["Camera", "Cube", "Light"]


def test_a_standing_call_reaches_a_replaced_worker(pool):
    pool.prepare_all(worker_tasks.remember, "model")
    pool.submit_to(0, worker_tasks.crash)
    assert pool.wait(pool.submit_to(0, worker_tasks.remember, 1)) == ["model", 1]


def test_a_standing_call_that_crashes_fails_the_tasks(pool):
    pool.prepare_all(worker_tasks.crash)
    with pytest.raises(TaskError, match="crashed"):
        pool.wait(pool.submit(int))


def test_a_stuck_task_times_out():
    with Pool(timeout=0.5) as pool, pytest.raises(TaskError, match="timeout"):
        pool.wait(pool.submit(worker_tasks.linger))
