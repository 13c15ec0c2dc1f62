"""Running, reviewing and using the result."""

import bpy

from .. import weights
from ..live import overview, session
from ..parts import BACKGROUND
from ..preferences import preferences, weights_folder
from ..wording import percent
from .base import NeedsShapes, Sidebar, paragraph


class COSEG_PT_segment(NeedsShapes, bpy.types.Panel):
    bl_label = "Segment"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        shapes, job = overview.current, session.state.job
        row = layout.row()
        row.enabled = settings.method == "auto" and not settings.model_path
        row.prop(settings, "model_needs_vision" if settings.model_path else "vision")
        wanted = settings.vision and settings.method == "auto"
        wanted = settings.model_needs_vision if settings.model_path else wanted
        lacks_weights = wanted and not weights.present(weights_folder())
        if lacks_weights:
            _draw_weights(layout.box())

        row = layout.row(align=True)
        row.scale_y = 1.4
        if job:
            row.progress(text=job.text, factor=job.share)
            row.operator("coseg.cancel", text="", icon="X")
        else:
            row.enabled = bool(shapes.annotated or settings.model_path) and not lacks_weights
            row.operator("coseg.segment", icon="PLAY")
            if session.state.error:
                paragraph(layout, session.state.error, "ERROR")
            elif session.out_of_date(settings):
                paragraph(layout, "The parts are out of date. Press Segment.")

        if shapes.has_results:
            layout.row().prop(settings, "look", expand=True)
            layout.operator("coseg.next_doubtful", icon="VIEWZOOM")
            if settings.outcomes and not settings.model_path:
                _draw_background(layout, settings)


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


def _draw_weights(layout: bpy.types.UILayout) -> None:
    paragraph(layout, f"These need a one-time download of {weights.SIZE / 1e6:.0f} MB.")
    layout.operator("coseg.download_weights", icon="IMPORT")
    if not bpy.app.online_access:
        paragraph(layout, "Blender's online access is off.", "INTERNET_OFFLINE")
        if not bpy.app.online_access_override:
            layout.operator("screen.userpref_show", text="Open Preferences").section = "SYSTEM"
    if chosen := preferences():
        layout.label(text="Or choose their folder:")
        layout.prop(chosen, "weights_folder", text="")


class COSEG_PT_settings(Sidebar, bpy.types.Panel):
    bl_label = "Advanced"
    bl_parent_id = "COSEG_PT_segment"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        row = layout.row()
        row.active = not settings.model_path
        row.prop(settings, "method")
        layout.prop(settings, "auto_update")
        layout.operator("coseg.remove_data", icon="TRASH")


class COSEG_PT_use(Sidebar, bpy.types.Panel):
    bl_label = "Use the Parts"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return overview.current.has_results

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        row = layout.row(align=True)
        row.operator("coseg.select_part", text="Select", icon="RESTRICT_SELECT_OFF")
        row.operator("coseg.separate", text="Separate", icon="OBJECT_DATA")
        row = layout.row(align=True)
        row.menu("COSEG_MT_make")
        row.operator("coseg.export", text="Export…", icon="EXPORT")


class COSEG_MT_make(bpy.types.Menu):
    """Turn the parts into data that other tools understand"""

    bl_label = "Make"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("coseg.make_vertex_groups", text="Vertex Groups", icon="GROUP_VERTEX")
        layout.operator("coseg.make_face_sets", text="Face Sets", icon="FACE_MAPS")
        layout.operator("coseg.make_materials", text="Materials", icon="MATERIAL")
        layout.separator()
        layout.operator("coseg.cut_faces", icon="MOD_BEVEL")


CLASSES = (COSEG_MT_make, COSEG_PT_segment, COSEG_PT_settings, COSEG_PT_use)
