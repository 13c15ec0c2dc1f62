"""`bpy.ops.coseg.*`. Each gathers its input, calls `sidebar` or `scene`, and reports.

It may also import `panels`.
"""

from . import by_hand, examples, parts, seeds, segment, shapes, splitting, use

CLASSES = tuple(
    cls
    for module in (shapes, parts, seeds, by_hand, examples, segment, use, splitting)
    for cls in module.CLASSES
)
