"""The parts, the tools that mark them, and the button for the next step."""

import bpy

from .. import weights
from ..engine.methods import METHODS
from ..parts import BACKGROUND
from ..preferences import preferences, weights_folder
from ..sidebar import overview, session, updates
from . import tool
from .base import NeedsShapes, paragraph


class COSEG_UL_parts(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: bpy.types.PropertyGroup,
        item: bpy.types.PropertyGroup,
        icon: int,
        active_data: object,
        active_property: str,
    ) -> None:
        swatch = layout.row()
        swatch.ui_units_x = 1.2
        swatch.prop(item, "colour", text="")
        if item.name == BACKGROUND or data.model_path or session.busy():
            layout.label(text=item.name, translate=False)
        else:
            layout.prop(item, "name", text="", emboss=False)


class COSEG_PT_parts(NeedsShapes, bpy.types.Panel):
    bl_label = "Parts"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        if settings.parts:
            _draw_list(layout, settings)
            _draw_tools(layout, context)
        _draw_next_step(layout, context)


def _draw_list(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup) -> None:
    if settings.found and settings.found in session.state.found:
        layout.prop(settings, "part_count", slider=True)
    row, rows = layout.row(), min(max(len(settings.parts), 3), 5)
    row.template_list(
        "COSEG_UL_parts", "", settings, "parts", settings, "part_index", rows=rows, maxrows=rows
    )
    buttons = row.column(align=True)
    buttons.operator("coseg.add_part", text="", icon="ADD")
    buttons.operator("coseg.remove_part", text="", icon="REMOVE")
    buttons.separator()
    buttons.menu("COSEG_MT_part", text="", icon="DOWNARROW_HLT")


def _draw_tools(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    in_use, column = tool.active(context), layout.column(align=True)
    row = column.row(align=True)
    for name, title, _ in tool.ITEMS:
        row.operator("coseg.toggle_tool", text=title, depress=name == in_use).tool = name
    if in_use not in ("", "SEED") and overview.current.has_results:
        row = column.row(align=True)
        for edit, title in (
            ("GROW", "Grow"),
            ("SHRINK", "Shrink"),
            ("SMOOTH", "Smooth"),
            ("SPECKS", "Specks"),
        ):
            row.operator("coseg.edit_part", text=title).edit = edit


def _draw_next_step(layout: bpy.types.UILayout, context: bpy.types.Context) -> None:
    settings, shapes, job = context.scene.coseg, overview.current, session.state.job
    lacks_weights = _draw_vision(layout, settings)
    row = layout.row(align=True)
    row.scale_y = 1.4
    if job and not job.silent:
        row.progress(text=job.text, factor=job.share)
        row.operator("coseg.cancel", text="", icon="X")
        return
    unseeded = [
        p.name for p in settings.parts if p.name not in {*shapes.annotated_parts, BACKGROUND}
    ]
    if shapes.annotated_parts or settings.model_path or settings.outcomes:
        row.enabled = not lacks_weights
        row.operator("coseg.segment", icon="PLAY")
    elif not settings.parts:
        row.operator("coseg.find_parts", icon="SHADERFX")
        layout.operator("coseg.add_part", text="Or Name a Part and Click It", icon="ADD")
    elif not tool.active(context):
        row.operator("coseg.toggle_tool", icon="PINNED")
    if session.state.error:
        paragraph(layout, session.state.error, "ERROR")
    elif updates.out_of_date(settings):
        paragraph(layout, "The parts are out of date. Press Segment.")
    elif unseeded and tool.active(context) and not (settings.model_path or settings.outcomes):
        paragraph(layout, f"Choose “{unseeded[0]}” and click it once, on any shape.")


def _draw_vision(layout: bpy.types.UILayout, settings: bpy.types.PropertyGroup) -> bool:
    """The offer of image features, or what they still need. Gives whether that stops a run."""
    possible = METHODS[settings.method].vision and not settings.model_path
    wanted = settings.model_needs_vision if settings.model_path else settings.vision and possible
    present = weights.present(weights_folder())
    if possible and (wanted or session.state.has_print):
        size = "" if present else f" ({weights.SIZE / 1e6:.0f} MB)"
        layout.prop(settings, "vision", text=f"Image Features for print{size}")
    if not wanted or present:
        return False
    box = layout.box()
    paragraph(box, f"Segment needs their weights: one download of {weights.SIZE / 1e6:.0f} MB.")
    box.operator("coseg.download_weights", icon="IMPORT")
    if not bpy.app.online_access:
        paragraph(box, "Blender's online access is off.", "INTERNET_OFFLINE")
        if not bpy.app.online_access_override:
            box.operator("screen.userpref_show", text="Open Preferences").section = "SYSTEM"
    if chosen := preferences():
        box.prop(chosen, "weights_folder", text="Or Folder")
    return True


CLASSES = (COSEG_UL_parts, COSEG_PT_parts)
