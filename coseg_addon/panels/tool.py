"""The tools in the toolbar, with their keys and their header."""

import itertools

import bpy

from ..sidebar import part_list

_NUMBERS = ("ONE", "TWO", "THREE", "FOUR", "FIVE", "SIX", "SEVEN", "EIGHT", "NINE")


def _key(operator: str, key: str, held: str = "", **properties: object) -> tuple:
    event = {"type": key, "value": "ANY" if key == "MOUSEMOVE" else "PRESS"} | (
        {held: True} if held else {}
    )
    return f"coseg.{operator}", event, {"properties": list(properties.items())}


_CHOOSING = (
    _key("choose_part", "E"),
    _key("choose_part", "LEFTMOUSE", "shift"),
    *(_key("choose_part", key, number=number) for number, key in enumerate(_NUMBERS, 1)),
)
_PREVIEWING = (
    _key("hover", "MOUSEMOVE"),
    _key("resize", "WHEELUPMOUSE", "ctrl", steps=1),
    _key("resize", "WHEELDOWNMOUSE", "ctrl", steps=-1),
    _key("resize", "RIGHT_BRACKET", steps=1),
    _key("resize", "LEFT_BRACKET", steps=-1),
)


def _draw_settings(context: bpy.types.Context, layout: bpy.types.UILayout, tool: object) -> None:
    if part := part_list.active(context.scene.coseg):
        row = layout.row(align=True)
        swatch = row.row(align=True)
        swatch.ui_units_x = 1.5
        swatch.prop(part, "colour", text="")
        row.menu("COSEG_MT_parts", text=part.name, translate=False)
    for option in OPTIONS[active(context) or "SEED"]:
        layout.prop(context.window_manager.coseg, option)


class _Tool:
    bl_space_type = "VIEW_3D"
    bl_context_mode = "OBJECT"
    bl_cursor = "PAINT_CROSS"
    bl_idname = bl_label = bl_description = ""
    draw_settings = staticmethod(_draw_settings)


class SeedTool(_Tool, bpy.types.WorkSpaceTool):
    bl_idname, bl_label, bl_icon = "coseg.seed_tool", "Coseg Seeds", "ops.paint.weight_sample"
    bl_description = "Click or drag on a shape to seed the active part. Ctrl-click removes a seed"
    bl_keymap = (
        _key("add_seed", "LEFTMOUSE"),
        _key("remove_seed", "LEFTMOUSE", "ctrl"),
        *_CHOOSING,
    )


class FillTool(_Tool, bpy.types.WorkSpaceTool):
    bl_idname, bl_label, bl_icon = "coseg.fill_tool", "Coseg Fill", "ops.paint.weight_fill"
    bl_description = (
        "Click to give the highlighted region to the active part. Ctrl-wheel resizes it"
    )
    bl_keymap = (_key("fill", "LEFTMOUSE"), *_PREVIEWING, *_CHOOSING)


class BrushTool(_Tool, bpy.types.WorkSpaceTool):
    bl_idname, bl_label, bl_icon = "coseg.brush_tool", "Coseg Brush", "ops.generic.select_circle"
    bl_description = "Paint faces with the active part. Ctrl-wheel resizes the brush"
    bl_keymap = (_key("brush", "LEFTMOUSE"), *_PREVIEWING, *_CHOOSING)


class LassoTool(_Tool, bpy.types.WorkSpaceTool):
    bl_idname, bl_label, bl_icon = "coseg.lasso_tool", "Coseg Lasso", "ops.generic.select_lasso"
    bl_description = "Draw around faces to give them to the active part"
    bl_keymap = (_key("lasso", "LEFTMOUSE"), *_CHOOSING)


TOOLS: dict[str, type[_Tool]] = {
    "SEED": SeedTool,
    "FILL": FillTool,
    "BRUSH": BrushTool,
    "LASSO": LassoTool,
}
ITEMS = [(name, name.title(), tool.bl_description) for name, tool in TOOLS.items()]
OPTIONS = {
    "SEED": (),
    "FILL": ("reach", "mirror"),
    "BRUSH": ("radius", "mirror", "through"),
    "LASSO": ("mirror", "through"),
}


def register() -> None:
    bpy.utils.register_tool(SeedTool, separator=True, group=True)
    for earlier, tool in itertools.pairwise(TOOLS.values()):
        bpy.utils.register_tool(tool, after={earlier.bl_idname})


def unregister() -> None:
    for tool in reversed(TOOLS.values()):
        bpy.utils.unregister_tool(tool)


def active(context: bpy.types.Context) -> str:
    """The key of the tool that is in use, if it is one of these."""
    tool = context.workspace.tools.from_space_view3d_mode(context.mode)
    return next((name for name, own in TOOLS.items() if tool and tool.idname == own.bl_idname), "")
