"""Materials simple enough to need no shading: a colour, times an image, times vertex colours."""

from dataclasses import dataclass, replace

import bpy
import numpy as np
from mathutils import Euler

from ..storage.ownership import FACE_MAP_PREFIX, RESERVED
from .images import can_read, is_missing
from .shaders import Node, Socket, colour_input, deciding_input, source, surface_input

DEFAULT_GREY = 0.8  # linear; how Blender renders a face with no material
_IDENTITY = ((1.0, 0.0, 0.0), (0.0, 1.0, 0.0))


@dataclass(frozen=True)
class Lookup:
    """An Image Texture node with the UV map and mapping that feed it."""

    image: bpy.types.Image
    extension: str
    smooth: bool
    uv_map: str = ""  # "" is the one that renders
    mapping: tuple[tuple[float, ...], ...] = _IDENTITY  # 2 x 3, affine


@dataclass(frozen=True)
class BaseColour:
    tint: tuple[float, ...] = (1.0, 1.0, 1.0)  # linear
    lookup: Lookup | None = None
    attribute: str | None = None  # a colour attribute; "" is the one that renders


def simple_colour(material: bpy.types.Material | None) -> BaseColour | None:
    """None if only Cycles can tell the material's colour."""
    socket = surface_input(material)
    if socket is None:
        return BaseColour((DEFAULT_GREY,) * 3 if material is None else material.diffuse_color[:3])
    while (feed := source(socket)) and (inner := deciding_input(feed.node)):
        socket = inner
    if feed is not None and feed.type == "SHADER":
        socket = colour_input(feed.node)
    return None if socket is None else _colour_at(socket)


def _colour_at(socket: Socket) -> BaseColour | None:
    feed = source(socket)
    if feed is None or is_blank(feed.node):
        return BaseColour(socket.default_value[:3]) if socket.type == "RGBA" else None
    node = feed.node
    if feed.type != "RGBA":
        return None
    if node.type == "RGB":
        return BaseColour(feed.default_value[:3])
    if node.type == "VERTEX_COLOR":
        return BaseColour(attribute=node.layer_name)
    if node.type == "TEX_IMAGE":
        lookup = _lookup(node)
        return BaseColour(lookup=lookup) if lookup else None
    if node.type in ("MIX", "MIX_RGB") and node.blend_type == "MULTIPLY":
        factor, *colours = (socket for socket in node.inputs if socket.enabled)
        if source(factor) is None and factor.default_value == 1:
            return _product(*map(_colour_at, colours))
    return None


def is_blank(node: Node) -> bool:
    """A node to be read as if unplugged: a missing image, or Coseg's own colours."""
    if node.type == "TEX_IMAGE":
        return node.image is None or is_missing(node.image)
    name = getattr(node, "layer_name", "") or getattr(node, "attribute_name", "")
    return name in RESERVED or name.startswith(FACE_MAP_PREFIX)


def _product(a: BaseColour | None, b: BaseColour | None) -> BaseColour | None:
    if a is None or b is None or (a.lookup and b.lookup) or None not in (a.attribute, b.attribute):
        return None
    attribute = b.attribute if a.attribute is None else a.attribute
    return BaseColour(tuple(np.multiply(a.tint, b.tint).tolist()), a.lookup or b.lookup, attribute)


def _lookup(node: Node) -> Lookup | None:
    own = node.texture_mapping
    moved = any(own.translation) or any(own.rotation) or own.scale[:] != (1, 1, 1)
    if node.projection != "FLAT" or moved or not can_read(node.image):
        return None
    lookup = Lookup(node.image, node.extension, node.interpolation != "Closest")
    feed = source(node.inputs["Vector"])
    if feed and feed.node.type == "MAPPING":
        mapping = feed.node
        feed, *driven = map(source, mapping.inputs)
        if feed is None or any(driven) or mapping.vector_type != "POINT":
            return None
        lookup = replace(lookup, mapping=_affine(mapping))
    if feed is None or (feed.node.type == "TEX_COORD" and feed.name == "UV"):
        return lookup
    return replace(lookup, uv_map=feed.node.uv_map) if feed.node.type == "UVMAP" else None


def _affine(mapping: Node) -> tuple[tuple[float, ...], ...]:
    location, rotation, scale = (socket.default_value for socket in mapping.inputs[1:])
    linear = np.array(Euler(rotation).to_matrix()) * scale
    return tuple((*linear[row, :2].tolist(), location[row]) for row in range(2))
