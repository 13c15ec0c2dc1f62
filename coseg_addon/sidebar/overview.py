"""The chosen shapes, and a cache of their states and seeds so that drawing reads no meshes."""

import math
import time
from collections.abc import Callable, Collection
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import bpy

from ..errors import CosegError
from ..scene.shapes import SceneShape, group_shapes, touching
from . import part_list, surveys, viewport

if TYPE_CHECKING:
    from ..scene.read.reading import Reading
    from ..scene.storage.state import State
    from .tints import Tint

_SETTLE_SECONDS = 0.05  # one refresh for a burst of changes
_MARKING_SECONDS = 0.03


@dataclass
class Overview:
    names: list[str] = field(default_factory=list)
    states: dict[str, "State"] = field(default_factory=dict)
    errors: dict[str, str] = field(default_factory=dict)
    markers: dict[str, list[surveys.Marker]] = field(default_factory=dict)
    unread: list[Callable[[], SceneShape | None]] = field(default_factory=list)  # for the viewport
    touching: list[str] = field(default_factory=list)  # shapes that seem to be pieces of one
    index_of_object: dict[str, int] = field(default_factory=dict)
    suggested: list[str] = field(default_factory=list)
    visited: set[str] = field(default_factory=set)  # by Next Doubtful Shape
    edited: str = ""  # the shape that was seeded last, whose markers come first
    annotated_parts: set[str] = field(default_factory=set)
    separated: bool = False  # some of the shapes came from Separate
    has_results: bool = False
    stale: bool = True


current = Overview()


def chosen_shapes() -> list[SceneShape]:
    settings = bpy.context.scene.coseg
    if settings.source == "COLLECTION":
        present = set(bpy.context.scene.objects)
        objects = settings.collection.all_objects if settings.collection else ()
        return group_shapes(obj for obj in objects if obj in present)
    selected = group_shapes(bpy.context.view_layer.objects.selected)
    return selected or shapes_named(set(settings.outcomes.keys()))


def all_shapes() -> list[SceneShape]:
    return group_shapes(bpy.context.scene.objects)


def readable_shapes() -> list[SceneShape]:
    """For edits of every shape, which one with damaged or newer data must not stop halfway."""
    from ..scene.storage.state import shape_state

    return [shape for shape in all_shapes() if not shape_state(shape).problem]


def shapes_named(names: Collection[str]) -> list[SceneShape]:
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
    surveys.forget(shape)
    invalidate()
    viewport.redraw()


def request() -> Overview:
    """For drawing, which may change nothing: the cache as it is, with a refresh to follow."""
    if current.stale and not bpy.app.timers.is_registered(_catch_up):
        bpy.app.timers.register(_catch_up, first_interval=_SETTLE_SECONDS)
    return current


def refresh() -> Overview:
    """Also lists any part that the shapes have and the panel lacks, such as a hand-made group."""
    from ..scene.storage.ownership import MADE_FOR
    from ..scene.storage.state import shape_state

    shapes = chosen_shapes()
    current.names = [shape.name for shape in shapes]
    current.states = states = {shape.name: shape_state(shape) for shape in shapes}
    current.index_of_object = {
        obj.name_full: index for index, shape in enumerate(shapes) for obj in shape.objects
    }
    current.index_of_object.update({name: index for index, name in enumerate(current.names)})
    settings, known = bpy.context.scene.coseg, surveys.known
    seen = [shape for shape in shapes if any(obj.visible_get() for obj in shape.objects)]
    seeded = {shape.name for shape in seen if states[shape.name].seed_parts}
    current.markers = {name: current.markers.get(name, []) for name in seeded}
    current.markers |= {name: known.surveys[name].markers for name in seeded & known.surveys.keys()}
    tinted = {s.name for s in seen if states[s.name].colours or states[s.name].example_parts}
    lacking = (seeded - known.surveys.keys()) | (
        tinted - known.tints.keys() if _shows_tints() else set()
    )
    waiting = sorted((s for s in seen if s.name in lacking), key=lambda s: s.name == current.edited)
    current.unread = [shape.recall() for shape in waiting]
    for name in known.tints.keys() - {s.name for s in all_shapes()} if known.tints else ():
        del known.tints[name]
    current.separated = any(MADE_FOR in shape.objects[0] for shape in shapes)
    current.touching = touching(shapes)
    current.annotated_parts = {
        p for own in states.values() for p in (*own.seed_parts, *own.example_parts)
    }
    current.has_results = any(state.has_result for state in states.values())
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


def read_for_viewport(seconds: float = math.inf) -> Overview:
    """Find markers and tints for about this long. Each shape's take a read of its mesh."""
    deadline = time.monotonic() + seconds
    while current.unread and time.monotonic() < deadline:
        with suppress(CosegError):  # the next run reports it, beside the shape
            if shape := current.unread.pop()():
                if shape.name in current.markers:
                    current.markers[shape.name] = []
                    current.markers[shape.name] = surveys.survey(shape).markers
                state = current.states[shape.name]
                if _shows_tints() and (state.colours or state.example_parts):
                    tint_of(shape)
    return current


def tint_of(shape: SceneShape, read: "Reading | None" = None) -> "Tint":
    from ..scene.read.reading import reading
    from .tints import Tint

    with surveys.own_changes():
        if shape.name not in surveys.known.tints:
            with nullcontext(read) if read else reading(shape) as own:
                surveys.known.tints[shape.name] = Tint(own)
    return surveys.known.tints[shape.name]


def _shows_tints() -> bool:
    return not bpy.app.background and bpy.context.scene.coseg.look != "ORIGINAL"


def _catch_up() -> float | None:
    if viewport.meshes_in_use():
        return _SETTLE_SECONDS
    if current.stale:
        refresh()
    read_for_viewport(_MARKING_SECONDS)
    viewport.redraw()
    return _SETTLE_SECONDS if current.unread else None
