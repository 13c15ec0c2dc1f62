"""Cells, patches and descriptors against what geometry says they must be."""

import numpy as np
import pytest
from scipy.sparse.csgraph import dijkstra
from skimage.color import rgb2lab

from coseg_addon.engine import Mesh, Seed, analyse
from coseg_addon.engine.arrays import graph
from coseg_addon.engine.colour import to_lab
from coseg_addon.engine.geometry.cells import divide
from coseg_addon.engine.geometry.distances import all_distances
from coseg_addon.engine.geometry.grains import coarsen
from coseg_addon.engine.geometry.surface import clean_surface
from coseg_addon.errors import CosegError
from figures import ball, centres, column, lamp, solid


@pytest.fixture(scope="module")
def sphere():
    return analyse(solid(ball, 56))


def test_a_sphere_has_curvature_one_and_diameter_two(sphere):
    high, low = 2 * np.sinh(sphere.features["curvature"][:, 6:8].T)
    assert np.median(high) == pytest.approx(1, abs=0.05)
    assert np.median(low) == pytest.approx(1, abs=0.05)
    chord = 2 * np.cos(np.radians(15))
    assert np.exp(sphere.features["diameter"][:, 0]) == pytest.approx(chord, abs=0.06)
    assert np.exp(np.median(sphere.features["medial"][:, 0])) == pytest.approx(1, abs=0.06)
    assert sphere.features["exposure"][:, 0].mean() > 0.98


def test_a_cylinder_curves_one_way():
    shape = analyse(solid(lambda points: column(points, 0.5, -1.1, 1.1), 56))
    side = np.abs(shape.patches.centres[:, 2]) < 0.6
    radius = np.hypot(*shape.patches.centres[side, :2].T).mean()
    high, low = 2 * np.sinh(np.median(shape.features["curvature"][side, 6:8], axis=0))
    assert high == pytest.approx(1 / radius, rel=0.08)
    assert abs(low) < 0.08


def test_geodesics_on_a_sphere_are_arcs(sphere):
    directions = sphere.patches.normals
    arcs = np.arccos(np.clip(directions @ directions.T, -1, 1))
    errors = np.abs(sphere.patches.geodesics[arcs > 0.5] / arcs[arcs > 0.5] - 1)
    assert errors.mean() < 0.04
    assert np.quantile(errors, 0.99) < 0.12
    assert (sphere.patches.geodesics @ sphere.patches.shares) == pytest.approx(np.pi / 2, rel=0.04)


def test_spin_images_of_a_sphere_follow_archimedes(sphere):
    """A sphere's area is even along any axis, and all of it lies below the tangent plane."""
    by_height = (sphere.features["spin"] ** 2).reshape(-1, 6, 8).sum(axis=1).mean(axis=0)
    assert by_height == pytest.approx([0.3, 0.2, 0.2, 0.2, 0.1, 0, 0, 0], abs=0.02)


def test_shape_contexts_are_alike_on_a_sphere_and_tell_parts_apart(sphere):
    on_lamp = analyse(lamp(0)[0]).features["shape_context"]
    assert on_lamp.std(axis=0).sum() > 2 * sphere.features["shape_context"].std(axis=0).sum()


def test_neighbourhoods_of_a_sheet_are_flat():
    square = np.array([[0, 0, 0], [1, 0, 0], [1, 1, 0], [0, 1, 0.0]])
    pca = analyse(Mesh(square, np.array([[0, 1, 2], [0, 2, 3]]))).features["pca"][:, 8:16]
    assert pca[:, 3].max() < 0.01
    assert np.median(pca[:, 4]) > 0.85


def test_lab_matches_scikit_image():
    colours = np.random.default_rng(0).random((500, 3))
    assert to_lab(colours) == pytest.approx(rgb2lab(colours), abs=0.02)


@pytest.mark.parametrize("number", range(5))
def test_cells_share_out_the_area_that_points_fall_on(number):
    random = np.random.default_rng(number)
    vertices = random.normal(size=(6, 3)) * (1, 0.2, 0.05)
    mesh = Mesh(vertices, np.array([random.permutation(6)[:3] for _ in range(4)]))
    surface = clean_surface(mesh)
    cells = divide(mesh, surface)
    assert np.bincount(cells.triangle, cells.areas) == pytest.approx(surface.areas, rel=1e-3)

    weights = random.dirichlet(np.ones(3), 200_000)
    found = cells.locate(np.zeros(len(weights), int), weights)
    points = (
        weights[:, surface.corners[0]] @ surface.vertices[surface.triangles[surface.of_mesh[0]]]
    )
    assert np.linalg.norm(points - cells.centres[found], axis=1).max() < 6 * cells.size
    own = cells.areas * (cells.triangle == surface.of_mesh[0])
    hits = np.bincount(found, minlength=len(cells))
    assert np.cumsum(hits) / hits.sum() == pytest.approx(np.cumsum(own) / own.sum(), abs=0.01)


def test_normals_point_outwards_whatever_the_winding():
    mesh = solid(ball, 20)
    flipped = np.random.default_rng(0).random(len(mesh.triangles)) < 0.5
    triangles = np.where(flipped[:, None], mesh.triangles[:, ::-1], mesh.triangles)
    surface = clean_surface(Mesh(mesh.vertices, triangles))
    assert ((surface.normals[surface.of_mesh] * centres(mesh)).sum(axis=1) > 0.8).all()


def test_a_point_lands_on_the_nearest_spot():
    random = np.random.default_rng(0)
    mesh = Mesh(random.normal(size=(30, 3)), np.arange(30).reshape(10, 3))
    corners = mesh.vertices[mesh.triangles]
    dense = (random.dirichlet(np.full(3, 0.5), 20_000) @ corners).reshape(-1, 3)
    for point in dense[::9973] + random.normal(size=3) * 0.1:
        seed = Seed.at_points(mesh, "part", point)
        gap = np.linalg.norm(seed.barycentric[0] @ corners[seed.triangles[0]] - point)
        sampled = np.linalg.norm(dense - point, axis=1).min()
        assert sampled - 0.03 < gap <= sampled + 1e-9


@pytest.mark.parametrize(
    ("vertices", "triangles", "cause"),
    [
        (np.eye(3), np.zeros((0, 3), int), "no faces"),
        (np.eye(3), np.array([[0, 1, 3]]), "does not exist"),
        (np.eye(3), np.array([[0, 1, -1]]), "does not exist"),
        (np.eye(3), np.array([[0, 1, 2, 0]]), "three columns"),
        (np.eye(3) * np.nan, np.array([[0, 1, 2]]), "NaN"),
        (np.ones((3, 3)), np.array([[0, 1, 2]]), "no area"),
    ],
)
def test_bad_meshes_are_refused(vertices, triangles, cause):
    with pytest.raises(CosegError, match=cause):
        analyse(Mesh(vertices, triangles))


@pytest.mark.parametrize("number", range(12))
def test_all_distances_are_dijkstras(number):
    random = np.random.default_rng(number)
    count = 1 + 7 * number
    links = np.transpose(np.triu(random.random((count, count)) < 3 / count, 1).nonzero())
    steps = graph(links, random.uniform(0.1, 2, len(links)), count)
    assert all_distances(steps) == pytest.approx(dijkstra(steps), rel=1e-5)


def test_grains_keep_the_area_and_stop_at_creases():
    mesh = solid(lambda points: np.abs(points).max(axis=-1) - 0.9, 130)
    cells = divide(mesh, clean_surface(mesh))
    grains, of_cell = coarsen(cells)
    assert len(grains) < len(cells) / 3
    assert grains.areas.sum() == pytest.approx(cells.areas.sum(), rel=1e-4)
    on_a_side = np.abs(cells.normals).max(axis=1) > 0.999
    assert grains.normals[of_cell][on_a_side] == pytest.approx(cells.normals[on_a_side], abs=1e-3)
    assert grains.bends.min() < -0.5 and grains.bends.max() < 0.1  # a cube is convex
