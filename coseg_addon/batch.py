"""The entry for `blender -b [FILE.blend] --python batch.py -- ARGUMENTS`."""

import importlib
import importlib.metadata
import importlib.util
import re
import shlex
import subprocess
import sys
import tomllib
import traceback
from pathlib import Path

import bpy

PACKAGE = Path(__file__).resolve().parent
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
LIBRARIES = PACKAGE.parent / ".libraries" / PYTHON  # a checkout's own, for this Blender's Python


def main() -> int:
    package = _installed_extension()
    if package is None:
        package = PACKAGE.name
        sys.path += [str(PACKAGE.parent), str(LIBRARIES)]  # last, so that Blender's NumPy is used
        if missing := _missing_libraries():
            print(
                "coseg: error: this Blender lacks libraries that Coseg needs. Install the Coseg "
                f"extension, or run this once:\n{_install_command(missing)}",
                file=sys.stderr,
            )
            return 2
    arguments = sys.argv[sys.argv.index("--") + 1 :] if "--" in sys.argv else []
    return importlib.import_module(f"{package}.cli").main(arguments)


def _installed_extension() -> str | None:
    for repository in bpy.context.preferences.extensions.repos:
        if repository.enabled and Path(repository.directory, "coseg", "batch.py").is_file():
            name = f"bl_ext.{repository.module}.coseg"
            from addon_utils import enable

            # Enabling it for this run only is what unpacks its libraries.
            if name in sys.modules or enable(name):
                return name
    return None


def _missing_libraries() -> list[str]:
    """The checkout's requirements that this Python lacks. Blender has bpy and NumPy."""
    project = PACKAGE.parent / "pyproject.toml"
    if not project.is_file():
        return []
    pins = tomllib.loads(project.read_text("utf-8"))["project"]["dependencies"]
    return [
        pin
        for pin in pins
        if not pin.startswith(("bpy", "numpy"))
        and not any(importlib.metadata.distributions(name=re.split(r"[^\w.-]", pin)[0]))
    ]


def _install_command(pins: list[str]) -> str:
    if importlib.util.find_spec("pip"):
        command = [sys.executable, "-m", "pip", "install"]
    else:
        command = ["uv", "pip", "install", "--python-version", PYTHON]
    command += ["--target", str(LIBRARIES), *pins]
    return subprocess.list2cmdline(command) if sys.platform == "win32" else shlex.join(command)


if __name__ == "__main__":
    try:
        status = main()
    except Exception:  # Blender would exit with 0
        traceback.print_exc()
        status = 2
    sys.exit(status)
