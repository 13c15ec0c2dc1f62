import json
import struct

import bpy
import numpy as np
import pytest

from builders import RED, add_cube, add_grid, add_image, flat_material, image_material, snapshot
from coseg_addon.errors import CosegError
from coseg_addon.scene import temporary
from coseg_addon.scene.attributes import corner_vertices, positions, read_attribute, write_attribute
from coseg_addon.scene.export.labels import WouldOverwrite
from coseg_addon.scene.files.names import safe_names
from coseg_addon.scene.formats import FILE_EXPORTS
from coseg_addon.scene.shapes import shape_of
from exports import write_files
from reads import read_shape
from scenes import ODD_NAMES, ball, detailed, halved_grid, labelled, logo_plate, normals, odd_cube

pytestmark = pytest.mark.usefixtures("blender")


def read_back(path):
    """The objects that Blender's own importer makes in an empty file, by name."""
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    if path.suffix == ".glb":
        bpy.ops.import_scene.gltf(filepath=str(path))
    elif path.suffix == ".obj":
        bpy.ops.wm.obj_import(filepath=str(path), use_split_groups=True)
    else:
        bpy.ops.wm.ply_import(filepath=str(path))
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.object.parent_clear(type="CLEAR_KEEP_TRANSFORM")
    bpy.ops.object.transform_apply()
    return {obj.name: obj for obj in bpy.data.objects if obj.type == "MESH"}


def glb_document(path):
    data = path.read_bytes()
    total, length = struct.unpack_from("<II", data, 8)
    assert total == len(data) and length % 4 == 0
    return json.loads(data[20 : 20 + length])


def area(obj):
    return sum(face.area for face in obj.data.polygons)


def colours_and_places(obj):
    mesh = read_shape(shape_of(obj)).mesh
    triangles = np.arange(len(mesh.triangles))
    colours = mesh.colours_at(triangles, np.full((len(triangles), 3), 1 / 3))
    return colours, mesh.vertices[mesh.triangles].mean(axis=1)


@pytest.mark.parametrize("kind", ["glb", "obj"])
def test_a_part_across_objects_is_one_node_in_the_shapes_own_space(tmp_path, kind):
    body, wheel = add_cube("Body", (0, 0, 5)), add_cube("Wheel", (4, 0, 0))
    wheel.parent = body
    wheel.modifiers.new("Array", "ARRAY").relative_offset_displace = (2, 0, 0)
    shape = labelled(body, [0, 0, 0, 0, 0, 1] * 3, ("side", "top"))
    write_files(shape, tmp_path / "car", [kind])
    objects = read_back(tmp_path / f"car.{kind}")
    assert {name: round(area(obj)) for name, obj in objects.items()} == {"side": 60, "top": 12}
    top = positions(objects["top"].data)
    np.testing.assert_allclose([top.min(axis=0), top.max(axis=0)], [(-1, -1, 1), (9, 1, 1)], 1e-5)
    assert objects["side"].data.materials[0] != objects["top"].data.materials[0]


@pytest.mark.parametrize("kind", ["glb", "obj"])
@pytest.mark.parametrize("image", ["packed", "file", "painted"])
def test_textures_uvs_and_flat_materials_survive(tmp_path, kind, image):
    obj, texture = add_grid(), add_image()
    if image == "file":
        texture.save(filepath=str(tmp_path / "my texture.png"))
        texture = bpy.data.images.load(str(tmp_path / "my texture.png"))
    elif image == "painted":
        texture.pixels[:] = 1 - np.array(texture.pixels) * np.tile([1, 1, 1, 0], 64 * 64)
    obj.data.materials.append(image_material(texture))
    obj.data.materials.append(flat_material((0.1, 0.5, 0.9)))
    write_attribute(obj.data, "material_index", "INT", "FACE", np.arange(16) >= 12)
    shape = labelled(obj, np.arange(16) % 4 >= 2)
    colours, places = colours_and_places(obj)
    write_files(shape, tmp_path / "out" / "my grid", [kind])
    for piece in read_back(tmp_path / "out" / f"my grid.{kind}").values():
        assert not piece.data.color_attributes
        found, at = colours_and_places(piece)
        nearest = np.linalg.norm(at[:, None] - places, axis=2).argmin(axis=1)
        np.testing.assert_allclose(found, colours[nearest], atol=0.02)


@pytest.mark.parametrize("kind", ["glb", "obj"])
def test_mirrored_smooth_shapes_face_outwards_with_no_seam(tmp_path, kind):
    obj = ball()
    obj.scale = (-2, 1, 1)
    shape = labelled(obj, [face.center.z > 0.3 for face in obj.data.polygons])
    write_files(shape, tmp_path / "ball", [kind])
    for piece in read_back(tmp_path / f"ball.{kind}").values():
        mesh = piece.data
        assert all(face.normal.dot(face.center) > 0 for face in mesh.polygons)
        true = positions(mesh)[corner_vertices(mesh)] / (4, 1, 1)
        assert ((normals(mesh) * true).sum(axis=1) / np.linalg.norm(true, axis=1)).min() > 0.998


@pytest.mark.parametrize("kind", ["glb", "obj"])
def test_the_user_s_vertex_colours_are_kept(tmp_path, kind):
    obj = add_grid()
    layer = obj.data.color_attributes.new("Scan", "FLOAT_COLOR", "POINT")
    layer.data.foreach_set("color", [*RED, 1] * 25)
    shape = labelled(obj, np.arange(16) % 2)
    write_files(shape, tmp_path / "a", [kind])
    for piece in read_back(tmp_path / f"a.{kind}").values():
        (name,) = piece.data.color_attributes.keys()
        assert np.abs(read_attribute(piece.data, name)[:, :3] - RED).max() < 0.01
        assert all(len(set(m.diffuse_color[:3])) == 1 for m in piece.data.materials)


def test_odd_names_are_whole_in_glb_and_ply_and_distinct_in_obj(tmp_path):
    write_files(odd_cube()[1], tmp_path / "立方 体", ["glb", "obj", "ply"])
    nodes = glb_document(tmp_path / "立方 体.glb")["nodes"]
    assert {node["name"] for node in nodes} == {"Cube", *ODD_NAMES}
    header = (tmp_path / "立方 体.ply").read_bytes().split(b"end_header")[0].decode("ascii")
    comments = [line for line in header.splitlines() if line.startswith("comment part")]
    assert tuple(json.loads(line.split(" ", 3)[3]) for line in comments) == ODD_NAMES
    groups = read_back(tmp_path / "立方 体.obj")
    assert sorted(groups) == sorted(safe_names(ODD_NAMES))
    assert all(len(obj.data.polygons) == 1 for obj in groups.values())


def test_ply_splits_faces_that_are_too_large_for_importers(tmp_path):
    bpy.ops.mesh.primitive_circle_add(vertices=300, fill_type="NGON")
    write_files(labelled(bpy.context.object, [1]), tmp_path / "a", ["ply"])
    disc = read_back(tmp_path / "a.ply")["a"]
    assert area(disc) == pytest.approx(np.pi, 1e-3)
    assert set(read_attribute(disc.data, "part")) == {1}


def test_ply_keeps_the_faces_in_order_with_crisp_parts(tmp_path):
    bpy.ops.mesh.primitive_cylinder_add(vertices=5)
    obj = bpy.context.object
    faces = np.random.default_rng(0).integers(0, 2, 7)
    centres = [face.center[:] for face in obj.data.polygons]
    write_files(labelled(obj, faces), tmp_path / "a", ["ply"])
    mesh = read_back(tmp_path / "a.ply")["a"].data
    np.testing.assert_allclose([face.center[:] for face in mesh.polygons], centres, atol=1e-5)
    parts = read_attribute(mesh, "part")
    assert [set(parts[list(face.vertices)]) for face in mesh.polygons] == [{f} for f in faces]
    assert len(np.unique(np.c_[parts, read_attribute(mesh, "Col")], axis=0)) == 2


@pytest.mark.parametrize("kind", ["glb", "obj"])
def test_a_cut_export_has_the_logo_as_a_part(tmp_path, kind):
    obj, truth = logo_plate(size=256)
    obj.modifiers.new("Triangulate", "TRIANGULATE")
    shape, detail = detailed(obj, truth)
    write_files(shape, tmp_path / "a", [kind], detail, cut=True)
    assert len(obj.data.polygons) == 1
    assert area(read_back(tmp_path / f"a.{kind}")["logo"]) == pytest.approx(truth.mean(), 0.01)


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT", "SCULPT"])
def test_the_scene_is_as_it_was_after_success_and_failure(tmp_path, mode):
    obj, truth = logo_plate(size=256)
    shape, detail = detailed(obj, truth)
    add_cube("Bystander").select_set(True)
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode=mode)
    before = snapshot()
    write_files(shape, tmp_path / "a", FILE_EXPORTS, detail, cut=True)
    assert snapshot() == before
    assert {n["name"] for n in glb_document(tmp_path / "a.glb")["nodes"]} == {
        "Plate",
        "plate",
        "logo",
    }
    with pytest.raises(CosegError, match=r"^Plate: cannot write"):
        write_files(shape, tmp_path / ("a" * 245), ["ply", "obj", "masks"], detail)
    assert snapshot() == before
    assert not list(tmp_path.glob("aa*")) and not list(tmp_path.glob(".*"))


def test_linked_objects_take_no_data_block_each_and_keep_their_materials(tmp_path, monkeypatch):
    """Blender goes through every object in the file for each mesh that is removed."""
    root = add_cube()
    root.data.materials.append(None)
    for number in range(1, 30):
        child = bpy.data.objects.new("Child", root.data)
        child.parent, child.location.x = root, 3 * number
        bpy.context.scene.collection.objects.link(child)
    child.material_slots[0].link = "OBJECT"
    child.material_slots[0].material = flat_material(RED, "Last")
    bpy.context.view_layer.update()
    shape, removed, remove = labelled(root, np.arange(180) % 2), [], temporary.remove_blocks
    monkeypatch.setattr(temporary, "remove_blocks", lambda b: (removed.extend(b), remove(b)))
    before = snapshot()
    write_files(shape, tmp_path / "a", ["glb"])
    assert 0 < len(removed) < 20
    assert snapshot() == before
    last = [
        face.center.x
        for obj in read_back(tmp_path / "a.glb").values()
        for face in obj.data.polygons
        if (material := obj.data.materials[face.material_index]) and material.name == "Last"
    ]
    assert len(last) == 12 and 85.9 < min(last) < max(last) < 88.1


def test_an_existing_file_stops_everything_unless_it_may_be_replaced(tmp_path):
    shape, mine = halved_grid()[1], tmp_path / "a.mtl"
    mine.write_text("mine")
    with pytest.raises(WouldOverwrite, match=r"a\.mtl"):
        write_files(shape, tmp_path / "a", ["obj", "ply"])
    assert list(tmp_path.iterdir()) == [mine] and mine.read_text() == "mine"
    write_files(shape, tmp_path / "a", ["obj"], overwrite=True)
    assert mine.read_text().startswith("newmtl left")


def test_a_missing_image_is_reported(tmp_path):
    obj, shape = halved_grid()
    image = bpy.data.images.new("Lost", 4, 4)
    image.source, image.filepath = "FILE", str(tmp_path / "lost.png")
    obj.data.materials.append(image_material(image))
    written = write_files(shape, tmp_path / "a", ["obj", "glb", "idmap"], size=8)
    assert "'Lost'" in written.notes[0] and "map_Kd" not in (tmp_path / "a.mtl").read_text()


def test_a_disabled_gltf_exporter_is_named(tmp_path):
    bpy.ops.preferences.addon_disable(module="io_scene_gltf2")
    try:
        with pytest.raises(CosegError, match="glTF add-on"):
            write_files(halved_grid()[1], tmp_path / "a", ["glb"])
    finally:
        bpy.ops.preferences.addon_enable(module="io_scene_gltf2")


def test_bad_requests_are_refused(tmp_path):
    with pytest.raises(CosegError, match=r"^Cube: .*Segment it first"):
        write_files(shape_of(add_cube()), tmp_path / "a", ["ply"])
    with pytest.raises(CosegError, match="no format 'dae'"):
        write_files(halved_grid()[1], tmp_path / "a", ["dae"])
