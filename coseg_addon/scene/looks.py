"""Showing parts, confidence or the original look.

Solid shading shows a mesh's active colour attribute. Renders and glTF use its default one,
which the parts' colours never are.
"""

from collections.abc import Iterable
from typing import Literal

import bpy
import numpy as np

from ..engine.colour import to_linear
from .attributes import face_sizes, read_on_faces, remove_attribute, write_attribute
from .copies import editable_holders
from .modes import editing
from .paints import is_own_attribute
from .shapes import SceneShape, is_copy
from .stored import load_record, save_record

Look = Literal["PARTS", "CONFIDENCE", "ORIGINAL"]

COLOUR = "coseg_color"
CONFIDENCE = "coseg_confidence"
CONFIDENCE_COLOUR = "coseg_confidence_color"  # exists only while it is shown
WHITE = "coseg_white"

_SHOWN: dict[str, Look] = {COLOUR: "PARTS", CONFIDENCE_COLOUR: "CONFIDENCE"}
_DOUBTFUL_TO_SURE = np.array(
    [(0.85, 0.1, 0.1), (1.0, 0.65, 0.15), (0.95, 0.95, 0.8), (0.4, 0.6, 0.85)]
)
_SHADES = 64


def show(shapes: Iterable[SceneShape], look: Look) -> None:
    """A shape that looks so already is left alone, and with it the user's Edit Mode."""
    with editing(shape for shape in shapes if not _shows(shape, look)) as holders:
        for obj in holders:
            show_on(obj, look)


def look_of(mesh: bpy.types.Mesh) -> Look:
    return _SHOWN.get(mesh.attributes.active_color_name, "ORIGINAL")


def show_on(obj: bpy.types.Object, look: Look) -> None:
    mesh = obj.data
    if COLOUR not in mesh.attributes:
        look = "ORIGINAL"
    if is_copy(obj):
        obj.hide_viewport = look == "ORIGINAL"
    if look == "CONFIDENCE":
        shades = np.rint(read_on_faces(mesh, CONFIDENCE).clip(0, 1) * (_SHADES - 1)).astype(int)
        paint_faces(mesh, CONFIDENCE_COLOUR, _confidence_palette(), shades)
    if look == look_of(mesh):
        return
    record = load_record(mesh)
    if look_of(mesh) == "ORIGINAL":
        record.user_colour = mesh.attributes.active_color_name
    if look == "ORIGINAL":
        mesh.attributes.active_color_name, record.user_colour = record.user_colour, ""
    else:
        mesh.attributes.active_color_name = COLOUR if look == "PARTS" else CONFIDENCE_COLOUR
    if look != "CONFIDENCE":
        remove_attribute(mesh, CONFIDENCE_COLOUR)
    save_record(mesh, record)
    mesh.update_tag()


def shield_exports(mesh: bpy.types.Mesh) -> None:
    """With no material, glTF and FBX files show a mesh's first colours, whichever they are.

    Unless the user has some, those must be white. Colours on points come before those on corners.
    """
    has_own = not all(is_own_attribute(layer.name) for layer in mesh.color_attributes)
    if has_own or any(mesh.materials):
        remove_attribute(mesh, WHITE)
    elif WHITE not in mesh.attributes:
        write_attribute(mesh, WHITE, "BYTE_COLOR", "POINT", np.ones((len(mesh.vertices), 4)))


def paint_faces(mesh: bpy.types.Mesh, name: str, palette: np.ndarray, entries: np.ndarray) -> None:
    """Write a corner colour attribute from sRGB colours (n, 3) and each face's index into them."""
    rgba = np.c_[to_linear(palette), np.ones(len(palette))].astype(np.float32)
    corners = rgba.take(entries.repeat(face_sizes(mesh)), axis=0)
    write_attribute(mesh, name, "BYTE_COLOR", "CORNER", corners)
    mesh.update_tag()


def _shows(shape: SceneShape, look: Look) -> bool:
    return all(
        not is_copy(obj)
        and look_of(obj.data) == (look if COLOUR in obj.data.attributes else "ORIGINAL")
        for obj in editable_holders([shape])
    )


def _confidence_palette() -> np.ndarray:
    stops, places = np.linspace(0, 1, len(_DOUBTFUL_TO_SURE)), np.linspace(0, 1, _SHADES)
    return np.stack([np.interp(places, stops, channel) for channel in _DOUBTFUL_TO_SURE.T], axis=1)
