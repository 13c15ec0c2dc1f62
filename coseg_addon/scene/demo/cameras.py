"""A design made into what a scan of it would be: one closed surface with one texture."""

from dataclasses import dataclass

import numpy as np

from ...engine.arrays import blend
from ...engine.colour import to_bytes
from ...engine.geometry.mesh import Mesh
from ...parts import BACKGROUND
from ..colour.bake import continue_past_borders
from ..colour.layout import temporary_layout
from .designs import Design, Solid

PARTS = ("lens", "button", "screen", "logo", BACKGROUND)
_LENS, _BUTTON, _SCREEN, _LOGO, _BODY = range(len(PARTS))
_CELLS = 56  # of the sampling grid, along a cube as large as the camera
_TEXELS = 640**2


@dataclass(frozen=True, eq=False)
class Camera:
    name: str
    mesh: Mesh
    uv: np.ndarray  # (T, 3, 2)
    pixels: np.ndarray  # (H, W, 3) sRGB bytes; row 0 is v = 0
    labels: np.ndarray  # (T,) index into PARTS
    seeds: list[tuple[str, np.ndarray]]  # a part and a point in it


def make_camera(design: Design, name: str, stretch: np.ndarray) -> Camera:
    """`stretch` (3,) scales the axes, so that two cameras of one design differ."""
    mesh = _surface(design)
    corners = mesh.vertices[mesh.triangles]
    centres = corners.mean(axis=1)
    labels = _parts_at(design, centres)

    layout = temporary_layout(mesh, _TEXELS)
    covered = layout.triangle >= 0
    weights = layout.barycentric[covered]
    weights = np.c_[1 - weights.sum(axis=1), weights]
    pixels = np.zeros((*covered.shape, 3), np.uint8)
    points = blend(weights, corners[layout.triangle[covered]])
    pixels[covered] = to_bytes(_colours_at(design, points))
    pixels = continue_past_borders(pixels, covered, layout)

    seeds = [
        (PARTS[labels[face]], centres[face] * stretch)
        for face in _seed_faces(design, centres, labels)
    ]
    return Camera(
        name, Mesh(mesh.vertices * stretch, mesh.triangles), layout.uv, pixels, labels, seeds
    )


def _distance(solids: tuple[Solid, ...], points: np.ndarray) -> np.ndarray:
    return np.min([solid.distance(points) for solid in solids], axis=0)


def _surface(design: Design) -> Mesh:
    from skimage.measure import marching_cubes

    solids = (*design.body, *design.lenses, *design.buttons)
    centres, halves = np.array([s.centre for s in solids]), np.array([s.half for s in solids])
    low, high = (centres - halves).min(axis=0), (centres + halves).max(axis=0)
    step = np.cbrt((high - low).prod()) / _CELLS
    low = low - 1.37 * step  # no flat side lies on the grid, which would give empty triangles
    counts = np.ceil((high - low) / step).astype(int) + 2
    grid = (np.indices(counts).reshape(3, -1).T * step + low).astype(np.float32)
    vertices, triangles, *_ = marching_cubes(_distance(solids, grid).reshape(counts), 0)
    return Mesh(vertices * step + low, triangles)


def _parts_at(design: Design, points: np.ndarray) -> np.ndarray:
    distances = [_distance(s, points) for s in (design.lenses, design.buttons, design.body)]
    parts = np.array([_LENS, _BUTTON, _BODY])[np.argmin(distances, axis=0)]
    depth = points[:, 1] / design.body[0].half[1]
    for part, area, side in ((_SCREEN, design.screen, 1), (_LOGO, design.logo, -1)):
        inside = np.abs(area.place(points)).max(axis=0) < 1
        parts[inside & (parts == _BODY) & (np.abs(depth - side) < 0.5)] = part
    return parts


def _colours_at(design: Design, points: np.ndarray) -> np.ndarray:
    parts = _parts_at(design, points)
    grain = np.sin(170 * points).prod(axis=1, keepdims=True)
    colours = np.array(design.colour) * (1 + 0.05 * grain)
    colours[parts == _BUTTON] = (0.6, 0.6, 0.63)
    colours[parts == _LENS] = _lens_colours(design, points[parts == _LENS])

    across, up = design.screen.place(points[parts == _SCREEN])
    sky = np.array((0.3, 0.55, 0.9)) + np.outer(1 - up, (0.12, 0.1, 0.03))
    hills = up < 0.2 * np.sin(3 * across + 9 * design.colour[0]) - 0.4
    colours[parts == _SCREEN] = np.where(hills[:, None], (0.25, 0.5, 0.45), sky)

    across, up = design.logo.place(points[parts == _LOGO])
    wave = (np.abs(up - 0.35 * np.sin(6 * across)) < 0.18) & (np.abs(across) < 0.75)
    colours[parts == _LOGO] = np.where(wave[:, None], (1, 0.95, 0.9), (0.92, 0.25, 0.1))
    return colours.clip(0, 1)


def _lens_colours(design: Design, points: np.ndarray) -> np.ndarray:
    """A ribbed black barrel, with glass at the front."""
    colours = np.outer(0.11 + 0.03 * np.sin(90 * points[:, 1]), np.ones(3))
    for lens in design.lenses:
        x, y, z = (points - lens.centre).T
        radius = np.hypot(x, z) / lens.half[0]
        glass = (radius < 0.65) & (y < 0.02 - lens.half[1])
        colours[glass] = np.outer(1.3 - radius[glass], (0.16, 0.14, 0.32))
    return colours


def _seed_faces(design: Design, centres: np.ndarray, labels: np.ndarray) -> list[int]:
    """One in the middle of each print and each button, and one on top of each lens barrel."""
    aims = [(_BUTTON, button.centre) for button in design.buttons]
    aims += [(_LENS, (*lens.centre[:2], lens.centre[2] + lens.half[2])) for lens in design.lenses]
    aims += [(_SCREEN, (design.screen.x, 0, design.screen.z))]
    aims += [(_LOGO, (design.logo.x, 0, design.logo.z - 0.5 * design.logo.half_height))]
    faces = []
    for part, aim in aims:
        own = np.flatnonzero(labels == part)
        faces.append(int(own[((centres[own] - aim) ** 2).sum(axis=1).argmin()]))
    return faces
