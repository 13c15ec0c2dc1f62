"""Data-blocks that never outlive the work they were made for."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

Keep = Callable[[Any], Any]

_MOST_PUT_OFF, _MOST_CORNERS_PUT_OFF = 200, 4_000_000
_put_off: list[list[bpy.types.Mesh]] = []


@contextmanager
def temporary_data() -> Iterator[Keep]:
    """Yields `keep`, which returns the data-block it is given and removes it at the end."""
    blocks = []

    def keep(block: Any) -> Any:
        blocks.append(block)
        return block

    try:
        yield keep
    finally:
        if _put_off and all(isinstance(block, bpy.types.Mesh) for block in blocks):
            waiting = _put_off[-1]
            waiting += blocks
            if (
                len(waiting) > _MOST_PUT_OFF
                or sum(len(m.loops) for m in waiting) > _MOST_CORNERS_PUT_OFF
            ):
                remove_blocks(waiting)
                waiting.clear()
        else:
            remove_blocks(blocks)


@contextmanager
def removing_together() -> Iterator[None]:
    """Temporary meshes may last for the block. Each removal makes Blender go through the file."""
    _put_off.append([])
    try:
        yield
    finally:
        remove_blocks(_put_off.pop())


@contextmanager
def passing_copies() -> Iterator[Callable[[bpy.types.Mesh], bpy.types.Mesh]]:
    """Yields a function that copies a mesh. Each copy ends when the next is made.

    They are no data-blocks, for each of which Blender would go through every object in the file.
    """
    with temporary_data() as keep:
        holder = keep(bpy.data.objects.new("Coseg", keep(bpy.data.meshes.new("Coseg"))))

        def copy(mesh: bpy.types.Mesh) -> bpy.types.Mesh:
            holder.data = mesh
            return holder.to_mesh()

        yield copy


def remove_blocks(blocks: Collection[bpy.types.ID]) -> None:
    if not blocks:
        return
    in_scene = any(isinstance(block, bpy.types.Object) and block.users for block in blocks)
    bpy.data.batch_remove(blocks)
    if in_scene:
        bpy.context.view_layer.update()  # or its list of objects has None in their place
