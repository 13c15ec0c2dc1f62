"""The menus of the panels and of the tools' header."""

import bpy

from ..sidebar import overview, part_list


class COSEG_MT_parts(bpy.types.Menu):
    """The part that the tools give. Keys 1 to 9 also choose it, and E picks it from a shape"""

    bl_label = "Active Part"

    def draw(self, context: bpy.types.Context) -> None:
        for part in context.scene.coseg.parts:
            self.layout.operator(
                "coseg.choose_part", text=part.name, translate=False
            ).part = part.name


class COSEG_MT_merge(bpy.types.Menu):
    """Merge the active part into another"""

    bl_label = "Merge Into"

    def draw(self, context: bpy.types.Context) -> None:
        settings = context.scene.coseg
        for part in settings.parts:
            if part != part_list.active(settings):
                merge = self.layout.operator("coseg.merge_part", text=part.name, translate=False)
                merge.into = part.name


class COSEG_MT_adopt(bpy.types.Menu):
    """Use a vertex group that the shapes already have as seeds"""

    bl_label = "Seeds from Vertex Group"

    def draw(self, context: bpy.types.Context) -> None:
        from ..scene.annotations.seeds import adoptable_groups

        groups = {group for shape in overview.chosen_shapes() for group in adoptable_groups(shape)}
        for group in sorted(groups):
            self.layout.operator("coseg.adopt_group", text=group, translate=False).group = group
        if not groups:
            self.layout.label(text="The shapes have no vertex groups")


class COSEG_MT_part(bpy.types.Menu):
    """More for the active part, and for seeds"""

    bl_label = "Part"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.menu("COSEG_MT_merge", icon="AUTOMERGE_ON")
        layout.separator()
        layout.menu("COSEG_MT_adopt", icon="GROUP_VERTEX")
        layout.operator("coseg.clear_seeds", icon="X")
        layout.prop(context.scene.coseg, "show_seeds")


class COSEG_MT_example(bpy.types.Menu):
    """Make the active shape an example, from what it already has"""

    bl_label = "Parts from Its Own…"

    def draw(self, context: bpy.types.Context) -> None:
        for source, text, icon in (
            ("MATERIALS", "Materials", "MATERIAL"),
            ("FACE_SETS", "Face Sets", "FACE_MAPS"),
            ("VERTEX_GROUPS", "Vertex Groups", "GROUP_VERTEX"),
        ):
            self.layout.operator("coseg.take_example", text=text, icon=icon).source = source


class COSEG_MT_make(bpy.types.Menu):
    """Turn the parts into data that other tools understand"""

    bl_label = "Convert To"

    def draw(self, context: bpy.types.Context) -> None:
        layout = self.layout
        layout.operator_context = "INVOKE_DEFAULT"
        layout.operator("coseg.make_vertex_groups", text="Vertex Groups", icon="GROUP_VERTEX")
        layout.operator("coseg.make_face_sets", text="Face Sets", icon="FACE_MAPS")
        layout.operator("coseg.make_materials", text="Materials", icon="MATERIAL")
        layout.separator()
        layout.operator("coseg.cut_faces", icon="MOD_BEVEL")
        layout.separator()
        layout.operator_enum("coseg.edit_instances", "edit")


CLASSES = (
    COSEG_MT_parts,
    COSEG_MT_merge,
    COSEG_MT_adopt,
    COSEG_MT_part,
    COSEG_MT_example,
    COSEG_MT_make,
)
