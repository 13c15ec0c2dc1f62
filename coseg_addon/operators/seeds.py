"""Placing, removing and adopting seeds."""

import bpy
from bpy.props import CollectionProperty, EnumProperty, FloatVectorProperty, StringProperty
from mathutils import Vector

from ..errors import CosegError
from ..panels import overlay, tool
from ..sidebar import overview, part_list, updates, viewport
from ..wording import counted
from .base import Action, active_shape, has_part, mouse, named_shape, require, some_shapes
from .picking import seed_under, surface_under, why_not_on

_STROKE_STEP = 8  # pixels between a stroke's points, at a UI scale of 1
_AT_ONCE = 0.001  # seconds: time for one shape only
_SAME_SPOT = 1e-4  # as a share of the shape's size


class SeedPoint(bpy.types.PropertyGroup):
    location: FloatVectorProperty(name="Location", description="In world space", subtype="XYZ")


class COSEG_OT_add_seed(Action, bpy.types.Operator):
    """Click or drag on a shape to say that this spot belongs to the active part"""

    bl_idname = "coseg.add_seed"
    bl_label = "Add Seed"

    shape: StringProperty(name="Shape", description="The shape's name", options={"SKIP_SAVE"})
    part: StringProperty(name="Part", description="By default the active", options={"SKIP_SAVE"})
    points: CollectionProperty(type=SeedPoint, options={"SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self._pixel = mouse(event)
        if (hit := surface_under(context, self._pixel)) is None:
            return {"CANCELLED"}
        if problem := why_not_on(hit[0]):
            self.report({"WARNING"}, problem)
            return {"CANCELLED"}
        self.shape, self.part = hit[0], getattr(part_list.active(context.scene.coseg), "name", "")
        self._extend(context, hit[1])
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "MOUSEMOVE":
            step = _STROKE_STEP * context.preferences.system.ui_scale
            while (gap := mouse(event) - self._pixel).length >= step:
                self._pixel += gap.normalized() * step
                hit = surface_under(context, self._pixel)
                if hit and hit[0] == self.shape:
                    self._extend(context, hit[1])
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self.cancel(context)
            outcome = self.execute(context)
            overview.refresh()
            overview.read_for_viewport(_AT_ONCE)  # or the marker would blink
            return outcome
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        overlay.pointer.stroke.clear()
        viewport.redraw()

    def act(self, context: bpy.types.Context) -> None:
        import numpy as np

        from ..scene.annotations.seeds import add_seed

        settings = context.scene.coseg
        part = self.part or getattr(part_list.active(settings), "name", "")
        if not (part and self.points):
            raise CosegError("A seed needs a part and at least one point.")
        add_seed(named_shape(self.shape), part, np.array([point.location for point in self.points]))
        part_list.ensure(settings, part)
        updates.note_edit(self.shape)

    def _extend(self, context: bpy.types.Context, point: Vector) -> None:
        self.points.add().location = point
        overlay.pointer.stroke.append(point)
        context.area.tag_redraw()


class COSEG_OT_remove_seed(Action, bpy.types.Operator):
    """Remove the seed under the mouse"""

    bl_idname = "coseg.remove_seed"
    bl_label = "Remove Seed"

    shape: StringProperty(name="Shape", description="The shape's name", options={"SKIP_SAVE"})
    point: FloatVectorProperty(name="Point", description="A point of the seed, in world space")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if (seed := seed_under(context, mouse(event))) is None:
            return {"CANCELLED"}
        self.shape, self.point = seed
        return self.execute(context)

    def act(self, context: bpy.types.Context) -> None:
        import numpy as np

        from ..scene.annotations.seeds import remove_seeds

        shape = named_shape(self.shape)
        size = max(obj.dimensions.length for obj in shape.objects) + Vector(self.point).length / 100
        if not remove_seeds(shape, np.array(self.point), _SAME_SPOT * size):
            raise CosegError(f"{shape.name}: there is no seed at that point.")
        updates.note_edit(self.shape)


class COSEG_OT_clear_seeds(Action, bpy.types.Operator):
    """Remove all seeds from the active shape"""

    bl_idname = "coseg.clear_seeds"
    bl_label = "Clear Shape's Seeds"

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.annotations.seeds import clear_seeds

        shape = active_shape()
        clear_seeds(shape)
        updates.note_edit(shape.name)
        return f"Cleared the seeds of {shape.name}"


class COSEG_OT_adopt_group(Action, bpy.types.Operator):
    """Copy this vertex group into seeds for a part of its name, on every shape that has it"""

    bl_idname = "coseg.adopt_group"
    bl_label = "Adopt Vertex Group"

    group: StringProperty(name="Group", description="The vertex group's name")

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.annotations.seeds import adopt_group

        adopted = sum(adopt_group(shape, self.group) for shape in some_shapes())
        if not adopted:
            raise CosegError(f"No shape has vertices in a group {self.group!r}. Assign some first.")
        part_list.ensure(context.scene.coseg, self.group)
        updates.note_edit()
        return f"Adopted {self.group} on {counted(adopted, 'shape')}"


class COSEG_OT_toggle_tool(bpy.types.Operator):
    """Use this tool on the shapes, for the active part"""

    bl_idname = "coseg.toggle_tool"
    bl_label = "Place Seeds"

    tool: EnumProperty(name="Tool", items=tool.ITEMS, options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.AnyType) -> str:
        return tool.TOOLS[properties.tool].bl_description

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        in_object_mode = require(cls, context.mode == "OBJECT", "Switch to Object Mode")
        return in_object_mode and bool(tool.active(context) or has_part(cls))

    def execute(self, context: bpy.types.Context) -> set[str]:
        leaving = tool.active(context) == self.tool
        return bpy.ops.wm.tool_set_by_id(
            name="builtin.select_box" if leaving else tool.TOOLS[self.tool].bl_idname
        )


CLASSES = (
    SeedPoint,
    COSEG_OT_add_seed,
    COSEG_OT_remove_seed,
    COSEG_OT_clear_seeds,
    COSEG_OT_adopt_group,
    COSEG_OT_toggle_tool,
)
