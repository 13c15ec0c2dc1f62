"""`WindowManager.coseg`: what the sidebar keeps that is neither saved nor undone."""

import bpy
from bpy.props import BoolProperty, CollectionProperty, IntProperty

from ..sidebar import overview, viewport


class WindowState(bpy.types.PropertyGroup):
    # A copy of the shapes' names, because a list in a panel needs a collection property.
    shapes: CollectionProperty(type=bpy.types.PropertyGroup)
    index: IntProperty(
        name="Active Shape",
        description="Click a shape to frame it",
        get=lambda _: overview.active_index(),
        set=lambda _, index: viewport.visit(overview.current.names[index]),
    )
    mirror: BoolProperty(
        name="Mirror", description="Also change the mirror image of what you touch"
    )
    through: BoolProperty(name="Through", description="Also take faces that are hidden from view")
    radius: IntProperty(
        name="Radius", description="Of the brush", default=24, min=2, max=400, subtype="PIXEL"
    )
    reach: IntProperty(
        name="Region Size",
        description="Steps larger or smaller than the likeliest region",
        min=-8,
        max=8,
    )


CLASSES = (WindowState,)
