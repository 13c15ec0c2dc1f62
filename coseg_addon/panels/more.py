"""The closed panels: examples, saved learning and settings."""

import bpy

from ..engine.methods import METHODS
from ..sidebar import overview
from .base import NeedsShapes, paragraph


class COSEG_PT_examples(NeedsShapes, bpy.types.Panel):
    bl_label = "Examples"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        layout.operator("coseg.suggest", icon="SOLO_ON")
        if state := overview.current.states.get(name := overview.active_name()):
            box = layout.box()
            row = box.row()
            row.label(
                text=name, icon="CHECKMARK" if state.example_parts else "MESH_DATA", translate=False
            )
            if state.example_parts:
                row.operator("coseg.clear_example", text="", icon="X", emboss=False)
            box.menu("COSEG_MT_example")
            row = box.row(align=True)
            row.operator("coseg.assign_faces", text="Assign Selected Faces")
            row.operator("coseg.assign_faces", text="", icon="REMOVE").remove = True
        else:
            paragraph(layout, "Click a shape in the list to make it an example.")

        if settings.model_path:
            row = layout.box().row()
            row.label(text=bpy.path.basename(settings.model_path), icon="FILE", translate=False)
            row.operator("coseg.unload_model", text="", icon="X", emboss=False)
        else:
            column = layout.column(align=True)
            column.operator("coseg.save_model", text="Save What Was Learned…", icon="FILE_TICK")
            column.operator("coseg.load_model", text="Label from a Saved File…", icon="FILEBROWSER")


class COSEG_PT_settings(NeedsShapes, bpy.types.Panel):
    bl_label = "Settings"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        if settings.model_path:
            paragraph(layout, "The saved file decides the method and the background.")
        else:
            layout.prop(settings, "coverage")
            layout.prop(settings, "method")
            if METHODS[settings.method].vision:
                layout.prop(settings, "vision")
        layout.prop(settings, "auto_update")
        layout.operator("coseg.remove_data", icon="TRASH")


CLASSES = (COSEG_PT_examples, COSEG_PT_settings)
