"""The built zip, installed in the Blender application. COSEG_TEST_ZIP names it.

They need `blender` and `xvfb-run` on the PATH, on Linux.
"""

import ast
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

ZIP = os.environ.get("COSEG_TEST_ZIP")
WIDTH, HEIGHT = 1300, 900
pytestmark = pytest.mark.skipif(not ZIP, reason="set COSEG_TEST_ZIP to a built extension")


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The folder of a Blender user who has installed Coseg and nothing else."""
    folder = tmp_path_factory.mktemp("user")
    archive = shutil.copy(ZIP, folder)
    for script in ("hands.py", "walk_through.py"):
        shutil.copy(Path(__file__).with_name(script), folder)
    run(
        folder,
        "blender",
        "--command",
        "extension",
        "install-file",
        "-r",
        "user_default",
        "-e",
        archive,
    )
    Path(archive).unlink()
    return folder


def run(home, *command, status=0):
    done = subprocess.run(
        command,
        cwd=home,
        env=os.environ | {"BLENDER_USER_RESOURCES": str(home)},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        timeout=600,
        check=False,
    )
    assert done.returncode == status and "Traceback" not in done.stdout, done.stdout
    return done.stdout


def test_the_walk_through_with_mouse_and_keyboard(home):
    screen = ("xvfb-run", "-a", "-s", f"-screen 0 {WIDTH}x{HEIGHT}x24")
    window = ("-p", "0", "0", str(WIDTH), str(HEIGHT), "--enable-event-simulate")
    script = ("--python-exit-code", "1", "--python", "walk_through.py")
    output = run(home, *screen, "blender", *window, *script)
    assert "passed: quit_during_a_run" in output, output
    workers = (home / "workers").read_text().split()
    assert workers and not any(Path("/proc", worker, "exe").exists() for worker in workers)


def test_the_command_line_runs_on_the_bundled_wheels(home):
    run(home, "blender", "--command", "coseg", "demo", "--out", "demo")
    assert json.loads((home / "demo/result/report.json").read_text())["shapes"]
    batch = ("blender", "-b", "--python", "extensions/user_default/coseg/batch.py", "--")
    assert "lens" in run(home, *batch, "evaluate", "demo/result", "demo/truth")
    run(home, "blender", "--command", "coseg", "segment", "missing.obj", "--out", "out", status=2)


def test_the_zip_has_every_library_that_the_code_imports(home):
    """Also those imported inside functions, which a run may never reach."""
    statements = {
        ast.unparse(node)
        for source in (home / "extensions/user_default/coseg").rglob("*.py")
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8")))
        if isinstance(node, ast.Import) or (isinstance(node, ast.ImportFrom) and not node.level)
    }
    assert any("scipy" in statement for statement in statements)
    # pxr comes with the builds of Blender that have USD, and Debian's has not.
    script = "\n".join(statement for statement in statements if "pxr" not in statement)
    run(home, "blender", "-b", "--python-exit-code", "1", "--python-expr", script)
