"""Bottles, cans and boxes, whose label, logo and barcode exist only in the texture."""

import numpy as np
from scipy import ndimage

from coseg_addon.engine import Mesh, Texture

from ..models import Labelled
from .kind import Kind
from .solids import tube

BODY, LID, LABEL, LOGO, BARCODE, TABLE = range(6)
_RINGS, _SIDES, _TEXELS = 72, 72, 6  # texels along a quad


def package(kind: Kind) -> Labelled:
    """Lathed, with a texture that runs once around it and from its foot to its top."""
    radius, neck = kind.size("radius", 0.25, 0.7), kind.size("neck", 0.3, 1.3, 0.4)
    neck, shoulder = min(neck, 1) * radius, kind.between("shoulder", 0.6, 0.85)
    lid = 2 - kind.between("lid", 0.08, 0.25)
    outline = np.array(
        [
            (0, 0),
            (radius, 0),
            (radius * kind.between("waist", 0.9, 1.05), 2 * shoulder),
            (0.92 * neck, lid),
            (neck, lid),
            (neck, 2),
            (0, 2),
        ]
    )
    reach = np.r_[0, np.cumsum(np.hypot(*np.diff(outline, axis=0).T))]
    reach /= reach[-1]
    radii, heights = (np.interp(np.linspace(0, 1, _RINGS + 1), reach, c) for c in outline.T)
    turn = np.arange(_SIDES) * 2 * np.pi / _SIDES + np.pi / 4
    ring, exponent = np.c_[np.cos(turn), np.sin(turn)], 12 if kind.has("box", 0.35, 0) else 2
    ring *= (np.abs(ring) ** exponent).sum(axis=1, keepdims=True) ** (-1 / exponent)
    ring[:, 1] *= min(kind.size("flat", 0.35, 2), 1)
    vertices = np.dstack([radii[:, None, None] * ring, np.tile(heights, (_SIDES, 1)).T])
    colour, parts = _artwork(kind, reach)
    if kind.has("any side", 0.5, 0) and exponent == 2:  # a scan stands as it was put down
        turned = _TEXELS * kind.random.integers(_SIDES)
        colour, parts = np.roll(colour, turned, axis=1), np.roll(parts, turned, axis=1)

    return _printed(vertices, tube(_RINGS + 1, _SIDES), colour, parts)


def labelled(kind: Kind) -> Labelled:
    """A package or a sheet with one or two labels: plain outside, and anything at all inside."""
    random, size = kind.random, _RINGS * _TEXELS
    v, u = np.mgrid[:size, :size] / size
    if kind.usual("sheet") < 0.25:
        grid = np.mgrid[: _RINGS + 1, : _SIDES + 1] / _RINGS
        vertices = np.dstack([grid[1], grid[0], 0 * grid[0]])
        triangles = tube(_RINGS + 1, _SIDES + 1).reshape(_RINGS, -1, 6)[:, :-1].reshape(-1, 3)
        parts, places, wide = np.full((size, size), BODY), [random.uniform(0.35, 0.65)], 0.3
    else:
        blank = package(kind)
        vertices, triangles = blank.mesh.vertices, blank.mesh.triangles
        on_lid = (blank.labels[::2] == LID).reshape(_RINGS, _SIDES)
        parts = np.kron(on_lid * LID, np.ones((_TEXELS, _TEXELS), int))
        places, wide = [0.125, 0.625][: 1 + kind.has("two", 0.7)], 0.22
    body = kind.colour("body", 0.9)
    colour = np.where((parts == LID)[..., None], kind.colour("lid", 0.8), body)
    middle, tall = kind.between("middle", 0.35, 0.5), kind.between("tall", 0.08, 0.2)
    wide *= kind.between("wide", 0.45, 1.15)
    corners = kind.size("corners", 2, 30)
    for place in places:
        across = np.abs((u - place + 0.5) % 1 - 0.5) / wide
        inside = (across**corners + np.abs((v - middle) / tall) ** corners < 1) & (parts == BODY)
        paper = body if kind.has("clear", 0.4) else kind.colour("paper", 0.9)
        colour[inside], parts[inside] = _contents(kind, paper, size)[inside], LABEL
    colour = ndimage.gaussian_filter(colour, (*[random.uniform(0.1, 0.8)] * 2, 0))
    light = ndimage.zoom(random.normal(size=(6, 6)), size / 6, order=1)[..., None]
    return _printed(
        vertices, triangles, colour * (1 + kind.size("light", 0.005, 0.08) * light), parts
    )


def _contents(kind: Kind, paper: np.ndarray, size: int) -> np.ndarray:
    """Bands of mosaic, photograph, text and flat colour."""
    random, sheet, row = kind.random, np.tile(paper, (size, size, 1)), 0
    while row < size:
        band = sheet[row : row + round(kind.size("bands", 12, 400, 2) + 4)]
        style, grain = int(kind.between("style", 0, 3.3, 2) % 4), round(kind.size("grain", 2, 10))
        blocks = random.random((size, size, 3))[np.arange(len(band)) // max(grain, 1)]
        blocks = blocks[:, np.arange(size) // max(grain, 1)]
        if style == 0:
            band[:] = blocks
        elif style == 1:
            band[:] = kind.colour("", 1) + 2 * (ndimage.gaussian_filter(blocks, (4, 4, 0)) - 0.5)
        elif style == 2:
            lines = np.arange(len(band))[:, None] // (2 * max(grain, 1)) % 3 > 0
            band[lines & (blocks[..., 0] < 0.4)] = kind.colour("", 1)
        else:
            band[:] = kind.colour("", 1)
        row += len(band)
    return sheet


def _printed(
    vertices: np.ndarray, triangles: np.ndarray, colour: np.ndarray, parts: np.ndarray
) -> Labelled:
    """For a grid of quads that covers the image."""
    rows, columns = np.mgrid[: _RINGS * _TEXELS, : _SIDES * _TEXELS]
    (row, v), (column, u) = (np.divmod((t + 0.5) / _TEXELS, 1) for t in (rows, columns))
    upper = v > u
    weights = np.where(upper[..., None], np.dstack([u, v - u]), np.dstack([u - v, v]))
    quads = np.mgrid[:_RINGS, :_SIDES][::-1].reshape(2, -1).T[:, None]
    corners = quads + np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
    texture = Texture(
        (colour.clip(0, 1) * 255).astype(np.uint8),
        (2 * (row * _SIDES + column) + upper).astype(np.int32),
        weights.astype(np.float16),
        (corners / (_SIDES, _RINGS)).reshape(-1, 3, 2).astype(np.float32),
    )
    mesh = Mesh(vertices.reshape(-1, 3), triangles, texture=texture)
    return Labelled(mesh, parts[_TEXELS // 2 :: _TEXELS, _TEXELS // 2 :: _TEXELS].ravel().repeat(2))


def _artwork(kind: Kind, reach: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The colour and the part of every texel. `reach` is where the outline's corners fall."""
    random, size = kind.random, _RINGS * _TEXELS
    colour, parts = np.tile(kind.colour("body", 0.9), (size, size, 1)), np.zeros((size, size), int)

    def area(part: int, v: float, u: float, tall: float, wide: float) -> tuple[np.ndarray, ...]:
        """A rectangle on the wall, whose height is 1."""
        ends = np.interp([v - tall / 2, v + tall / 2], (0, 1), reach[1:3]) * _RINGS
        rows = np.arange(*(ends.round().astype(int) * _TEXELS + (0, _TEXELS)))
        first, last = (round((u + side * wide / 2) * _SIDES) * _TEXELS for side in (-1, 1))
        box = np.ix_(rows, np.arange(first, last + _TEXELS) % size)
        if part >= 0:
            parts[box] = part
        return box

    def letter(
        box: tuple[np.ndarray, ...], stroke: int, ink: np.ndarray, paper: np.ndarray | None
    ) -> None:
        rows, columns = np.ogrid[: box[0].size, : box[1].size]
        marks = random.random((size, size))[rows // (2 * stroke), columns // stroke] < 0.5
        marks &= rows // (2 * stroke) % 4 > 0
        colour[box] = np.where(marks[..., None], ink, colour[box] if paper is None else paper)

    if kind.usual("lidded") < 0.75:
        top = round(reach[3] * _RINGS) * _TEXELS
        colour[top:], parts[top:] = kind.colour("lid", 0.8), LID
    middle, tall = kind.between("middle", 0.4, 0.6), kind.between("tall", 0.4, 0.95)
    band, has_label = kind.has("band", 0.55, 1.5), kind.usual("labelled") < 0.55
    if not has_label:  # printed all over
        middle, tall, band = 0.5, 0.96, True
    faces = (0.125, 0.625)[: 1 + (band or kind.has("two", 0.8))]
    wide = 0.5 if band else kind.between("wide", 0.2, 0.4)
    paper = kind.colour("paper", 0.95)
    for u in faces:
        colour[area(LABEL if has_label else -1, middle, u, tall, wide)] = paper
        for _ in range(random.integers(3, 12 if has_label else 20)):
            (v, w), at = random.uniform(0.1, 0.6, 2), random.uniform(-0.5, 0.5, 2)
            spot = middle + at[0] * tall * (1 - v), u + at[1] * wide * (1 - w)
            box = area(-1, *spot, v * tall, w * wide)
            if (style := random.random()) < 0.25:
                colour[box] = kind.colour("", 1)
            elif style < 0.45:  # a photograph
                blots = ndimage.gaussian_filter(random.normal(size=colour[box].shape), (3, 3, 1))
                colour[box] = kind.colour("", 1) + 2.5 * blots
            else:
                letter(box, random.integers(1, 3), kind.colour("", 1), None)
    if kind.usual("logo") < 0.5 or not has_label:
        inks, v = (kind.colour("", 1), kind.colour("", 1)), kind.between("logo at", 0.1, 0.3)
        measures = tall * kind.size("logo tall", 0.15, 0.35), kind.size("logo wide", 0.1, 0.2)
        for u in faces[: 1 + kind.has("logos", 0.6)]:
            letter(area(LOGO, middle + v * tall, u, *measures), 4, *inks)
    if kind.has("table", 0.6, 1.5):
        spot = middle + tall * random.uniform(-0.1, 0.2), 0.375 + random.normal() * 0.02
        box = area(TABLE if kind.usual("tabled") < 0.6 else -1, *spot, 0.45 * tall, 0.12)
        letter(box, 1, np.full(3, 0.2), paper if random.random() < 0.3 else np.full(3, 0.9))
    if kind.has("barcode", 0.75):
        spot = middle - 0.3 * tall, 0.7 + random.normal() * 0.15 * kind.variety
        box = area(BARCODE if kind.usual("coded") < 0.7 else -1, *spot, 0.15, 0.08)
        colour[box] = 0.1 + 0.8 * (random.random((box[1].size, 1)) < 0.55)
    light = ndimage.zoom(random.normal(size=(6, 6)), size / 6, order=1)[..., None]
    colour = ndimage.gaussian_filter(colour, (*[random.uniform(0.3, 1)] * 2, 0))
    return colour * (1 + 0.08 * light) + 0.008 * random.normal(size=colour.shape), parts
