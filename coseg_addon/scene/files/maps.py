"""ID maps and masks in the model's own UV layout."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np
from PIL import Image

from ...engine.assembly.assembly import Assembly
from ...engine.colour import to_bytes
from ...engine.geometry.raster import signed_areas
from ..colour.appearance import FIRST_UDIM, Appearance, colour_images
from ..export.labels import InstanceLabels, Labels
from ..formats import MAX_MAP_SIZE
from ..geometry import join_pieces
from ..pieces import Piece
from .names import safe_names
from .painting import EMPTY, misread_share, paint

PLAIN_SIZE = 1024  # for materials without an image
_WORTH_A_NOTE = 0.02  # share of the surface that reads another part's texels


@dataclass(frozen=True, eq=False)
class _Layout:
    """The shape's triangles in UV space."""

    uv: np.ndarray  # (T, 3, 2)
    areas: np.ndarray  # (T,) on the surface
    materials: np.ndarray  # (T,) index into the shape's materials; -1 where not unwrapped


@dataclass(frozen=True, eq=False)
class _Sheet:
    """One map: a texture set, or one UDIM tile of it."""

    materials: list[int]
    udim: int | None
    ids: np.ndarray  # (H, W) uint8; row 0 is v = 0
    area: float  # of the surface that uses it
    misread: float  # of that, the area whose texels went to another part
    triangles: np.ndarray
    uv: np.ndarray


def write_maps(
    pieces: list[Piece],
    labels: Labels,
    stem: Path,
    formats: Collection[str],
    size: int | None,
    instances: Assembly | None,
) -> list[str]:
    """Write "idmap", "masks" or both, with a legend. Returns notes for the user."""
    materials, layout = _read_layout(pieces)
    if (layout.materials < 0).all():
        return ["It has no UV map, or an empty one, so it gets no ID map or masks. Unwrap it."]
    notes = []
    if (layout.materials < 0).any():
        share = layout.areas[layout.materials < 0].sum() / layout.areas.sum()
        notes.append(f"{share:.1%} of its surface is not unwrapped, and is missing from the maps.")
    if labels.detail is None:
        notes.append("The maps follow whole faces. Segment again for borders inside faces.")

    sheets = list(_sheets(materials, layout, labels, size))
    names = [material.name if material else "none" for material in materials]
    if (misread := _misread(sheets)) > _WORTH_A_NOTE:
        notes.append(
            f"Its UVs overlap: {misread:.0%} of the surface shares its texels with another part, "
            "and the maps show only one. Give it a UV map without overlaps."
        )
    masks = sheets, labels.parts
    if instances and len(instances.names) <= EMPTY:
        numbered = InstanceLabels(labels, instances, join_pieces(pieces))
        masks = [_repainted(sheet, numbered) for sheet in sheets], instances.names
    elif instances:
        notes.append(f"It has over {EMPTY} instances, so its masks are of whole parts.")
    _save(sheets, masks, names, labels, stem, formats)
    return notes


def _read_layout(pieces: list[Piece]) -> tuple[list[bpy.types.Material | None], _Layout]:
    mesh = join_pieces(pieces)
    appearance = Appearance(pieces)
    materials, of_triangle = appearance.materials, appearance.material_of_triangle.copy()
    uv = appearance.unmapped_uv.copy()
    for number in range(len(materials)):
        # A mapping that fits the texture once, as of quantised UVs, is how the map must lie on it.
        mapped = appearance.uv[own := of_triangle == number]
        if np.abs(mapped - np.floor(np.median(mapped, axis=(0, 1))) - 0.5).max() < 0.502:
            uv[own] = mapped
    for piece in pieces:
        if not piece.mesh.uv_layers:
            of_triangle[piece.triangle_range] = -1
    # A material with no image and no area in the UV map was never unwrapped.
    spans = np.bincount(of_triangle + 1, np.abs(signed_areas(uv)), len(materials) + 1)[1:]
    bare = [i for i, m in enumerate(materials) if not spans[i] and not colour_images(m)]
    of_triangle[np.isin(of_triangle, bare)] = -1
    return materials, _Layout(uv, mesh.triangle_areas(), of_triangle)


def _sheets(
    materials: list[bpy.types.Material | None], layout: _Layout, labels: Labels, size: int | None
) -> Iterator[_Sheet]:
    """Materials with the same image, or with none, share a map unless they overlap each other."""
    sets: dict[bpy.types.Image | None, list[int]] = {}
    for number in np.unique(layout.materials[layout.materials >= 0]).tolist():
        image = max(colour_images(materials[number]), key=lambda i: max(i.size), default=None)
        sets.setdefault(image, []).append(number)
    for image, members in sets.items():
        sheets = _tiles(members, image, layout, labels, size)
        if len(members) > 1 and _misread(sheets) > _WORTH_A_NOTE:
            apart = [s for m in members for s in _tiles([m], image, layout, labels, size)]
            if _misread(apart) < _misread(sheets) - _WORTH_A_NOTE:
                sheets = apart
        yield from sheets


def _repainted(sheet: _Sheet, labels: InstanceLabels) -> _Sheet:
    return replace(sheet, ids=paint(sheet.triangles, sheet.uv, labels.at, *sheet.ids.shape[::-1]))


def _misread(sheets: list[_Sheet]) -> float:
    return sum(sheet.misread for sheet in sheets) / (sum(sheet.area for sheet in sheets) or 1)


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
        numbers = FIRST_UDIM + tiles.clip(0, (9, 99)).astype(int) @ (1, 10)
    sheets = []
    for udim in [None] if numbers is None else np.unique(numbers).tolist():
        own = slice(None) if numbers is None else numbers == udim
        ids = paint(triangles[own], uv[own], labels.at, *_map_size(image, udim, size))
        areas = layout.areas[triangles[own]]
        misread = misread_share(ids, triangles[own], uv[own], areas, labels)
        sheets.append(
            _Sheet(members, udim, ids, areas.sum(), misread * areas.sum(), triangles[own], uv[own])
        )
    return sheets


def _looks_like_udims(uv: np.ndarray, tiles: np.ndarray) -> bool:
    """With no image to say so: several tiles of the UDIM range, and no face on a tile's edge."""
    used = tiles[signed_areas(uv) != 0]
    in_range = (used != used[:1]).any() and used.min() >= 0 and used.max() < 10
    return bool(in_range and uv.min() > -1e-4 and uv.max() < 1 + 1e-4)


def _map_size(image: bpy.types.Image | None, udim: int | None, size: int | None) -> list[int]:
    tile = image and udim and next((t for t in image.tiles if t.number == udim), None)
    own = np.array((tile or image).size if image else (0, 0))
    if not own.all():  # no image, or a missing one
        own = np.array([PLAIN_SIZE, PLAIN_SIZE])
    longer = size or min(own.max(), MAX_MAP_SIZE)
    return np.maximum(np.rint(own * longer / own.max()), 1).astype(int).tolist()


def _save(
    sheets: list[_Sheet],
    masked: tuple[list[_Sheet], Sequence[str]],
    materials: list[str],
    labels: Labels,
    stem: Path,
    formats: Collection[str],
) -> None:
    palette, parts, sets = _palette(labels), safe_names(masked[1]), safe_names(materials)
    several = len({sheet.materials[0] for sheet in sheets}) > 1
    entries = []
    for sheet, numbered in zip(sheets, masked[0], strict=True):
        ending = f".{sets[sheet.materials[0]]}" * several + f".{sheet.udim}" * bool(sheet.udim)
        image = Image.fromarray(sheet.ids[::-1])
        id_map, masks = None, {}
        if "masks" in formats:
            numbers = Image.fromarray(numbered.ids[::-1])
            for part in np.flatnonzero(numbers.histogram()[:EMPTY]):
                name = masks[masked[1][part]] = f"{stem.name}.mask.{parts[part]}{ending}.png"
                mask = numbers.point([255 * (value == part) for value in range(256)])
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
