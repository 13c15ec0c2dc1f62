"""What is drawn in the viewport, and when: parts, what a tool would take, and seeds."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import bpy
from mathutils import Vector

from ..sidebar import overview, part_list, surveys, viewport
from . import tool

if TYPE_CHECKING:
    import numpy as np

    from ..sidebar.tints import Tint


@dataclass
class Pointer:
    """What the tool in use has under way."""

    stroke: list[Vector] = field(default_factory=list)  # the world points of a seed
    preview: "tuple[Tint, np.ndarray] | None" = None  # the faces that it would take
    lasso: list[Vector] = field(default_factory=list)  # pixels
    pixel: Vector | None = None


pointer = Pointer()
_handles: list[object] = []


def register() -> None:
    for draw, stage in ((_draw_on_shapes, "POST_VIEW"), (_draw_on_screen, "POST_PIXEL")):
        _handles.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def unregister() -> None:
    while _handles:
        bpy.types.SpaceView3D.draw_handler_remove(_handles.pop(), "WINDOW")


def _draw_on_shapes() -> None:
    context = bpy.context
    settings, in_use = context.scene.coseg, tool.active(context)
    if not context.space_data.overlay.show_overlays:
        return
    colours = {part.name: part.colour[:] for part in settings.parts}
    active = part_list.active(settings)
    if settings.look != "ORIGINAL":
        overview.request()
        if surveys.known.tints:
            from .surfaces import draw_tints

            by_part = colours if settings.look == "PARTS" else None
            draw_tints(context, surveys.known.tints.values(), by_part, settings.tint)
    if in_use and active and pointer.preview:
        from .surfaces import draw_preview

        draw_preview(context, *pointer.preview, active.colour[:])
    seeds: list[tuple] = [(pointer.stroke, active.colour[:])] if pointer.stroke and active else []
    if settings.show_seeds and (in_use or viewport.tab_is_open(context.area)):
        moving = viewport.meshes_in_use()
        for name, markers in overview.request().markers.items():
            if name in surveys.known.surveys or not moving:
                seeds += [(m.points, colours[m.part]) for m in markers if m.part in colours]
    if seeds:
        from .discs import draw_discs

        draw_discs(context, seeds)


def _draw_on_screen() -> None:
    context, outline = bpy.context, pointer.lasso
    if pointer.pixel and tool.active(context) == "BRUSH":
        from gpu_extras.presets import draw_circle_2d

        draw_circle_2d(pointer.pixel, (1, 1, 1, 1), context.window_manager.coseg.radius)
    elif len(outline) > 1:
        from .surfaces import draw_lasso

        draw_lasso(context, outline)
