"""All that Coseg draws: the sidebar, the tools and the overlay. It imports `sidebar`.

Drawing reads no meshes.
"""

from . import menus, more, parts, result, shapes

CLASSES = (*menus.CLASSES, *shapes.CLASSES, *parts.CLASSES, *result.CLASSES, *more.CLASSES)
