"""A square plate of two triangles with a design printed on it, and ideal labels for its cells."""

import numpy as np

from coseg_addon import engine
from coseg_addon.engine.arrays import graph, tally
from coseg_addon.engine.geometry.cells import texel_cells

INK, PAPER = (0.8, 0.1, 0.1), (0.9, 0.9, 0.8)


def star(x, y):
    """Which points of the unit square lie in a five-lobed logo."""
    return np.hypot(x - 0.5, y - 0.45) < 0.25 + 0.1 * np.cos(5 * np.arctan2(y - 0.45, x - 0.5))


def texel_centres(size):
    y, x = (np.mgrid[:size, :size] + 0.5) / size
    return x, y


def printed(logo):
    return np.where(logo[..., None], INK, PAPER)


def plate_points(x, y):
    """Triangles and barycentrics of points on the plate."""
    upper = (y > x).ravel()
    x, y = x.ravel(), y.ravel()
    weights = np.where(upper, [1 - y, x, y - x], [1 - x, x - y, y])
    return upper.astype(np.int32), weights.T.astype(np.float32)


def plate(pixels, scale=1.0, shift=0.0):
    """The plate as the engine takes it, showing sRGB pixels (size, size, 3)."""
    corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], np.float32)
    triangles, size = np.array([[0, 1, 2], [0, 2, 3]]), len(pixels)
    under, weights = plate_points(*texel_centres(size))
    texture = engine.Texture(
        np.rint(pixels * 255).astype(np.uint8),
        under.reshape(size, size),
        weights[:, 1:].reshape(size, size, 2).astype(np.float16),
        corners[triangles],
    )
    vertices = np.c_[corners, np.zeros(4)] * scale + shift
    return engine.Mesh(vertices, triangles, texture=texture)


def result_of(shape, cells):
    mesh = shape.mesh
    size = (mesh.face_count, cells.max() + 1)
    faces = tally(mesh.face_of_triangle[shape.cells.source], cells, shape.cells.areas, size)
    return engine.Result(faces.argmax(axis=1), np.ones(size[0]), cells.astype(np.int16), 0.0, False)


def ideal_result(shape, truth):
    """Each cell takes the part of most of its texels; `truth` is an image of the atlas's size."""
    cells = texel_cells(shape.mesh, shape.cells.grids)
    votes = tally(cells[cells >= 0], truth[cells >= 0], None, (len(shape.cells), truth.max() + 1))
    near = graph(shape.cells.links, shape.cells.lengths, len(shape.cells))
    for _ in range(8):  # the slivers in a triangle's corners have no texel
        votes = np.where(votes.any(axis=1, keepdims=True), votes, near @ votes)
    return result_of(shape, votes.argmax(axis=1))
