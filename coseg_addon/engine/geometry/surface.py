"""A mesh made fit for analysis: normalised, welded, free of duplicates and facing outwards."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from ...errors import CosegError
from ..arrays import (
    components,
    crossed,
    dot,
    group_argmax,
    group_mean,
    in_blocks,
    norm,
    sample,
    sphere_directions,
    tie_breaks,
    unit,
)
from .mesh import Mesh
from .rays import RAY_OFFSET, Rays

_WELD_BITS = 17  # far coarser than the rounding of single precision
_SKEW = np.array([1, 0.0731, 0.00917])
_LARGEST_FAN = 4  # of the triangles on one edge, each is linked to this many others


@dataclass(frozen=True, eq=False)
class Surface:
    """T distinct triangles. The centroid is at the origin, and the mean squared radius is 1."""

    vertices: np.ndarray  # (V, 3) float32
    triangles: np.ndarray  # (T, 3), each with its longest edge first
    areas: np.ndarray  # (T,)
    normals: np.ndarray  # (T, 3)
    pieces: np.ndarray  # (T,) the loose piece; pieces end where three triangles meet
    hinges: np.ndarray  # (H, 2) pairs of edges that coincide; edge e of triangle t is 3t + e
    manifold: np.ndarray  # (H,) bool: no third triangle meets the hinge
    source: np.ndarray  # (T,) a triangle of the mesh that each one stands for
    of_mesh: np.ndarray  # per mesh triangle: its triangle here
    corners: np.ndarray  # per mesh triangle (…, 3): which of its corners is first, second, third
    backs: np.ndarray  # per mesh triangle: it is the inward copy of a face that has both
    rays: Rays


def clean_surface(mesh: Mesh) -> Surface:
    vertices, welded = weld(mesh)
    corners, triangles = in_blocks(partial(_longest_edge_first, vertices), welded)
    source, of_mesh = _distinct(triangles, len(vertices))
    triangles = triangles.take(source, axis=0)

    areas, centres, normals, spreads = in_blocks(partial(_measure, vertices), triangles)
    if not areas.sum() > 0:
        raise CosegError("its faces have no area. Give it a surface or leave it out.")
    centroid = areas @ centres / areas.sum()
    # The exact second moment, so that the scale does not depend on the tessellation.
    centres -= centroid
    radius = np.sqrt(areas @ (spreads + dot(centres, centres)) / areas.sum())
    vertices, centres = ((x / radius).astype(np.float32) for x in (vertices - centroid, centres))
    areas = areas / radius**2 + 1e-14

    hinges, manifold = hinges_of(triangles, len(vertices))
    rays = Rays(vertices, triangles)
    turned = ((corners[:, 1] - corners[:, 0]) % 3 == 2)[source]
    pieces, flipped = _sheets(triangles, hinges.compress(manifold, axis=0), turned)
    np.negative(normals, out=normals, where=flipped[:, None])
    flipped = _faces_inwards(pieces, centres, normals, areas, rays)[pieces]
    np.negative(normals, out=normals, where=flipped[:, None])
    backs = np.zeros(len(welded), bool)
    if len(source) < len(welded):  # colour is read from the copy that faces outwards
        outward = dot(crossed(vertices[welded]), normals[of_mesh]) > 0
        source = group_argmax(of_mesh, outward - np.arange(len(welded)) / len(welded), len(source))
        backs = outward[source][of_mesh] & ~outward
    return Surface(
        vertices,
        triangles,
        areas,
        normals,
        pieces,
        hinges,
        manifold,
        source,
        of_mesh,
        corners,
        backs,
        rays,
    )


def edge_ends(triangles: np.ndarray, edges: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The vertices at which these edges start and end."""
    return triangles.ravel()[edges], np.roll(triangles, -1, axis=1).ravel()[edges]


def weld(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """Distinct vertices in the unit cube, in an order that the file does not decide."""
    used = np.zeros(len(mesh.vertices), bool)
    used[mesh.triangles] = True
    points = mesh.vertices[used].astype(float)
    points -= points.min(axis=0)
    points /= points.max() or 1
    index = np.cumsum(used) - 1
    # Near copies on two sides of one grid's wall fall together in the other.
    for offset in (0.31, 0.81):
        x, y, z = (points * 2**_WELD_BITS + offset).astype(np.int64).T
        keys = (x << 42) | (y << 21) | z
        _, first, merged = np.unique(keys, return_index=True, return_inverse=True)
        points, index = points.take(first, axis=0), merged[index]
    order = np.argsort(points @ _SKEW)  # along an axis, rounding would decide it
    return points.take(order, 0), np.argsort(order).astype(np.int32)[index].take(mesh.triangles)


def _measure(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each triangle's area, centre and normal, and its mean squared distance from that centre."""
    a, b, c = points = vertices.take(triangles.T, axis=0)
    normals, centres = np.cross(b - a, c - a), (a + b + c) / 3
    points -= centres
    spreads = np.einsum("ctd,ctd->t", points, points) / 12
    return norm(normals) / 2, centres, unit(normals).astype(np.float32), spreads


def _longest_edge_first(vertices: np.ndarray, triangles: np.ndarray) -> tuple[np.ndarray, ...]:
    """An order of corners that all copies of a triangle share, and the triangles in that order."""
    by_number = np.argsort(triangles, axis=1)
    points = vertices.take(np.take_along_axis(triangles, by_number, axis=1), 0).astype(np.float32)
    edges = points - np.roll(points, -1, axis=1)
    turn = ((dot(edges, edges) * (1, 1.001, 1.002)).argmax(axis=1)[:, None] + np.arange(3)) % 3
    corners = np.take_along_axis(by_number, turn, axis=1)
    return corners.astype(np.int8), np.take_along_axis(triangles, corners, axis=1)


def _distinct(triangles: np.ndarray, vertex_count: int) -> tuple[np.ndarray, np.ndarray]:
    """One of each set of equal rows, and the place among those of every row."""
    bases = triangles[:, 0].astype(np.int64) * vertex_count + triangles[:, 1]
    if vertex_count > 2**21:  # or three numbers would not fit in one
        bases = np.unique(bases, return_inverse=True)[1]
    keys = bases * vertex_count + triangles[:, 2]
    _, first, index = np.unique(keys, return_index=True, return_inverse=True)
    return first, index.astype(np.int32)


def hinges_of(triangles: np.ndarray, vertex_count: int) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of coinciding edges, and whether each pair is alone on its edge."""
    start, end = edge_ends(triangles, np.arange(triangles.size))
    keys = np.minimum(start, end).astype(np.int64) * vertex_count + np.maximum(start, end)
    order = np.argsort(keys).astype(np.int32)
    keys = keys[order]
    pairs, crowded = [], np.zeros(len(keys), bool)
    for step in range(1, _LARGEST_FAN):
        same = np.flatnonzero(keys[step:] == keys[:-step])
        pairs.append(np.stack([order[same], order[same + step]], axis=1))
        crowded[pairs[-1]] |= step > 1
    hinges = np.concatenate(pairs)
    hinges = hinges.compress(hinges[:, 0] // 3 != hinges[:, 1] // 3, axis=0)
    return hinges, ~(crowded[hinges[:, 0]] | crowded[hinges[:, 1]])


def _sheets(
    triangles: np.ndarray, hinges: np.ndarray, turned: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each triangle's connected sheet, and whether to flip it to agree with the rest of that.

    `turned` says which run against the file's winding, which mostly agrees already.
    """
    pairs = hinges // 3
    opposed = np.equal(*triangles.take(hinges).T) ^ np.not_equal(*turned.take(pairs).T)
    agreeing = components(pairs.compress(~opposed, axis=0), len(triangles))
    (a, b), count = agreeing[pairs[opposed]].T, agreeing.max() + 1
    # Each such stretch has two sides; a sheet is a connected set of sides.
    joins = np.r_[np.c_[a, b + count], np.c_[a + count, b]]
    front, back = components(joins, 2 * count).reshape(2, count)
    sheets = np.unique(np.minimum(front, back), return_inverse=True)[1].astype(np.int32)
    return sheets[agreeing], (front > back)[agreeing] ^ turned


def _faces_inwards(
    sheets: np.ndarray, centres: np.ndarray, normals: np.ndarray, areas: np.ndarray, rays: Rays
) -> np.ndarray:
    """For each sheet, whether its normals point to its less open side."""
    sheet_count = sheets.max() + 1
    probes = np.concatenate(
        [sample(areas, 200), group_argmax(sheets, areas * tie_breaks(centres), sheet_count)]
    )
    directions = sphere_directions(16)
    sides = np.sign(normals[probes] @ directions.T)
    origins = centres[probes, None] + RAY_OFFSET * sides[:, :, None] * normals[probes, None]
    openness = (np.isinf(rays.distances(origins, directions)) * sides).mean(axis=1)
    openness = group_mean(sheets[probes], openness[:, None], sheet_count)[:, 0]

    # A hidden sheet is open on neither side, so its bulge decides.
    outward = unit(centres - group_mean(sheets, centres, sheet_count, areas)[sheets])
    outward += 0.02 * centres + 0.002 * _SKEW  # and a flat one faces away from the middle
    bulge = group_mean(sheets, dot(outward, normals)[:, None], sheet_count, areas)[:, 0]
    return openness + 0.2 * bulge < 0
