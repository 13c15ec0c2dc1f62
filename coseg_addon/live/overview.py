"""The chosen shapes, and a cache of their states and seeds so that drawing reads no meshes."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import bpy

from . import part_list, viewport

if TYPE_CHECKING:
    from ..scene.seeds import Marker
    from ..scene.shapes import SceneShape
    from ..scene.state import State

_SETTLE_SECONDS = 0.05  # one refresh for a burst of changes


@dataclass
class Overview:
    names: list[str] = field(default_factory=list)
    states: dict[str, "State"] = field(default_factory=dict)
    markers: dict[str, list["Marker"]] = field(default_factory=dict)
    index_of_object: dict[str, int] = field(default_factory=dict)
    suggested: list[str] = field(default_factory=list)
    visited: set[str] = field(default_factory=set)  # by Next Doubtful Shape
    annotated: bool = False
    has_results: bool = False
    stale: bool = True


current = Overview()


def chosen_shapes() -> list["SceneShape"]:
    from ..scene.shapes import group_shapes

    settings = bpy.context.scene.coseg
    if settings.source == "COLLECTION":
        present = set(bpy.context.scene.objects)
        objects = settings.collection.all_objects if settings.collection else ()
        return group_shapes(obj for obj in objects if obj in present)
    selected = group_shapes(bpy.context.view_layer.objects.selected)
    return selected or shapes_named(set(settings.outcomes.keys()))


def all_shapes() -> list["SceneShape"]:
    from ..scene.shapes import group_shapes

    return group_shapes(bpy.context.scene.objects)


def shapes_named(names: Collection[str]) -> list["SceneShape"]:
    return [shape for shape in all_shapes() if shape.name in names] if names else []


def active_index() -> int:
    """The row of the active object's shape, or -1."""
    active = bpy.context.view_layer.objects.active
    return current.index_of_object.get(active.name_full, -1) if active else -1


def active_name() -> str:
    return current.names[index] if (index := active_index()) >= 0 else ""


def invalidate() -> None:
    current.stale = True


def reset() -> None:
    """After a change that Blender does not report object by object."""
    current.markers.clear()
    invalidate()
    viewport.redraw()


def forget_markers(obj: bpy.types.Object) -> None:
    if (index := current.index_of_object.get(obj.name_full)) is not None:
        current.markers.pop(current.names[index], None)


def request() -> Overview:
    """For drawing, which may change nothing: the cache as it is, with a refresh to follow."""
    if current.stale and not bpy.app.timers.is_registered(_refresh_and_redraw):
        bpy.app.timers.register(_refresh_and_redraw, first_interval=_SETTLE_SECONDS)
    return current


def refresh() -> Overview:
    """Also lists any part that the shapes have and the panel lacks, such as a hand-made group."""
    from ..scene.seeds import seed_markers
    from ..scene.state import shape_state

    shapes = chosen_shapes()
    current.names = [shape.name for shape in shapes]
    current.states = states = {shape.name: shape_state(shape) for shape in shapes}
    current.index_of_object = {
        obj.name_full: index for index, shape in enumerate(shapes) for obj in shape.objects
    }
    current.index_of_object.update({name: index for index, name in enumerate(current.names)})
    current.markers = {
        shape.name: current.markers.get(shape.name) or seed_markers(shape)
        for shape in shapes
        if states[shape.name].seed_parts and any(obj.visible_get() for obj in shape.objects)
    }
    current.annotated = any(state.seed_parts or state.example_parts for state in states.values())
    current.has_results = any(state.has_result for state in states.values())
    part_list.take_from(bpy.context.scene.coseg, states.values())

    rows = bpy.context.window_manager.coseg.shapes
    if rows.keys() != current.names:
        rows.clear()
        for name in current.names:
            rows.add().name = name
    current.stale = False
    return current


def _refresh_and_redraw() -> float | None:
    if viewport.meshes_in_use():
        return _SETTLE_SECONDS
    refresh()
    viewport.redraw()
    return None
