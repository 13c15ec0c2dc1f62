"""The seed tool in the toolbar."""

import bpy

from ..live import part_list


class SeedTool(bpy.types.WorkSpaceTool):
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_idname = "coseg.seed_tool"
    bl_label = "Coseg Seeds"
    bl_description = "Click or drag on a shape to seed the active part. Ctrl-click removes a seed"
    bl_icon = "ops.paint.weight_sample"
    bl_cursor = "PAINT_CROSS"
    bl_keymap = (
        ("coseg.add_seed", {"type": "LEFTMOUSE", "value": "PRESS"}, None),
        ("coseg.remove_seed", {"type": "LEFTMOUSE", "value": "PRESS", "ctrl": True}, None),
    )

    @staticmethod
    def draw_settings(context: bpy.types.Context, layout: bpy.types.UILayout, tool: object) -> None:
        if part := part_list.active(context.scene.coseg):
            swatch = layout.row()
            swatch.ui_units_x = 2
            swatch.prop(part, "colour", text="")
            layout.label(text=part.name, translate=False)


def is_active(context: bpy.types.Context) -> bool:
    tool = context.workspace.tools.from_space_view3d_mode(context.mode)
    return tool is not None and tool.idname == SeedTool.bl_idname
