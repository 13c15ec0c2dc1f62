"""Splitting shapes into objects and files."""

from pathlib import Path

import bpy
from bpy.props import BoolProperty, EnumProperty, FloatProperty, IntProperty, StringProperty

from ..engine.plan import Steps
from ..errors import CosegError
from ..scene.formats import Splitting
from ..sidebar import surveys
from ..wording import counted
from .base import LongAction, Use, active_shape, shapes_with_parts, some_shapes


class _Splits:
    """From a button, instances are on unless the user has turned them off."""

    instances: BoolProperty(
        name="Instances", description="Each wheel or leg by itself, named by its place"
    )
    closed: BoolProperty(name="Closed", description="Cap the cuts, so that each part is a solid")
    inlay: FloatProperty(
        name="Inlay Depth",
        description="Of a part that is only printed. At 0 it stays on the part around it",
        min=0,
        subtype="DISTANCE",
    )

    def offer_instances(self: bpy.types.Operator) -> None:
        if not self.properties.is_property_set("instances", ghost=True):
            self.instances = True

    def splitting(self) -> Splitting:
        return Splitting(self.instances, bpy.context.scene.coseg.front, self.closed, self.inlay)

    def draw(self: bpy.types.Operator, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.use_property_split, layout.use_property_decorate = True, False
        layout.prop(self, "instances")
        if self.instances:
            layout.prop(context.scene.coseg, "front")
        layout.prop(self, "closed")
        if self.closed:
            layout.prop(self, "inlay")


class COSEG_OT_separate(_Splits, Use, bpy.types.Operator):
    """Make an object of each part, on its pivot. The originals are kept aside"""

    bl_idname = "coseg.separate"
    bl_label = "Separate into Objects"

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.offer_instances()
        return context.window_manager.invoke_props_dialog(self, confirm_text="Separate")

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export.separating import separate
        from ..sidebar.exporting import request_for

        shapes, outcomes = shapes_with_parts(), context.scene.coseg.outcomes
        names = [shape.name for shape in shapes]
        done = separate([(shape, request_for(shape, self.splitting())) for shape in shapes])
        for name in names:
            outcomes.remove(outcomes.find(name))
        surveys.forget_all()
        for note in done.notes:
            self.report({"WARNING"}, note)
        return (
            f"Made {counted(len(done.objects), 'object')}"
            + ". See the Info editor for warnings" * bool(done.notes)
        )


class COSEG_OT_restore_originals(Use, bpy.types.Operator):
    """Remove the separated objects, and bring back the models that they came from"""

    bl_idname = "coseg.restore_originals"
    bl_label = "Restore Originals"

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export.originals import bring_back, separated_roots

        roots = separated_roots([obj for shape in some_shapes() for obj in shape.objects])
        if not roots:
            raise CosegError("These shapes did not come from Separate. Select some that did.")
        for root in roots:
            bring_back(root)
        return f"Restored {counted(len(roots), 'shape')}"


class COSEG_OT_edit_instances(Use, bpy.types.Operator):
    """Say which faces of the active shape are one wheel, or one leg"""

    bl_idname = "coseg.edit_instances"
    bl_label = "Edit Instances"

    edit: EnumProperty(
        name="Edit",
        items=(
            (
                "FIND",
                "Find Instances Again",
                "Store the instances as Coseg sees them, in coseg_instance",
            ),
            (
                "JOIN",
                "Join Selected Instances",
                "The instances of a part that have selected faces are one",
            ),
            (
                "SPLIT",
                "Split Off Selected Faces",
                "The selected faces are an instance of their own",
            ),
        ),
    )

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.export.units import edit_instances
        from ..sidebar.exporting import request_for

        shape = active_shape()
        request = request_for(shape, Splitting(front=context.scene.coseg.front))
        return f"{shape.name} has {', '.join(edit_instances(shape, request, self.edit))}"


class COSEG_OT_export(_Splits, LongAction, bpy.types.Operator):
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
            ("fbx", "FBX", "An object for each part, under its name"),
            ("stl", "STL", "A file for each part"),
            ("3mf", "3MF", "Named, coloured objects in their places, for printing"),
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
        self.offer_instances()
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split, self.layout.use_property_decorate = True, False
        for name in ("formats", "size", "cut", "overwrite"):
            self.layout.column().prop(self, name)
        super().draw(context)

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        from ..scene.files.writing import FileOptions
        from ..sidebar.exporting import write_files

        if not (self.directory and self.formats):
            raise CosegError("Choose a folder and at least one format.")
        options = FileOptions(set(self.formats), self.cut, self.size or None, self.overwrite)
        return write_files(
            [shape.name for shape in shapes_with_parts()],
            Path(bpy.path.abspath(self.directory)),
            options,
            self.splitting(),
        )


CLASSES = (COSEG_OT_separate, COSEG_OT_restore_originals, COSEG_OT_edit_instances, COSEG_OT_export)
