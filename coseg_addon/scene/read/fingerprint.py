"""A short text that changes when a shape must be analysed again, and is the same in any process.

Coseg's own data, selection, mode, names, roughness and the shape's location leave it alone.
"""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ..attributes import corner_vertices, face_sizes, positions, read_attribute
from ..colour.appearance import Appearance, corner_colours
from ..colour.images import float_pixels, image_file
from ..colour.materials import BaseColour
from ..colour.shaders import colour_nodes, followed_inputs, source
from ..pieces import ORIGIN
from ..storage.ownership import own_attributes

_MATRIX_DIGITS = 5  # what moving a parent and its children together leaves unchanged
_DEEPEST_SETTING = 4  # a curve node's points lie this far down
_NO_EFFECT = ("select", "rna_type")


def fingerprint(appearance: Appearance) -> str:
    digest = hashlib.sha1(usedforsecurity=False)
    for item in _contents(appearance):
        is_array = isinstance(item, np.ndarray)
        digest.update(np.ascontiguousarray(item).data if is_array else repr(item).encode())
    return digest.hexdigest()


def _contents(appearance: Appearance) -> Iterator[Any]:
    pieces, images = appearance.pieces, appearance.images
    yield appearance.material_of_face
    for material, base in zip(appearance.materials, appearance.base_colours, strict=True):
        yield from (
            _describe_base_colour(base, images) if base else _describe_nodes(material, images)
        )
    for image in images:
        yield from _describe_image(image)

    # Such a material may read any attribute, or the position.
    shaded = None in appearance.base_colours
    origin = 0 if shaded else pieces[0].matrix[:3, 3]
    reach = max(np.abs(piece.matrix[:3, :3]).max() for piece in pieces) or 1
    yield f"{reach:.{_MATRIX_DIGITS}e}"
    for piece in pieces:
        mesh, matrix = piece.mesh, np.c_[piece.matrix[:3, :3], piece.matrix[:3, 3] - origin]
        yield np.rint(matrix / reach * 10**_MATRIX_DIGITS).astype(np.int64)
        yield from (positions(mesh), corner_vertices(mesh), face_sizes(mesh))
        for base in filter(None, appearance.base_colours):
            if base.lookup:
                yield piece.corner_uv(base.lookup.uv_map)
            if base.attribute is not None:
                yield corner_colours(mesh, base.attribute)
        if shaded:
            yield from (piece.corner_uv(), piece.owner.color[:])
            yield piece.owner.pass_index
            if not mesh.use_auto_texspace:
                yield mesh.texspace_location[:], mesh.texspace_size[:]
            yield from _describe_what_nodes_read(piece.owner, appearance.materials)
            for name in sorted(set(mesh.attributes.keys()) - {ORIGIN, *own_attributes(mesh)}):
                if not name.startswith("."):
                    yield read_attribute(mesh, name)


def _describe_what_nodes_read(owner: bpy.types.Object, materials: list) -> Iterator[Any]:
    scene = bpy.context.scene
    for node in (node for material in materials for node in colour_nodes(material)):
        if node.type == "OBJECT_INFO" and node.outputs["Random"].is_linked:
            yield owner.name
        elif node.type == "TEX_IMAGE" and node.image and node.image.source in ("SEQUENCE", "MOVIE"):
            yield scene.frame_current
        elif node.type == "ATTRIBUTE" and node.attribute_type != "GEOMETRY":
            for holder in filter(None, (owner, owner.data, scene, scene.world)):
                yield from _describe_value(holder.get(node.attribute_name), 0)


def _describe_base_colour(base: BaseColour, images: list[bpy.types.Image]) -> Iterator[Any]:
    yield base.tint, base.attribute is None
    if lookup := base.lookup:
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
            yield file.is_file() and _checksum(file, file.stat().st_size, file.stat().st_mtime_ns)


@lru_cache(maxsize=4096)
def _checksum(file: Path, *stamp: object) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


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
    if isinstance(value, bpy.types.Object):  # such as the Empty that places a decal
        yield np.array(value.matrix_world)
    elif isinstance(value, bpy.types.bpy_struct):
        if depth and not isinstance(value, bpy.types.ID):
            for name in (p.identifier for p in value.bl_rna.properties):
                if name not in _NO_EFFECT:
                    yield from _describe_value(getattr(value, name), depth - 1)
    elif hasattr(value, "__len__") and not isinstance(value, str):
        for item in value:
            yield from _describe_value(item, depth)
    else:
        yield value
