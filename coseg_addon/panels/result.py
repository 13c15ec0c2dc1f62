"""Reviewing, accepting and using the result."""

import bpy

from ..parts import BACKGROUND
from ..sidebar import overview
from ..wording import percent
from .base import Sidebar


class COSEG_PT_result(Sidebar, bpy.types.Panel):
    bl_label = "Result"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return overview.current.has_results

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        column = layout.column(align=True)
        column.row(align=True).prop(settings, "look", expand=True)
        if settings.look != "ORIGINAL":
            column.prop(settings, "tint")
        if settings.outcomes and not (settings.model_path or settings.found):
            _draw_background(layout, settings)
        column = layout.column(align=True)
        if len(overview.current.names) > 1:
            column.operator("coseg.next_doubtful", icon="VIEWZOOM")
        row = column.row(align=True)
        row.operator("coseg.take_example", text="Accept", icon="CHECKMARK").source = "RESULT"
        row.operator("coseg.accept_all")

        column = layout.column(align=True)
        row = column.row(align=True)
        row.operator("coseg.separate", text="Separate…", icon="OBJECT_DATA")
        row.operator("coseg.export", text="Export…", icon="EXPORT")
        row = column.row(align=True)
        row.operator("coseg.select_part", text="Select Faces", icon="RESTRICT_SELECT_OFF")
        row.menu("COSEG_MT_make")


def _draw_background(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup) -> None:
    """How much no part took, beside the button that changes it."""
    shares = [outcome.background for outcome in settings.outcomes if not outcome.error]
    if BACKGROUND not in settings.parts:
        text, other = "No background", "BACKGROUND"
    elif any(shares):
        text, other = f"{percent(sum(shares) / len(shares))} background", "EVERYTHING"
    else:
        return
    row = layout.row()
    row.label(text=text)
    if settings.coverage != other:
        row.prop_enum(settings, "coverage", other)


CLASSES = (COSEG_PT_result,)
