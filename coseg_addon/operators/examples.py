"""Examples, and models saved from them."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, StringProperty
from bpy_extras.io_utils import ExportHelper, ImportHelper

from ..engine.plan import Steps
from ..errors import CosegError
from ..sidebar import part_list, session, updates
from ..wording import counted
from .base import Action, LongAction, active_shape, has_part, idle, require, some_shapes

MODEL_SUFFIX = ".coseg"
SOURCES = (
    ("MATERIALS", "Materials", "Each material of the active shape becomes a part"),
    ("FACE_SETS", "Face Sets", "Each sculpt face set of the active shape becomes a part"),
    ("VERTEX_GROUPS", "Vertex Groups", "Each vertex group of the active shape becomes a part"),
    ("RESULT", "Result", "The active shape's parts are right: keep them, and learn from them"),
)


class COSEG_OT_take_example(Action, bpy.types.Operator):
    """Make the active shape an example, from what it already has"""

    bl_idname = "coseg.take_example"
    bl_label = "Take Example"

    source: EnumProperty(name="Source", items=SOURCES)

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.AnyType) -> str:
        if not properties.is_property_set("source"):
            return cls.__doc__ or ""
        return next(text for source, _, text in SOURCES if source == properties.source)

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.annotations.examples import example_from

        shape = active_shape()
        parts = example_from(shape, self.source)
        for part in parts:
            part_list.ensure(context.scene.coseg, part)
        updates.note_edit(shape.name)
        return f"{shape.name} is an example of {counted(len(parts), 'part')}"


class COSEG_OT_accept_all(Action, bpy.types.Operator):
    """All shapes' parts are right: keep them as they are, and learn from them"""

    bl_idname = "coseg.accept_all"
    bl_label = "Accept All"

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.annotations.examples import example_from
        from ..scene.storage.state import shape_state

        session.finish()  # an update under way has reached only some of the shapes
        shapes = [shape for shape in some_shapes() if shape_state(shape).has_result]
        for shape in shapes:
            example_from(shape, "RESULT")
        updates.note_edit()
        return f"Accepted {counted(len(shapes), 'shape')}"


class COSEG_OT_assign_faces(Action, bpy.types.Operator):
    """Label the selected faces as the active part"""

    bl_idname = "coseg.assign_faces"
    bl_label = "Assign Faces"

    remove: BoolProperty(name="Remove", description="Unlabel them instead", options={"SKIP_SAVE"})

    @classmethod
    def description(cls, context: bpy.types.Context, properties: bpy.types.AnyType) -> str:
        return "Take the labels off the selected faces" if properties.remove else cls.__doc__ or ""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        editing = context.mode == "EDIT_MESH"
        return require(cls, editing, "Select faces in Edit Mode first") and has_part(cls)

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.annotations.examples import assign_selected
        from ..scene.shapes import group_shapes

        settings = context.scene.coseg
        part = None if self.remove else settings.parts[settings.part_index].name
        faces = {s.name: assign_selected(s, part) for s in group_shapes(context.objects_in_mode)}
        if not any(faces.values()):
            raise CosegError("No faces are selected. Select some first.")
        updates.note_edit(max(faces, key=faces.__getitem__))
        changed = counted(sum(faces.values()), "face")
        return f"Assigned {changed} to {part}" if part else f"Unlabelled {changed}"


class COSEG_OT_clear_example(Action, bpy.types.Operator):
    """Stop using the active shape as an example"""

    bl_idname = "coseg.clear_example"
    bl_label = "Clear Example"

    def act(self, context: bpy.types.Context) -> None:
        from ..scene.annotations.examples import clear_example

        shape = active_shape()
        clear_example(shape)
        updates.note_edit(shape.name)


class COSEG_OT_save_model(LongAction, bpy.types.Operator, ExportHelper):
    """Save what Coseg learns from these seeds and examples, to label other shapes with"""

    bl_idname = "coseg.save_model"
    bl_label = "Save What Was Learned"
    filename_ext = MODEL_SUFFIX

    filter_glob: StringProperty(default=f"*{MODEL_SUFFIX}", options={"HIDDEN"})

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        from ..sidebar.jobs import save_model

        return save_model(Path(bpy.path.abspath(self.filepath)))


class COSEG_OT_load_model(Action, bpy.types.Operator, ImportHelper):
    """Label the shapes with a saved model. They then need no seeds, though seeds still correct"""

    bl_idname = "coseg.load_model"
    bl_label = "Use Saved Learning"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return idle(cls)

    def act(self, context: bpy.types.Context) -> str:
        from ..engine import load_model

        path = Path(bpy.path.abspath(self.filepath)).resolve()
        model, settings = load_model(path), context.scene.coseg
        for part, colour in zip(model.parts, model.colours, strict=True):
            part_list.ensure(settings, part, colour)
        # Beside or below the .blend, it can move with it.
        beside = bpy.data.filepath and path.is_relative_to(Path(bpy.data.filepath).parent)
        settings.model_path = bpy.path.relpath(str(path)) if beside else str(path)
        settings.model_needs_vision = model.vision
        return f"Loaded a model of {counted(len(model.parts), 'part')}: press Segment"


class COSEG_OT_unload_model(Action, bpy.types.Operator):
    """Stop using the saved model, and learn from the seeds and examples again"""

    bl_idname = "coseg.unload_model"
    bl_label = "Stop Using Saved Learning"

    def act(self, context: bpy.types.Context) -> None:
        context.scene.coseg.model_path = ""


CLASSES = (
    COSEG_OT_take_example,
    COSEG_OT_accept_all,
    COSEG_OT_assign_faces,
    COSEG_OT_clear_example,
    COSEG_OT_save_model,
    COSEG_OT_load_model,
    COSEG_OT_unload_model,
)
