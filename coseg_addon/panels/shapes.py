"""The list of shapes."""

import bpy

from ..sidebar import overview
from .base import Sidebar, paragraph


class COSEG_UL_shapes(bpy.types.UIList):
    def draw_item(
        self,
        context: bpy.types.Context,
        layout: bpy.types.UILayout,
        data: object,
        item: bpy.types.PropertyGroup,
        icon: int,
        active_data: object,
        active_property: str,
    ) -> None:
        if (state := overview.current.states.get(item.name)) is None:
            return
        outcome = context.scene.coseg.outcomes.get(item.name)
        starred = item.name in overview.current.suggested
        layout.label(text=item.name, icon="SOLO_ON" if starred else "MESH_DATA", translate=False)
        row = layout.row(align=True)
        row.alignment = "RIGHT"
        if outcome and outcome.changed:
            row.label(icon="FILE_REFRESH")
        if state.seed_parts:
            row.label(icon="PINNED")
        if state.example_parts:
            row.label(icon="BRUSH_DATA" if outcome and outcome.by_hand else "CHECKMARK")
        if item.name in overview.current.errors:
            row.alert = True
            row.label(icon="ERROR")
        elif outcome and state.has_result:
            if outcome.outlier or outcome.notes:
                row.label(icon="QUESTION" if outcome.outlier else "INFO")
            row.label(text=f"{1 - outcome.doubt:.0%}")


class COSEG_PT_shapes(Sidebar, bpy.types.Panel):
    bl_label = "Shapes"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        shapes = overview.request()
        layout.row().prop(settings, "source", expand=True)
        if settings.source == "COLLECTION":
            layout.prop(settings, "collection", text="")
        if shapes.names:
            rows = context.window_manager.coseg
            height = min(len(shapes.names), 4)
            layout.template_list(
                "COSEG_UL_shapes", "", rows, "shapes", rows, "index", rows=height, maxrows=height
            )
            if shapes.touching and not shapes.has_results:
                paragraph(
                    layout,
                    f"These {len(shapes.touching)} touch or overlap. Are they one model?",
                    "QUESTION",
                )
                layout.operator("coseg.join_shapes", icon="LINKED")
            if shapes.separated:
                layout.operator("coseg.restore_originals", icon="LOOP_BACK")
            _draw_outcomes(layout, settings.outcomes)
        elif settings.source == "SELECTION":
            paragraph(layout, "Select models of one kind, such as twenty chairs.")
        elif settings.collection:
            paragraph(layout, "This collection has no models in this scene.")
        else:
            paragraph(layout, "Choose a collection of models of one kind, such as twenty chairs.")
        if not (
            len(shapes.names) > 1 or shapes.annotated_parts or shapes.has_results or settings.parts
        ):
            layout.operator("coseg.load_demo", icon="CAMERA_DATA")


def _draw_outcomes(layout: bpy.types.UILayout, outcomes: bpy.types.bpy_prop_collection) -> None:
    """What there is to say about the active shape, and one error: its own, or else the first."""
    name, errors = overview.active_name(), overview.current.errors
    if failed := name if name in errors else next(iter(errors), ""):
        paragraph(layout, f"{failed}: {errors[failed]}", "ERROR")
    if name in errors or (outcome := outcomes.get(name)) is None:
        return
    if outcome.outlier:
        paragraph(layout, "This shape is unlike the others. Check its parts.", "QUESTION")
    for note in outcome.notes.splitlines():
        paragraph(layout, note[:1].upper() + note[1:])


CLASSES = (COSEG_UL_shapes, COSEG_PT_shapes)
