"""Flat artwork: motifs laid out as the front, back or side of a package."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageDraw

from . import motifs
from .motifs import BLANK, Colour, Motif, Random, Size, any_colour

Box = np.ndarray  # left, top, width and height


class Sheet:
    def __init__(self, size: Size, paper: Colour) -> None:
        self.size = max(size[0], 12), max(size[1], 12)
        self.image = Image.new("RGB", self.size, paper)
        self.kinds = Image.new("L", self.size, BLANK)

    @property
    def box(self) -> Box:
        return np.array([0.04, 0.04, 0.92, 0.92]) * np.tile(self.size, 2)

    def ground(self, box: Box) -> Colour:
        x, y = np.clip(box[:2] + box[2:] / 2, 0, np.subtract(self.size, 1)).astype(int).tolist()
        return self.image.getpixel((x, y))  # type: ignore[return-value]

    def put(self, motif: Motif, box: Box) -> None:
        left, top = (box[:2] + (box[2:] - motif.image.size) / 2).astype(int).tolist()
        self.image.paste(motif.image, (left, top), motif.image)
        self.kinds.paste(motif.kind, (left, top), motif.extent.point(lambda v: 255 * (v > 127)))


class Design:
    """What the sides of one product share. `unit` is the root of its area, in pixels."""

    def __init__(self, random: Random, unit: float, paper: Colour, clear: bool = False) -> None:
        self.random, self.unit, self.paper = random, unit, paper
        self._palette = [] if clear else [any_colour(random) for _ in range(random.integers(4))]
        self._line = unit * np.exp(random.uniform(np.log(0.005), np.log(0.018)))
        wide = round(0.36 * unit)
        self.logo = motifs.logo(random, (wide, round(wide / random.uniform(1.3, 4.2))), paper)

    def blank(self, size: Size) -> Sheet:
        """With bands, swooshes and panels in the product's colours."""
        random, sheet = self.random, Sheet(size, self.paper)
        draw, (width, height) = ImageDraw.Draw(sheet.image), sheet.size
        for colour in self._palette:
            if random.random() < 0.6:
                x = np.linspace(0, 1, 24)
                wave = np.sin(x * random.uniform(1, 7) + random.uniform(0, 6)) * random.choice(
                    [0, 0.1]
                )
                edge, depth = random.random() + wave, random.choice([0.02, 0.15, 1, -1])
                corners = np.r_[np.c_[x, edge], np.c_[x, edge + depth][::-1]]
                corners = corners[:, ::-1] if random.random() < 0.2 else corners
                draw.polygon((corners * sheet.size).ravel().tolist(), colour)
        if self._palette and random.random() < 0.3:
            fade = Image.linear_gradient("L").resize(sheet.size).point(lambda level: level * 0.7)
            sheet.image.paste(self._palette[0], mask=fade)
        if self._palette and random.random() < 0.2:
            inset = 0.04 * min(width, height)
            draw.rectangle(
                (inset, inset, width - inset, height - inset), None, self._palette[-1], 2
            )
        return sheet

    def front(self, size: Size) -> Sheet:
        random, sheet = self.random, self.blank(size)
        box = sheet.box
        if self._palette and random.random() < 0.65:
            share = random.uniform((0.6, 0.35), (1.08, 0.75))
            self._fill(
                sheet, "picture", _part(box, share, (random.random(), random.uniform(0.6, 1)))
            )
        upright = box[3] < 2.2 * box[2] or random.random() < 0.4
        brand = self.logo if upright else self.logo.turned(90)
        brand = brand.within(_size(box[2:] * random.uniform(0.7, 1) * (1, 0.6 if upright else 0.8)))
        at = _part(box, np.divide(brand.image.size, box[2:]), (0.5, random.beta(1.2, 3)))
        below = np.array([box[0], at[1] + at[3], box[2], box[1] + box[3] - at[1] - at[3]])
        above = np.array([*box[:3], at[1] - box[1]])
        for cell in (*self._cells(below, random.integers(2, 6)), above):
            self._fill(sheet, random.choice(["headline"] * 3 + ["name", "text", "badge", ""]), cell)
        sheet.put(brand, at)
        return sheet

    def back(self, size: Size, wanted: list[str]) -> Sheet:
        """Small print around the wanted motifs."""
        random, sheet = self.random, self.blank(size)
        if wanted == ["table"] and sheet.size[0] < 0.4 * self.unit and random.random() < 0.25:
            self._fill(sheet, "table", np.r_[0, 0, sheet.size])
            return sheet
        typical = (self.unit * random.uniform(0.1, 0.22)) ** 2
        count = int(np.clip(np.prod(sheet.size) / typical, 1, 9)) + len(wanted) // 2
        cells = sorted(self._cells(sheet.box, count), key=lambda cell: -cell[2] * cell[3])
        fillers = ["text"] * 5 + ["headline"] * 2 + ["picture", "badge", "logo", "name", ""]
        names = [*wanted, *random.choice(fillers, len(cells))][: len(cells)]
        for name, cell in zip(names, cells, strict=True):
            self._fill(sheet, name, cell)
        return sheet

    def flap(self, size: Size) -> Sheet:
        """A narrow side or a lid: the logo, some words or nothing."""
        sheet = self.blank(size)
        name = self.random.choice(["logo", "logo", "logo", "headline", "text", "picture", ""])
        self._fill(sheet, name, sheet.box)
        return sheet

    def _fill(self, sheet: Sheet, name: str, box: Box) -> None:
        random, unit = self.random, self.unit
        if not name or min(box[2:]) < 8:
            return
        if name == "barcode":
            wide = unit * random.uniform(0.08, 0.2)
            wanted = np.array([wide, wide * random.uniform(0.35, 0.75)])
            share = np.minimum(np.sort(wanted)[np.argsort(np.argsort(box[2:]))] / box[2:], 1)
            self._fill(sheet, "text", _part(box, (1, 1 - share[1]), (0, 0)))
            box = _part(box, share, (random.random(), 1))
        narrow = box[3] > {"barcode": 1, "logo": 1.8, "headline": 2.5}.get(name, 3) * box[2]
        sideways = narrow and (name == "barcode" or random.random() < 0.7)
        size, ground = _size(box[[3, 2] if sideways else [2, 3]]), sheet.ground(box)
        line = self._line * random.uniform(0.8, 1.4)
        motif = {
            "logo": lambda: self.logo.within(_size(np.multiply(size, random.uniform(0.6, 1)))),
            "name": lambda: replace(
                motifs.logo(random, _size(np.minimum(size, (0.3 * unit, 0.12 * unit))), ground),
                kind=motifs.OTHER_LOGO,
            ),
            "headline": lambda: motifs.headline(
                random, size, ground, unit * random.uniform(0.018, 0.05)
            ),
            "text": lambda: motifs.paragraph(random, size, ground, line),
            "table": lambda: motifs.table(random, size, ground, 1.15 * line),
            "barcode": lambda: motifs.barcode(random, size, ground),
            "picture": lambda: motifs.picture(random, size),
            "badge": lambda: motifs.badge(random, _size(np.minimum(size, 0.09 * unit)), ground),
        }[name]()
        sheet.put(motif.turned(90) if sideways else motif, box)

    def _cells(self, box: Box, count: int) -> list[Box]:
        """By cutting the largest in two, again and again."""
        cells = [box]
        while len(cells) < count:
            cell = cells.pop(int(np.argmax([own[2] * own[3] for own in cells])))
            axis = int(cell[3] * self.random.uniform(0.8, 2.2) > cell[2])
            cut = self.random.uniform(0.25, 0.75)
            for share, end in ((cut - 0.02, 0), (0.98 - cut, 1)):
                cells.append(_part(cell, np.where(np.arange(2) == axis, share, 1), (end, end)))
        return cells


def _part(box: Box, share: np.ndarray | tuple, where: tuple[float, float]) -> Box:
    size = box[2:] * share
    return np.r_[box[:2] + (box[2:] - size) * where, size]


def _size(size: np.ndarray) -> Size:
    return max(int(size[0]), 8), max(int(size[1]), 8)
