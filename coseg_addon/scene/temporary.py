"""Data-blocks that never outlive the work they were made for."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

import bpy

Keep = Callable[[Any], Any]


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
        remove_blocks(blocks)


def remove_blocks(blocks: Collection[bpy.types.ID]) -> None:
    if not blocks:
        return
    in_scene = any(isinstance(block, bpy.types.Object) and block.users for block in blocks)
    bpy.data.batch_remove(blocks)
    if in_scene:
        bpy.context.view_layer.update()  # or its list of objects has None in their place
