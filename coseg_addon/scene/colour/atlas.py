"""A temporary UV layout for shapes whose own is missing, mirrored, tiled or collapsed.

Faces that look along the same axis are projected along it, in connected charts. Unlike Blender's
Smart UV Project this needs no Edit Mode, spans many objects, and gives every chart some texels.
"""

from dataclasses import dataclass

import numpy as np

from ...engine.arrays import TINY, components, crossed, dot, group_mean, group_sum, norm, unit
from ...engine.geometry.mesh import Mesh
from ...errors import CosegError

MAX_ATLAS_SIDE = 4096
_AXES = np.concatenate([np.eye(3), -np.eye(3)])
_LEAST_FACING = 0.3  # cosine between a face and its axis; flatter, and its colours would blur
_SMALLEST_CHART = 2  # texels a side
_GUTTER = 1


@dataclass(frozen=True, eq=False)
class Atlas:
    uv: np.ndarray  # (T, 3, 2) float32
    width: int
    height: int
    chart_of: np.ndarray  # (T,)
    boxes: np.ndarray  # (charts, 4) left, bottom, width and height in texels, gutter included

    def chart_map(self) -> np.ndarray:
        """(H, W) the chart whose box each texel is in, or -1."""
        charts = np.full((self.height, self.width), -1, np.int32)
        for chart, (left, bottom, width, height) in enumerate(self.boxes.tolist()):
            charts[bottom : bottom + height, left : left + width] = chart
        return charts


class Charts:
    """Whole faces, grouped. `split` mends the rare chart that winds over itself."""

    def __init__(self, mesh: Mesh) -> None:
        self._faces = mesh.face_of_triangle
        corners = mesh.vertices[mesh.triangles]
        corners -= corners[0, 0].copy()
        corners /= np.abs(corners).max() + TINY
        self._corners = corners.astype(np.float32)
        crosses = crossed(corners)
        self._areas = norm(crosses) + TINY
        triangles = _weld(mesh.vertices)[mesh.triangles]
        self._axis = _choose_axes(triangles, self._faces, crosses)
        inside_face = np.flatnonzero(np.diff(self._faces) == 0)
        self._links = np.concatenate(
            [_neighbours(triangles, self._axis), np.c_[inside_face, inside_face + 1]]
        )
        self._chart_of = components(self._links, len(triangles))

    def split(self, hidden: np.ndarray, into_faces: bool) -> None:
        """Cut the charts of the hidden triangles in two by depth, or into single faces."""
        chart, faces = self._chart_of, self._faces
        depth = dot(self._corners.mean(axis=1), _AXES[self._axis])[:, None]
        face_depth = group_mean(faces, depth, faces[-1] + 1)[faces]
        deeper = (face_depth > group_mean(chart, depth, chart.max() + 1)[chart])[:, 0]
        side = np.where(np.isin(chart, chart[hidden]), faces if into_faces else deeper, 0)
        self._links = self._links[side[self._links[:, 0]] == side[self._links[:, 1]]]
        self._chart_of = components(self._links, len(chart))

    def pack(self, texels: float) -> Atlas:
        """At one density, at which the charts' boxes take about this many texels."""
        chart = self._chart_of
        across = (self._axis[:, None, None] + [1, 2]) % 3
        flat = _straighten(np.take_along_axis(self._corners, across, axis=2), chart, self._areas)
        low, extent = _chart_boxes(flat, chart)
        density = np.sqrt(texels / (extent.prod(axis=1).sum() + TINY))
        density = min(density, MAX_ATLAS_SIDE / 2 / (extent.max() + TINY))
        inner = np.maximum(np.ceil(extent * density), _SMALLEST_CHART).astype(int)
        boxes = _shelve(inner + 2 * _GUTTER)
        size = (boxes[:, :2] + boxes[:, 2:]).max(axis=0)
        if size.prod() > MAX_ATLAS_SIDE**2:
            raise CosegError(
                f"its texture cannot be laid out: it falls into {len(boxes):,} pieces. "
                "Decimate it, or give it UVs that do not overlap."
            )
        scale = (inner / np.maximum(extent, 1e-12))[chart, None]
        placed = (flat - low[chart, None]) * scale + boxes[chart, None, :2] + _GUTTER
        return Atlas((placed / size).astype(np.float32), int(size[0]), int(size[1]), chart, boxes)


def _weld(vertices: np.ndarray) -> np.ndarray:
    """One number for the vertices at each position, found along a direction of no symmetry."""
    along = dot(vertices - np.nanmedian(vertices[::97], axis=0), np.sqrt([2, 3, 5]) * np.pi)
    return np.unique(along, return_inverse=True)[1]


def _choose_axes(triangles: np.ndarray, faces: np.ndarray, crosses: np.ndarray) -> np.ndarray:
    """By smoothed normals where those will do, or a rough scan would fall into crumbs."""
    count, vertex_count = faces[-1] + 1, triangles.max() + 1
    smooth = crosses
    for _ in range(2):
        at_vertices = sum(group_sum(corner, smooth, vertex_count) for corner in triangles.T)
        smooth = sum(np.asarray(at_vertices)[corner] for corner in triangles.T)
    facing = unit(group_sum(faces, crosses, count)) @ _AXES.T
    preferred = (group_sum(faces, smooth, count) @ _AXES.T).argmax(axis=1)
    will_do = facing[np.arange(count), preferred] > _LEAST_FACING
    return np.where(will_do, preferred, facing.argmax(axis=1))[faces]


def _neighbours(triangles: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """(n, 2) triangles of one axis that lie on opposite sides of an edge."""
    start, end = triangles.ravel().astype(np.int64), np.roll(triangles, -1, axis=1).ravel()
    edge = np.minimum(start, end) * (start.max() + 1) + np.maximum(start, end)
    key = (edge * len(_AXES) + axis.repeat(3)) * 2 + (start < end)
    order = np.argsort(key, kind="stable")
    key = key[order]
    # Among duplicate faces the k-th pairs with the k-th, so that each layer is a chart.
    backward = np.flatnonzero(key % 2 == 0)
    rank = backward - np.searchsorted(key, key[backward])
    forward = np.minimum(np.searchsorted(key, key[backward] + 1) + rank, len(key) - 1)
    paired = key[forward] == key[backward] + 1
    return np.c_[order[backward[paired]], order[forward[paired]]] // 3


def _straighten(flat: np.ndarray, chart: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """Turn each chart's long axis to x, if that shrinks its box."""
    count = chart.max() + 1
    offsets = flat - group_mean(chart, flat.mean(axis=1), count, areas)[chart, None]
    points = offsets[..., 0] + 1j * offsets[..., 1]
    moment = group_sum(chart, (points**2).sum(axis=1)[:, None], count, areas)[:, 0]
    points *= np.exp(-0.5j * np.angle(moment))[chart, None]
    turned = np.stack([points.real, points.imag], axis=2)
    before, after = (_chart_boxes(uv, chart)[1].prod(axis=1) for uv in (flat, turned))
    return np.where((after < 0.9 * before)[chart, None, None], turned, flat)


def _chart_boxes(flat: np.ndarray, chart: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each chart's lowest corner and extent, both (charts, 2)."""
    points = flat[np.argsort(chart, kind="stable")].reshape(-1, 2)
    sizes = 3 * np.bincount(chart)
    starts = np.cumsum(sizes) - sizes
    low = np.minimum.reduceat(points, starts)
    return low, np.maximum.reduceat(points, starts) - low


def _shelve(sizes: np.ndarray) -> np.ndarray:
    """Boxes (n, 4) in rows, tallest first, making up roughly a square."""
    width = max(int(np.sqrt(sizes.prod(axis=1).sum() * 1.1)), sizes[:, 0].max())
    order = np.argsort(-sizes[:, 1], kind="stable")
    reach = np.append(0, np.cumsum(sizes[order, 0]))
    places = np.zeros_like(sizes)
    first = bottom = 0
    while first < len(order):
        stop = int(np.searchsorted(reach, reach[first] + width, side="right")) - 1
        places[order[first:stop], 0] = reach[first:stop] - reach[first]
        places[order[first:stop], 1] = bottom
        first, bottom = stop, bottom + sizes[order[first], 1]
    return np.c_[places, sizes]
