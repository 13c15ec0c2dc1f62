"""For `batch.py` in a checkout: making the package and its libraries importable in any Blender."""

import importlib.metadata
import importlib.util
import re
import shlex
import subprocess
import sys
import tomllib
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
PYTHON = f"{sys.version_info.major}.{sys.version_info.minor}"
LIBRARIES = PACKAGE.parent / ".libraries" / PYTHON  # a checkout's own, for this Blender's Python


def prepare() -> str:
    """What the user must do first, if anything."""
    sys.path += [str(PACKAGE.parent), str(LIBRARIES)]  # last, so that Blender's NumPy is used
    if missing := _missing_libraries():
        return (
            "this Blender lacks libraries that Coseg needs. Install the Coseg extension, "
            f"or run this once:\n{_install_command(missing)}"
        )
    return ""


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
