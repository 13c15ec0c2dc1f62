"""What the sidebar keeps. `Scene.coseg` is saved and undone; `WindowManager.coseg` is neither."""

import bpy
from bpy.props import (
    BoolProperty,
    CollectionProperty,
    EnumProperty,
    FloatProperty,
    FloatVectorProperty,
    IntProperty,
    PointerProperty,
    StringProperty,
)

from .live import overview, part_list, session, viewport
from .live.upgrade import FORMAT_VERSION


class Part(bpy.types.PropertyGroup):
    name: StringProperty(
        name="Name", description="The part's name on every shape", update=part_list.on_rename
    )
    stored_name: StringProperty(description="The name on the shapes, until a rename reaches them")
    colour: FloatVectorProperty(
        name="Colour",
        description="The part's colour on every shape",
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        update=part_list.on_recolour,
    )


class Outcome(bpy.types.PropertyGroup):
    """How the last run went for the shape of this name."""

    doubt: FloatProperty(description="The share of the surface that is likely wrong")
    background: FloatProperty(description="The share of the surface that no part took")
    outlier: BoolProperty(description="The shape does not belong with the others")
    error: StringProperty(description="Why the shape has no new parts")
    notes: StringProperty(description="What else the user should know, a line each")


def _on_coverage(settings: bpy.types.PropertyGroup, context: bpy.types.Context) -> None:
    if settings.version >= FORMAT_VERSION:  # otherwise an upgrade is setting it
        session.note_edit()


class SceneSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="The format of these settings")
    source: EnumProperty(
        name="Shapes",
        description="Where the shapes come from",
        items=(
            ("SELECTION", "Selection", "The selected objects, or else those segmented last"),
            ("COLLECTION", "Collection", "All objects in a collection"),
        ),
        update=lambda _, context: overview.invalidate(),
    )
    collection: PointerProperty(
        type=bpy.types.Collection,
        name="Collection",
        description="Models of one kind. A parent with its children is one shape",
        update=lambda _, context: overview.invalidate(),
    )
    parts: CollectionProperty(type=Part)
    part_index: IntProperty(name="Active Part", description="The part that new seeds get", min=0)
    coverage: EnumProperty(
        name="The Rest",
        description="What becomes of surface that resembles none of the seeded parts",
        items=(
            # Files store these numbers.
            ("AUTOMATIC", "Automatic", "Judge from the seeds whether they leave a background", 2),
            ("BACKGROUND", "Keep Background", "Leave what no part claims as background", 0),
            ("EVERYTHING", "Cover Everything", "Share the whole surface among the parts", 1),
        ),
        default="AUTOMATIC",
        update=_on_coverage,
    )
    look: EnumProperty(
        name="Show",
        description="What the viewport shows on the shapes",
        items=(
            ("PARTS", "Parts", "Show each part in its colour"),
            ("CONFIDENCE", "Confidence", "Show where the parts are sure and where they are not"),
            ("ORIGINAL", "Original", "Show the shapes as they were"),
        ),
        default="ORIGINAL",
        update=viewport.on_look,
    )
    own_shading: StringProperty(description="The viewport's shading before it showed parts")
    vision: BoolProperty(
        name="Image Features",
        description="Also look at the shapes with a pretrained image network. Better on logos, "
        "labels and faces; the first run takes longer",
    )
    method: EnumProperty(
        name="Method",
        description="How parts are found",
        items=(
            ("auto", "Automatic", "The most accurate; takes any mix of seeds and examples"),
            ("yumer2014", "Yumer 2014", "As in Yumer et al. 2014; needs seeds on every shape"),
            ("lv2012", "Lv 2012", "As in Lv et al. 2012; needs examples"),
        ),
    )
    model_path: StringProperty(
        name="Model", description="A saved model that labels the shapes, in place of learning"
    )
    model_needs_vision: BoolProperty(description="The saved model uses image features")
    auto_update: BoolProperty(
        name="Update While Seeding",
        description="After the first run, update the parts whenever a seed or an example changes",
        default=True,
    )
    show_seeds: BoolProperty(
        name="Show Seeds",
        description="Mark the seeds in the viewport while this tab or the seed tool is in use",
        default=True,
        update=lambda _, context: viewport.redraw(),
    )
    outcomes: CollectionProperty(type=Outcome)
    edits: IntProperty(description="How often seeds, examples or coverage have changed")
    edits_shown: IntProperty(description="How many of those changes the parts reflect")


class ShapeList(bpy.types.PropertyGroup):
    """A copy of the shapes' names, because a list in a panel needs a collection property."""

    shapes: CollectionProperty(type=bpy.types.PropertyGroup)
    index: IntProperty(
        name="Active Shape",
        description="Click a shape to frame it",
        get=lambda _: overview.active_index(),
        set=lambda _, index: viewport.visit(overview.current.names[index]),
    )


CLASSES = (Part, Outcome, SceneSettings, ShapeList)
