"""What the user tells Coseg: parts, seeds and examples."""

import bpy

from ..live import overview, part_list, session
from ..parts import BACKGROUND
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


class COSEG_MT_merge(bpy.types.Menu):
    """Merge the active part into another"""

    bl_label = "Merge Into"

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.scene.coseg
        if active := part_list.active(settings):
            self.layout.label(text=f"Merge {active.name} into", icon="AUTOMERGE_ON")
            self.layout.separator()
        for part in settings.parts:
            if part != active:
                merge = self.layout.operator("coseg.merge_part", text=part.name, translate=False)
                merge.into = part.name


class COSEG_PT_parts(NeedsShapes, bpy.types.Panel):
    bl_label = "Parts"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        if not settings.parts:
            paragraph(layout, "Name the parts that you want, such as seat, back and legs.")
            layout.operator("coseg.add_part", icon="ADD")
            return
        row = layout.row()
        row.template_list("COSEG_UL_parts", "", settings, "parts", settings, "part_index", rows=3)
        buttons = row.column(align=True)
        buttons.operator("coseg.add_part", text="", icon="ADD")
        buttons.operator("coseg.remove_part", text="", icon="REMOVE")
        buttons.separator()
        merge = buttons.column()
        merge.enabled = len(settings.parts) > 1
        merge.menu("COSEG_MT_merge", text="", icon="DOWNARROW_HLT")
        row = layout.row()
        row.active = not settings.model_path
        row.prop(settings, "coverage")


class COSEG_MT_adopt(bpy.types.Menu):
    """Use a vertex group that the shapes already have as seeds"""

    bl_label = "Adopt Vertex Group"

    def draw(self, context: bpy.types.Context) -> None:
        from ..scene.seeds import adoptable_groups

        groups = {group for shape in overview.chosen_shapes() for group in adoptable_groups(shape)}
        for group in sorted(groups):
            self.layout.operator("coseg.adopt_group", text=group, translate=False).group = group
        if not groups:
            self.layout.label(text="The shapes have no vertex groups")


class COSEG_MT_seeds(bpy.types.Menu):
    """More ways to add and remove seeds"""

    bl_label = "Seeds"

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.menu("COSEG_MT_adopt", icon="GROUP_VERTEX")
        self.layout.operator("coseg.clear_seeds", icon="X")


class COSEG_PT_seeds(NeedsShapes, bpy.types.Panel):
    bl_label = "Seeds"

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        placing = tool.is_active(context)
        row = layout.row(align=True)
        row.operator("coseg.toggle_tool", icon="PINNED", depress=placing)
        eye = "HIDE_OFF" if settings.show_seeds else "HIDE_ON"
        row.prop(settings, "show_seeds", text="", icon=eye, emboss=True)
        row.menu("COSEG_MT_seeds", text="", icon="DOWNARROW_HLT")
        if placing and (part := part_list.active(settings)):
            paragraph(layout, f"Click or drag to mark “{part.name}”. Ctrl-click removes a seed.")
        elif settings.parts and not (overview.current.annotated or settings.model_path):
            paragraph(layout, "Mark each part with a click, on a few of the shapes.")


class COSEG_MT_example(bpy.types.Menu):
    """Make the active shape an example, from what it already has"""

    bl_label = "Take From"

    def draw(self, context: bpy.types.Context) -> None:
        for source, text, icon in (
            ("MATERIALS", "Materials", "MATERIAL"),
            ("FACE_SETS", "Face Sets", "FACE_MAPS"),
            ("VERTEX_GROUPS", "Vertex Groups", "GROUP_VERTEX"),
        ):
            self.layout.operator("coseg.take_example", text=text, icon=icon).source = source


class COSEG_PT_examples(NeedsShapes, bpy.types.Panel):
    bl_label = "Examples"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: bpy.types.Context) -> None:
        layout, settings = self.layout, context.scene.coseg
        layout.operator("coseg.suggest", icon="SOLO_ON")
        if state := overview.current.states.get(name := overview.active_name()):
            box = layout.box()
            row = box.row()
            icon = "CHECKMARK" if state.example_parts else "MESH_DATA"
            row.label(text=name, icon=icon, translate=False)
            if state.example_parts:
                row.operator("coseg.clear_example", text="", icon="X", emboss=False)
            box.menu("COSEG_MT_example")
            row = box.row()
            row.enabled = state.has_result
            row.operator("coseg.take_example", text="Accept Result").source = "RESULT"
            row = box.row(align=True)
            row.operator("coseg.assign_faces")
            row.operator("coseg.assign_faces", text="", icon="REMOVE").remove = True
        else:
            paragraph(layout, "Click a shape in the list to make it an example.")

        if settings.model_path:
            row = layout.box().row()
            row.label(text=bpy.path.basename(settings.model_path), icon="FILE", translate=False)
            row.operator("coseg.unload_model", text="", icon="X", emboss=False)
        else:
            row = layout.row(align=True)
            save = row.row(align=True)
            save.enabled = overview.current.annotated
            save.operator("coseg.save_model")
            row.operator("coseg.load_model")


CLASSES = (
    COSEG_UL_parts,
    COSEG_MT_merge,
    COSEG_MT_adopt,
    COSEG_MT_seeds,
    COSEG_MT_example,
    COSEG_PT_parts,
    COSEG_PT_seeds,
    COSEG_PT_examples,
)
