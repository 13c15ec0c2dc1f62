"""Small generated shapes with known parts."""

import numpy as np
from skimage.measure import marching_cubes

from coseg_addon.engine import Annotation, Mesh, Seed, Texture

PARTS = ("top", "stem", "base")


def solid(distance, cells=40):
    """The surface of a signed distance function inside the cube from -1.3 to 1.3."""
    axis = np.linspace(-1.3, 1.3, cells)
    grid = np.stack(np.meshgrid(axis, axis, axis, indexing="ij"), axis=-1)
    vertices, triangles, *_ = marching_cubes(distance(grid), 0, spacing=[axis[1] - axis[0]] * 3)
    return Mesh(vertices - 1.3, triangles)


def ball(points, radius=1.0, centre=(0, 0, 0)):
    return np.linalg.norm(points - centre, axis=-1) - radius


def column(points, radius, low, high):
    z = points[..., 2]
    return np.maximum.reduce([np.hypot(points[..., 0], points[..., 1]) - radius, low - z, z - high])


def centres(mesh):
    return mesh.vertices[mesh.triangles].mean(axis=1)


def lamp(number, base=True):
    """A ball on a stem on a disc, and the part of each face."""
    random = np.random.default_rng(number)
    top, stem, disc = random.uniform((0.4, 0.13, 0.5), (0.55, 0.19, 0.8))
    middle = (random.uniform(0.05, 0.15), 0, 0.65)

    def distances(points):
        parts = [ball(points, top, middle), column(points, stem, -1, 0.6)]
        return np.array(parts + [column(points, disc, -1.15, -0.85)] * base)

    mesh = solid(lambda points: distances(points).min(axis=0))
    return mesh, np.abs(distances(centres(mesh))).argmin(axis=0)


def seeds_on(mesh, truth, parts=PARTS):
    """One seed per part: on the face that is most to the side, near the part's mid-height."""
    points, seeds = centres(mesh), []
    for part in np.unique(truth):
        faces = np.flatnonzero(truth == part)
        level = np.abs(points[faces, 2] - np.median(points[faces, 2]))
        seeds.append(Seed.on_faces(mesh, parts[part], [faces[(level - points[faces, 0]).argmin()]]))
    return Annotation(tuple(seeds))


def named(result, model):
    return np.array(model.parts)[result.faces]


def accuracy(mesh, found, truth):
    return np.average(found == truth, weights=mesh.face_areas())


def poster(number, size=192):
    """Two triangles with a label of many colours printed on them, and the label's mask."""
    random = np.random.default_rng(number)
    v, u = (np.mgrid[:size, :size] + 0.5) / size
    x, y = random.uniform(0.35, 0.65, 2)
    printed = (np.abs(u - x) < 0.22) & (np.abs(v - y) < 0.14)
    blocks = random.integers(0, 256, (size // 4, size // 4, 3)).repeat(4, axis=0).repeat(4, axis=1)
    colour = np.where(printed[..., None], blocks, random.integers(150, 230, 3)).astype(np.uint8)
    square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0]], float)
    triangles, upper = np.array([[0, 1, 2], [0, 2, 3]]), v > u
    weights = np.where(upper[..., None], np.dstack([u, v - u]), np.dstack([u - v, v]))
    uv = square[triangles][..., :2].astype(np.float32)
    texture = Texture(colour, upper.astype(np.int32), weights.astype(np.float16), uv)
    return Mesh(square, triangles, texture=texture), printed, (x, y, 0)
