"""What Coseg's operators share."""

import bpy
from mathutils import Vector

from ..engine.plan import Steps
from ..errors import CosegError
from ..scene.shapes import SceneShape, find_shape, shape_of
from ..sidebar import overview, part_list, session, updates, viewport

_WATCH_SECONDS = 0.05


class Action:
    """An operator that is done at once, and reports a CosegError without a traceback."""

    bl_options = {"UNDO"}

    def act(self, context: bpy.types.Context) -> str | None:
        """Do the work, and return what to tell the user."""
        raise NotImplementedError

    def execute(self: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        try:
            message = self.act(context)
        except CosegError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        overview.invalidate()
        viewport.redraw()
        if message:
            self.report({"INFO"}, message)
        return {"FINISHED"}


class LongAction:
    """From a button it runs beside the user's work until Esc; from a script, to its end."""

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return idle(cls)

    def steps(self, context: bpy.types.Context) -> Steps[str]:
        raise NotImplementedError

    def execute(self: bpy.types.Operator, context: bpy.types.Context) -> set[str]:
        try:
            self._job = session.start(session.Job(self.steps(context), after=updates.catch_up))
        except CosegError as error:
            self.report({"ERROR"}, str(error))
            return {"CANCELLED"}
        if bpy.app.background or not self.options.is_invoke:
            session.finish()
            return self._conclude()
        self._timer = context.window_manager.event_timer_add(_WATCH_SECONDS, window=context.window)
        context.window_manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(
        self: bpy.types.Operator, context: bpy.types.Context, event: bpy.types.Event
    ) -> set[str]:
        if not self._job.done and event.type == "ESC" and event.value == "PRESS":
            session.close()
        elif not (self._job.done and event.type == "TIMER"):
            return {"PASS_THROUGH"}
        context.window_manager.event_timer_remove(self._timer)
        return self._conclude()

    def cancel(self, context: bpy.types.Context) -> None:
        """Blender calls this when the window or the file closes, or a file browser is dismissed."""
        if hasattr(self, "_timer"):
            context.window_manager.event_timer_remove(self._timer)
            session.close()

    def _conclude(self: bpy.types.Operator) -> set[str]:
        job = self._job
        if job.message is None:
            self.report({"ERROR" if job.error else "INFO"}, job.error or "Cancelled")
            return {"CANCELLED"}
        summary, *notes = job.message.splitlines()
        for note in notes:
            self.report({"WARNING"}, note)
        if notes:  # the status bar shows only the last report
            summary += f". {notes[0]}" if len(notes) == 1 else ". See the Info editor for warnings"
        self.report({"WARNING" if notes else "INFO"}, summary)
        return {"FINISHED"}


def require(operator: type[bpy.types.Operator], condition: object, remedy: str) -> bool:
    """For `poll`: the remedy shows in the tooltip of the greyed-out button."""
    if not condition:
        operator.poll_message_set(remedy)
    return bool(condition)


def idle(operator: type[bpy.types.Operator]) -> bool:
    return require(operator, not session.busy(), "Wait for Coseg to finish, or press Esc")


def has_part(operator: type[bpy.types.Operator]) -> bool:
    return require(operator, part_list.active(bpy.context.scene.coseg), "Add a part first")


def mouse(event: bpy.types.Event) -> Vector:
    return Vector((event.mouse_region_x, event.mouse_region_y))


def named_shape(name: str) -> SceneShape:
    if shape := find_shape(name):
        return shape
    raise CosegError(f"There is no shape {name!r}. Give the name of its topmost object.")


def some_shapes() -> list[SceneShape]:
    if shapes := overview.chosen_shapes():
        return shapes
    raise CosegError("There are no shapes. Select some models, or choose a collection.")


def active_shape() -> SceneShape:
    active = bpy.context.view_layer.objects.active
    if active and (shape := shape_of(active)):
        return shape
    raise CosegError("No shape is active. Click one in the list or in the viewport.")


class Use(Action):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return idle(cls)

    def execute(self, context: bpy.types.Context) -> set[str]:
        session.finish()  # an update under way has reached only some of the shapes
        return super().execute(context)


def shapes_with_parts() -> list[SceneShape]:
    from ..scene.storage.state import shape_state

    session.finish()
    if shapes := [shape for shape in some_shapes() if shape_state(shape).has_result]:
        return shapes
    raise CosegError("These shapes have no parts yet. Segment them first.")
