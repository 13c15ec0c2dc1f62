"""Registration. Whatever this imports must import NumPy only when it is used."""

import atexit
import os

import bpy

from . import operators, panels, preferences
from .panels import overlay, properties, tool
from .scene import settings
from .sidebar import handlers, updates

_register_classes, _unregister_classes = bpy.utils.register_classes_factory(
    (*properties.CLASSES, preferences.Preferences, *operators.CLASSES, *panels.CLASSES)
)
_commands: list[object] = []


def register() -> None:
    _register_classes()
    settings.register(updates.Reactions())
    bpy.types.WindowManager.coseg = bpy.props.PointerProperty(type=properties.WindowState)
    tool.register()
    handlers.register()
    overlay.register()
    _commands.append(bpy.utils.register_cli_command("coseg", _run_command))
    if not bpy.app.binary_path:  # the bpy 4.5 wheel hangs at exit while a callback refers to it
        atexit.register(unregister)


def unregister() -> None:
    if not _commands:  # the wheel disables its add-ons after `atexit` has run
        return
    atexit.unregister(unregister)
    bpy.utils.unregister_cli_command(_commands.pop())
    overlay.unregister()
    handlers.unregister()
    tool.unregister()
    del bpy.types.WindowManager.coseg
    settings.unregister()
    _unregister_classes()


def _run_command(arguments: list[str]) -> int:
    from .cli import main

    # So that `--vision` finds the weights in the folder that the user chose for the panel.
    os.environ.setdefault("COSEG_WEIGHTS", str(preferences.weights_folder()))
    return main(arguments)
