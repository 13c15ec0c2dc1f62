"""Coseg: split a collection of 3D models into the same named parts.

Importing this package loads neither bpy nor NumPy, so the engine and the workers can use it too.
"""


def register() -> None:
    from . import addon

    addon.register()


def unregister() -> None:
    from . import addon

    addon.unregister()
