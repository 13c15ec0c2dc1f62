"""The user's 3D viewports: what they show and where they look."""

from collections.abc import Iterable, Iterator, Sequence

import bpy
from mathutils import Euler, Vector

from ..scene.shapes import SceneShape, find_shape

TAB = "Coseg"
_PART_SHADING = "SOLID VERTEX"
_LENS_FOR_UNIT_SLOPE = 36  # mm at which a viewport sees as far to the side as ahead
_MARGIN = 1.15
_THREE_QUARTERS = Euler((1.3, 0, 0.3))
# While one of these runs it holds pointers into meshes, which reading or writing could free.
_MESH_TOOLS = ("TRANSFORM_OT", "MESH_OT", "OBJECT_OT", "SCULPT_OT", "PAINT_OT", "UV_OT", "GIZMO")


def areas() -> Iterator[bpy.types.Area]:
    for window in bpy.context.window_manager.windows:
        yield from (area for area in window.screen.areas if area.type == "VIEW_3D")


def redraw() -> None:
    for area in areas():
        area.tag_redraw()


def redraw_sidebars() -> None:
    for area in areas():
        region_of(area, "UI").tag_redraw()


def region_of(area: bpy.types.Area, kind: str) -> bpy.types.Region:
    return next(region for region in area.regions if region.type == kind)


def meshes_in_use() -> bool:
    return bpy.app.is_job_running("RENDER") or any(
        operator.bl_idname.startswith(_MESH_TOOLS)
        for window in bpy.context.window_manager.windows
        for operator in window.modal_operators
    )


def restore_shading(settings: bpy.types.PropertyGroup) -> None:
    """A file of format 1, or a result.blend, shows parts as attribute colours."""
    for screen in bpy.data.screens if settings.own_shading else ():
        for shading in (area.spaces[0].shading for area in screen.areas if area.type == "VIEW_3D"):
            if f"{shading.type} {shading.color_type}" == _PART_SHADING:
                shading.type, shading.color_type = settings.own_shading.split()
    settings.property_unset("own_shading")


def in_view(shapes: Iterable[SceneShape]) -> set[str]:
    """The names of those whose middle the main viewport shows."""
    if (area := _main_area()) is None:
        return set()
    projection = area.spaces.active.region_3d.perspective_matrix
    middles = {
        s.name: projection @ (sum(bounds(s.objects[:1]), Vector()) / 2).to_4d() for s in shapes
    }
    return {name for name, (x, y, _, w) in middles.items() if max(abs(x), abs(y)) < w}


def present(objects: Sequence[bpy.types.Object]) -> None:
    """Look at new objects from the front, with their textures."""
    if area := _main_area():
        space = area.spaces.active
        if space.shading.type == "SOLID":
            space.shading.color_type = "TEXTURE"
        space.region_3d.view_rotation = _THREE_QUARTERS.to_quaternion()
        frame(objects)


def bounds(objects: Iterable[bpy.types.Object]) -> tuple[Vector, Vector]:
    corners = [obj.matrix_world @ Vector(corner) for obj in objects for corner in obj.bound_box]
    axes = list(zip(*corners, strict=True))
    return Vector(map(min, axes)), Vector(map(max, axes))


def visit(name: str) -> None:
    """Frame a shape and make it active. A selection that defines the shapes stays as it is."""
    if (shape := find_shape(name)) is None:
        return
    layer = bpy.context.view_layer
    objects = [obj for obj in shape.objects if obj.name in layer.objects]
    if objects and bpy.context.mode == "OBJECT":
        layer.objects.active = objects[0]
        if bpy.context.scene.coseg.source == "COLLECTION":
            select_only(objects)
    frame(shape.objects)


def make_active(shape: SceneShape) -> None:
    objects = bpy.context.view_layer.objects
    if objects.active not in shape.objects and shape.objects[0].name in objects:
        objects.active = shape.objects[0]


def select_only(objects: Sequence[bpy.types.Object]) -> None:
    layer_objects = bpy.context.view_layer.objects
    for obj in list(layer_objects.selected):
        obj.select_set(False)
    for obj in objects:
        obj.select_set(True)
    if objects and layer_objects.active not in objects:
        layer_objects.active = objects[0]


def frame(objects: Iterable[bpy.types.Object]) -> None:
    """Like Frame Selected, for objects that need not be selected, and clear of the sidebar."""
    if (area := _main_area()) is None:
        return
    low, high = bounds(objects)
    space, region = area.spaces.active, region_of(area, "WINDOW")
    covered = region_of(area, "UI").width * bpy.context.preferences.system.use_region_overlap
    slope_per_pixel = 2 * _LENS_FOR_UNIT_SLOPE / space.lens / max(region.width, region.height)
    room = max(min(region.width - covered, region.height), region.height / 4)
    view = space.region_3d
    if view.view_perspective == "CAMERA":
        view.view_perspective = "PERSP"
    view.view_distance = _MARGIN * ((high - low).length or 1) / (room * slope_per_pixel)
    aside = view.view_distance * slope_per_pixel * covered / 2
    view.view_location = (low + high) / 2 + view.view_rotation @ Vector((aside, 0, 0))


def _main_area() -> bpy.types.Area | None:
    """The viewport that the user is acting in, or else the largest, preferring one with our tab."""
    if bpy.context.area and bpy.context.area.type == "VIEW_3D":
        return bpy.context.area
    return max(
        areas(), key=lambda area: (tab_is_open(area), area.width * area.height), default=None
    )


def tab_is_open(area: bpy.types.Area) -> bool:
    return area.spaces.active.show_region_ui and region_of(area, "UI").active_panel_category == TAB
