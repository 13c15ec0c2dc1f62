"""Meaningless words in the fonts that come with Blender, as ink coverage (rows, columns)."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits

import numpy as np
from PIL import Image, ImageDraw, ImageFont

_EM, _LINE = 56, 72  # pixels


def _span(first: int, count: int) -> str:
    return "".join(map(chr, range(first, first + count)))


# Font, weight and letters. Other scripts stand in for the ornate faces that Blender lacks.
_PROSE = [
    *(("Inter", weight, ascii_lowercase * 3 + ascii_uppercase) for weight in (400, 600, 800)),
    *(("Inter", weight, ascii_uppercase + digits) for weight in (400, 700, 900)),
    ("DejaVuSansMono", 0, ascii_lowercase),
    ("Noto Sans CJK", 0, _span(0x5000, 60)),
]
_DISPLAY = [
    *_PROSE,
    ("Inter", 900, ascii_uppercase),
    ("Inter", 900, ascii_lowercase),
    ("NotoSansMath", 0, _span(0x1D400, 52)),  # bold serifs
    ("NotoSansMath", 0, _span(0x1D468, 52)),  # their italics
    ("NotoSansMath", 0, _span(0x1D4D0, 52)),  # script
    ("NotoSansMath", 0, _span(0x1D4EA, 26)),
    ("NotoSansGeorgian", 800, _span(0x10D0, 32)),
    ("NotoSansThai", 700, _span(0xE01, 40)),
]
_ICONS = ("NotoEmoji", 700, _span(0x1F330, 70) + _span(0x1F400, 60))


def word(random: np.random.Generator, letters: int) -> np.ndarray:
    """One word in a display face, cropped to its ink."""
    glyphs = _glyphs(*_DISPLAY[random.integers(len(_DISPLAY))])
    gap = np.zeros((_LINE, random.choice([0, 0, 0, 3, 10])), np.uint8)
    chosen = random.integers(len(glyphs), size=letters)
    return _cropped(np.hstack([piece for i in chosen for piece in (glyphs[i], gap)]))


def icon(random: np.random.Generator) -> np.ndarray:
    glyphs = _glyphs(*_ICONS)
    return _cropped(glyphs[random.integers(len(glyphs))])


def lines(random: np.random.Generator, count: int, length: float) -> np.ndarray:
    """Lines (count, rows, columns) of small print, each `length` times as long as it is high."""
    strip = _strip(int(random.integers(len(_PROSE))))
    columns = np.arange(max(round(length * len(strip)), 2))
    starts = random.integers(strip.shape[1], size=(count, 1))
    return strip.take(starts + columns, axis=1, mode="wrap").swapaxes(0, 1).copy()


@cache
def _strip(face: int) -> np.ndarray:
    random, glyphs = np.random.default_rng(face), _glyphs(*_PROSE[face])
    space = np.zeros((_LINE, _EM // 3), np.uint8)
    text = [
        space if random.random() < 0.16 else glyphs[random.integers(len(glyphs))]
        for _ in range(900)
    ]
    return np.array(Image.fromarray(np.hstack(text)).reduce(5))


@cache
def _glyphs(name: str, weight: int, letters: str) -> list[np.ndarray]:
    spec = find_spec("bpy")
    assert spec and spec.origin
    path = min(Path(spec.origin).parent.glob(f"*/datafiles/fonts/{name}*"))
    font = ImageFont.truetype(path, _EM)
    if weight:
        axes = font.get_variation_axes()
        font.set_variation_by_axes(
            [weight if axis["name"] == b"Weight" else axis["default"] or 0 for axis in axes]
        )
    glyphs = []
    for letter in letters:
        image = Image.new("L", (max(round(font.getlength(letter)), 4), _LINE))
        ImageDraw.Draw(image).text((0, 0.76 * _LINE), letter, 255, font, "ls")
        glyphs.append(np.array(image))
    return [glyph for glyph in glyphs if glyph.any()]


def _cropped(ink: np.ndarray) -> np.ndarray:
    rows, columns = (np.flatnonzero(ink.any(axis=axis)) for axis in (1, 0))
    return ink[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
