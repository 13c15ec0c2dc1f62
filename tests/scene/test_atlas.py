"""The rasteriser against plain geometry, and atlases for shapes that are hard to flatten."""

import numpy as np
import pytest

from builders import BLUE, RED, add_mesh, image_material
from coseg_addon.engine.geometry import raster
from coseg_addon.engine.geometry.mesh import Mesh
from coseg_addon.scene.colour import bake
from coseg_addon.scene.colour.layout import temporary_layout
from probes import mesh_of


@pytest.mark.parametrize("most", [2**16, 40])
def test_texels_get_the_point_under_their_centre(monkeypatch, most):
    monkeypatch.setattr(raster, "_MOST_SPANS", most)
    monkeypatch.setattr(raster, "_MOST_TEXELS", most)
    uv = np.random.default_rng(0).uniform(-0.1, 1.1, (6, 3, 2)).astype(np.float32)
    triangle, barycentric = raster.rasterise(uv, 90, 50)

    rows, columns = np.mgrid[:50, :90]
    centres = np.stack([(columns + 0.5) / 90, (rows + 0.5) / 50, np.ones_like(rows)], axis=2)
    weights = centres[None] @ np.linalg.inv(np.dstack([uv, np.ones((6, 3))]))[:, None]
    inside = weights.min(axis=3) > 0
    topmost = np.where(inside.any(axis=0), 5 - inside[::-1].argmax(axis=0), -1)
    assert (triangle != topmost).mean() < 0.002  # centres that lie on an edge
    hit = triangle >= 0
    np.testing.assert_allclose(
        barycentric[hit], weights[triangle, rows, columns][hit, 1:], atol=5e-3
    )


def spiral_stair():
    turn = np.linspace(0, 8 * np.pi, 100)[:, None]
    ring = np.stack(np.broadcast_arrays([1, 2] * np.cos(turn), [1, 2] * np.sin(turn), turn / 9), 2)
    steps = 2 * np.arange(99)[:, None]
    return ring.reshape(-1, 3), np.concatenate(
        [steps + np.array([0, 1, 3]), steps + np.array([0, 3, 2])]
    )


def doubled():
    vertices, triangles = spiral_stair()
    return vertices, np.concatenate([triangles[:20], triangles[:20], triangles[:20, ::-1]])


def soup():
    return np.random.default_rng(0).normal(size=(300, 3)), np.arange(300).reshape(-1, 3)


@pytest.mark.parametrize("make", [spiral_stair, doubled, soup])
def test_no_triangle_hides_another(make):
    layout = temporary_layout(Mesh(*make()), 300**2)
    first, second = (layout.uv[:, i] - layout.uv[:, 0] for i in (1, 2))
    expected = np.abs(np.linalg.det(np.stack([first, second], 1))) / 2 * layout.triangle.size
    texels = np.bincount(layout.triangle.ravel() + 1, minlength=len(expected) + 1)[1:]
    assert layout.uv.min() >= 0
    assert layout.uv.max() <= 1
    assert (texels >= 0.7 * expected - 5).all()


def specks():
    """One huge blue triangle, and red ones far smaller than a texel."""
    corners = np.random.default_rng(0).normal(size=(200, 1, 3)) + 1e-4 * np.eye(3)
    vertices = np.concatenate([20 * np.eye(3), corners.reshape(-1, 3)])
    uv = np.concatenate([[(0.1, 0.6), (0.4, 0.6), (-0.4, 0.9)], np.full((600, 2), 0.25)])
    obj = add_mesh("Specks", vertices, np.arange(603).reshape(-1, 3).tolist(), uv)
    obj.data.materials.append(image_material())
    return obj


def test_faces_smaller_than_a_texel_keep_their_colour():
    mesh = mesh_of(specks())
    assert mesh.texture is not None
    for weights in np.eye(3):
        colours = mesh.colours_at(np.arange(1, 201), np.tile(weights, (200, 1)))
        np.testing.assert_allclose(colours, np.tile(RED, (200, 1)), atol=0.01)


def test_a_dense_mesh_with_unsound_uvs_gets_a_colour_for_each_triangle(monkeypatch):
    monkeypatch.setattr(bake, "_DENSE", 100)
    monkeypatch.setattr(bake, "_LARGEST_DENSE_TRIANGLE", 1.1)
    mesh = mesh_of(specks())
    assert mesh.texture is None
    np.testing.assert_allclose(mesh.colours[:2], [BLUE, RED], atol=0.01)


@pytest.mark.parametrize("seed", range(4))
def test_texels_off_the_charts_take_a_near_one_and_beside_them_the_nearest(seed):
    random = np.random.default_rng(seed)
    known = random.random(random.integers(20, 50, 2)) < 0.03
    found = np.transpose(np.divmod(bake._near_known(known), known.shape[1]))
    texels = np.argwhere(np.ones_like(known))
    gaps = np.linalg.norm(found - texels, axis=1)
    least = np.linalg.norm(texels[:, None] - np.argwhere(known), axis=2).min(axis=1)
    assert known[tuple(found.T)].all()
    assert np.array_equal(gaps[least < 1.5], least[least < 1.5])
    assert (gaps < least + 9).all()
