"""What is under the mouse."""

import bpy
from bpy_extras import view3d_utils
from mathutils import Vector

from ..scene.shapes import root_of
from ..sidebar import overview, part_list

_REACH = 16  # pixels, at a UI scale of 1
_MOST_SURFACES = 32


def ray_through(context: bpy.types.Context, pixel: Vector) -> tuple[Vector, Vector]:
    where = (context.region, context.region_data, pixel)
    # Unclamped, an orthographic ray starts so far away that hits lose their precision.
    origin = view3d_utils.region_2d_to_origin_3d(*where, clamp=_depth_of_interest(context))
    return origin, view3d_utils.region_2d_to_vector_3d(*where)


def why_not_on(shape: str) -> str:
    """What keeps a tool from marking this shape, if anything does."""
    settings = bpy.context.scene.coseg
    if part_list.active(settings) is None:
        return "Add a part first, in the sidebar's Coseg tab"
    if shape not in settings.outcomes and shape not in overview.refresh().names:
        remedy = "Select it" if settings.source == "SELECTION" else "Add it to the collection"
        return f"{shape} is not one of the shapes. {remedy} first"
    return ""


def surface_under(context: bpy.types.Context, pixel: Vector) -> tuple[str, Vector] | None:
    """The name of the shape and the world point that the user sees there."""
    origin, direction = ray_through(context, pixel)
    depsgraph = context.evaluated_depsgraph_get()
    for _ in range(_MOST_SURFACES):
        hit, point, _, _, obj, _ = context.scene.ray_cast(depsgraph, origin, direction)
        if not hit:
            break
        # The ray also meets wire objects, and those outside Local View.
        solid = obj.display_type not in ("WIRE", "BOUNDS")
        if solid and obj.visible_get(viewport=context.space_data):
            return root_of(obj.original).name_full, point
        origin = point + direction * (point - origin).length * 1e-4
    return None


def seed_under(context: bpy.types.Context, pixel: Vector) -> tuple[str, Vector] | None:
    """The shape and the world point of the nearest marker that is in reach and in sight."""
    near = []
    for name, markers in overview.current.markers.items():
        for point in (Vector(point) for marker in markers for point in marker.points):
            drawn = view3d_utils.location_3d_to_region_2d(
                context.region, context.region_data, point
            )
            if drawn and (drawn - pixel).length < _REACH * context.preferences.system.ui_scale:
                near.append(((drawn - pixel).length, name, point, drawn))
    for _, name, point, drawn in sorted(near, key=lambda found: found[0]):
        beside = view3d_utils.region_2d_to_location_3d(
            context.region, context.region_data, drawn + Vector((_REACH, 0)), point
        )
        front = surface_under(context, drawn)
        if front is None or (front[1] - point).length < (beside - point).length:
            return name, point
    return None


def _depth_of_interest(context: bpy.types.Context) -> float:
    return min(context.space_data.clip_end / 2, context.region_data.view_distance * 100)
