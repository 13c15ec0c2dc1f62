"""The entry for `blender -b [FILE.blend] --python batch.py -- ARGUMENTS`."""

import importlib
import runpy
import sys
import traceback
from pathlib import Path

import bpy


def main() -> int:
    package = _installed_extension()
    if package is None:
        package = Path(__file__).resolve().parent.name
        checkout = Path(__file__).with_name("checkout.py")
        remedy = "install the extension's zip in Blender first."
        if not checkout.exists() or (remedy := runpy.run_path(str(checkout))["prepare"]()):
            print(f"coseg: error: {remedy}", file=sys.stderr)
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


if __name__ == "__main__":
    try:
        status = main()
    except Exception:  # Blender would exit with 0
        traceback.print_exc()
        status = 2
    sys.exit(status)
