"""Running, cancelling, and getting the weights for image features."""

import bpy

from ..engine.plan import Steps
from ..parts import MOST_FOUND
from ..preferences import weights_folder
from ..sidebar import overview, session
from .base import LongAction, idle, require, some_shapes


class COSEG_OT_segment(LongAction, bpy.types.Operator):
    """Find the parts on all shapes, from the seeds, the examples or a loaded model"""

    bl_idname = "coseg.segment"
    bl_label = "Segment"
    bl_options = {"UNDO"}

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        context.scene.coseg.found = ""
        names = [shape.name for shape in some_shapes()]
        session.start_workers()  # so that they load the engine while Blender does
        from ..sidebar.jobs import segment

        overview.current.visited.clear()
        return segment(names)


class COSEG_OT_find_parts(LongAction, bpy.types.Operator):
    """Split the shapes into parts with no clicks. A part gets the same name on all of them"""

    bl_idname = "coseg.find_parts"
    bl_label = "Find Parts"
    bl_options = {"UNDO"}

    count: bpy.props.IntProperty(
        name="Parts",
        description="The most. At 0, as many as suit",
        min=0,
        max=MOST_FOUND,
        options={"SKIP_SAVE"},
    )

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        names = [shape.name for shape in some_shapes()]
        session.start_workers()
        from ..sidebar.finding import find_parts

        return find_parts(names, self.count)


class COSEG_OT_cancel(bpy.types.Operator):
    """Stop what Coseg is doing"""

    bl_idname = "coseg.cancel"
    bl_label = "Cancel"
    bl_options = {"INTERNAL"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        if session.busy():
            session.close()
        else:  # an update, whose analysed shapes the next seed will want
            session.abandon()
        return {"FINISHED"}


class COSEG_OT_download_weights(LongAction, bpy.types.Operator):
    """Download facebook/dinov2-small (Apache-2.0) from huggingface.co, once"""

    bl_idname = "coseg.download_weights"
    bl_label = "Download Weights"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        remedy = "Allow Online Access in Preferences, under System"
        return require(cls, bpy.app.online_access, remedy) and idle(cls)

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        from ..sidebar.jobs import download

        return download(weights_folder())


CLASSES = (COSEG_OT_segment, COSEG_OT_find_parts, COSEG_OT_cancel, COSEG_OT_download_weights)
