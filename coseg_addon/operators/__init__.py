"""`bpy.ops.coseg.*`. Each gathers its input, calls `scene` or `live`, and reports."""

from . import examples, parts, seeds, segment, shapes, use

CLASSES = tuple(
    cls for module in (shapes, parts, seeds, examples, segment, use) for cls in module.CLASSES
)
