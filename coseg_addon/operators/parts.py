"""Adding, merging and removing parts. Renaming and recolouring are edits of the list itself."""

import bpy

from ..errors import CosegError
from ..parts import MAX_PARTS
from ..sidebar import overview, part_list, updates
from .base import Action, has_part, idle, require


def _own_parts(operator: type[bpy.types.Operator]) -> bool:
    loaded = bpy.context.scene.coseg.model_path
    return require(operator, not loaded, "The loaded model decides the parts")


class _PartEdit(Action):
    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return has_part(cls) and _own_parts(cls) and idle(cls)


class COSEG_OT_add_part(Action, bpy.types.Operator):
    """Add a part, such as "handle" or "logo". Double-click its name to change it"""

    bl_idname = "coseg.add_part"
    bl_label = "Add Part"

    name: bpy.props.StringProperty(
        name="Name", description="The same on every shape", default="part", options={"SKIP_SAVE"}
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return _own_parts(cls)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return context.window_manager.invoke_props_dialog(self, width=220, confirm_text="Add")

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.activate_init = True
        self.layout.prop(self, "name", text="")

    def act(self, context: bpy.types.Context) -> None:
        settings = context.scene.coseg
        if len(settings.parts) >= MAX_PARTS:
            raise CosegError(f"The limit is {MAX_PARTS} parts. Merge or remove some.")
        part_list.ensure(settings, part_list.free_name(self.name.strip() or "part", settings.parts))
        settings.part_index = len(settings.parts) - 1


class COSEG_OT_remove_part(_PartEdit, bpy.types.Operator):
    """Remove the active part and its seeds from every shape"""

    bl_idname = "coseg.remove_part"
    bl_label = "Remove Part"

    def act(self, context: bpy.types.Context) -> None:
        from ..scene.annotations.part_edits import remove_part

        settings = context.scene.coseg
        name = settings.parts[settings.part_index].name
        remove_part(overview.readable_shapes(), name)
        part_list.drop(settings, name)
        updates.note_edit()


class COSEG_OT_merge_part(_PartEdit, bpy.types.Operator):
    """Give the active part's seeds and faces to this part, on every shape"""

    bl_idname = "coseg.merge_part"
    bl_label = "Merge Part"

    into: bpy.props.StringProperty(name="Into", description="The part that remains")

    def act(self, context: bpy.types.Context) -> str:
        from ..scene.annotations.part_edits import recolour_part, rename_part

        settings = context.scene.coseg
        name = settings.parts[settings.part_index].name
        if self.into == name or self.into not in settings.parts:
            raise CosegError(f"There is no other part {self.into!r}. Choose one from the list.")
        shapes = overview.readable_shapes()
        rename_part(shapes, name, self.into)
        recolour_part(shapes, self.into, settings.parts[self.into].colour[:])
        part_list.drop(settings, name)
        settings.part_index = settings.parts.find(self.into)
        updates.note_edit()
        return f"Merged {name} into {self.into}"


CLASSES = (COSEG_OT_add_part, COSEG_OT_remove_part, COSEG_OT_merge_part)
