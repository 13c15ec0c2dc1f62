"""Data-blocks that never outlive the work they were made for."""

from collections.abc import Callable, Iterator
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
        if blocks:
            bpy.data.batch_remove(blocks)
