"""Placing, removing and adopting seeds."""

from typing import TYPE_CHECKING

import bpy
from bpy.props import CollectionProperty, FloatVectorProperty, StringProperty
from mathutils import Vector

from ..errors import CosegError
from ..live import overview, part_list, session, viewport
from ..panels import markers, tool
from ..wording import counted
from .base import Action, active_shape, has_part, require, some_shapes
from .picking import seed_under, surface_under

if TYPE_CHECKING:
    from ..scene.shapes import SceneShape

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
        self._pixel = _mouse(event)
        if (hit := surface_under(context, self._pixel)) is None:
            return {"CANCELLED"}
        settings, name = context.scene.coseg, hit[0].name
        if (part := part_list.active(settings)) is None:
            self.report({"WARNING"}, "Add a part first, in the sidebar's Coseg tab")
            return {"CANCELLED"}
        if name not in overview.refresh().names and name not in settings.outcomes:
            remedy = "Select it" if settings.source == "SELECTION" else "Add it to the collection"
            self.report({"WARNING"}, f"{name} is not one of the shapes. {remedy} first")
            return {"CANCELLED"}
        self.shape, self.part = name, part.name
        self._extend(context, hit[1])
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type == "MOUSEMOVE":
            step = _STROKE_STEP * context.preferences.system.ui_scale
            while (gap := _mouse(event) - self._pixel).length >= step:
                self._pixel += gap.normalized() * step
                hit = surface_under(context, self._pixel)
                if hit and hit[0].name == self.shape:
                    self._extend(context, hit[1])
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self.cancel(context)
            outcome = self.execute(context)
            overview.refresh()
            overview.mark_seeds(_AT_ONCE)  # or the marker would blink
            return outcome
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def cancel(self, context: bpy.types.Context) -> None:
        markers.stroke.clear()
        viewport.redraw()

    def act(self, context: bpy.types.Context) -> None:
        import numpy as np

        from ..scene.seeds import add_seed

        settings = context.scene.coseg
        part = self.part or getattr(part_list.active(settings), "name", "")
        if not (part and self.points):
            raise CosegError("A seed needs a part and at least one point.")
        add_seed(_named(self.shape), part, np.array([point.location for point in self.points]))
        part_list.ensure(settings, part)
        session.note_edit(self.shape)

    def _extend(self, context: bpy.types.Context, point: Vector) -> None:
        self.points.add().location = point
        markers.stroke.append(point)
        context.area.tag_redraw()


class COSEG_OT_remove_seed(Action, bpy.types.Operator):
    """Remove the seed under the mouse"""

    bl_idname = "coseg.remove_seed"
    bl_label = "Remove Seed"

    shape: StringProperty(name="Shape", description="The shape's name", options={"SKIP_SAVE"})
    point: FloatVectorProperty(name="Point", description="A point of the seed, in world space")

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if (seed := seed_under(context, _mouse(event))) is None:
            return {"CANCELLED"}
        self.shape, self.point = seed
        return self.execute(context)

    def act(self, context: bpy.types.Context) -> None:
        import numpy as np

        from ..scene.seeds import remove_seeds

        shape = _named(self.shape)
        size = max(obj.dimensions.length for obj in shape.objects) + Vector(self.point).length / 100
        if not remove_seeds(shape, np.array(self.point), _SAME_SPOT * size):
            raise CosegError(f"{shape.name}: there is no seed at that point.")
        session.note_edit(self.shape)


class COSEG_OT_clear_seeds(Action, bpy.types.Operator):
    """Remove all seeds from the active shape"""

    bl_idname = "coseg.clear_seeds"
    bl_label = "Clear Shape's Seeds"

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.seeds import clear_seeds

        shape = active_shape()
        clear_seeds(shape)
        session.note_edit(shape.name)
        return f"Cleared the seeds of {shape.name}"


class COSEG_OT_adopt_group(Action, bpy.types.Operator):
    """Copy this vertex group into seeds for a part of its name, on every shape that has it"""

    bl_idname = "coseg.adopt_group"
    bl_label = "Adopt Vertex Group"

    group: StringProperty(name="Group", description="The vertex group's name")

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.seeds import adopt_group

        adopted = sum(adopt_group(shape, self.group) for shape in some_shapes())
        if not adopted:
            raise CosegError(f"No shape has vertices in a group {self.group!r}. Assign some first.")
        part_list.ensure(context.scene.coseg, self.group)
        session.note_edit()
        return f"Adopted {self.group} on {counted(adopted, 'shape')}"


class COSEG_OT_toggle_tool(bpy.types.Operator):
    """Click or drag on the shapes to place seeds for the active part. Ctrl-click removes one"""

    bl_idname = "coseg.toggle_tool"
    bl_label = "Place Seeds"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        in_object_mode = require(cls, context.mode == "OBJECT", "Switch to Object Mode")
        return in_object_mode and (tool.is_active(context) or has_part(cls))

    def execute(self, context: bpy.types.Context) -> set[str]:
        name = "builtin.select_box" if tool.is_active(context) else tool.SeedTool.bl_idname
        return bpy.ops.wm.tool_set_by_id(name=name)


def _mouse(event: bpy.types.Event) -> Vector:
    return Vector((event.mouse_region_x, event.mouse_region_y))


def _named(name: str) -> "SceneShape":
    from ..scene.shapes import find_shape

    if shape := find_shape(name):
        return shape
    raise CosegError(f"There is no shape {name!r}. Give the name of its topmost object.")


CLASSES = (
    SeedPoint,
    COSEG_OT_add_seed,
    COSEG_OT_remove_seed,
    COSEG_OT_clear_seeds,
    COSEG_OT_adopt_group,
    COSEG_OT_toggle_tool,
)
