"""An OBJ's materials and their images, packed ones too, which Blender's exporter leaves out."""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import bpy
import numpy as np

from ...engine.colour import to_linear
from ...parts import Colour
from ..colour.images import float_pixels, image_file, is_missing
from ..colour.shaders import colour_input, colour_nodes, source
from ..temporary import Keep
from .names import safe_names

# A material; or, without one, None under vertex colours and else the part whose colour stands in.
Finish: TypeAlias = bpy.types.Material | int | None


def write_mtl(
    names: dict[Finish, str], colours: Sequence[Colour], path: Path, keep: Keep
) -> list[str]:
    textures = {finish: {} if isinstance(finish, int) else _textures(finish) for finish in names}
    images = list(dict.fromkeys(n.image for nodes in textures.values() for n in nodes.values()))
    files = {
        image: _write_image(image, path.with_name(f"{path.stem}.texture.{name}"), keep)
        for image, name in zip(images, safe_names(Path(i.name).stem for i in images), strict=True)
    }
    lines = []
    for finish, name in names.items():
        maps = [
            f"{key} {_options(node)}{files[node.image]}"
            for key, node in textures[finish].items()
            if files[node.image]
        ]
        lines += [f"newmtl {name}", *_values(finish, colours), *maps, ""]
    path.write_text("\n".join(lines), "utf-8")
    return [
        f"The OBJ lacks the image {image.name!r}, which is missing, a movie or a set of UDIM tiles."
        for image in images
        if not files[image]
    ]


def _line(key: str, *values: float) -> str:
    return " ".join([key, *(f"{value:.6g}" for value in values)])


def _values(material: Finish, colours: Sequence[Colour]) -> list[str]:
    if material is None:
        return [_line("Kd", 1, 1, 1)]
    if isinstance(material, int):
        return [_line("Kd", *to_linear(np.array(colours[material])))]
    base = next(filter(None, map(colour_input, colour_nodes(material))), None)
    if base is None:
        return [_line("Kd", *material.diffuse_color[:3])]
    lines = [_line("Kd", *((1, 1, 1) if base.is_linked else base.default_value[:3]))]
    if base.node.type == "BSDF_PRINCIPLED":
        roughness, alpha = (base.node.inputs[name].default_value for name in ("Roughness", "Alpha"))
        # As Blender reads it.
        lines += [
            _line("Ns", 1000 * (1 - roughness) ** 2),
            _line("d", alpha),
        ]
    return lines


def _textures(material: bpy.types.Material | None) -> dict[str, bpy.types.Node]:
    nodes = colour_nodes(material)
    normal_maps = (_feeding(node, "Normal") for node in nodes)
    found = {
        "map_Kd": nodes,
        "map_Bump": [_feeding(n, "Color") for n in normal_maps if n and n.type == "NORMAL_MAP"],
    }
    return {
        key: node
        for key, candidates in found.items()
        for node in candidates[::-1]  # so that the nearest to the output wins
        if node and node.type == "TEX_IMAGE" and node.image
    }


def _feeding(node: bpy.types.Node, name: str) -> bpy.types.Node | None:
    feed = source(node.inputs[name]) if name in node.inputs else None
    return feed and feed.node


def _options(node: bpy.types.Node) -> str:
    """The format can clamp, shift and scale an image, but not mirror or turn it."""
    clamp = "-clamp on " if node.extension in ("EXTEND", "CLIP") else ""
    mapping = _feeding(node, "Vector")
    if mapping is None or mapping.type != "MAPPING":
        return clamp
    offset, scale = (mapping.inputs[name].default_value for name in ("Location", "Scale"))
    return f"{clamp}{_line('-o', *offset)} {_line('-s', *scale)} "


def _write_image(image: bpy.types.Image, stem: Path, keep: Keep) -> str | None:
    """The name of the file, which has the image's own bytes where there are any."""
    if image.source not in ("FILE", "GENERATED") or is_missing(image):
        return None
    if image.is_dirty or image.source == "GENERATED":
        path = stem.with_name(f"{stem.name}.png")
        twin = keep(
            bpy.data.images.new("Coseg", *image.size, alpha=True, float_buffer=image.is_float)
        )
        twin.pixels.foreach_set(float_pixels(image).ravel())
        twin.save(filepath=str(path))
        return path.name
    suffix = Path(image.filepath).suffix or f".{image.file_format.lower().replace('jpeg', 'jpg')}"
    path = stem.with_name(stem.name + suffix)
    if image.packed_file:
        path.write_bytes(image.packed_file.data)
    else:
        shutil.copyfile(image_file(image), path)
    return path.name
