"""A shape's base colour in the cheapest form that is right: per triangle, or as a texture."""

from dataclasses import replace
from functools import reduce

import numpy as np

from ...engine.arrays import group_mean
from ...engine.colour import to_bytes, to_srgb
from ...engine.geometry.mesh import Mesh, Texture
from ..temporary import temporary_data
from .appearance import LONGEST_SIDE, Appearance
from .emission import emitting_copy, shade
from .images import is_missing, reduced_size
from .layout import Layout, centre_texels, own_layout, temporary_layout
from .materials import DEFAULT_GREY, BaseColour
from .swatches import only_swatches

_SHORTEST_SIDE = 256
_USUAL_SIDE = 1024
_DENSE = 300_000  # triangles; from here on they are as fine as a temporary atlas
_LARGEST_DENSE_TRIANGLE = 1e-4  # share of the surface
_BLOCK = 4  # texels along a side, of those that share a colour far from any border
_MISSING_TILE = (255, 0, 255)  # how Cycles shows a UDIM tile that does not exist


def with_colour(mesh: Mesh, appearance: Appearance) -> Mesh:
    """The mesh with its materials and its colours or texture."""
    if len(appearance.base_colours) > 1:
        mesh = replace(mesh, materials=appearance.material_of_triangle)
    if appearance.is_blank:
        return mesh
    layout = _choose_layout(mesh, appearance)
    if layout is None:
        count = len(mesh.triangles)
        centres = np.broadcast_to(np.float32(1 / 3), (count, 3))
        return replace(mesh, colours=appearance.colours_at(np.arange(count), centres))

    texture = _texture(appearance, layout)
    if any(image.source == "TILED" for image in appearance.images):
        magenta = (texture.colour == _MISSING_TILE).all(axis=2)
        texture.colour[magenta] = to_bytes(to_srgb(np.array(DEFAULT_GREY)))
    return replace(mesh, texture=texture)


def _choose_layout(mesh: Mesh, appearance: Appearance) -> Layout | None:
    """None if one colour per triangle is enough."""
    simple = None not in appearance.base_colours
    if simple and not any(base and base.lookup for base in appearance.base_colours):
        return None
    areas = mesh.triangle_areas()
    dense = len(areas) > _DENSE and areas.max() < _LARGEST_DENSE_TRIANGLE * areas.sum()
    if simple and not dense and only_swatches(appearance, areas):
        return None
    # Under a lone image, triangles that share texels share their colour too.
    tolerance = 0.03 if _lone_image(appearance) else 0.0001
    layout = own_layout(appearance.uv, areas, _own_size(appearance), tolerance)
    if layout is not None or (simple and dense):
        return layout
    return temporary_layout(mesh, _texels_needed(appearance))


def _lone_image(appearance: Appearance) -> BaseColour | None:
    base, *others = set(appearance.base_colours)
    return base if not others and base and base.lookup and base.attribute is None else None


def _own_size(appearance: Appearance) -> tuple[int, int]:
    """That of the largest image, halved or doubled into bounds."""
    sizes = [reduced_size(i, LONGEST_SIDE) for i in appearance.images if not is_missing(i)]
    width, height = max(sizes, key=max, default=(_USUAL_SIDE, _USUAL_SIDE))
    least = _USUAL_SIDE // 2 if None in appearance.base_colours else _SHORTEST_SIDE
    while max(width, height) < least:
        width, height = 2 * width, 2 * height
    while min(width, height) < _SHORTEST_SIDE:
        width, height = (2 * width, height) if width < height else (width, 2 * height)
    return width, height


def _texels_needed(appearance: Appearance) -> float:
    """Half a usual texture; twice a usual one if the images hold far more than that."""
    pixels = sum(image.size[0] * image.size[1] for image in appearance.images)
    return float(np.clip(pixels / 4, _USUAL_SIDE**2 / 2, 2 * _USUAL_SIDE**2))


def _texture(appearance: Appearance, layout: Layout) -> Texture:
    rasterised = layout.triangle >= 0
    _add_small_triangles(layout)
    colour = _paint(appearance, layout)
    known = layout.triangle >= 0
    if None in appearance.base_colours:  # Cycles has coloured only the texels that it rasterised
        simple = np.array([base is not None for base in appearance.base_colours])
        known &= rasterised | simple[appearance.material_of_triangle][layout.triangle]
    colour = continue_past_borders(colour, known, layout)
    return Texture(colour, layout.triangle, layout.barycentric.astype(np.float16), layout.uv)


def _add_small_triangles(layout: Layout) -> None:
    """Give the texel under each triangle's centre to that triangle, if it has no other."""
    texels = centre_texels(layout)
    small = np.flatnonzero(layout.triangle.ravel()[texels] < 0)
    layout.triangle.ravel()[texels[small]] = small
    layout.barycentric.reshape(-1, 2)[texels[small]] = 1 / 3


def _paint(appearance: Appearance, layout: Layout) -> np.ndarray:
    """sRGB bytes (H, W, 3), right wherever the layout has a triangle."""
    height, width = layout.triangle.shape
    lone = _lone_image(appearance)
    if lone and lone.lookup and lone == BaseColour(lookup=lone.lookup):
        pixels = appearance.pixels(lone.lookup.image)
        if pixels.shape[:2] == (height, width) and np.array_equal(layout.uv, appearance.uv):
            return pixels

    colour = np.zeros((height, width, 3), np.uint8)
    texels = np.flatnonzero(layout.triangle >= 0)
    weights = layout.barycentric.reshape(-1, 2)[texels]
    weights = np.c_[1 - weights[:, 0] - weights[:, 1], weights]
    colours = appearance.colours_at(layout.triangle.ravel()[texels], weights)
    colour.reshape(-1, 3)[texels] = to_bytes(colours)
    if None in appearance.base_colours:
        _shade_with_cycles(appearance, layout, colour)
    return colour


def _shade_with_cycles(appearance: Appearance, layout: Layout, colour: np.ndarray) -> None:
    needs_cycles = np.array([base is None for base in appearance.base_colours])
    shaded = needs_cycles[appearance.material_of_triangle] & (layout.uv[:, 0, 0] > -1)
    with temporary_data() as keep:
        emitting = {
            material: emitting_copy(material, keep)
            for material, base in zip(appearance.materials, appearance.base_colours, strict=True)
            if base is None
        }
        for piece in appearance.pieces:
            span = piece.triangle_range
            chosen = np.flatnonzero(shaded[span])
            if len(chosen):
                size = colour.shape[1], colour.shape[0]
                window, srgb = shade(piece, emitting, chosen, layout.uv[span][chosen], size)
                shown = layout.triangle[window]
                own = (shown >= span.start) & (shown < span.stop) & shaded[shown]
                colour[window][own] = to_bytes(srgb[own])


def continue_past_borders(colour: np.ndarray, known: np.ndarray, layout: Layout) -> np.ndarray:
    """Other texels take a near known one's colour, but never that of a neighbouring chart."""
    nearest = _near_known(known)
    filled = colour.reshape(-1, 3).take(nearest, axis=0)
    if layout.atlas is not None:
        chart, known = layout.atlas.chart_map().ravel(), known.ravel()
        means = group_mean(chart[known], filled[known], len(layout.atlas.boxes))
        strayed = np.flatnonzero((chart[nearest] != chart) & (chart >= 0))
        filled[strayed] = np.rint(means)[chart[strayed]]
    return filled.reshape(colour.shape)


def _near_known(known: np.ndarray) -> np.ndarray:
    """The flat index of a known texel: the nearest beside a border, and roughly so farther out."""
    from scipy.ndimage import distance_transform_edt

    height, width = known.shape
    own = np.where(known, np.arange(known.size, dtype=np.int32).reshape(known.shape), -1)
    blocks = np.pad(own, ((0, -height % _BLOCK), (0, -width % _BLOCK)), constant_values=-1)
    for _ in "xy":
        blocks = reduce(np.maximum, (blocks[step::_BLOCK] for step in range(_BLOCK))).T
    rows, columns = distance_transform_edt(blocks < 0, return_distances=False, return_indices=True)
    near = blocks[rows, columns].repeat(_BLOCK, 0)[:height].repeat(_BLOCK, 1)[:, :width]
    around = np.pad(own, 1, constant_values=-1)
    for down, right in sorted(np.ndindex(3, 3), key=lambda step: step.count(1)):  # nearest last
        beside = around[down : down + height, right : right + width]
        np.copyto(near, beside, where=beside >= 0)
    return near.ravel()
