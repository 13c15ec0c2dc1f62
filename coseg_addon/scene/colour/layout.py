"""Choosing where a shape's colours go: the user's UVs if they are sound, else a temporary atlas."""

from dataclasses import dataclass

import numpy as np

from ...engine.geometry.mesh import Mesh
from ...engine.geometry.raster import bounds, rasterise, signed_areas
from .atlas import Atlas, Charts

_COLLAPSED = 0.01  # a triangle with less than this share of the mean texel density
_SPLITS_BY_DEPTH = 3


@dataclass(frozen=True, eq=False)
class Layout:
    uv: np.ndarray  # (T, 3, 2)
    triangle: np.ndarray  # (H, W), or -1
    barycentric: np.ndarray  # (H, W, 2)
    atlas: Atlas | None = None  # None for the user's UVs


def own_layout(
    uv: np.ndarray, areas: np.ndarray, size: tuple[int, int], tolerance: float
) -> Layout | None:
    """None if more than `tolerance` of the surface is collapsed or hidden, or any is outside."""
    uv = uv - np.floor(np.median(uv[:: len(uv) // 1000 + 1].mean(axis=1), axis=0))
    uv_areas = np.abs(signed_areas(uv))
    total = float(uv_areas.sum(dtype=float))
    if uv.min() < -0.002 or uv.max() > 1.002 or not 0.05 < total < 1.005:
        return None
    shares = areas / (areas.sum() or 1)
    if shares[uv_areas < _COLLAPSED * total * shares].sum() > tolerance:
        return None
    layout = Layout(uv, *rasterise(uv, *size))
    covered = (layout.triangle >= 0).mean()
    sound = covered > 0.97 * total and shares[_hidden(layout)].sum() <= tolerance
    return layout if sound else None


def temporary_layout(mesh: Mesh, texels: float) -> Layout:
    charts = Charts(mesh)
    for attempt in range(_SPLITS_BY_DEPTH + 2):
        atlas = charts.pack(texels)
        layout = Layout(atlas.uv, *rasterise(atlas.uv, atlas.width, atlas.height), atlas)
        hidden = _hidden(layout)
        first_triangles = np.flatnonzero(np.diff(mesh.face_of_triangle, prepend=-1))
        faces_in = np.bincount(atlas.chart_of[first_triangles])
        hidden = hidden[faces_in[atlas.chart_of[hidden]] > 1]  # a folded polygon cannot be helped
        if not len(hidden):
            break
        charts.split(hidden, into_faces=attempt == _SPLITS_BY_DEPTH)
    return layout


def centre_texels(layout: Layout) -> np.ndarray:
    """(T,) the flat index of the texel under each triangle's centre."""
    height, width = layout.triangle.shape
    u, v = ((layout.uv[:, 0] + layout.uv[:, 1] + layout.uv[:, 2]) / 3).T
    rows, columns = (v * height).clip(0, height - 1), (u * width).clip(0, width - 1)
    return rows.astype(np.intp) * width + columns.astype(np.intp)


def _hidden(layout: Layout) -> np.ndarray:
    """The triangles that lie under others, at least in part."""
    size = np.array(layout.triangle.shape[::-1], np.float32)
    texels = np.bincount(layout.triangle.ravel() + 1, minlength=len(layout.uv) + 1)[1:]
    low, high = bounds(layout.uv)
    rounding = (high - low) @ size + 2  # how many texels a triangle can lose along its edges
    too_few = texels < np.abs(signed_areas(layout.uv)) * size.prod() - rounding
    return np.union1d(np.flatnonzero(too_few), _hidden_at_centre(layout))


def _hidden_at_centre(layout: Layout) -> np.ndarray:
    """The triangles that contain their central texel, although it shows another."""
    height, width = layout.triangle.shape
    texels = centre_texels(layout)
    shown = layout.triangle.ravel()[texels]
    suspects = np.flatnonzero((shown != np.arange(len(shown))) & (shown >= 0))
    centres = np.c_[texels[suspects] % width, texels[suspects] // width] + 0.5
    corners = layout.uv[suspects] * (width, height) - centres[:, None]
    following = np.roll(corners, -1, axis=1)
    sides = corners[..., 0] * following[..., 1] - corners[..., 1] * following[..., 0]
    low, high = bounds(sides / (np.linalg.norm(following - corners, axis=2) + 1e-9))
    return suspects[(low > 0.02) | (high < -0.02)]  # texels from every edge, in either winding
