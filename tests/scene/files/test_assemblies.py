"""Instances, pivots and solids in every format, as other people's readers see them."""

import bpy
import lib3mf
import numpy as np
import pytest
import trimesh
from scipy.spatial.transform import Rotation

from builders import add_cube, add_mesh
from carts import PARTS, cart, totem
from coseg_addon.scene.attributes import positions
from exports import separate, write_files
from scenes import ball, halved_grid, labelled

pytestmark = pytest.mark.usefixtures("blender")
WHEELS = {f"wheel.{row}.{side}" for row in ("front", "back") for side in "LR"}
SOLIDS = {"instances": True, "closed": True}


def placed(toy, name="Toy"):
    obj = add_mesh(name, toy.mesh.vertices, toy.mesh.triangles)
    obj.location, obj.rotation_euler.z = (9, -4, 1), 0.7
    bpy.context.view_layer.update()
    return labelled(obj, toy.truth, PARTS)


def solids_in(folder):
    return {path.name.split(".")[1]: trimesh.load(path) for path in folder.glob("*.stl")}


def assert_solids(solids, volume):
    assert {name for name, own in solids.items() if not own.is_volume} == set()
    assert sum(own.volume for own in solids.values()) == pytest.approx(volume, 0.02)


@pytest.mark.parametrize("kind", ["glb", "fbx"])
def test_wheels_hang_on_the_body_and_turn_on_their_axles_in_the_shapes_own_space(tmp_path, kind):
    add_cube("body")  # its name is taken in the open file
    write_files(placed(cart(axles=2)), tmp_path / "a", [kind], splitting={"instances": True})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    importer = bpy.ops.import_scene.gltf if kind == "glb" else bpy.ops.import_scene.fbx
    importer(filepath=str(tmp_path / f"a.{kind}"))
    parents = {obj.name: obj.parent and obj.parent.name for obj in bpy.data.objects}
    assert parents == {"Toy": None, "body": "Toy", **dict.fromkeys(WHEELS, "body")}
    wheel = bpy.data.objects["wheel.front.L"]
    assert wheel.matrix_world.translation[1:] == pytest.approx((-0.7, -0.25), abs=1e-4)
    spokes = positions(wheel.data) @ np.array(wheel.matrix_world.to_3x3()).T
    radii = np.linalg.norm(spokes[:, 1:], axis=1)
    assert radii.max() == pytest.approx(0.2, 1e-3)
    assert wheel.matrix_world.translation.x > 0.4


def test_a_shape_that_was_modelled_askew_is_named_like_its_peers(tmp_path):
    toy, askew = cart(axles=2), Rotation.from_rotvec((0.4, 0.3, 2.4))
    obj = labelled(
        add_mesh("Toy", askew.apply(toy.mesh.vertices), toy.mesh.triangles), toy.truth, PARTS
    )
    write_files(obj, tmp_path / "a", ["glb"], None, {"instances": True}, askew.inv().as_matrix())
    x, z, y = trimesh.load(tmp_path / "a.glb").graph["wheel.front.L"][0][:3, 3]  # glTF has Y up
    assert askew.inv().apply((x, -y, z)) == pytest.approx((0.51, -0.7, -0.25), abs=0.02)


def test_trimesh_reads_the_same_hierarchy(tmp_path):
    write_files(placed(cart(axles=2)), tmp_path / "a", ["glb"], splitting={"instances": True})
    parents = trimesh.load(tmp_path / "a.glb").graph.transforms.parents
    assert {parents[name] for name in WHEELS} == {"body"} and parents["body"] == "Toy"


@pytest.mark.parametrize("seed", range(4))
def test_the_parts_of_a_solid_are_solids_that_add_up_to_it(tmp_path, seed):
    toy, random = totem(), np.random.default_rng(seed)
    toy.truth[random.integers(len(toy.truth), size=4 * seed)] = toy.truth.max()  # crumbs
    whole = trimesh.Trimesh(toy.mesh.vertices, toy.mesh.triangles)
    written = write_files(placed(toy), tmp_path / "a", ["stl"], splitting=SOLIDS)
    solids = solids_in(tmp_path)
    assert solids.keys() == {"body", "horn_L", "horn_R"} and not written.notes
    assert_solids(solids, abs(whole.volume))
    assert [own.body_count for own in solids.values()] == [1] * 3


def test_a_3mf_has_named_coloured_solids_in_their_places_in_millimetres(tmp_path):
    toy = totem()
    bpy.context.scene.unit_settings.scale_length = 0.01
    write_files(placed(toy), tmp_path / "a", ["3mf"], splitting=SOLIDS)
    model = lib3mf.get_wrapper().CreateModel()
    reader = model.QueryReader("3mf")
    reader.SetStrictModeActive(True)
    reader.ReadFromFile(str(tmp_path / "a.3mf"))
    assert model.GetUnit() == lib3mf.ModelUnit.MilliMeter
    objects, points, colours = model.GetMeshObjects(), {}, set()
    while objects.MoveNext():
        mesh = objects.GetCurrentMeshObject()
        assert mesh.IsManifoldAndOriented()
        points[mesh.GetName()] = np.array([v.Coordinates[:] for v in mesh.GetVertices()])
        group, number, _ = mesh.GetObjectLevelProperty()
        colours.add(model.GetBaseMaterialGroupByID(group).GetDisplayColor(number).Red)
    assert points.keys() == {"body", "horn.L", "horn.R"} and len(colours) == 2
    assert points["horn.L"][:, 0].max() == pytest.approx(10 * toy.mesh.vertices[:, 0].max(), 1e-4)


@pytest.mark.parametrize("inlay", [0, 0.1])
def test_a_printed_part_becomes_an_inlay_or_is_named(tmp_path, inlay):
    cube = add_cube()
    cube.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    cube.modifiers["Finer"].levels = 2
    bpy.context.view_layer.objects.active = cube
    bpy.ops.object.modifier_apply(modifier="Finer")
    logo = [f.center.z > 0.99 and max(map(abs, f.center[:2])) < 0.5 for f in cube.data.polygons]
    shape = labelled(cube, logo, ("box", "logo"))
    written = write_files(shape, tmp_path / "a", ["stl"], splitting=SOLIDS | {"inlay": inlay})
    solids = solids_in(tmp_path)
    assert_solids(solids, 8)
    if inlay:
        assert solids["logo"].volume == pytest.approx(inlay, 0.02) and not written.notes
    else:
        assert "'logo'" in written.notes[0] and "inlay" in written.notes[0]


def test_a_band_around_a_ball_is_closed_on_both_sides(tmp_path):
    obj = ball()
    whole = trimesh.convex.convex_hull(positions(obj.data))
    shape = labelled(obj, np.digitize([f.center.z for f in obj.data.polygons], (-0.4, 0.4)), "abc")
    write_files(shape, tmp_path / "a", ["stl"], splitting={"closed": True})
    assert_solids(solids_in(tmp_path), whole.volume)
    assert len(solids_in(tmp_path)) == 3


def test_boxes_that_share_an_edge_are_one_sound_solid(tmp_path):
    first, second = add_cube(), add_cube("Other", (2, 2, 0))
    second.parent = first
    shape = labelled(first, [0] * 12)
    written = write_files(shape, tmp_path / "a", ["stl"], splitting={"closed": True})
    assert_solids(solids_in(tmp_path), 16)
    assert not written.notes


def test_a_sheet_cannot_be_closed_and_says_so(tmp_path):
    written = write_files(halved_grid()[1], tmp_path / "a", ["glb"], splitting={"closed": True})
    assert any("cannot be closed" in note and "Solidify" in note for note in written.notes)


def test_separated_solids_stand_where_the_model_stood():
    shape = placed(totem())
    before = np.array(
        [shape.objects[0].matrix_world @ v.co for v in shape.objects[0].data.vertices]
    )
    pieces = separate([shape], **SOLIDS)
    bpy.context.view_layer.update()
    after = np.array([obj.matrix_world @ v.co for obj in pieces for v in obj.data.vertices])
    np.testing.assert_allclose(np.ptp(after, axis=0), np.ptp(before, axis=0), atol=1e-4)
    np.testing.assert_allclose(after.min(axis=0), before.min(axis=0), atol=1e-4)
    assert all(2 * len(obj.data.edges) == len(obj.data.loops) for obj in pieces)
