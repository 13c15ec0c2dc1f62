"""Using the parts: selecting, converting and removing them."""

import bpy
from bpy.props import BoolProperty

from ..engine.plan import Steps
from ..errors import CosegError
from ..sidebar import overview, session, surveys, viewport
from ..wording import counted
from .base import LongAction, Use, has_part, idle, shapes_with_parts, some_shapes


class _Replacing(Use):
    """Asks before it replaces something of the user's own."""

    replace: BoolProperty(
        name="Replace", description="Replace the shapes' own", options={"HIDDEN", "SKIP_SAVE"}
    )

    def invoke(
        self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event
    ) -> set[str]:
        from ..scene.export.labels import WouldOverwrite

        session.finish()
        try:
            self.report({"INFO"}, self.act(context))
        except WouldOverwrite:
            self.replace = True
            return context.window_manager.invoke_confirm(
                self, event, message=self.warning, confirm_text="Replace", icon="WARNING"
            )
        except CosegError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        return {"FINISHED"}


class COSEG_OT_select_part(Use, bpy.types.Operator):
    """Select the active part's faces on all shapes, in Edit Mode. Hold Shift to extend"""

    bl_idname = "coseg.select_part"
    bl_label = "Select Part"

    extend: BoolProperty(name="Extend", description="Keep what is selected", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return has_part(cls) and idle(cls)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.extend = event.shift
        return self.execute(context)

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export.assign import select_part
        from ..scene.results.faces import result_objects

        settings, shapes = context.scene.coseg, some_shapes()
        part = settings.parts[settings.part_index].name
        faces = select_part(shapes, part, self.extend)
        objects = [obj for shape in shapes for obj in result_objects(shape) if obj.visible_get()]
        if objects and context.mode == "OBJECT":
            viewport.select_only(objects)
            bpy.ops.object.mode_set(mode="EDIT")
        return f"Selected {counted(faces, 'face')} of {part}"


class COSEG_OT_make_vertex_groups(Use, bpy.types.Operator):
    """Make a vertex group of each part. Your own groups stay as they are"""

    bl_idname = "coseg.make_vertex_groups"
    bl_label = "Make Vertex Groups"

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export.assign import make_vertex_groups

        make_vertex_groups(some_shapes())
        return "Made a vertex group of each part"


class COSEG_OT_make_face_sets(_Replacing, bpy.types.Operator):
    """Make a sculpt face set of each part"""

    bl_idname = "coseg.make_face_sets"
    bl_label = "Make Face Sets"
    warning = "Some shapes have face sets of their own."

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export.assign import make_face_sets

        make_face_sets(some_shapes(), self.replace)
        return "Made a face set of each part, for Sculpt Mode"


class COSEG_OT_make_materials(_Replacing, bpy.types.Operator):
    """Give each part a material in its colour, shared by all shapes"""

    bl_idname = "coseg.make_materials"
    bl_label = "Make Materials"
    warning = "Some shapes have materials of their own."

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export.assign import make_materials

        make_materials(some_shapes(), self.replace)
        return "Made a material of each part"


class COSEG_OT_cut_faces(LongAction, bpy.types.Operator):
    """Cut faces where a border runs through them, so that a printed logo gets its own faces"""

    bl_idname = "coseg.cut_faces"
    bl_label = "Cut Faces at Borders"
    bl_options = {"UNDO"}

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        from ..sidebar.exporting import cut_faces

        return cut_faces([shape.name for shape in shapes_with_parts()])


class COSEG_OT_remove_data(Use, bpy.types.Operator):
    """Remove all seeds, examples and parts from every shape in the scene"""

    bl_idname = "coseg.remove_data"
    bl_label = "Remove All Coseg Data"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_confirm(
            self,
            event,
            message="Every shape in the scene loses its seeds, examples and parts.",
            confirm_text="Remove",
            icon="WARNING",
        )

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.annotations.part_edits import remove_coseg_data

        session.close()
        context.scene.coseg.look = "ORIGINAL"
        remove_coseg_data(overview.all_shapes())
        context.scene.property_unset("coseg")
        surveys.forget_all()
        return "Removed all Coseg data"


CLASSES = (
    COSEG_OT_select_part,
    COSEG_OT_make_vertex_groups,
    COSEG_OT_make_face_sets,
    COSEG_OT_make_materials,
    COSEG_OT_cut_faces,
    COSEG_OT_remove_data,
)
