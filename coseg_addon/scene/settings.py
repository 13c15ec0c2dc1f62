"""`Scene.coseg`: the settings, parts and outcomes that are saved and undone with a scene."""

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

from ..engine.methods import METHODS
from ..engine.settings import FRONTS

FORMAT_VERSION = 2


class Listener:
    """Hears of the user's edits. The sidebar has one that acts on them."""

    def renamed(self, part: "Part") -> None: ...

    def recoloured(self, part: "Part") -> None: ...

    def shapes_changed(self) -> None: ...

    def coverage_changed(self) -> None: ...

    def display_changed(self) -> None: ...

    def part_count_changed(self) -> None: ...


_listeners = [Listener()]


class Part(bpy.types.PropertyGroup):
    name: StringProperty(
        name="Name",
        description="The part's name on every shape",
        update=lambda part, _: _listeners[0].renamed(part),
    )
    stored_name: StringProperty(description="The name on the shapes, until a rename reaches them")
    colour: FloatVectorProperty(
        name="Colour",
        description="The part's colour on every shape",
        subtype="COLOR_GAMMA",
        min=0,
        max=1,
        update=lambda part, _: _listeners[0].recoloured(part),
    )


class Outcome(bpy.types.PropertyGroup):
    """How the last run went for the shape of this name."""

    doubt: FloatProperty(description="The share of the surface that is likely wrong")
    background: FloatProperty(description="The share of the surface that no part took")
    changed: FloatProperty(description="The share of the surface that the last update changed")
    outlier: BoolProperty(description="The shape does not belong with the others")
    turn: FloatVectorProperty(
        size=9,
        default=(1, 0, 0, 0, 1, 0, 0, 0, 1),
        description="Aligns it with the others; zero if they do not stand upright",
    )
    by_hand: BoolProperty(description="It is being finished by hand, so updates leave it alone")
    error: StringProperty(description="Why the shape has no new parts")
    notes: StringProperty(description="What else the user should know, a line each")


def _on_coverage(settings: "SceneSettings", context: bpy.types.Context) -> None:
    if settings.version >= FORMAT_VERSION:  # otherwise an upgrade is setting it
        _listeners[0].coverage_changed()


class SceneSettings(bpy.types.PropertyGroup):
    version: IntProperty(description="The format of these settings")
    source: EnumProperty(
        name="Shapes",
        description="Where the shapes come from",
        items=(
            ("SELECTION", "Selection", "The selected objects, or else those segmented last"),
            ("COLLECTION", "Collection", "All objects in a collection"),
        ),
        update=lambda _, context: _listeners[0].shapes_changed(),
    )
    collection: PointerProperty(
        type=bpy.types.Collection,
        name="Collection",
        description="Models of one kind. A parent with its children is one shape",
        update=lambda _, context: _listeners[0].shapes_changed(),
    )
    parts: CollectionProperty(type=Part)
    part_index: IntProperty(name="Active Part", description="The part that the tools give", min=0)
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
        description="What is drawn over the shapes",
        items=(
            ("PARTS", "Parts", "Tint and outline each part"),
            ("CONFIDENCE", "Confidence", "Show where the parts are sure and where they are not"),
            ("ORIGINAL", "Original", "Draw nothing over the shapes"),
        ),
        default="ORIGINAL",
        update=lambda _, context: _listeners[0].display_changed(),
    )
    tint: FloatProperty(
        name="Tint",
        description="How strongly the parts' colours cover the shapes. At 0 only outlines show",
        default=0.4,
        min=0,
        max=1,
        subtype="FACTOR",
        update=lambda _, context: _listeners[0].display_changed(),
    )
    own_shading: StringProperty(
        description="The viewport's shading before it showed attribute colours"
    )
    vision: BoolProperty(
        name="Image Features",
        description="Also look at the shapes with a pretrained image network. Better on logos, "
        "labels and faces; the first run takes longer",
    )
    method: EnumProperty(
        name="Method",
        description="How parts are found",
        items=[(name, method.title, method.description) for name, method in METHODS.items()],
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
        update=lambda _, context: _listeners[0].display_changed(),
    )
    found: StringProperty(description="Names the latest Find Parts, until its parts are edited")
    part_count: IntProperty(
        name="Parts",
        description="From a few large parts to many small ones",
        min=1,
        soft_max=24,
        update=lambda _, context: _listeners[0].part_count_changed(),
    )
    front: EnumProperty(
        name="Front",
        description="Where the shapes face, for names such as wheel.front.L",
        items=[(axis, axis, f"The shapes face {axis}") for axis in FRONTS],
    )
    outcomes: CollectionProperty(type=Outcome)
    edits: IntProperty(description="How often seeds, examples or coverage have changed")
    edits_shown: IntProperty(description="How many of those changes the parts reflect")


CLASSES = (Part, Outcome, SceneSettings)


def register(listener: Listener | None = None) -> None:
    _listeners[0] = listener or Listener()
    for cls in CLASSES:
        bpy.utils.register_class(cls)
    bpy.types.Scene.coseg = PointerProperty(type=SceneSettings)


def unregister() -> None:
    del bpy.types.Scene.coseg
    for cls in reversed(CLASSES):
        bpy.utils.unregister_class(cls)


def upgrade(settings: SceneSettings) -> None:
    """Before Coseg stores anything in the scene."""
    if settings.version >= FORMAT_VERSION:
        return
    # Blender stores no default that was never touched, and format 1's was to keep a background.
    if was_used(settings) and not settings.is_property_set("coverage"):
        settings.coverage = "BACKGROUND"
    settings.version = FORMAT_VERSION


def was_used(settings: SceneSettings) -> bool:
    return bool(settings.version or settings.parts or settings.outcomes)
