"""Eight kinds of camera, as solids and prints. Units are decimetres; the lens looks along -Y."""

from dataclasses import dataclass

import numpy as np

from ...parts import Colour

Point = tuple[float, float, float]
_X, _Y, _Z = range(3)


@dataclass(frozen=True)
class Solid:
    """A box with rounded edges or, if it has an axis, a cylinder."""

    centre: Point
    half: Point
    rounding: float
    axis: int | None = None

    def distance(self, points: np.ndarray) -> np.ndarray:
        """Signed, from points (n, 3)."""
        centre, half = np.array([self.centre, self.half], np.float32)
        offsets = np.abs(points - centre).T
        if self.axis is not None:
            a, b = (self.axis + 1) % 3, (self.axis + 2) % 3
            offsets = np.stack([np.hypot(offsets[a], offsets[b]), offsets[self.axis]])
            half = half[[a, self.axis]]
        beyond = offsets - (half - self.rounding)[:, None]
        outside = np.sqrt((np.maximum(beyond, 0) ** 2).sum(axis=0))
        return outside + np.minimum(beyond.max(axis=0), 0) - self.rounding


@dataclass(frozen=True)
class Print:
    """A rectangle that exists only in the texture."""

    x: float
    z: float
    half_width: float
    half_height: float

    def place(self, points: np.ndarray) -> np.ndarray:
        """(2, n), from -1 to 1 inside it."""
        return ((points[:, [_X, _Z]] - (self.x, self.z)) / (self.half_width, self.half_height)).T


@dataclass(frozen=True)
class Design:
    name: str
    colour: Colour
    body: tuple[Solid, ...]  # the first carries the logo in front and the screen behind
    lenses: tuple[Solid, ...]
    buttons: tuple[Solid, ...]
    screen: Print
    logo: Print


def _lens(x: float, z: float, radius: float, start: float, length: float) -> Solid:
    return Solid((x, -start - length / 2 + 0.02, z), (radius, length / 2 + 0.02, radius), 0.015, _Y)


def _top_button(x: float, y: float, z: float, radius: float = 0.07) -> Solid:
    return Solid((x, y, z), (radius, radius, 0.06), 0.015, _Z)


def _back_button(x: float, y: float, z: float) -> Solid:
    return Solid((x, y, z), (0.06, 0.045, 0.06), 0.015, _Y)


DESIGNS = (
    Design(
        "compact",
        (0.72, 0.74, 0.77),
        (Solid((0, 0, 0), (0.55, 0.15, 0.33), 0.06),),
        (_lens(0.15, -0.02, 0.22, 0.15, 0.1), _lens(0.15, -0.02, 0.16, 0.25, 0.12)),
        (
            _top_button(-0.35, 0, 0.33),
            _back_button(-0.4, 0.15, 0.1),
            _back_button(-0.4, 0.15, -0.12),
        ),
        Print(0.1, 0, 0.35, 0.24),
        Print(-0.31, 0.16, 0.14, 0.07),
    ),
    Design(
        "reflex",
        (0.25, 0.25, 0.27),
        (
            Solid((0, 0, 0), (0.68, 0.22, 0.42), 0.09),
            Solid((-0.5, -0.2, -0.02), (0.17, 0.24, 0.39), 0.15),
            Solid((0.08, -0.03, 0.45), (0.21, 0.22, 0.18), 0.1),
        ),
        (_lens(0.08, -0.07, 0.28, 0.22, 0.3), _lens(0.08, -0.07, 0.32, 0.5, 0.3)),
        (
            _top_button(-0.48, -0.05, 0.42),
            _top_button(0.47, 0, 0.42, 0.11),
            _back_button(-0.48, 0.22, 0),
        ),
        Print(0.12, -0.05, 0.4, 0.27),
        Print(0.47, 0.25, 0.11, 0.07),
    ),
    Design(
        "action",
        (0.2, 0.55, 0.55),
        (Solid((0, 0, 0), (0.36, 0.19, 0.28), 0.07), Solid((0, 0, -0.33), (0.1, 0.1, 0.12), 0.04)),
        (_lens(0.15, 0.08, 0.14, 0.19, 0.12),),
        (_top_button(-0.16, 0, 0.27, 0.08), Solid((0.35, 0, 0), (0.05, 0.07, 0.07), 0.015, _X)),
        Print(0, 0, 0.27, 0.19),
        Print(-0.15, -0.12, 0.12, 0.06),
    ),
    Design(
        "instant",
        (0.92, 0.89, 0.8),
        (
            Solid((0, 0, 0), (0.52, 0.28, 0.5), 0.14),
            Solid((0, -0.25, -0.38), (0.52, 0.35, 0.12), 0.07),
        ),
        (_lens(0.05, 0.08, 0.23, 0.28, 0.18),),
        (_top_button(0.25, 0, 0.5, 0.09), _top_button(-0.33, -0.45, -0.27)),
        Print(0, 0.05, 0.33, 0.26),
        Print(-0.27, 0.31, 0.11, 0.06),
    ),
    Design(
        "twin_lens",
        (0.42, 0.3, 0.22),
        (
            Solid((0, 0, 0), (0.33, 0.33, 0.62), 0.04),
            Solid((0, 0.04, 0.68), (0.26, 0.26, 0.13), 0.02),
        ),
        (_lens(0, 0.15, 0.17, 0.33, 0.16), _lens(0, -0.3, 0.2, 0.33, 0.22)),
        (
            Solid((0.34, 0, 0.2), (0.07, 0.1, 0.1), 0.015, _X),
            Solid((0.34, 0, -0.25), (0.07, 0.1, 0.1), 0.015, _X),
        ),
        Print(0, 0.15, 0.24, 0.3),
        Print(0, 0.47, 0.18, 0.07),
    ),
    Design(
        "rangefinder",
        (0.55, 0.2, 0.3),
        (
            Solid((0, 0, 0), (0.72, 0.17, 0.33), 0.08),
            Solid((0.3, 0, 0.33), (0.38, 0.14, 0.1), 0.03),
        ),
        (_lens(0.05, -0.03, 0.23, 0.17, 0.28),),
        (_top_button(-0.55, 0, 0.33), _top_button(-0.3, 0, 0.33, 0.1)),
        Print(0.15, -0.01, 0.4, 0.22),
        Print(-0.43, 0.12, 0.15, 0.08),
    ),
    Design(
        "telephoto",
        (0.36, 0.42, 0.3),
        (
            Solid((0, 0, 0), (0.6, 0.2, 0.38), 0.1),
            Solid((0.15, 0.03, 0.4), (0.17, 0.22, 0.13), 0.06),
        ),
        (
            _lens(0.15, -0.03, 0.22, 0.2, 0.5),
            _lens(0.15, -0.03, 0.27, 0.68, 0.4),
            _lens(0.15, -0.03, 0.33, 1.06, 0.2),
        ),
        (
            _top_button(-0.36, 0, 0.38, 0.09),
            _back_button(-0.42, 0.2, 0.12),
            _back_button(-0.42, 0.2, -0.12),
        ),
        Print(0.1, -0.04, 0.36, 0.24),
        Print(-0.34, 0.16, 0.14, 0.07),
    ),
    Design(
        "toy",
        (0.95, 0.78, 0.25),
        (
            Solid((0, 0, 0), (0.56, 0.22, 0.42), 0.2),
            Solid((-0.36, 0, 0.42), (0.15, 0.09, 0.15), 0.07, _Y),
            Solid((0.36, 0, 0.42), (0.15, 0.09, 0.15), 0.07, _Y),
        ),
        (_lens(0.14, -0.05, 0.2, 0.21, 0.12),),
        (_top_button(0, 0, 0.42, 0.09),),
        Print(0, 0, 0.33, 0.22),
        Print(-0.26, 0.12, 0.12, 0.07),
    ),
)
