import numpy as np
import pytest
from scipy import ndimage

from coseg_addon import engine
from plates import (
    PAPER,
    ideal_result,
    plate,
    plate_points,
    printed,
    result_of,
    star,
    texel_centres,
)

SIZE = 640
LOGO = star(*texel_centres(SIZE))
POINTS = plate_points(*texel_centres(SIZE))


def labels_of(mesh, truth=LOGO, colour_at=None):
    """Images of the labels of the points, and of the cells under them."""
    shape = engine.analyse(mesh)
    result = ideal_result(shape, truth.astype(int))
    fine = engine.label_points(shape, result, *POINTS, colour_at)
    return fine.reshape(SIZE, SIZE), result.cells[shape.cells.locate(*POINTS)].reshape(SIZE, SIZE)


def border_length(labels):
    return np.count_nonzero(np.diff(labels, axis=0)) + np.count_nonzero(np.diff(labels, axis=1))


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-6, 0), (3, 1e6)])
def test_a_logo_on_two_triangles_keeps_every_texel(scale, shift):
    fine, cells = labels_of(plate(printed(LOGO), scale, shift))
    assert (cells != LOGO).sum() > 1000
    assert (fine == LOGO).all()


def test_a_blurred_noisy_edge_is_found_at_its_middle():
    noise = np.random.default_rng(0).normal(0, 0.02, (SIZE, SIZE, 3))
    pixels = (ndimage.gaussian_filter(printed(LOGO), (1, 1, 0)) + noise).clip(0, 1)
    fine, _ = labels_of(plate(pixels))
    assert (fine != LOGO).sum() < 0.05 * border_length(LOGO)


def test_a_print_of_many_colours_on_plain_ground():
    blocks = (
        np.random.default_rng(0).random((SIZE // 10, SIZE // 10, 3)).repeat(10, 0).repeat(10, 1)
    )
    fine, cells = labels_of(plate(np.where(LOGO[..., None], blocks, PAPER)))
    assert (fine != LOGO).sum() < 0.15 * (cells != LOGO).sum()


def test_three_parts_meet_at_a_point():
    x, y = texel_centres(SIZE)
    truth = ((np.arctan2(y - 0.4, x - 0.6) + 0.3) // (2 * np.pi / 3) % 3).astype(int)
    fine, _ = labels_of(plate(np.eye(3)[truth]), truth)
    assert (fine == truth).all()


def test_without_a_colour_edge_the_steps_are_smoothed():
    fine, cells = labels_of(plate(printed(LOGO & False)))
    assert (fine != LOGO).sum() < 0.7 * (cells != LOGO).sum()
    assert border_length(fine) < border_length(cells)


def test_the_logo_s_colour_far_from_its_border_changes_nothing():
    x, y = texel_centres(SIZE)
    fine, _ = labels_of(plate(printed(LOGO | (np.hypot(x - 0.1, y - 0.9) < 0.05))))
    assert (fine == LOGO).all()


def test_sharper_colours_replace_the_mesh_s_own():
    coarse = printed(LOGO).reshape(SIZE // 2, 2, SIZE // 2, 2, 3).mean(axis=(1, 3))
    mesh = plate(coarse.repeat(2, 0).repeat(2, 1))
    own, _ = labels_of(mesh)
    sharp, _ = labels_of(mesh, colour_at=plate(printed(LOGO)).colours_at)
    assert (sharp != LOGO).sum() < 0.1 * (own != LOGO).sum()


def test_borders_on_the_edges_of_large_faces_stay_there():
    corners = np.array([(x, y, 0) for y in range(4) for x in range(4)], float)
    quads = (np.arange(3)[:, None] * 4 + np.arange(3)).reshape(-1, 1)
    shape = engine.analyse(
        engine.Mesh(corners, (quads + np.array([0, 1, 5, 0, 5, 4])).reshape(-1, 3))
    )
    result = result_of(shape, (shape.cells.source // 2 == 4).astype(int))
    rng = np.random.default_rng(0)
    triangles, barycentric = rng.integers(0, 18, 50_000), rng.dirichlet([0.3] * 3, 50_000)
    labels = engine.label_points(shape, result, triangles, barycentric)
    assert (labels == (triangles // 2 == 4)).all()
