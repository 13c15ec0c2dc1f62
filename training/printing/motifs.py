"""The things that are printed. Each function fills a size with one, to stand on a given ground."""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from PIL import Image, ImageDraw, ImageFilter
from skimage import data

from coseg_addon.engine.features.fields import MOTIFS

from .lettering import icon, lines, word

BLANK, PICTURE, TEXT, HEADLINE, LOGO, TABLE, BARCODE = range(len(MOTIFS))
OTHER_LOGO = len(MOTIFS)  # it looks like one, but is not the brand's
Colour = tuple[int, int, int]
Size = tuple[int, int]  # width and height, in pixels
Random = np.random.Generator
# Public domain or CC0, and in scikit-image's wheel.
_PHOTOGRAPHS = (
    "astronaut",
    "chelsea",
    "coffee",
    "rocket",
    "immunohistochemistry",
    "gravel",
    "grass",
)


@dataclass(frozen=True)
class Motif:
    kind: int
    image: Image.Image  # RGBA
    extent: Image.Image  # L: what a person would outline as this motif

    def turned(self, degrees: float) -> Self:
        both = (
            each.rotate(degrees, Image.Resampling.BILINEAR, True)
            for each in (self.image, self.extent)
        )
        return type(self)(self.kind, *both)

    def within(self, size: Size) -> Self:
        scale = min(np.divide(size, self.image.size))
        size = _whole(np.multiply(self.image.size, scale))
        return type(self)(self.kind, self.image.resize(size), self.extent.resize(size))


def any_colour(random: Random) -> Colour:
    """Packaging is mostly white, black or strong."""
    draw = random.random()
    if draw < 0.3:
        shade = random.choice([0.95, 0.95, 0.88, 0.1, 0.5]) + random.normal(size=3) * 0.025
    elif draw < 0.5:  # the warm colours
        shade = random.uniform(0.6, 1) * np.array([1, random.random() ** 2 * 0.9, 0.15])
    else:
        shade = random.random(3) ** 1.5
        shade *= random.uniform(0.4, 1) / shade.max()
        shade += (1 - shade) * random.random() ** 3
    red, green, blue = (shade.clip(0, 1) * 255).astype(int).tolist()
    return red, green, blue


def legible(random: Random, ground: Colour) -> Colour:
    choices = [any_colour(random) for _ in range(4)]
    contrasts = np.abs(np.subtract(choices, ground) @ (0.3, 0.55, 0.15))
    return choices[int(np.minimum(contrasts, 80).argmax())]


def logo(random: Random, size: Size, ground: Colour) -> Motif:
    """Large letters, often outlined, slanted or arched, bare or on a badge."""
    image, badged = Image.new("RGBA", size), random.random() < 0.4
    inner, extent = np.multiply(size, random.uniform(0.62, 0.8) if badged else 0.88), None
    if badged:
        extent, ground = outline(random, size), any_colour(random)
        image.paste(any_colour(random), mask=extent)
        rim = random.choice([1, 0.94, 0.88])
        image.paste(ground, mask=_centred(extent.resize(_whole(np.multiply(size, rim))), size))
    rows = 1 + int(size[0] < 2.6 * size[1] and random.random() < 0.5)
    ink = Image.new("L", _whole(inner))
    for row in range(rows):
        box = _whole(inner * (random.uniform(0.7, 1) if row else 1, 0.95 / rows))
        letters = int(np.clip(box[0] / box[1] * random.uniform(0.9, 2), 2, 10))
        emblem = rows > 1 and not row and random.random() < 0.25
        text = Image.fromarray(icon(random) if emblem else word(random, letters))
        text = text.resize((box[1], box[1]) if emblem else box, Image.Resampling.BILINEAR)
        ink.paste(text, ((ink.width - text.width) // 2, row * ink.height // rows))
    ink, stroke = _centred(_bent(random, ink), size), ink.height / rows * 0.06
    ink = _grown(ink, stroke * random.choice([0, 0, 0.4]))
    if random.random() < 0.45:
        ground, halo = any_colour(random), _grown(ink, stroke * random.uniform(0.5, 1.6))
        image.paste(any_colour(random), (round(stroke * random.random()),) * 2, halo)
        image.paste(ground, mask=halo)
    image.paste(legible(random, ground), mask=ink)
    return Motif(LOGO, image, extent or _grown(ink, 2.5 * stroke))


def headline(random: Random, size: Size, ground: Colour, line: float) -> Motif:
    """A few lines of lettering, this high: smaller and plainer than the logo."""
    count = int(np.clip(size[1] / line, 1, random.integers(1, 4)))
    size = _whole((size[0], min(size[1], count * line)))
    ink = Image.new("L", size)
    for row in range(count):
        box = _whole((size[0] * random.uniform(0.55, 0.95), size[1] / count * 0.72))
        text = Image.fromarray(word(random, int(np.clip(1.5 * box[0] / box[1], 2, 24))))
        corner = (size[0] - box[0]) // 2, round((row + 0.14) * size[1] / count)
        ink.paste(text.resize(box, Image.Resampling.BILINEAR), corner)
    return _inked(random, HEADLINE, ink, ground, 0.25, _grown(ink, line / 6))


def paragraph(random: Random, size: Size, ground: Colour, line: float) -> Motif:
    rows = lines(random, max(round(size[1] / line), 1), size[0] / line * random.uniform(1, 1.5))
    ends = np.where(
        random.random(len(rows)) < 0.3, random.random(len(rows)), random.uniform(0.85, 1, len(rows))
    )
    across = np.linspace(*((-1, 1) if random.random() < 0.25 else (0, 1)), rows.shape[2])
    rows *= np.abs(across) < ends[:, None, None]
    ink = Image.fromarray(np.vstack(list(rows))).resize(_whole(np.multiply(size, 0.94)))
    return _inked(random, TEXT, _centred(ink, size), ground, 0.3)


def table(random: Random, size: Size, ground: Colour, line: float) -> Motif:
    """A heading, then ruled rows of a word and some figures."""
    heading = min(round(line * random.uniform(1.3, 3)), size[1] // 4) * (random.random() < 0.8)
    rows = lines(random, max(round((size[1] - heading) / line / 1.2), 3), size[0] / line * 1.3)
    across = np.linspace(0, 1, rows.shape[2])
    starts, ends = random.choice([0.03, 0.1], len(rows)), random.uniform(0.3, 0.6, len(rows))
    figures = (across > 0.85) & (across < 0.97) | (
        np.abs(across - 0.68) < 0.05 * random.integers(2)
    )
    footnote = np.arange(len(rows)) > len(rows) * random.uniform(0.65, 1.2)
    rows *= (across > starts[:, None, None]) & (
        across < np.where(footnote, 0.96, ends)[:, None, None]
    ) | figures
    rows = np.pad(rows, ((0, 0), (0, 3), (0, 0)))
    rows[~footnote, -2:, 2:-2] = random.uniform(120, 255)
    if random.random() < 0.25:
        rows[:, :, (rows.shape[2] * np.array([0.61, 0.8])).astype(int)] = 255
    rows[random.integers(len(rows), size=random.integers(4)), -random.integers(6, 12) :, 2:-2] = 255
    ink = Image.new("L", size)
    ink.paste(
        Image.fromarray(np.vstack(list(rows))).resize((size[0], size[1] - heading)), (0, heading)
    )
    if heading:
        box = _whole((size[0] * random.uniform(0.5, 0.92), 0.75 * heading))
        ink.paste(Image.fromarray(word(random, 14)).resize(box), (size[0] // 25, heading // 6))
    if random.random() < 0.7:
        ImageDraw.Draw(ink).rectangle((0, 0, size[0] - 1, size[1] - 1), outline=255)
    if random.random() < 0.35:  # on a panel with wide margins
        inner = ink.resize(_whole(np.multiply(size, random.uniform((0.7, 0.65), 0.95))))
        return _inked(random, TABLE, _centred(inner, size), ground, 1)
    return _inked(random, TABLE, ink, ground, 0.6)


def barcode(random: Random, size: Size, ground: Colour) -> Motif:
    runs = random.choice([1, 1, 1, 2, 2, 3, 4], random.choice([33, 59, 59]))
    bars = np.repeat(np.arange(len(runs)) % 2 == 0, runs)[None] * np.uint8(255)
    wide, tall = _whole(np.multiply(size, (random.uniform(0.76, 0.9), random.uniform(0.62, 0.8))))
    ink, left = Image.new("L", size), (size[0] - wide) // 2
    ink.paste(
        Image.fromarray(bars).resize((wide, tall), Image.Resampling.BOX), (left, size[1] // 14)
    )
    figures = _whole((wide, min(0.85 * size[1] - tall, wide / 8)))
    ink.paste(Image.fromarray(word(random, 13)).resize(figures), (left, size[1] // 11 + tall))
    return _inked(random, BARCODE, ink, ground, 0.92)


def picture(random: Random, size: Size) -> Motif:
    """A photograph or a heap of things, in a frame or cut out."""
    whole = _photograph(_PHOTOGRAPHS[random.integers(len(_PHOTOGRAPHS))])
    window = np.multiply(size, min(np.divide(whole.size, size)) * random.uniform(0.25, 0.99))
    corner = (whole.size - window) * random.random(2)
    image = whole.resize(size, Image.Resampling.BILINEAR, (*corner, *(corner + window)))
    tint = np.array(any_colour(random)) / 255
    if random.random() < 0.6:
        image = image.convert(
            "RGB", tuple(np.c_[np.outer(tint, [0.5] * 3) + np.eye(3) * 0.2, [0] * 3].ravel())
        )
    extent = outline(random, size)
    if random.random() < 0.5:
        extent = Image.new("L", size) if random.random() < 0.7 else extent
        _heap(random, image, extent)
    image.putalpha(extent)
    return Motif(PICTURE, image, extent)


def badge(random: Random, size: Size, ground: Colour) -> Motif:
    """A seal, a pictogram or a square code."""
    side = (min(size),) * 2
    if random.random() < 0.15:
        dots = (random.random((25, 25)) < 0.5) * np.uint8(255)
        ink = Image.fromarray(np.pad(dots, 2)).resize(side, Image.Resampling.BOX)
        return _inked(random, PICTURE, ink, ground, 0.9)
    image, extent = Image.new("RGBA", side), outline(random, side)
    if random.random() < 0.6:
        ground = any_colour(random)
        image.paste(ground, mask=extent)
    ink = Image.fromarray(icon(random) if random.random() < 0.7 else word(random, 2))
    image.paste(
        legible(random, ground), mask=_centred(ink.resize(_whole(np.multiply(side, 0.65))), side)
    )
    return Motif(PICTURE, image, extent)


def outline(random: Random, size: Size) -> Image.Image:
    """From an ellipse to a rectangle, some narrower at the top."""
    turn = np.linspace(0, 2 * np.pi, 80, endpoint=False)
    ring, exponent = np.c_[np.cos(turn), np.sin(turn)], random.choice([2, 2.6, 4, 10, 60])
    ring *= (np.abs(ring) ** exponent).sum(axis=1, keepdims=True) ** (-1 / exponent)
    ring[:, 0] *= 1 - random.choice([0, 0, 0.12, 0.22]) * (1 - ring[:, 1])
    mask = Image.new("L", size)
    ImageDraw.Draw(mask).polygon(((ring + 1) / 2 * size).ravel().tolist(), 255)
    return mask


def _heap(random: Random, image: Image.Image, extent: Image.Image) -> None:
    colours = [any_colour(random) for _ in range(3)]
    radius = min(image.size) * random.uniform(0.06, 0.25)
    over = Image.new("RGB", image.size)
    draw, cover = ImageDraw.Draw(over), ImageDraw.Draw(extent)
    for _ in range(int(np.clip(image.width * image.height / radius**2 / 2.5, 3, 70))):
        middle = radius + random.beta(2, 2, 2) * (np.array(image.size) - 2 * radius)
        half, colour = radius * random.uniform(0.5, 1.2, 2), colours[random.geometric(0.7) % 3]
        cover.ellipse([*(middle - half), *(middle + half)], 255)
        for shrink, light in ((1, 0.55), (0.85, 0.85), (0.6, 1), (0.2, 1.3)):
            lit, own = middle - 0.4 * (1 - shrink) * half, half * shrink
            draw.ellipse(
                [*(lit - own), *(lit + own)], tuple(int(min(c * light + 10, 255)) for c in colour)
            )
    image.paste(
        Image.blend(over.filter(ImageFilter.BoxBlur(radius / 20)), image, random.uniform(0.1, 0.5))
    )


def _inked(
    random: Random,
    kind: int,
    ink: Image.Image,
    ground: Colour,
    panelled: float,
    extent: Image.Image | None = None,
) -> Motif:
    """Straight on the ground or, with the chance `panelled`, on a panel that is mostly white."""
    image, whole = Image.new("RGBA", ink.size), Image.new("L", ink.size, 255)
    if random.random() < panelled:
        white = random.random() < {TEXT: 0.5, HEADLINE: 0.15}.get(kind, 0.9)
        ground, extent = (240, 240, 236) if white else any_colour(random), whole
        image.paste(ground, mask=whole)
    plain = (20, 20, 25) if np.dot(ground, (0.3, 0.55, 0.15)) > 110 else (245, 245, 245)
    image.paste(plain if random.random() < 0.6 else legible(random, ground), mask=ink)
    return Motif(kind, image, extent or whole)


def _bent(random: Random, ink: Image.Image) -> Image.Image:
    slant = random.choice([0, 0, 0.25])
    rise = random.choice([0, 0, 0, 0.3])
    arch = random.choice([0, 0, 0, 0.3])
    rows, columns = np.ogrid[: ink.height, : ink.width]
    across = columns / ink.width * 2 - 1
    rows = rows * (1 + rise + arch) - ink.height * (rise * (1 - across) / 2 + arch * across**2)
    columns = columns * (1 + slant * ink.height / ink.width) - slant * (ink.height - rows)
    padded = np.pad(np.array(ink), 1)
    at = (
        np.clip(t + 1, 0, n - 1).astype(int)
        for t, n in zip((rows, columns), padded.shape, strict=True)
    )
    return Image.fromarray(padded[tuple(at)])


def _grown(ink: Image.Image, by: float) -> Image.Image:
    return ink.filter(ImageFilter.GaussianBlur(float(by))).point(
        lambda level: min(max(8 * level - 150, 0), 255)
    )


def _centred(ink: Image.Image, size: Size) -> Image.Image:
    mask = Image.new("L", size)
    mask.paste(ink, ((size[0] - ink.width) // 2, (size[1] - ink.height) // 2))
    return mask


def _whole(size: np.ndarray | tuple[float, float]) -> Size:
    return max(round(size[0]), 2), max(round(size[1]), 2)


@cache
def _photograph(name: str) -> Image.Image:
    return Image.fromarray(getattr(data, name)()).convert("RGB")
