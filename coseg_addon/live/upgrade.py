"""The format of a scene's settings, and bringing older ones up to it."""

import bpy

FORMAT_VERSION = 2


def upgrade(settings: bpy.types.PropertyGroup) -> None:
    """Before Coseg stores anything in the scene."""
    if settings.version >= FORMAT_VERSION:
        return
    # Blender stores no default that was never touched, and format 1's was to keep a background.
    if _was_used(settings) and not settings.is_property_set("coverage"):
        settings.coverage = "BACKGROUND"
    settings.version = FORMAT_VERSION


def upgrade_open_file() -> None:
    """Scenes in which Coseg was never used stay untouched."""
    for scene in getattr(bpy.data, "scenes", ()):  # hidden while Blender starts
        if scene.library is None and _was_used(scene.coseg):
            upgrade(scene.coseg)


def _was_used(settings: bpy.types.PropertyGroup) -> bool:
    return bool(settings.version or settings.parts or settings.outcomes)
