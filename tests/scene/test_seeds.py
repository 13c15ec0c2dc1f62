import bmesh
import bpy
import numpy as np
import pytest

from builders import add_cube, add_grid, add_mesh
from coseg_addon.errors import CosegError
from coseg_addon.scene.annotations.seeds import (
    add_seed,
    adopt_group,
    adoptable_groups,
    clear_seeds,
    remove_seeds,
)
from coseg_addon.scene.shapes import shape_of
from coseg_addon.scene.storage.state import shape_state
from probes import seeds_of
from reads import read_annotation


def assert_seeds(obj, *expected):
    found = seeds_of(obj)
    assert [part for part, _ in found] == [part for part, _ in expected]
    for (_, points), (_, wanted) in zip(found, expected, strict=True):
        np.testing.assert_allclose(points, np.reshape(wanted, (-1, 3)), atol=1e-5)


def group(obj, name, vertices, weight=1.0):
    (obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)).add(vertices, weight, "ADD")


def test_clicks_on_one_coarse_face_keep_their_exact_points():
    cube = add_cube(location=(10, 0, 0))
    clicks = [("logo", (10.2, 0.3, 1)), ("logo", (10.6, 0.7, 1)), ("body", (10.9, 0.9, 1))]
    for part, point in clicks:
        add_seed(shape_of(cube), part, point)
    assert cube.vertex_groups.keys() == ["seed:logo", "seed:body"]
    assert_seeds(cube, *clicks)


def test_a_stroke_is_one_seed_and_goes_as_one():
    grid = add_grid()
    stroke = [(0.1, 0.1, 0), (0.5, 0.15, 0), (0.9, 0.1, 0)]
    add_seed(shape_of(grid), "a", stroke)
    add_seed(shape_of(grid), "a", (0.02, 0.02, 0))  # it shares a vertex with the stroke
    assert_seeds(grid, ("a", stroke), ("a", (0.02, 0.02, 0)))
    assert remove_seeds(shape_of(grid), (0.5, 0.5, 0), 0.1) == 0
    assert remove_seeds(shape_of(grid), (0.5, 0.2, 0), 0.1) == 1
    assert_seeds(grid, ("a", (0.02, 0.02, 0)))
    assert remove_seeds(shape_of(grid), (0, 0, 0), 0.1) == 1
    assert not grid.vertex_groups
    assert not grid.data.keys()


def test_a_click_goes_with_its_vertex():
    cube = add_cube()
    add_seed(shape_of(cube), "a", (0.5, 0.5, 1))
    cube.vertex_groups["seed:a"].remove([7])
    assert seeds_of(cube) == []
    assert read_annotation(shape_of(cube)).parts == ()


def test_a_click_follows_edits_and_applied_transforms():
    cube = add_cube()
    add_seed(shape_of(cube), "a", (0.5, 0.25, 1))
    cube.data.transform(np.diag([2.0, 2, 2, 1]).tolist())
    assert_seeds(cube, ("a", (1, 0.5, 2)))


def test_a_click_survives_renumbering_and_new_modifiers():
    grid = add_grid()
    add_seed(shape_of(grid), "a", (0.8, 0.7, 0))
    edited = bmesh.new()
    edited.from_mesh(grid.data)
    edited.verts.sort(key=lambda vertex: 100 - vertex.index)
    edited.to_mesh(grid.data)
    assert_seeds(grid, ("a", (0.8, 0.7, 0)))
    grid.modifiers.new("Smooth", "SUBSURF")
    assert_seeds(grid, ("a", (0.8, 0.7, 0)))


def test_seeds_survive_saving_and_long_names(tmp_path):
    parts = ["ü" * 40 + ending for ending in ("/1", "/2")]
    cube = add_cube()
    for part in parts:
        add_seed(shape_of(cube), part, (0.1, 0.2, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "seeds.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "seeds.blend"))
    cube = bpy.data.objects["Cube"]
    assert_seeds(cube, *((part, (0.1, 0.2, 1)) for part in parts))
    assert shape_state(shape_of(cube)).seed_parts == tuple(parts)


@pytest.mark.parametrize("subdivided", [False, True])
def test_each_cluster_of_a_hand_made_group_is_one_seed(subdivided):
    grid = add_grid()
    group(grid, "seed:a", [0, 1, 5, 6])  # a face
    group(grid, "seed:a", [8, 13])  # an edge
    group(grid, "seed:a", [16])
    group(grid, "seed:a", [24], weight=0)
    group(grid, "Bone", [20])
    if subdivided:
        grid.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    face, edge, vertex = (points for _, points in seeds_of(grid))
    np.testing.assert_allclose(face.mean(axis=0), (0.125, 0.125, 0), atol=1e-6)
    np.testing.assert_allclose(edge, [(0.75, 0.25, 0), (0.75, 0.5, 0)], atol=0.005)
    np.testing.assert_allclose(vertex, [(0.25, 0.75, 0)], atol=0.005)
    assert remove_seeds(shape_of(grid), (0.75, 0.5, 0), 0.01) == 1
    assert len(seeds_of(grid)) == 2


def test_vertices_split_at_a_seam_are_one_seed():
    corners = [(0, 0, 0), (1, 0, 0), (0, 1, 0), (0, 0, 0), (0, 1, 0), (-1, 0, 0)]
    obj = add_mesh("Split", corners, [(0, 1, 2), (3, 4, 5)])
    group(obj, "seed:a", [0, 3])
    assert len(seeds_of(obj)) == 1


def test_a_hand_made_seed_under_a_remesh_lands_nearby():
    grid = add_grid()
    grid.modifiers.new("Thick", "SOLIDIFY").thickness = 0.2
    grid.modifiers.new("Remesh", "REMESH").mode = "SHARP"
    group(grid, "seed:a", [12])
    np.testing.assert_allclose(seeds_of(grid)[0][1], [(0.5, 0.5, 0)], atol=0.02)


def test_groups_made_in_edit_mode_count_at_once():
    cube = bpy.context.view_layer.objects.active = add_cube()
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.select_all(action="SELECT")
    cube.vertex_groups.new(name="seed:all")
    bpy.ops.object.vertex_group_assign()
    assert [(part, len(points)) for part, points in seeds_of(cube)] == [("all", 12)]


def test_adopting_copies_the_core_of_a_group():
    grid = add_grid()
    group(grid, "Head", [12])
    group(grid, "Head", [0], weight=0.1)
    group(grid, "Empty", [])
    assert not adopt_group(shape_of(grid), "Empty")
    assert adopt_group(shape_of(grid), "Head")
    assert adoptable_groups(shape_of(grid)) == ["Head", "Empty"]
    ((part, points),) = seeds_of(grid)
    assert part == "Head"
    np.testing.assert_allclose(points, [(0.5, 0.5, 0)], atol=0.005)
    clear_seeds(shape_of(grid))
    assert grid.vertex_groups.keys() == ["Head", "Empty"]


def test_a_point_far_off_the_surface_is_refused():
    with pytest.raises(CosegError, match=r"^Cube: .*far off the surface"):
        add_seed(shape_of(add_cube()), "a", (0, 0, 5))


def test_a_click_stays_on_a_surface_that_a_new_modifier_rounds_off():
    cube = add_cube()
    add_seed(shape_of(cube), "a", (0.9, 0.9, 1))
    cube.modifiers.new("Smooth", "SUBSURF").levels = 3
    np.testing.assert_allclose(seeds_of(cube)[0][1], [(0.5, 0.5, 0.5)], atol=0.1)
