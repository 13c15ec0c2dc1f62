"""What was last read of each shape, kept until Blender says that the shape has changed."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import bpy

if TYPE_CHECKING:
    import numpy as np

    from ..engine.labelling.annotation import Annotation
    from ..scene.shapes import SceneShape
    from .tints import Tint


@dataclass(frozen=True, eq=False)
class Marker:
    part: str
    points: "np.ndarray"  # (n, 3) in world space


@dataclass(frozen=True, eq=False)
class Survey:
    objects: tuple[int, ...]
    fingerprint: str
    annotation: "Annotation"
    markers: list[Marker]
    warnings: tuple[str, ...]
    textured: bool


@dataclass
class _Known:
    surveys: dict[str, Survey] = field(default_factory=dict)
    tints: dict[str, "Tint"] = field(default_factory=dict)
    listening: bool = True


known = _Known()


def survey(shape: "SceneShape") -> Survey:
    from ..scene.read.reading import reading

    objects = tuple(obj.session_uid for obj in shape.objects)
    with own_changes():
        found = known.surveys.get(shape.name)
        if found is None or found.objects != objects:
            with reading(shape) as read:
                markers = [
                    Marker(s.part, s.points_on(read.geometry)) for s in read.annotation.seeds
                ]
                textured = bool(read.appearance.images)
                found = Survey(
                    objects, read.fingerprint, read.annotation, markers, read.warnings, textured
                )
            known.surveys[shape.name] = found
    return found


def forget(name: str = "") -> None:
    """The annotation of this shape has changed, or of any."""
    if name:
        known.surveys.pop(name, None)
    else:
        known.surveys.clear()


def forget_all() -> None:
    known.surveys.clear()
    known.tints.clear()


@contextmanager
def own_changes() -> Iterator[None]:
    """Writing results, and reading through modifiers, look like the user's edits but are none."""
    if not known.listening:
        yield
        return
    bpy.context.view_layer.update()
    known.listening = False
    try:
        yield
    finally:
        bpy.context.view_layer.update()
        known.listening = True


def note_changes(depsgraph: bpy.types.Depsgraph) -> None:
    from ..scene.shapes import root_of

    for update in depsgraph.updates if known.surveys or known.tints else ():
        if isinstance(update.id, bpy.types.Object):
            name = root_of(update.id.original).name_full
            forget(name)
            if update.is_updated_geometry:
                known.tints.pop(name, None)
        elif isinstance(update.id, bpy.types.Material | bpy.types.Image | bpy.types.ShaderNodeTree):
            forget()
