"""The parts' colours on a mesh. An overlay shows them, so they are never the active colours.

Solid shading and the OBJ and PLY exporters use a mesh's active colour attribute. Renders and glTF
use its default one.
"""

from collections.abc import Iterable

import bpy
import numpy as np

from ...engine.colour import to_linear
from ..attributes import face_sizes, remove_attribute, write_attribute
from ..shapes import SceneShape
from ..storage.copies import editable_holders
from ..storage.ownership import COLOUR, FORMAT_1_COLOUR, RESERVED, WHITE
from ..storage.record import load_record, save_record


def paint_faces(mesh: bpy.types.Mesh, palette: np.ndarray, entries: np.ndarray) -> None:
    """From sRGB colours (n, 3) and each face's index into them."""
    _shield_exports(mesh)
    rgba = np.c_[to_linear(palette), np.ones(len(palette))].astype(np.float32)
    corners = rgba.take(entries.repeat(face_sizes(mesh)), axis=0)
    write_attribute(mesh, COLOUR, "BYTE_COLOR", "CORNER", corners)
    mesh.update_tag()


def show_without_overlay(shapes: list[SceneShape]) -> None:
    """For result.blend, which may be opened without the add-on. With it, this is undone at once."""
    for obj in editable_holders(shapes):
        attributes = obj.data.attributes
        if COLOUR in attributes and attributes.active_color_name != COLOUR:
            record = load_record(obj.data)
            record.user_colour, attributes.active_color_name = attributes.active_color_name, COLOUR
            save_record(obj.data, record)


def show_own_colours(meshes: Iterable[bpy.types.Mesh]) -> None:
    """After `show_without_overlay`, or a Coseg of format 1, which always showed parts that way."""
    for mesh in meshes:
        if mesh.attributes.active_color_name in (COLOUR, FORMAT_1_COLOUR):
            record = load_record(mesh)
            mesh.attributes.active_color_name, record.user_colour = record.user_colour, ""
            save_record(mesh, record)
            remove_attribute(mesh, FORMAT_1_COLOUR)
            mesh.update_tag()


def _shield_exports(mesh: bpy.types.Mesh) -> None:
    """With no material, glTF and FBX files show a mesh's first colours, whichever they are.

    Unless the user has some, those must be white. Colours on points come before those on corners.
    """
    if any(mesh.materials) or any(layer.name not in RESERVED for layer in mesh.color_attributes):
        remove_attribute(mesh, WHITE)
    elif WHITE not in mesh.attributes:
        write_attribute(mesh, WHITE, "BYTE_COLOR", "POINT", np.ones((len(mesh.vertices), 4)))
