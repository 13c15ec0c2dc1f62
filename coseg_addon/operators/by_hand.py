"""Finishing a shape by hand: fill, brush and lasso, edits of a part, and choosing the part."""

from typing import TYPE_CHECKING, Any

import bpy
from bpy.props import EnumProperty, IntProperty, StringProperty
from mathutils import Vector

from ..errors import CosegError
from ..panels import tool
from ..panels.overlay import pointer
from ..sidebar import session, surveys, updates, viewport
from ..wording import counted
from .base import Action, active_shape, has_part, mouse, named_shape
from .picking import ray_through, surface_under, why_not_on

if TYPE_CHECKING:
    import numpy as np

    from ..sidebar.tints import Tint

PART_EDITS = (
    ("GROW", "Grow", "Move the active part's border outwards, on the active shape"),
    ("SHRINK", "Shrink", "Move the active part's border inwards, on the active shape"),
    ("SMOOTH", "Smooth Border", "Straighten the active part's border, on the active shape"),
    (
        "SPECKS",
        "Remove Specks",
        "Take away the active part's small islands and holes, on the active shape",
    ),
)
_LASSO_STEP = 4  # pixels


def _face_under(context: bpy.types.Context, pixel: Vector) -> tuple[str, "Tint", int] | None:
    import numpy as np

    from ..sidebar.by_hand import fresh_tint

    if (hit := surface_under(context, pixel)) is None:
        return None
    name, tint = hit[0], surveys.known.tints.get(hit[0])
    try:
        tint = fresh_tint(named_shape(name)) if tint is None or tint.has_moved else tint
    except CosegError:
        return None
    face = tint.face_at(*map(np.array, ray_through(context, pixel)))
    return None if face is None else (name, tint, face)


def _give(name: str, faces: "np.ndarray") -> None:
    from ..sidebar.by_hand import give_faces

    shape, settings = named_shape(name), bpy.context.scene.coseg
    if give_faces(shape, faces, settings.parts[settings.part_index].name):
        viewport.make_active(shape)
        updates.note_edit(name, relabel=False)


def _hover(context: bpy.types.Context, pixel: Vector) -> None:
    from ..sidebar.by_hand import fetch_regions, region_at

    pointer.pixel, shown = pixel, pointer.preview
    pointer.preview = None
    if tool.active(context) == "FILL" and (found := _face_under(context, pixel)):
        name, tint, face = found
        if tint.regions is None and not session.state.job:
            session.start(session.Job(fetch_regions(name), automatic=True, silent=True))
        faces = region_at(tint, face)
        faces = tint.graph.mirrored(faces) if context.window_manager.coseg.mirror else faces
        same = shown and shown[0] is tint and (shown[1] == faces).all()
        pointer.preview = shown if same else (tint, faces)
    if pointer.preview is not shown or tool.active(context) == "BRUSH":
        context.area.tag_redraw()


class COSEG_OT_hover(bpy.types.Operator):
    """Show what a click would take"""

    bl_idname = "coseg.hover"
    bl_label = "Preview"
    bl_options = {"INTERNAL"}

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        _hover(context, mouse(event))
        return {"PASS_THROUGH"}


class COSEG_OT_resize(bpy.types.Operator):
    """Make the region or the brush larger or smaller"""

    bl_idname = "coseg.resize"
    bl_label = "Resize"
    bl_options = {"INTERNAL"}

    steps: IntProperty(name="Steps", description="Negative for smaller", default=1)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        state = context.window_manager.coseg
        if tool.active(context) == "BRUSH":
            state.radius = round(state.radius * 1.25**self.steps) + self.steps
        else:
            state.reach += self.steps
        _hover(context, mouse(event))
        context.area.tag_redraw()
        return {"FINISHED"}


class _Stroke(Action):
    """A tool that gathers faces of one shape while the button is down."""

    shape_name = ""
    faces: Any = None  # (F,) bool. Blender evaluates annotations, and NumPy is not loaded yet.

    def gather(self, context: bpy.types.Context, pixel: Vector) -> None:
        raise NotImplementedError

    def invoke(
        self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event
    ) -> set[str]:
        self.gather(context, mouse(event))
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(
        self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event
    ) -> set[str]:
        if event.type == "MOUSEMOVE":
            self.gather(context, mouse(event))
            context.area.tag_redraw()
        elif event.type == "LEFTMOUSE" and event.value == "RELEASE":
            self.close(context)
            self.cancel(context)
            if self.faces is None:
                return {"CANCELLED"}
            return self.execute(context)
        elif event.type in ("ESC", "RIGHTMOUSE"):
            self.cancel(context)
            return {"CANCELLED"}
        return {"RUNNING_MODAL"}

    def close(self, context: bpy.types.Context) -> None:
        """When the button is let go."""

    def cancel(self, context: bpy.types.Context) -> None:
        pointer.preview, pointer.lasso = None, []
        viewport.redraw()

    def act(self, context: bpy.types.Context) -> None:
        if self.faces is None:
            raise CosegError("This tool needs the mouse. From a script, use assign_faces.")
        if problem := why_not_on(self.shape_name):
            raise CosegError(problem)
        _give(self.shape_name, self.faces)

    def add(self, name: str, tint: "Tint", faces: "np.ndarray") -> None:
        if self.faces is None:
            self.shape_name, self.faces = name, faces
        elif name == self.shape_name and len(faces) == len(self.faces):
            self.faces = self.faces | faces
        else:
            return
        pointer.preview = tint, self.faces


class COSEG_OT_fill(_Stroke, bpy.types.Operator):
    """Give the highlighted region to the active part. Drag to take several"""

    bl_idname = "coseg.fill"
    bl_label = "Fill"

    def gather(self, context: bpy.types.Context, pixel: Vector) -> None:
        from ..sidebar.by_hand import region_at

        if found := _face_under(context, pixel):
            name, tint, face = found
            self.add(name, tint, region_at(tint, face))


class COSEG_OT_brush(_Stroke, bpy.types.Operator):
    """Paint faces with the active part"""

    bl_idname = "coseg.brush"
    bl_label = "Brush"

    def gather(self, context: bpy.types.Context, pixel: Vector) -> None:
        from .screen import near_path

        start, pointer.pixel = pixel if self.faces is None else pointer.pixel, pixel
        if found := _face_under(context, pixel):
            name, tint, face = found
            faces = near_path(context, tint, start, pixel, context.window_manager.coseg.radius)
            faces[face] = True
            self.add(name, tint, faces)


class COSEG_OT_lasso(_Stroke, bpy.types.Operator):
    """Draw around faces to give them to the active part"""

    bl_idname = "coseg.lasso"
    bl_label = "Lasso"

    def gather(self, context: bpy.types.Context, pixel: Vector) -> None:
        if not pointer.lasso or (pointer.lasso[-1] - pixel).length > _LASSO_STEP:
            pointer.lasso.append(pixel)

    def close(self, context: bpy.types.Context) -> None:
        """It takes from the shape that is nearest to its middle."""
        from .screen import inside

        outline = pointer.lasso
        middle = sum(outline, Vector((0, 0))) / len(outline)
        probes = (
            middle.lerp(p, t)
            for t in (0, 0.3, 0.6, 0.9)
            for p in outline[:: len(outline) // 12 + 1]
        )
        found = next(filter(None, (_face_under(context, probe) for probe in probes)), None)
        if found and len(outline) > 2:
            self.add(found[0], found[1], inside(context, found[1], outline))


class COSEG_OT_edit_part(Action, bpy.types.Operator):
    """Change the active part's border on the active shape"""

    bl_idname = "coseg.edit_part"
    bl_label = "Edit Part"

    edit: EnumProperty(name="Edit", items=PART_EDITS)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.AnyType) -> str:
        return next(text for edit, _, text in PART_EDITS if edit == properties.edit)

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return has_part(cls)

    def act(self, context: bpy.types.Context) -> str:
        from ..sidebar.by_hand import change, fresh_tint

        shape, settings = active_shape(), context.scene.coseg
        graph, part = fresh_tint(shape).graph, settings.parts[settings.part_index].name
        edits = {
            "GROW": graph.grown,
            "SHRINK": graph.shrunk,
            "SMOOTH": graph.smoothed,
            "SPECKS": graph.without_specks,
        }
        if changed := change(shape, part, edits[self.edit]):
            updates.note_edit(shape.name, relabel=False)
        return f"Changed {counted(changed, 'face')} of {shape.name}"


class COSEG_OT_choose_part(bpy.types.Operator):
    """Make this the active part"""

    bl_idname = "coseg.choose_part"
    bl_label = "Choose Part"
    bl_options = {"INTERNAL"}

    part: StringProperty(
        name="Part", description="By default the one under the mouse", options={"SKIP_SAVE"}
    )
    number: IntProperty(
        name="Number", description="Or else its place in the list, from 1", options={"SKIP_SAVE"}
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if not (self.part or self.number) and (found := _face_under(context, mouse(event))):
            _, tint, face = found
            self.part = (*tint.parts, "")[tint.faces[face]]
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        settings = context.scene.coseg
        index = settings.parts.find(self.part) if self.part else self.number - 1
        if not 0 <= index < len(settings.parts):
            return {"CANCELLED"}
        settings.part_index = index
        viewport.redraw()
        return {"FINISHED"}


CLASSES = (
    COSEG_OT_hover,
    COSEG_OT_resize,
    COSEG_OT_fill,
    COSEG_OT_brush,
    COSEG_OT_lasso,
    COSEG_OT_edit_part,
    COSEG_OT_choose_part,
)
