"""ID maps and masks in the model's own UV layout."""

import json
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from ..appearance import colour_images
from ..colour import to_bytes
from ..geometry import join_pieces, number_materials
from ..pieces import Piece
from ..raster import bounds, rasterise
from .labels import MAX_SIZE, Labels
from .names import safe_names

PLAIN_SIZE = 1024  # for materials without an image
EMPTY = 255  # the texels that no face uses; parts count from 0 to 254
MARGIN = 4  # texels by which the charts are continued, for filtering and mip-maps
_WORTH_A_NOTE = 0.02  # share of the surface that reads another part's texels
_FIRST_UDIM = 1001
_PROBES = 20_000
_MOST_TEXELS = 2**22  # labelled at once


@dataclass(frozen=True, eq=False)
class _Layout:
    """The shape's triangles in UV space."""

    uv: np.ndarray  # (T, 3, 2)
    areas: np.ndarray  # (T,) on the surface
    materials: np.ndarray  # (T,) index into the shape's materials; -1 where there is no UV map


@dataclass(frozen=True, eq=False)
class _Sheet:
    """One map: a texture set, or one UDIM tile of it."""

    materials: list[int]
    udim: int | None
    ids: np.ndarray  # (H, W) uint8; row 0 is v = 0
    area: float  # of the surface that uses it
    misread: float  # of that, the area whose texels went to another part


def write_maps(
    pieces: list[Piece], labels: Labels, stem: Path, formats: Collection[str], size: int | None
) -> list[str]:
    """Write "idmap", "masks" or both, with a legend. Returns notes for the user."""
    materials, layout = _read_layout(pieces)
    bare = list(dict.fromkeys(p.owner.name for p in pieces if not p.mesh.uv_layers))
    if (layout.materials < 0).all():
        return ["It has no UV map, so it gets no ID map or masks. Unwrap it and export again."]
    notes = [f"{name!r} has no UV map, so it is not in the ID map or masks." for name in bare]
    if labels.detail is None:
        notes.append("The maps follow whole faces. Segment again for borders inside faces.")

    sheets = list(_sheets(materials, layout, labels, size))
    names = [material.name if material else "none" for material in materials]
    misread = sum(sheet.misread for sheet in sheets) / (sum(s.area for s in sheets) or 1)
    if misread > _WORTH_A_NOTE:
        notes.append(
            f"Its UVs overlap: {misread:.0%} of the surface shares its texels with another part, "
            "and the maps show only one. Give it a UV map without overlaps."
        )
    _save(sheets, names, labels, stem, formats)
    return notes


def _read_layout(pieces: list[Piece]) -> tuple[list[bpy.types.Material | None], _Layout]:
    mesh = join_pieces(pieces)
    materials, of_face = number_materials(pieces)
    of_triangle = of_face[mesh.face_of_triangle]
    uv = np.zeros((len(of_triangle), 3, 2), np.float32)
    for piece in pieces:
        if (own := piece.uv()) is None:
            of_triangle[piece.triangle_range] = -1
        else:
            uv[piece.triangle_range] = own
    return materials, _Layout(uv, mesh.triangle_areas(), of_triangle)


def _sheets(
    materials: list[bpy.types.Material | None], layout: _Layout, labels: Labels, size: int | None
) -> Iterator[_Sheet]:
    """Materials with the same image, or with none, share a map unless they overlap in it."""
    sets: dict[bpy.types.Image | None, list[int]] = {}
    for number in np.unique(layout.materials[layout.materials >= 0]).tolist():
        image = max(colour_images(materials[number]), key=lambda i: max(i.size), default=None)
        sets.setdefault(image, []).append(number)
    for image, members in sets.items():
        sheets = _tiles(members, image, layout, labels, size)
        if len(members) > 1 and any(s.misread > _WORTH_A_NOTE * s.area for s in sheets):
            sheets = [s for m in members for s in _tiles([m], image, layout, labels, size)]
        yield from sheets


def _tiles(
    members: list[int],
    image: bpy.types.Image | None,
    layout: _Layout,
    labels: Labels,
    size: int | None,
) -> list[_Sheet]:
    triangles = np.flatnonzero(np.isin(layout.materials, members))
    uv = layout.uv[triangles]
    tiles = np.floor((uv[:, 0] + uv[:, 1] + uv[:, 2]) / 3)
    uv = uv - tiles[:, None]
    numbers = None
    if image.source == "TILED" if image else _looks_like_udims(uv, tiles):
        numbers = _FIRST_UDIM + tiles.clip(0, (9, 99)).astype(int) @ (1, 10)
    sheets = []
    for udim in [None] if numbers is None else np.unique(numbers).tolist():
        own = slice(None) if numbers is None else numbers == udim
        ids = _paint(triangles[own], uv[own], labels, *_map_size(image, udim, size))
        areas = layout.areas[triangles[own]]
        misread = _misread(ids, triangles[own], uv[own], areas, labels)
        sheets.append(_Sheet(members, udim, ids, areas.sum(), misread * areas.sum()))
    return sheets


def _looks_like_udims(uv: np.ndarray, tiles: np.ndarray) -> bool:
    """With no image to say so: several tiles of the UDIM range, and no face on a tile's edge."""
    in_range = tiles.min() >= 0 and 0 < tiles.max() < 10
    return bool(in_range and uv.min() > -1e-4 and uv.max() < 1 + 1e-4)


def _map_size(image: bpy.types.Image | None, udim: int | None, size: int | None) -> list[int]:
    tile = image and udim and next((t for t in image.tiles if t.number == udim), None)
    own = np.array((tile or image).size if image else (0, 0))
    if not own.all():  # no image, or a missing one
        own = np.array([PLAIN_SIZE, PLAIN_SIZE])
    longer = size or min(own.max(), MAX_SIZE)
    return np.maximum(np.rint(own * longer / own.max()), 1).astype(int).tolist()


def _paint(
    triangles: np.ndarray, uv: np.ndarray, labels: Labels, width: int, height: int
) -> np.ndarray:
    """What leaves the map at one side comes in at the other, as in a repeating texture."""
    low, high = bounds(uv)
    copies = []
    for shift in sorted(product((-1, 0, 1), repeat=2), key=any, reverse=True):
        reach = (high > np.add(shift, 1e-4)) & (low < np.add(shift, 1 - 1e-4))
        inside = np.flatnonzero(reach[:, 0] & reach[:, 1])
        copies.append((triangles[inside], uv[inside] - np.array(shift, np.float32)))
    owners, placed = (np.concatenate(column) for column in zip(*copies, strict=True))
    under, weights = rasterise(placed, width, height)

    ids = np.full((height, width), EMPTY, np.uint8)
    step = max(_MOST_TEXELS // width, 1)
    for rows in (slice(top, top + step) for top in range(0, height, step)):
        covered = under[rows] >= 0
        second, third = weights[rows][covered].T
        barycentric = np.stack([1 - second - third, second, third], axis=1)
        ids[rows][covered] = labels.at(owners[under[rows][covered]], barycentric)

    # A face between texel centres, or collapsed onto a palette, still claims a free texel.
    texels = _texels(ids, (uv[:, 0] + uv[:, 1] + uv[:, 2]) / 3)
    free = ids.ravel()[texels] == EMPTY
    ids.ravel()[texels[free]] = labels.at(triangles[free], np.full((free.sum(), 3), 1 / 3))
    _continue_charts(ids)
    return ids


def _texels(ids: np.ndarray, uv: np.ndarray) -> np.ndarray:
    height, width = ids.shape
    x, y = np.floor(uv * (width, height)).astype(np.int64).T
    return y % height * width + x % width


def _continue_charts(ids: np.ndarray) -> None:
    for _ in range(MARGIN):
        for image in (ids, ids.T):
            before = image.copy(order="K")
            for into, beside in ((image[1:], before[:-1]), (image[:-1], before[1:])):
                np.copyto(into, beside, where=into == EMPTY)


def _misread(
    ids: np.ndarray, triangles: np.ndarray, uv: np.ndarray, areas: np.ndarray, labels: Labels
) -> float:
    """The share of the area that finds its part neither in its own texel nor in one beside it."""
    reach = np.cumsum(areas)
    probes = np.searchsorted(reach, np.arange(_PROBES) / _PROBES * reach[-1])
    barycentric = np.random.default_rng(0).dirichlet(np.ones(3), _PROBES)
    parts = labels.at(triangles[probes], barycentric)
    places = np.einsum("nc,ncd->nd", barycentric, uv[probes])
    nudges = np.array(list(product((-0.5, 0.5), repeat=2))) / ids.shape[::-1]
    found = [ids.ravel()[_texels(ids, places + nudge)] == parts for nudge in nudges]
    return 1 - float(np.any(found, axis=0).mean())


def _save(
    sheets: list[_Sheet], materials: list[str], labels: Labels, stem: Path, formats: Collection[str]
) -> None:
    palette, parts, sets = _palette(labels), safe_names(labels.parts), safe_names(materials)
    several = len({sheet.materials[0] for sheet in sheets}) > 1
    entries = []
    for sheet in sheets:
        ending = f".{sets[sheet.materials[0]]}" * several + f".{sheet.udim}" * bool(sheet.udim)
        image = Image.fromarray(sheet.ids[::-1])
        id_map, masks = None, {}
        if "masks" in formats:
            for part in np.flatnonzero(image.histogram()[:EMPTY]):
                name = masks[labels.parts[part]] = f"{stem.name}.mask.{parts[part]}{ending}.png"
                mask = image.point([255 * (value == part) for value in range(256)])
                mask.save(stem.with_name(name), compress_level=3)
        if "idmap" in formats:
            id_map = f"{stem.name}.id{ending}.png"
            image.putpalette(palette.tobytes())
            image.save(stem.with_name(id_map), compress_level=3)
        used = [materials[number] for number in sheet.materials]
        entries.append({"materials": used, "udim": sheet.udim, "id_map": id_map, "masks": masks})
    legend = {
        "version": 1,
        "parts": [
            {"id": i, "name": part, "colour": f"#{palette[i].tobytes().hex()}"}
            for i, part in enumerate(labels.parts)
        ],
        "maps": entries,
    }
    text = json.dumps(legend, indent=2, ensure_ascii=False)
    stem.with_name(f"{stem.name}.maps.json").write_text(text + "\n", "utf-8")


def _palette(labels: Labels) -> np.ndarray:
    """The parts' colours, nudged until no two are equal and none is the black of empty texels."""
    palette, taken = np.zeros((256, 3), np.uint8), {(0, 0, 0)}
    for part, colour in enumerate(to_bytes(np.array(labels.colours))):
        nudged = ((colour ^ (i % 7, i // 7 % 7, i // 49)).tolist() for i in range(7**3))
        palette[part] = chosen = next(c for c in map(tuple, nudged) if c not in taken)
        taken.add(chosen)
    return palette
