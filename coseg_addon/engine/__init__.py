"""Co-segmentation on arrays. It imports nothing of Coseg's but its errors and words, and no bpy.

The names below load when first used, so that `plan`, `methods` and `settings` need no NumPy.
"""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import *  # noqa: F403

# ruff: noqa: F405
__all__ = [
    "METHODS", "UNKNOWN", "Annotation", "Mesh", "Model", "Result", "Seed", "Segmentation",
    "Settings", "Shape", "Texture", "analyse", "find_parts", "label", "label_points", "learn",
    "learning_set", "load_model", "save_model", "segment", "suggest", "summarise",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return getattr(api, name)
