"""Modifiers, instances and the rest: what is read, and where results go."""

import bmesh
import bpy
import numpy as np
import pytest

from builders import GREEN, RED, add_cube, add_grid, flat_material
from coseg_addon.errors import CosegError
from coseg_addon.scene.annotations.seeds import add_seed
from coseg_addon.scene.results.faces import result_objects, stored_result, write_result
from coseg_addon.scene.shapes import find_shape, group_shapes, shape_of
from coseg_addon.scene.storage.copies import COLLECTION
from probes import assert_colours, face_centres, mesh_of, read_result, run, seeds_of, write_by_rule
from reads import read_shape

TOP = [0, 0, 0, 0, 0, 1]


def add_empty(name="Empty"):
    empty = bpy.data.objects.new(name, None)
    bpy.context.scene.collection.objects.link(empty)
    return empty


def linked_duplicate(obj, location):
    twin = obj.copy()
    twin.location = location
    bpy.context.scene.collection.objects.link(twin)
    return twin


def mirrored_cube():
    cube = add_cube()
    cube.data.transform([(1, 0, 0, 0), (0, 1, 0, 0), (0, 0, 1, 0), (2, 0, 0, 1)])
    cube.modifiers.new("Mirror", "MIRROR")
    return cube


def add_nodes(obj, kind):
    """A Geometry Nodes modifier whose output is that of one new node."""
    tree = bpy.data.node_groups.new("Nodes", "GeometryNodeTree")
    for side in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=side, socket_type="NodeSocketGeometry")
    node = tree.nodes.new(f"GeometryNode{kind}")
    if node.inputs[0].type == "GEOMETRY":
        tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], node.inputs[0])
    tree.links.new(node.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    obj.modifiers.new("Nodes", "NODES").node_group = tree
    return node


def assert_on_original(obj, rule, expected):
    assert write_by_rule(obj, rule) == []
    assert stored_result(obj.data).faces.tolist() == expected
    assert COLLECTION not in bpy.data.collections


def assert_on_copy(obj, rule):
    before = face_centres(mesh_of(obj))
    (note,) = write_by_rule(obj, rule)
    (copy,) = result_objects(shape_of(obj))
    assert obj.name in note
    assert copy != obj
    assert not copy.users_scene
    bpy.context.view_layer.update()
    centres = np.array([obj.matrix_world @ face.center for face in copy.data.polygons])
    np.testing.assert_allclose(centres, before, atol=0.05)
    assert stored_result(copy.data).faces.tolist() == rule(*before.T).tolist()
    assert read_result(shape_of(obj)).faces.tolist() == rule(*before.T).tolist()
    assert mesh_of(obj).face_count == len(before), "the copy is no part of the shape"


def test_a_parent_with_its_children_is_one_shape():
    car, other = add_empty("Car"), add_cube("Other")
    wheel, body, cutter = (
        add_cube(n, (3 * i, 0, 0)) for i, n in enumerate(["Wheel", "Body", "Cut"])
    )
    body.parent, wheel.parent, cutter.parent = car, body, body
    cutter.hide_render = True
    add_empty("Nothing")
    assert [shape.name for shape in group_shapes(bpy.data.objects)] == ["Car", "Other"]
    assert group_shapes([wheel]) == [find_shape("Car")]
    assert find_shape("Wheel") is None
    assert shape_of(other).objects == (other,)
    assert read_shape(shape_of(wheel)).first_faces == (("Body", 0), ("Wheel", 6))


def test_many_objects_in_one_model_each_get_their_faces():
    root = add_empty()
    cubes = [add_cube(f"Cube {i:02}", (0, 0, 3 * i)) for i in range(40)]
    for cube in cubes:
        cube.parent = root
    write_by_rule(root, lambda x, y, z: z > 60.5)
    labels = [stored_result(cube.data).faces.tolist() for cube in cubes]
    assert labels == [[0] * 6] * 20 + [TOP] + [[1] * 6] * 19


def test_subdivided_faces_vote_for_their_original():
    cube = add_cube()
    cube.modifiers.new("Smooth", "SUBSURF").levels = 2
    assert mesh_of(cube).face_count == 96
    assert_on_original(cube, lambda x, y, z: z > 0.3, TOP)


def test_mirrored_halves_that_agree_go_on_the_original():
    assert_on_original(mirrored_cube(), lambda x, y, z: z > 0.9, TOP)


def test_mirrored_halves_that_disagree_go_on_a_copy_until_they_agree():
    cube = mirrored_cube()
    write_by_rule(cube, lambda x, y, z: z > 0.9)
    assert_on_copy(cube, lambda x, y, z: x > 0)
    assert stored_result(cube.data) is None
    assert_on_original(cube, lambda x, y, z: z > 0.9, TOP)


def test_seeds_on_either_mirrored_half_name_it():
    cube = mirrored_cube()
    add_seed(shape_of(cube), "left", (-2, 0, 1))
    add_seed(shape_of(cube), "right", (2, 0, 1))
    assert run(cube).tolist() == ["right"] * 6 + ["left"] * 6


def test_arrayed_copies_that_disagree():
    cube = add_cube(location=(0, 5, 0))
    cube.modifiers.new("Array", "ARRAY").relative_offset_displace = (2, 0, 0)
    assert_on_copy(cube, lambda x, y, z: x > 2)


def test_a_remeshed_object_gets_a_copy_that_follows_its_changes():
    cube = add_cube()
    remesh = cube.modifiers.new("Remesh", "REMESH")
    remesh.mode = "BLOCKS"
    for remesh.octree_depth in (2, 3):
        assert_on_copy(cube, lambda x, y, z: z > 0.1)
    assert len(bpy.data.objects) == len(bpy.data.meshes) == 2


def test_geometry_nodes_that_keep_faces():
    cube = add_cube()
    add_nodes(cube, "SubdivideMesh")
    assert mesh_of(cube).face_count == 24
    assert_on_original(cube, lambda x, y, z: z > 0.9, TOP)


def test_geometry_nodes_that_make_new_faces():
    cube = add_cube()
    add_nodes(cube, "MeshIcoSphere")
    assert_on_copy(cube, lambda x, y, z: z > 0.01)


def test_geometry_nodes_instances():
    grid = add_grid(side=1)
    node = add_nodes(grid, "InstanceOnPoints")
    tree = node.id_data
    cube, paint = tree.nodes.new("GeometryNodeMeshCube"), tree.nodes.new("GeometryNodeSetMaterial")
    cube.inputs["Size"].default_value = (0.5,) * 3
    paint.inputs["Material"].default_value = flat_material(GREEN)
    tree.links.new(cube.outputs[0], paint.inputs[0])
    tree.links.new(paint.outputs[0], node.inputs["Instance"])
    assert mesh_of(grid).face_count == 24
    assert_colours(mesh_of(grid), (1, 1, 0.25), GREEN)
    assert_on_copy(grid, lambda x, y, z: x > 0.5)


def test_collection_instances_hold_seeds_and_results_on_their_copy():
    kit = bpy.data.collections.new("Kit")
    for name, x, colour in (("Left", -2, RED), ("Right", 2, GREEN)):
        cube = add_cube(name, (x, 0, 0))
        cube.data.materials.append(flat_material(colour))
        bpy.context.scene.collection.objects.unlink(cube)
        kit.objects.link(cube)
    empty = add_empty()
    empty.instance_type, empty.instance_collection, empty.location = "COLLECTION", kit, (0, 0, 5)
    assert_colours(mesh_of(empty), [(-2, 0, 6), (2, 0, 6)], [RED, GREEN])
    add_seed(shape_of(empty), "left", (-2, 0, 6))
    add_seed(shape_of(empty), "right", (2, 0, 6))
    assert (run(empty) == "right").tolist() == (face_centres(mesh_of(empty))[:, 0] > 0).tolist()
    assert not any(cube.vertex_groups or stored_result(cube.data) for cube in kit.objects)


def test_children_instanced_on_vertices_are_read_once_each():
    grid, cube = add_grid(side=1), add_cube()
    cube.parent, grid.instance_type = grid, "VERTS"
    assert mesh_of(grid).face_count == 1 + 4 * 6


def test_text_is_read_as_its_surface():
    text = bpy.data.objects.new("Text", bpy.data.curves.new("Text", "FONT"))
    text.data.body = "II"
    bpy.context.scene.collection.objects.link(text)
    middle = face_centres(mesh_of(text))[:, 0].mean()
    assert_on_copy(text, lambda x, y, z: x > middle)


def test_armatures_and_shape_keys_are_applied_and_seeds_follow():
    rig = bpy.data.objects.new("Rig", bpy.data.armatures.new("Rig"))
    bpy.context.scene.collection.objects.link(rig)
    bpy.context.view_layer.objects.active = rig
    bpy.ops.object.mode_set(mode="EDIT")
    rig.data.edit_bones.new("Bone").tail = (0, 1, 0)
    bpy.ops.object.mode_set(mode="POSE")
    cube = add_cube()
    cube.parent = cube.modifiers.new("Skin", "ARMATURE").object = rig
    cube.vertex_groups.new(name="Bone").add(range(8), 1, "REPLACE")
    cube.shape_key_add()
    taller = cube.shape_key_add()
    for point in taller.data:
        point.co.z *= 2
    taller.value = 0
    add_seed(shape_of(cube), "top", (0.3, 0.2, 1))

    rig.pose.bones["Bone"].location.x, taller.value = 5, 1
    np.testing.assert_allclose(mesh_of(cube).vertices.max(axis=0), (6, 1, 2))
    np.testing.assert_allclose(seeds_of(cube)[0][1], [(5.3, 0.2, 2)], atol=1e-5)
    assert_on_original(cube, lambda x, y, z: z > 1.9, TOP)


@pytest.mark.parametrize("one_shape", [True, False])
def test_a_shared_mesh_holds_what_its_users_agree_on(one_shape):
    first = add_cube()
    second = linked_duplicate(first, (5, 0, 0))
    second.parent = first if one_shape else None
    for obj in (first, second):
        assert_on_original(obj, lambda x, y, z: z > 0.9, TOP)

    notes = [write_by_rule(obj, lambda x, y, z: x > 2) for obj in (first, second)]
    assert notes[1]
    found = [read_result(shape).faces.tolist() for shape in group_shapes([first, second])]
    assert np.ravel(found).tolist() == [0] * 6 + [1] * 6


def test_a_click_on_a_shared_mesh_is_for_the_object_clicked():
    first = add_cube()
    second = linked_duplicate(first, (5, 0, 0))
    add_seed(shape_of(first), "a", (0, 0, 1))
    add_seed(shape_of(second), "b", (5, 0, 1))
    assert [[part for part, _ in seeds_of(obj)] for obj in (first, second)] == [["a"], ["b"]]


def test_negative_scale_keeps_normals_pointing_out():
    cube = add_cube()
    cube.scale = (1, 1, -1)
    mesh = mesh_of(cube)
    a, b, c = mesh.vertices[mesh.triangles.T]
    assert ((np.cross(b - a, c - a) * a).sum(axis=1) > 0).all()
    assert_on_original(cube, lambda x, y, z: z < -0.9, TOP)


def test_linked_objects_get_a_copy(tmp_path):
    bpy.data.libraries.write(str(tmp_path / "library.blend"), {add_cube(location=(4, 0, 0))})
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    with bpy.data.libraries.load(str(tmp_path / "library.blend"), link=True) as (_, wanted):
        wanted.objects = ["Cube"]
    (cube,) = wanted.objects
    bpy.context.scene.collection.objects.link(cube)
    add_seed(shape_of(cube), "top", (4, 0, 1))
    assert_on_copy(cube, lambda x, y, z: z > 0.9)
    assert find_shape(shape_of(cube).name).objects == (cube,)
    np.testing.assert_allclose(seeds_of(cube)[0][1], [(4, 0, 1)], atol=1e-6)
    assert not cube.vertex_groups


@pytest.mark.parametrize("how", ["eye", "disabled", "excluded"])
def test_hidden_objects_are_read_with_their_modifiers(how):
    cube = mirrored_cube()
    cube.location.z = 10
    if how == "excluded":
        collection = bpy.data.collections.new("Away")
        bpy.context.scene.collection.children.link(collection)
        bpy.context.scene.collection.objects.unlink(cube)
        collection.objects.link(cube)
        bpy.context.view_layer.layer_collection.children["Away"].exclude = True
    elif how == "eye":
        cube.hide_set(True)
    else:
        cube.hide_viewport = True
    np.testing.assert_allclose(mesh_of(cube).vertices.min(axis=0), (-3, -1, 9))
    assert_on_original(cube, lambda x, y, z: z > 10.9, TOP)
    assert not cube.visible_get()


@pytest.mark.parametrize("make", [add_cube, mirrored_cube])
def test_edit_mode_is_read_as_edited_and_left_as_it_was(make):
    cube, bystander = make(), add_grid()
    bpy.context.view_layer.objects.active = cube
    bpy.ops.object.mode_set(mode="EDIT")
    bystander.select_set(True)
    edited = bmesh.from_edit_mesh(cube.data)
    edited.faces.remove(next(iter(edited.faces)))
    write_by_rule(cube, lambda x, y, z: z > 0.9)
    assert (cube.mode, bystander.mode, bystander.select_get()) == ("EDIT", "OBJECT", True)
    assert read_result(shape_of(cube)).faces[:5].tolist() == TOP[1:]
    bpy.ops.object.mode_set(mode="OBJECT")
    assert stored_result(cube.data).faces.tolist() == TOP[1:]


def test_a_result_for_other_faces_is_refused():
    with pytest.raises(CosegError, match=r"^Cube: it now has 6 faces, but its result is for 2"):
        write_result(shape_of(add_cube()), np.zeros(2), np.zeros(2), ["a"], [RED])


def test_writing_does_not_interrupt_the_editing_of_another_shape():
    cube, other = add_cube(), add_grid()
    bpy.context.view_layer.objects.active = other
    bpy.ops.object.mode_set(mode="EDIT")
    edited = bmesh.from_edit_mesh(other.data)
    assert_on_original(cube, lambda x, y, z: z > 0.9, TOP)
    assert edited.is_valid
