"""The chosen shapes, and a cache of their states and seeds so that drawing reads no meshes."""

import math
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import bpy

from ..errors import CosegError
from . import part_list, viewport

if TYPE_CHECKING:
    from ..scene.seeds import Marker
    from ..scene.shapes import SceneShape
    from ..scene.state import State

_SETTLE_SECONDS = 0.05  # one refresh for a burst of changes
_MARKING_SECONDS = 0.03


@dataclass
class Overview:
    names: list[str] = field(default_factory=list)
    states: dict[str, "State"] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    markers: dict[str, list["Marker"]] = field(default_factory=dict)
    marked: set[str] = field(default_factory=set)  # shapes whose markers are up to date
    unmarked: list[str] = field(default_factory=list)  # and those whose markers wait their turn
    index_of_object: dict[str, int] = field(default_factory=dict)
    suggested: list[str] = field(default_factory=list)
    visited: set[str] = field(default_factory=set)  # by Next Doubtful Shape
    edited: str = ""  # the shape that was seeded last, whose markers come first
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


def readable_shapes() -> list["SceneShape"]:
    """For edits of every shape, which one with damaged or newer data must not stop halfway."""
    from ..scene.state import shape_state

    return [shape for shape in all_shapes() if not shape_state(shape).problem]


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


def seeds_changed(shape: str = "") -> None:
    """On this shape, or on any."""
    current.edited = shape
    current.marked -= {shape} if shape else current.marked
    invalidate()
    viewport.redraw()


def object_changed(obj: bpy.types.Object) -> None:
    if (index := current.index_of_object.get(obj.name_full)) is not None:
        current.marked.discard(current.names[index])


def request() -> Overview:
    """For drawing, which may change nothing: the cache as it is, with a refresh to follow."""
    if current.stale and not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up, first_interval=_SETTLE_SECONDS)
    return current


def refresh() -> Overview:
    """Also lists any part that the shapes have and the panel lacks, such as a hand-made group."""
    from ..scene.state import shape_state

    shapes = chosen_shapes()
    current.names = [shape.name for shape in shapes]
    current.states = states = {shape.name: shape_state(shape) for shape in shapes}
    current.index_of_object = {
        obj.name_full: index for index, shape in enumerate(shapes) for obj in shape.objects
    }
    current.index_of_object.update({name: index for index, name in enumerate(current.names)})
    seeded = {
        shape.name
        for shape in shapes
        if states[shape.name].seed_parts and any(obj.visible_get() for obj in shape.objects)
    }
    current.markers = {name: current.markers.get(name, []) for name in seeded}
    current.marked &= seeded
    current.unmarked = sorted(seeded - current.marked, key=lambda name: name == current.edited)
    current.annotated = any(state.seed_parts or state.example_parts for state in states.values())
    current.has_results = any(state.has_result for state in states.values())
    settings = bpy.context.scene.coseg
    current.errors = {o.name: o.error for o in settings.outcomes if o.error and o.name in states}
    current.errors |= {name: state.problem for name, state in states.items() if state.problem}
    part_list.take_from(settings, states.values())

    rows = bpy.context.window_manager.coseg.shapes
    if rows.keys() != current.names:
        rows.clear()
        for name in current.names:
            rows.add().name = name
    current.stale = False
    return current


def mark_seeds(seconds: float = math.inf) -> Overview:
    """Find markers for about this long. Each shape's takes a read of its mesh."""
    deadline = time.monotonic() + seconds
    while current.unmarked and time.monotonic() < deadline:
        from ..scene.seeds import seed_markers
        from ..scene.shapes import find_shape

        name = current.unmarked.pop()
        current.markers[name] = []
        bpy.context.view_layer.update()
        marked, stale = current.marked | {name}, current.stale
        with suppress(CosegError):  # the next run reports it, beside the shape
            if shape := find_shape(name):
                current.markers[name] = seed_markers(shape)
        # Reading through modifiers looks like a change, which would ask for markers without end.
        bpy.context.view_layer.update()
        current.marked, current.stale = marked, stale
    return current


def _catch_up() -> float | None:
    if viewport.meshes_in_use():
        return _SETTLE_SECONDS
    if current.stale:
        refresh()
    mark_seeds(_MARKING_SECONDS)
    viewport.redraw()
    return _SETTLE_SECONDS if current.unmarked else None
