"""What the panels share."""

import blf
import bpy

from ..sidebar import overview
from ..sidebar.viewport import TAB

_SIDE_MARGINS = 84  # pixels taken by the tabs, the panel's edges and an icon, at a UI scale of 1


class Sidebar:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = TAB


class NeedsShapes(Sidebar):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return bool(overview.request().names)


def paragraph(layout: bpy.types.UILayout, text: str, icon: str = "INFO") -> None:
    """A label does not wrap, so this breaks the text to the sidebar's width."""
    scale = bpy.context.preferences.system.ui_scale
    blf.size(0, bpy.context.preferences.ui_styles[0].widget.points * scale)
    width = bpy.context.region.width - _SIDE_MARGINS * scale
    lines: list[str] = []
    for word in text.split():
        if lines and blf.dimensions(0, f"{lines[-1]} {word}")[0] <= width:
            lines[-1] += f" {word}"
        else:
            lines.append(word)
    column = layout.column(align=True)
    column.scale_y = 0.8
    column.alert = icon == "ERROR"
    for number, line in enumerate(lines):
        column.label(text=line, icon="BLANK1" if number else icon, translate=False)
