"""Leaving the user's mode for a moment."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import bpy

from ..shapes import SceneShape
from .copies import editable_holders, holders_of


@contextmanager
def object_mode(shapes: Iterable[SceneShape] | None = None) -> Iterator[None]:
    """Edit, Sculpt and the paint modes keep their own copy of a mesh, which would undo a write.

    Given the shapes to be written, it leaves a user who is working on another one alone.
    """
    active = bpy.context.view_layer.objects.active
    if active is None or active.mode in ("OBJECT", "POSE") or not _in_use(shapes):
        yield
        return
    mode = active.mode
    edited = [obj for obj in bpy.context.view_layer.objects if obj.mode == mode]
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        _return_to(mode, edited)


@contextmanager
def editing(shapes: Iterable[SceneShape]) -> Iterator[list[bpy.types.Object]]:
    """One object for each of the shapes' meshes that Coseg may change, ready to be changed."""
    shapes = list(shapes)
    with object_mode(shapes):
        yield editable_holders(shapes)


def _in_use(shapes: Iterable[SceneShape] | None) -> bool:
    if shapes is None:
        return True
    busy = {obj.data for obj in bpy.context.view_layer.objects if obj.mode != "OBJECT"}
    owners = (obj for shape in shapes for obj in shape.objects)
    return any(holder.data in busy for owner in owners for holder in holders_of(owner))


def _return_to(mode: str, edited: list[bpy.types.Object]) -> None:
    """Blender takes whatever is selected into Edit Mode, which need not be what was in it."""
    odd = set(bpy.context.view_layer.objects.selected).symmetric_difference(edited)
    for obj in odd:
        obj.select_set(not obj.select_get())
    bpy.ops.object.mode_set(mode=mode)
    for obj in odd:
        obj.select_set(not obj.select_get())
