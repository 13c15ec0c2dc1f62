"""A short text that changes when a shape must be analysed again, and is the same in any process.

Coseg's own data, selection, mode, names, roughness and the shape's location leave it alone.
"""

import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from .appearance import Appearance, corner_colours
from .attributes import corner_vertices, face_sizes, positions, read_attribute
from .images import float_pixels, image_file, release
from .paints import Paint, is_own_attribute
from .pieces import Piece, read_pieces
from .shaders import colour_nodes, followed_inputs, source
from .shapes import SceneShape

_MATRIX_DIGITS = 5  # what moving a parent and its children together leaves unchanged
_DEEPEST_SETTING = 4  # a curve node's points lie this far down
_NO_EFFECT = ("select", "rna_type")


def fingerprint(shape: SceneShape) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    with read_pieces(shape) as pieces:
        for item in _contents(pieces):
            is_array = isinstance(item, np.ndarray)
            digest.update(np.ascontiguousarray(item).data if is_array else repr(item).encode())
    return digest.hexdigest()


def _contents(pieces: list[Piece]) -> Iterator[Any]:
    appearance = Appearance(pieces)
    images = appearance.images
    yield appearance.material_of_face
    for material, paint in zip(appearance.materials, appearance.paints, strict=True):
        yield from _describe_paint(paint, images) if paint else _describe_nodes(material, images)
    for image in images:
        yield from _describe_image(image)
    release(images)

    shaded = None in appearance.paints  # such a material may read any attribute, or the position
    origin = 0 if shaded else pieces[0].matrix[:3, 3]
    reach = max(np.abs(piece.matrix[:3, :3]).max() for piece in pieces) or 1
    yield f"{reach:.{_MATRIX_DIGITS}e}"
    for piece in pieces:
        mesh, matrix = piece.mesh, np.c_[piece.matrix[:3, :3], piece.matrix[:3, 3] - origin]
        yield np.rint(matrix / reach * 10**_MATRIX_DIGITS).astype(np.int64)
        yield from (positions(mesh), corner_vertices(mesh), face_sizes(mesh))
        for paint in filter(None, appearance.paints):
            if paint.lookup:
                yield piece.corner_uv(paint.lookup.uv_map)
            if paint.attribute is not None:
                yield corner_colours(mesh, paint.attribute)
        if shaded:
            yield from (piece.corner_uv(), piece.owner.color[:])
            for name in sorted(mesh.attributes.keys()):
                if not name.startswith(".") and not is_own_attribute(name):
                    yield read_attribute(mesh, name)


def _describe_paint(paint: Paint, images: list[bpy.types.Image]) -> Iterator[Any]:
    yield paint.tint, paint.attribute is None
    if lookup := paint.lookup:
        yield lookup.extension, lookup.smooth, lookup.mapping
        yield images.index(lookup.image)


def _describe_image(image: bpy.types.Image) -> Iterator[Any]:
    yield image.size[:], image.source, image.colorspace_settings.name
    if image.is_dirty:
        yield float_pixels(image)
    elif image.packed_files:
        yield from (np.frombuffer(p.packed_file.data, np.uint8) for p in image.packed_files)
    elif image.source == "GENERATED":
        yield image.generated_type, image.generated_color[:]
    else:
        pattern = str(image_file(image))
        for tile in image.tiles:
            file = Path(pattern.replace("<UDIM>", str(tile.number)))
            yield file.is_file() and (file.stat().st_size, file.stat().st_mtime_ns)


def _describe_nodes(material: bpy.types.Material, images: list[bpy.types.Image]) -> Iterator[Any]:
    nodes = colour_nodes(material)
    own = bpy.types.Node.bl_rna.properties
    for node in nodes:
        yield node.bl_idname
        for setting in (p.identifier for p in node.bl_rna.properties):
            if setting not in own:
                yield from _describe_value(getattr(node, setting), _DEEPEST_SETTING)
        for socket in followed_inputs(node):
            if feed := source(socket):
                yield nodes.index(feed.node), feed.identifier
            else:
                yield from _describe_value(getattr(socket, "default_value", None), 0)
        if node.type == "TEX_IMAGE" and node.image:
            yield images.index(node.image)
        if node.type in ("RGB", "VALUE"):
            yield from _describe_value(node.outputs[0].default_value, 0)


def _describe_value(value: Any, depth: int) -> Iterator[Any]:
    """Images and groups are left out: `_contents` and `upstream` look into them."""
    if isinstance(value, bpy.types.bpy_struct):
        if depth and not isinstance(value, bpy.types.ID):
            for name in (p.identifier for p in value.bl_rna.properties):
                if name not in _NO_EFFECT:
                    yield from _describe_value(getattr(value, name), depth - 1)
    elif hasattr(value, "__len__") and not isinstance(value, str):
        for item in value:
            yield from _describe_value(item, depth)
    else:
        yield value
