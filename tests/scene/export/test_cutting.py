import bpy
import numpy as np
import pytest
from scipy import ndimage

from builders import add_mesh, snapshot
from coseg_addon import engine
from coseg_addon.engine.geometry.raster import rasterise
from coseg_addon.errors import CosegError
from coseg_addon.scene.attributes import corner_vertices, positions, read_array, read_attribute
from coseg_addon.scene.export.cutting import cut_faces
from coseg_addon.scene.export.labels import Detail
from coseg_addon.scene.results.faces import stored_result
from coseg_addon.scene.shapes import shape_of
from exports import separate, write_files
from plates import result_of, star, texel_centres
from probes import read_result
from reads import read_shape
from scenes import ball, detailed, labelled, logo_plate, normals, open_edge_length

pytestmark = pytest.mark.usefixtures("blender")


def painted_faces(mesh, size):
    """The faces' parts as an image of the unit square."""
    corners = positions(mesh)[read_array(mesh.loop_triangles, "vertices", np.int32, 3)]
    faces = read_array(mesh.loop_triangles, "polygon_index", np.int32)
    return stored_result(mesh).faces[faces[rasterise(corners[..., :2], size, size)[0]]]


def assert_sound_square(mesh, sheets=1):
    assert not mesh.validate()
    assert sum(face.area for face in mesh.polygons) == pytest.approx(sheets, abs=1e-4)
    np.testing.assert_allclose(
        read_attribute(mesh, "UVMap"), positions(mesh)[corner_vertices(mesh), :2], atol=1e-4
    )


def assert_within_a_texel(found, truth):
    on_border = ndimage.maximum_filter(truth, 3) != ndimage.minimum_filter(truth, 3)
    assert (found == truth)[~on_border].all()


@pytest.mark.parametrize(("side", "scale"), [(1, 1), (7, -1), (30, 1e-4)])
def test_the_cut_follows_the_logo_and_leaves_no_crack(side, scale):
    obj, truth = logo_plate(side)
    obj.scale = (scale, abs(scale), abs(scale))
    added = cut_faces(*detailed(obj, truth))
    assert 0 < added == len(obj.data.polygons) - side**2 < 2000
    assert_sound_square(obj.data)
    assert all(face.normal.z > 0.99 for face in obj.data.polygons)
    assert open_edge_length(obj.data) == pytest.approx(4)
    assert_within_a_texel(painted_faces(obj.data, 512), truth)


def test_islands_holes_and_junctions_inside_one_triangle():
    x, y = texel_centres(512)
    radius = np.hypot(x - 0.7, y - 0.25)
    truth = ((radius < 0.2) & (radius > 0.08)) * (1 + (x > 0.72))
    obj, _ = logo_plate(truth=truth, pixels=np.eye(3)[truth])
    cut_faces(*detailed(obj, truth, ("plate", "left", "right")))
    assert_sound_square(obj.data)
    assert_within_a_texel(painted_faces(obj.data, 512), truth)


def test_new_vertices_get_weights_and_shape_keys_but_no_seeds():
    obj, truth = logo_plate()
    obj.vertex_groups.new(name="bone").add([1, 3], 1.0, "REPLACE")
    obj.vertex_groups.new(name="seed:plate").add([0], 1.0, "REPLACE")
    obj.shape_key_add(name="Basis")
    key = obj.shape_key_add(name="Tilt")
    key.value = 0
    for point in key.data:
        point.co.z = point.co.y
    cut_faces(*detailed(obj, truth))
    mesh = obj.data
    weights = [{g.group: g.weight for g in vertex.groups} for vertex in mesh.vertices]
    np.testing.assert_allclose([w.get(0, 0) for w in weights], positions(mesh)[:, 0], atol=1e-4)
    assert [i for i, w in enumerate(weights) if 1 in w] == [0]
    tilted = read_array(mesh.shape_keys.key_blocks["Tilt"].data, "co", np.float32, 3)
    np.testing.assert_allclose(tilted, positions(mesh)[:, [0, 1, 1]], atol=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_a_smooth_closed_surface_stays_closed_and_smooth(seed):
    obj = ball()
    analysed = engine.analyse(read_shape(shape_of(obj)).mesh)
    sites = np.random.default_rng(seed).normal(size=(3, 12))
    result = result_of(analysed, (analysed.cells.centres @ sites).argmax(axis=1) % 4)
    shape, area = labelled(obj, result.faces, "abcd"), analysed.mesh.triangle_areas().sum()
    assert cut_faces(shape, Detail(analysed, result, "abcd")) > 0
    mesh = obj.data
    assert not mesh.validate() and open_edge_length(mesh) == 0
    cut = read_shape(shape).mesh
    assert cut.triangle_areas().sum() == pytest.approx(area, 1e-3)
    shares = np.bincount(result.cells, analysed.cells.areas) / analysed.cells.areas.sum()
    found = np.bincount(read_result(shape).faces, cut.face_areas()) / area
    np.testing.assert_allclose(found, shares, atol=0.003)
    outwards = positions(mesh) / np.linalg.norm(positions(mesh), axis=1)[:, None]
    assert (normals(mesh) * outwards[corner_vertices(mesh)]).sum(axis=1).min() > 0.995


def test_both_sides_of_a_double_sided_sheet_survive():
    plate, truth = logo_plate()
    corners = positions(plate.data)
    obj = add_mesh("Sheet", corners, [(0, 1, 3, 2), (0, 2, 3, 1)], corners[:, :2])
    obj.data.materials.append(plate.data.materials[0])
    analysed = engine.analyse(read_shape(shape_of(obj)).mesh)
    cells = analysed.cells
    inside = star(*(cells.centres[:, :2] / 6**0.5 + 0.5).T).astype(np.int16)
    result = engine.Result(np.zeros(2, int), np.ones(2), inside, 0, False)
    cut_faces(labelled(obj, result.faces), Detail(analysed, result, ("left", "right")))
    areas = np.array([face.area * face.normal.z for face in obj.data.polygons])
    logo = stored_result(obj.data).faces == 1
    assert areas[areas > 0].sum() == pytest.approx(1) == -areas[areas < 0].sum()
    assert np.abs(areas[logo]).sum() == pytest.approx(2 * truth.mean(), 0.01)


def test_faces_that_a_modifier_makes_are_refused_untouched():
    obj, truth = logo_plate()
    obj.modifiers.new("Triangulate", "TRIANGULATE")
    shape, detail = detailed(obj, truth)
    before = snapshot()
    with pytest.raises(CosegError, match=r"^Plate: .* Apply"):
        cut_faces(shape, detail)
    assert snapshot() == before


def test_an_invalid_face_is_refused_before_it_can_crash_blender(tmp_path):
    plate, truth = logo_plate()
    corners = positions(plate.data)
    obj = add_mesh("Broken", corners, [(0, 1, 3, 2), (0, 1, 0, 1)], corners[:, :2])
    obj.data.materials.append(plate.data.materials[0])
    shape, detail = detailed(obj, truth)
    for use in (
        lambda: cut_faces(shape, detail),
        lambda: separate([shape]),
        lambda: write_files(shape, tmp_path / "a", ["glb"]),
    ):
        with pytest.raises(CosegError, match="use a vertex twice"):
            use()


def test_a_changed_shape_is_refused():
    obj, truth = logo_plate()
    shape, detail = detailed(obj, truth)
    cut_faces(shape, detail)
    with pytest.raises(CosegError, match="Segment it again"):
        cut_faces(shape, detail)


def test_edit_mode_is_kept():
    obj, truth = logo_plate()
    shape, detail = detailed(obj, truth)
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")
    added = cut_faces(shape, detail)
    assert bpy.context.mode == "EDIT_MESH"
    bpy.ops.object.mode_set(mode="OBJECT")
    assert len(obj.data.polygons) == 1 + added > 1
