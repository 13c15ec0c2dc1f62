"""Which group of faces hangs on which, and the point about which it moves."""

from collections.abc import Iterator

import numpy as np
from scipy.spatial import ConvexHull, QhullError

from ..arrays import crossed, group_mean, merge_links, norm, tangents
from .layout import Layout

_ROUND = 0.85  # a hexagon's least width against its greatest
_DISC = 0.8  # a round thing that is shorter than this, in diameters, turns and does not swing


def find_joints(
    layout: Layout, groups: np.ndarray, parts: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each group's parent (-1 for the root), its joint with that (n, 3), and if they are welded."""
    count, links = len(parts), layout.links
    pairs = np.r_[groups[links], groups[layout.faces[layout.near]]]
    places = np.r_[
        layout.mesh.vertices[layout.edges].mean(axis=1),
        layout.points[layout.near].mean(axis=1),
    ]
    # An edge that two share outweighs any number of points that are only near.
    weights = np.r_[layout.lengths / layout.size + 1e-9, np.full(len(layout.near), 1e-12)]
    between = pairs[:, 0] != pairs[:, 1]
    touching, rows = merge_links(pairs[between], count)
    strengths = np.bincount(rows, weights[between], len(touching))
    spots = group_mean(rows, places[between], len(touching), weights[between] / strengths[rows])

    sizes, centres = np.bincount(groups, layout.areas, count), layout.centres_of(groups)
    neighbours = np.bincount(touching.ravel(), minlength=count)
    parents, joints, welded = np.full(count, -1), centres.copy(), np.zeros(count, bool)
    root = (np.sqrt(sizes) * (1 + neighbours)).argmax()
    placed, worth = np.arange(count) == root, sizes / sizes.max()
    for _ in range(count - 1):
        crossing = np.flatnonzero(np.not_equal(*placed[touching].T))
        if not len(crossing):  # what touches nothing hangs on the root
            parents[child := np.where(placed, -1, sizes).argmax()] = root
        else:
            ends = touching[crossing]
            hosts, guests = np.where(placed[ends[:, :1]], ends, ends[:, ::-1]).T
            scores = (
                (parts[hosts] != parts[guests]) * 4
                + (strengths[crossing] > 1e-7) * 2
                + worth[hosts]
            )
            best = scores.argmax()
            child, link = guests[best], crossing[best]
            parents[child] = hosts[best]
            joints[child] = spots[link]
            welded[child] = strengths[link] > 1e-7
        placed[child] = True
    return parents, joints, welded


def pivot_of(
    layout: Layout, chosen: np.ndarray, joint: np.ndarray | None, frame: np.ndarray
) -> np.ndarray:
    """For these faces (F,): on the axis if they are round, at their joint, or at their centre."""
    mesh = layout.mesh
    triangles = mesh.triangles[chosen[mesh.face_of_triangle]]
    corners = mesh.vertices[np.unique(triangles)].astype(float)
    centre = (corners.min(axis=0) + corners.max(axis=0)) / 2
    for middle, axis, radius, length in _axes(corners, mesh.vertices[triangles], frame):
        if joint is None:
            return middle
        on_axis = middle + axis * ((joint - middle) @ axis)
        if norm(on_axis - joint) < 0.3 * radius:  # a lid or a leg, which joins around its axis
            return on_axis
        if length < _DISC * 2 * radius:
            return middle
    return centre if joint is None else joint


def _axes(corners: np.ndarray, triangles: np.ndarray, frame: np.ndarray) -> Iterator[tuple]:
    """The axes about which the corners look round, roundest first: point, axis, radius, length."""
    normals = crossed(triangles)
    areas = norm(normals) + 1e-30
    offsets = triangles - areas @ triangles.mean(axis=1) / areas.sum()
    sums = offsets.sum(axis=1)
    spread = np.einsum("t,tci,tcj->ij", areas, offsets, offsets) + (sums.T * areas) @ sums
    found: list[tuple] = []
    for axis in np.r_[
        frame, np.linalg.eigh(spread)[1].T, np.linalg.eigh((normals.T / areas) @ normals)[1].T
    ]:
        plane = np.vstack(tangents(axis[None]))
        try:
            hull = ConvexHull((corners - corners[0]) @ plane.T)
        except QhullError:
            continue
        rim = hull.points[hull.vertices]
        circle = np.linalg.lstsq(np.c_[2 * rim, np.ones(len(rim))], (rim**2).sum(axis=1), None)
        middle = circle[0][:2]
        radii, inner = norm(rim - middle), -(hull.equations @ np.r_[middle, 1]).max()
        if inner > _ROUND * radii.max():
            along = (corners - corners[0]) @ axis
            point = corners[0] + middle @ plane + axis * (along.min() + along.max()) / 2
            uneven = round(radii.std() / radii.max(), 4)
            found.append((uneven, len(found), (point, axis, radii.max(), np.ptp(along))))
    return (axis for *_, axis in sorted(found))
