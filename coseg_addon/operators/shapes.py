"""Getting shapes, and finding the ones that need attention."""

import os

import bpy

from ..engine.plan import Steps
from ..errors import CosegError
from ..scene.shapes import join_as_shape, root_of
from ..sidebar import overview, viewport
from .base import Action, LongAction, idle, require, some_shapes


class COSEG_OT_load_demo(Action, bpy.types.Operator):
    """Add a collection of cameras with seeds, to try Coseg on"""

    bl_idname = "coseg.load_demo"
    bl_label = "Load Demo"

    count: bpy.props.IntProperty(name="Cameras", default=8, min=1, max=500, options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return idle(cls) and require(cls, context.mode == "OBJECT", "Switch to Object Mode")

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.demo import add_demo

        others = [obj for obj in context.view_layer.objects if obj.type == "MESH"]
        objects = [obj for shape in add_demo(self.count) for obj in shape.objects]
        context.view_layer.update()
        if others:  # such as the default cube, which would swallow a camera
            clearance = viewport.bounds(others)[1].x - 2 * viewport.bounds(objects)[0].x
            for obj in objects:
                obj.location.x += clearance
            context.view_layer.update()
        settings = context.scene.coseg
        settings.source, settings.collection = "COLLECTION", objects[0].users_collection[0]
        overview.refresh()
        viewport.present(objects)
        return "The demo has seeds already: press Segment"


class COSEG_OT_join_shapes(Action, bpy.types.Operator):
    """Treat the chosen objects as one model, by giving them an Empty as their parent"""

    bl_idname = "coseg.join_shapes"
    bl_label = "Treat as One Shape"

    def act(self, context: bpy.types.Context) -> str:
        shapes = some_shapes()
        if any(root_of(shape.objects[0]).library for shape in shapes):
            raise CosegError("Linked objects cannot get a parent. Make them local first.")
        name = os.path.commonprefix([shape.name for shape in shapes]).rstrip("._- ")
        parent = join_as_shape(shapes, name if len(name) > 2 else "Model")
        return f"{parent.name} is one shape"


class COSEG_OT_next_doubtful(Action, bpy.types.Operator):
    """Frame the shape that most likely has mistakes, among those that you have not yet visited"""

    bl_idname = "coseg.next_doubtful"
    bl_label = "Next Doubtful Shape"
    bl_options: set[str] = set()

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return require(cls, context.scene.coseg.outcomes, "Segment first")

    def act(self, context: bpy.types.Context) -> str:
        names, visited = {shape.name for shape in some_shapes()}, overview.current.visited
        outcomes = [o for o in context.scene.coseg.outcomes if o.name in names and not o.error]
        if not outcomes:
            raise CosegError("These shapes have no parts yet. Segment them first.")
        if visited.issuperset(outcome.name for outcome in outcomes):
            visited.clear()
        worst = max(outcomes, key=lambda o: (o.name not in visited, o.outlier, o.doubt))
        visited.add(worst.name)
        viewport.visit(worst.name)
        return f"{worst.name}: {1 - worst.doubt:.0%} confidence"


class COSEG_OT_suggest(LongAction, bpy.types.Operator):
    """Star the shapes that would teach Coseg the most if you gave them seeds or labels"""

    bl_idname = "coseg.suggest"
    bl_label = "Suggest Shapes to Label"

    count: bpy.props.IntProperty(name="Count", description="Shapes to suggest", default=3, min=1)

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        from ..sidebar.jobs import suggest

        return suggest([shape.name for shape in some_shapes()], self.count)


CLASSES = (COSEG_OT_load_demo, COSEG_OT_join_shapes, COSEG_OT_next_doubtful, COSEG_OT_suggest)
