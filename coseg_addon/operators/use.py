"""Using the parts: selecting, separating, converting and exporting them."""

from pathlib import Path
from typing import TYPE_CHECKING

import bpy
from bpy.props import BoolProperty, EnumProperty, IntProperty, StringProperty

from ..errors import CosegError
from ..live import overview, session, viewport
from ..wording import counted
from .base import Action, LongAction, has_part, idle, some_shapes

if TYPE_CHECKING:
    from ..live.worker import Steps


class _Use(Action):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return idle(cls)

    def execute(self, context: bpy.types.Context) -> set[str]:
        session.finish()  # an update under way has reached only some of the shapes
        return super().execute(context)


class _Replacing(_Use):
    """Asks before it replaces something of the user's own."""

    replace: BoolProperty(
        name="Replace", description="Replace the shapes' own", options={"HIDDEN", "SKIP_SAVE"}
    )

    def invoke(
        self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event
    ) -> set[str]:
        from ..scene.export import WouldOverwrite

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


class COSEG_OT_select_part(_Use, bpy.types.Operator):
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
        from ..scene.export import select_part
        from ..scene.results import result_objects

        settings, shapes = context.scene.coseg, some_shapes()
        part = settings.parts[settings.part_index].name
        faces = select_part(shapes, part, self.extend)
        objects = [obj for shape in shapes for obj in result_objects(shape) if obj.visible_get()]
        if objects and context.mode == "OBJECT":
            viewport.select_only(objects)
            bpy.ops.object.mode_set(mode="EDIT")
        return f"Selected {counted(faces, 'face')} of {part}"


class COSEG_OT_separate(_Use, bpy.types.Operator):
    """Make an object of each part, with its materials, UVs and weights. The originals are hidden"""

    bl_idname = "coseg.separate"
    bl_label = "Separate into Objects"

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export import separate

        pieces = separate(some_shapes())
        return f"Made {counted(len(pieces), 'object')}; the originals are hidden"


class COSEG_OT_make_vertex_groups(_Use, bpy.types.Operator):
    """Make a vertex group of each part. Your own groups stay as they are"""

    bl_idname = "coseg.make_vertex_groups"
    bl_label = "Make Vertex Groups"

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export import make_vertex_groups

        make_vertex_groups(some_shapes())
        return "Made a vertex group of each part"


class COSEG_OT_make_face_sets(_Replacing, bpy.types.Operator):
    """Make a sculpt face set of each part"""

    bl_idname = "coseg.make_face_sets"
    bl_label = "Make Face Sets"
    warning = "Some shapes have face sets of their own."

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export import make_face_sets

        make_face_sets(some_shapes(), self.replace)
        return "Made a face set of each part, for Sculpt Mode"


class COSEG_OT_make_materials(_Replacing, bpy.types.Operator):
    """Give each part a material in its colour, shared by all shapes"""

    bl_idname = "coseg.make_materials"
    bl_label = "Make Materials"
    warning = "Some shapes have materials of their own."

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export import make_materials

        make_materials(some_shapes(), self.replace)
        return "Made a material of each part"


class COSEG_OT_cut_faces(LongAction, bpy.types.Operator):
    """Cut faces where a border runs through them, so that a printed logo gets its own faces"""

    bl_idname = "coseg.cut_faces"
    bl_label = "Cut Faces at Borders"
    bl_options = {"UNDO"}

    def steps(self, context: bpy.types.Context) -> "Steps[str]":
        from ..live.exporting import cut_faces

        return cut_faces(_names_with_parts())


class COSEG_OT_export(LongAction, bpy.types.Operator):
    """Write each shape's parts to a folder, as meshes or as maps in its UV layout"""

    bl_idname = "coseg.export"
    bl_label = "Export Parts"

    directory: StringProperty(name="Folder", subtype="DIR_PATH", options={"HIDDEN"})
    filter_folder: BoolProperty(default=True, options={"HIDDEN"})
    formats: EnumProperty(
        name="Write",
        description="Hold Shift to choose several",
        items=(
            ("glb", "GLB", "A node for each part, under its name"),
            ("obj", "OBJ", "A group for each part"),
            ("ply", "PLY", "Faces with their part"),
            ("idmap", "ID Map", "One image with a colour for each part, exact to the texel"),
            ("masks", "Masks", "A black and white image for each part, exact to the texel"),
        ),
        default={"glb"},
        options={"ENUM_FLAG"},
    )
    size: IntProperty(
        name="Map Size",
        description="The longer side of ID maps and masks. At 0, that of the shape's texture",
        subtype="PIXEL",
        min=0,
        soft_max=8192,
    )
    cut: BoolProperty(
        name="Cut Faces",
        description="In the files only, cut faces where a border runs through them",
    )
    overwrite: BoolProperty(
        name="Overwrite", description="Replace files of the same names", options={"SKIP_SAVE"}
    )

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("formats", "size", "cut", "overwrite"):
            self.layout.column().prop(self, name)

    def steps(self, context: bpy.types.Context) -> "Steps[str]":
        from ..live.exporting import write_files

        if not (self.directory and self.formats):
            raise CosegError("Choose a folder and at least one format.")
        return write_files(
            _names_with_parts(),
            Path(bpy.path.abspath(self.directory)),
            set(self.formats),
            cut=self.cut,
            size=self.size,
            overwrite=self.overwrite,
        )


class COSEG_OT_remove_data(_Use, bpy.types.Operator):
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
        from ..scene.part_edits import remove_coseg_data

        session.close()
        context.scene.coseg.look = "ORIGINAL"
        remove_coseg_data(overview.all_shapes())
        context.scene.property_unset("coseg")
        return "Removed all Coseg data"


def _names_with_parts() -> list[str]:
    from ..scene.state import shape_state

    session.finish()
    if names := [shape.name for shape in some_shapes() if shape_state(shape).has_result]:
        return names
    raise CosegError("These shapes have no parts yet. Segment them first.")


CLASSES = (
    COSEG_OT_select_part,
    COSEG_OT_separate,
    COSEG_OT_make_vertex_groups,
    COSEG_OT_make_face_sets,
    COSEG_OT_make_materials,
    COSEG_OT_cut_faces,
    COSEG_OT_export,
    COSEG_OT_remove_data,
)
