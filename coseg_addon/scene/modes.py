"""Leaving the user's mode for a moment."""

from collections.abc import Iterator
from contextlib import contextmanager

import bpy


@contextmanager
def object_mode() -> Iterator[None]:
    """Edit, Sculpt and the paint modes keep their own copy of a mesh, which would undo a write."""
    active = bpy.context.view_layer.objects.active
    if active is None or active.mode in ("OBJECT", "POSE"):
        yield
        return
    mode = active.mode
    edited = [obj for obj in bpy.context.view_layer.objects if obj.mode == mode]
    bpy.ops.object.mode_set(mode="OBJECT")
    try:
        yield
    finally:
        _return_to(mode, edited)


def _return_to(mode: str, edited: list[bpy.types.Object]) -> None:
    """Blender takes whatever is selected into Edit Mode, which need not be what was in it."""
    odd = set(bpy.context.view_layer.objects.selected).symmetric_difference(edited)
    for obj in odd:
        obj.select_set(not obj.select_get())
    bpy.ops.object.mode_set(mode=mode)
    for obj in odd:
        obj.select_set(not obj.select_get())
