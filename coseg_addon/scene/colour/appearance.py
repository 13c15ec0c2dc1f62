"""The colour of a shape at any point of its surface, as far as it can be told without Cycles."""

from collections.abc import Iterator
from functools import cached_property

import bpy
import numpy as np

from ...engine.arrays import blend
from ...engine.colour import to_linear, to_srgb
from ..attributes import corner_vertices, read_attribute
from ..geometry import number_materials
from ..pieces import Piece
from ..storage.ownership import RESERVED
from .images import check_size, image_file, is_missing, read_pixels, sample
from .materials import BaseColour, Lookup, simple_colour
from .shaders import colour_nodes

LONGEST_SIDE = 2048  # of the images as read for the analysis, and so of a user's atlas
FIRST_UDIM = 1001
_CHUNK = 1 << 16  # points at a time: it bounds the memory, and stays in the cache


class Appearance:
    """Valid as long as its pieces are. `base_colours[i]` is None where only Cycles can tell."""

    def __init__(self, pieces: list[Piece], longest_side: int = LONGEST_SIDE) -> None:
        self.pieces = pieces
        self.materials, self.material_of_face = number_materials(pieces)
        self.images = list(dict.fromkeys(i for m in self.materials for i in colour_images(m)))
        for image in self.images:
            check_size(image)
        self.base_colours = [simple_colour(material) for material in self.materials]
        if self._has_unused_vertex_colours():
            self.base_colours = [BaseColour(attribute="")]
        self._longest_side = longest_side
        self._pixels: dict[bpy.types.Image, np.ndarray] = {}

    @property
    def is_blank(self) -> bool:
        return self.materials == [None] and self.base_colours != [BaseColour(attribute="")]

    @property
    def warnings(self) -> list[str]:
        tiled = [
            image for image in self.images if image.source == "TILED" and not is_missing(image)
        ]
        return [
            f"some UDIM tiles of its image {image.name!r} are missing, so grey is used. "
            "Put them back."
            for image in tiled
            if self._lacks_tiles(image)
        ] + [
            f"its image {image_file(image).name or image.name!r} is missing or unreadable, so "
            "the material's plain colour is used. Put the image back for a better result."
            for image in self.images
            if is_missing(image)
        ]

    @cached_property
    def material_of_triangle(self) -> np.ndarray:
        """(T,) each triangle's index into `base_colours` and `materials`."""
        return np.concatenate([self.material_of_face[p.face_range][p.faces] for p in self.pieces])

    @cached_property
    def unmapped_uv(self) -> np.ndarray:
        """(T, 3, 2) in the UV map that each triangle's image uses, or else the one that renders."""
        uv = np.zeros((len(self.material_of_triangle), 3, 2), np.float32)
        for piece, base, chosen in self._by_base_colour():
            own = piece.uv(base.lookup.uv_map if base and base.lookup else "")
            if own is not None and len(chosen) == len(uv):
                return own
            if own is not None:
                uv[piece.triangle_range][chosen] = own[chosen]
        return uv

    @cached_property
    def uv(self) -> np.ndarray:
        """(T, 3, 2) where each triangle reads its image."""
        uv = self.unmapped_uv
        for index, base in enumerate(self.base_colours):
            if base and base.lookup and base.lookup.mapping != Lookup.mapping:
                mapping = np.array(base.lookup.mapping, np.float32)
                mapped = self.unmapped_uv @ mapping[:, :2].T + mapping[:, 2]
                uv = np.where((self.material_of_triangle == index)[:, None, None], mapped, uv)
        return uv

    def pixels(self, image: bpy.types.Image) -> np.ndarray:
        if image not in self._pixels:
            self._pixels[image] = read_pixels(image, self._longest_side)
        return self._pixels[image]

    def colours_at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        """sRGB (n, 3) at surface points (n,) and (n, 3); black where only Cycles can tell."""
        colours = np.zeros((len(triangles), 3), np.float32)
        for index, points in _grouped(self.material_of_triangle[triangles]):
            if base := self.base_colours[index]:
                for chunk in np.split(points, range(_CHUNK, len(points), _CHUNK)):
                    colours[chunk] = self._colours_of(base, triangles[chunk], barycentric[chunk])
        return colours

    def _lacks_tiles(self, image: bpy.types.Image) -> bool:
        users = [i for i, material in enumerate(self.materials) if image in colour_images(material)]
        middles = self.uv[np.isin(self.material_of_triangle, users)].mean(axis=1)
        wanted = np.unique(FIRST_UDIM + np.floor(middles).astype(int) @ (1, 10))
        return not np.isin(wanted, [tile.number for tile in image.tiles if all(tile.size)]).all()

    def _colours_of(
        self, base: BaseColour, triangles: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        linear = np.array(base.tint, np.float32)
        if lookup := base.lookup:
            uv = blend(weights, self.uv[triangles])
            srgb = sample(self.pixels(lookup.image), uv, lookup.extension, lookup.smooth)
            if base == BaseColour(lookup=lookup):
                return srgb
            linear = linear * to_linear(srgb)
        if base.attribute is not None:
            linear = linear * blend(weights, self._corner_colours[triangles])
        return to_srgb(linear)

    @cached_property
    def _corner_colours(self) -> np.ndarray:
        """Linear (T, 3, 3); white where the attribute does not exist."""
        colours = np.ones((len(self.material_of_triangle), 3, 3), np.float32)
        for piece, base, chosen in self._by_base_colour():
            if base and base.attribute is not None:
                own = corner_colours(piece.mesh, base.attribute)
                if own is not None:
                    colours[piece.triangle_range][chosen] = own[piece.corners[chosen]]
        return colours

    def _by_base_colour(self) -> Iterator[tuple[Piece, BaseColour | None, np.ndarray]]:
        for piece in self.pieces:
            for index, chosen in _grouped(self.material_of_triangle[piece.triangle_range]):
                yield piece, self.base_colours[index], chosen

    def _has_unused_vertex_colours(self) -> bool:
        """Vertex-coloured scans come with no material, or with one plain one."""
        base = self.base_colours[0]
        if len(self.base_colours) > 1 or base is None or base != BaseColour(base.tint):
            return False
        layers = (corner_colours(piece.mesh, "") for piece in self.pieces)
        bare = self.materials == [None]
        return any(c is not None and (bare or (c != c[0]).any()) for c in layers)


def colour_images(material: bpy.types.Material | None) -> list[bpy.types.Image]:
    """The images behind the base colour; not normal or roughness maps."""
    nodes = colour_nodes(material)
    return [node.image for node in nodes if node.type == "TEX_IMAGE" and node.image]


def corner_colours(mesh: bpy.types.Mesh, name: str) -> np.ndarray | None:
    """Linear (corners, 3) of a colour attribute, by default the user's one that renders."""
    names = [layer.name for layer in mesh.color_attributes if layer.name not in RESERVED]
    default = mesh.attributes.default_color_name
    name = name or (default if default in names else next(iter(names), ""))
    colours = read_attribute(mesh, name) if name in names else None
    if colours is None:
        return None
    on_points = mesh.attributes[name].domain == "POINT"
    return colours[corner_vertices(mesh), :3] if on_points else colours[:, :3]


def _grouped(numbers: np.ndarray) -> Iterator[tuple[int, np.ndarray]]:
    """Each number that occurs, and where."""
    counts = np.bincount(numbers)
    present = np.flatnonzero(counts)
    order = np.argsort(numbers, kind="stable")
    return zip(present.tolist(), np.split(order, np.cumsum(counts[present])[:-1]), strict=False)
