"""Awkward geometry goes through reading, the engine and writing, and gets the right labels."""

import bmesh
import numpy as np
import pytest

from builders import add_cube, add_grid, add_mesh
from coseg_addon.errors import CosegError
from coseg_addon.scene import pieces
from coseg_addon.scene.annotations.seeds import add_seed
from coseg_addon.scene.results.faces import stored_result
from coseg_addon.scene.shapes import shape_of
from probes import mesh_of, run


def ball(x):
    made = bmesh.new()
    bmesh.ops.create_icosphere(made, subdivisions=2, radius=1)
    vertices = np.array([vertex.co for vertex in made.verts]) + np.array([x, 0, 0])
    return vertices, [[vertex.index for vertex in face.verts] for face in made.faces]


def joined(*bodies):
    vertices, faces = np.empty((0, 3)), []
    for own_vertices, own_faces in bodies:
        faces += [[index + len(vertices) for index in face] for face in own_faces]
        vertices = np.concatenate([vertices, own_vertices])
    return vertices, faces


def degenerate(vertices, faces):
    a, b = vertices[faces[0][:2]]
    return joined((vertices, faces), ([a, a, a, a, (a + b) / 2, b], [[0, 1, 2], [3, 4, 5]]))


def fins(vertices, faces):
    tips = [vertices[face[:2]].mean(axis=0) + 0.1 for face in faces[::9]]
    added = [[*face[:2], len(vertices) + i] for i, face in enumerate(faces[::9])]
    return np.concatenate([vertices, tips]), faces + added


def crumbs(vertices, faces):
    weights = np.random.default_rng(0).dirichlet(np.ones(3), (15, 3))
    specks = [(w @ vertices[face], [[0, 1, 2]]) for face in faces for w in weights]
    return joined((vertices, faces), *specks)


KINDS = {
    "degenerate": degenerate,
    "duplicate": lambda v, f: (v, f + f[::3]),
    "double-sided": lambda v, f: (v, f + [face[::-1] for face in f]),
    "non-manifold": fins,
    "open sheets": lambda v, f: (v, [face for face in f if v[face][:, 2].mean() > 0]),
    "soup": lambda v, f: joined(*((v[face], [[0, 1, 2]]) for face in f)),
    "thousands of pieces": crumbs,
}


def assert_two_balls_are_told_apart(obj):
    to_world = np.array(obj.matrix_basis)
    for part, x in (("left", -2), ("right", 2)):
        add_seed(shape_of(obj), part, pieces.transform(to_world, np.array([x, 0, 1.0])))
    run(obj)
    stored = stored_result(obj.data)
    expected = ["left" if face.center.x < 0 else "right" for face in obj.data.polygons]
    assert [stored.parts[label] for label in stored.faces] == expected


@pytest.mark.parametrize("kind", KINDS)
def test_awkward_faces_get_their_part(kind):
    assert_two_balls_are_told_apart(add_mesh("Balls", *KINDS[kind](*joined(ball(-2), ball(2)))))


def test_unused_vertices_and_loose_edges_are_ignored():
    vertices, faces = joined(([(900, 0, 0), (0, 900, 0), (np.nan,) * 3], []), ball(-2), ball(2))
    assert_two_balls_are_told_apart(add_mesh("Balls", vertices, faces, edges=[(0, 1)]))


@pytest.mark.parametrize(("location", "scale"), [(3e6, 1), (0, 1e-6), (0, 1e6)])
def test_place_and_size_do_not_matter(location, scale):
    obj = add_mesh("Balls", *joined(ball(-2), ball(2)))
    obj.location, obj.scale = (location,) * 3, (scale,) * 3
    assert_two_balls_are_told_apart(obj)
    area = sum(face.area for face in obj.data.polygons)
    assert mesh_of(obj).triangle_areas().sum() == pytest.approx(area * scale**2, rel=1e-5)


@pytest.mark.parametrize("scale", [1, 1e-6])
def test_a_single_concave_face_keeps_its_outline(scale):
    outline = np.array([(0, 0), (3, 0), (3, 3), (2, 3), (2, 1), (1, 1), (1, 3), (0, 3)]) * scale
    obj = add_mesh("U", np.c_[outline, np.zeros(8)], [range(8)])
    assert mesh_of(obj).face_areas() == pytest.approx([7 * scale**2], rel=1e-5, abs=0)
    add_seed(shape_of(obj), "all", np.array([0.5, 0.5, 0]) * scale)
    assert run(obj).tolist() == ["all"]


def test_triangles_belong_to_the_faces_that_blender_says():
    corners = [(np.cos(a), np.sin(a), 0) for a in np.arange(7)]
    obj = add_mesh("Mixed", corners, [range(5), (0, 4, 5), (0, 2, 5, 6)])
    assert mesh_of(obj).faces.tolist() == [t.polygon_index for t in obj.data.loop_triangles]


def test_an_empty_mesh_is_an_error_that_names_it():
    with pytest.raises(CosegError, match=r"^Nothing: it has no faces"):
        mesh_of(add_mesh("Nothing", np.empty((0, 3)), []))


def test_nan_coordinates_are_an_error_that_names_the_shape():
    cube = add_cube()
    cube.data.vertices[3].co.x = np.nan
    with pytest.raises(CosegError, match=r"^Cube: some coordinates are NaN"):
        mesh_of(cube)


def test_too_many_triangles_are_refused(monkeypatch):
    monkeypatch.setattr(pieces, "MAX_TRIANGLES", 31)
    with pytest.raises(CosegError, match=r"^Grid: it has 32 triangles and the limit is 31"):
        mesh_of(add_grid())
