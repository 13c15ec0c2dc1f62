"""The one setting that belongs to the computer and not to the file."""

from pathlib import Path

import bpy

from . import weights


class Preferences(bpy.types.AddonPreferences):
    bl_idname = __package__

    weights_folder: bpy.props.StringProperty(
        name="Weights Folder",
        description=f"The folder with {weights.FILE} of facebook/dinov2-small, for Image Features. "
        "When empty, Coseg's folder in your cache",
        subtype="DIR_PATH",
    )

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        self.layout.prop(self, "weights_folder")


def preferences() -> Preferences | None:
    """None when a script has called `register()` without enabling the add-on."""
    addon = bpy.context.preferences.addons.get(__package__)
    return addon and addon.preferences


def weights_folder() -> Path:
    chosen = preferences()
    if chosen and chosen.weights_folder:
        return Path(bpy.path.abspath(chosen.weights_folder))
    return weights.default_folder()
