"""When and which seeds are marked in the viewport."""

import bpy
from mathutils import Vector

from ..live import overview, part_list, viewport
from . import tool

stroke: list[Vector] = []  # the world points of the seed that is being drawn
_handles: list[object] = []


def register() -> None:
    _handles.append(bpy.types.SpaceView3D.draw_handler_add(_draw, (), "WINDOW", "POST_VIEW"))


def unregister() -> None:
    bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")


def _draw() -> None:
    context = bpy.context
    settings = context.scene.coseg
    if not (tool.is_active(context) or viewport.tab_is_open(context.area)):
        return
    seeds: list[tuple] = []
    if settings.show_seeds and context.space_data.overlay.show_overlays:
        colours = {part.name: part.colour[:] for part in settings.parts}
        shapes, moving = overview.request(), viewport.meshes_in_use()
        for name, markers in shapes.markers.items():
            if name in shapes.marked or not moving:
                seeds += [(m.points, colours[m.part]) for m in markers if m.part in colours]
    if stroke and (part := part_list.active(settings)):
        seeds.append((stroke, part.colour[:]))
    if seeds:
        from .discs import draw_discs

        draw_discs(context, seeds)
