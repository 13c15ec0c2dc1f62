import bmesh
import bpy
import numpy as np
import pytest

from builders import RED, add_grid, flat_material, snapshot
from coseg_addon.errors import CosegError
from coseg_addon.scene.annotations.seeds import add_seed
from coseg_addon.scene.attributes import (
    corner_faces,
    corner_vertices,
    positions,
    read_array,
    read_attribute,
    write_attribute,
)
from coseg_addon.scene.export.assign import (
    make_face_sets,
    make_materials,
    make_vertex_groups,
    select_part,
)
from coseg_addon.scene.export.labels import WouldOverwrite
from coseg_addon.scene.shapes import find_shape, shape_of
from exports import separate
from reads import read_annotation, read_shape
from scenes import ODD_NAMES, ball, halved_grid, labelled, normals, odd_cube

pytestmark = pytest.mark.usefixtures("blender")
RIGHT = np.arange(16) % 4 >= 2


def members(obj, name):
    index = obj.vertex_groups[name].index
    return {v.index: g.weight for v in obj.data.vertices for g in v.groups if g.group == index}


def world_triangles(shape):
    mesh = read_shape(shape, colour=False).mesh
    return sorted(map(tuple, mesh.vertices[mesh.triangles].mean(axis=1).round(4).tolist()))


def test_a_part_is_selected_on_every_shape_in_edit_mode():
    (first, a), (second, b) = halved_grid("A"), halved_grid("B")
    first.select_set(True)
    bpy.context.view_layer.objects.active = first
    bpy.ops.object.mode_set(mode="EDIT")
    assert select_part([a, b], "right") == 16
    assert bpy.context.mode == "EDIT_MESH"
    assert [face.select for face in bmesh.from_edit_mesh(first.data).faces] == RIGHT.tolist()
    assert [face.select for face in second.data.polygons] == RIGHT.tolist()
    assert [v.select for v in second.data.vertices] == [v.co.x >= 0.5 for v in second.data.vertices]
    select_part([b], "left", extend=True)
    assert all(face.select for face in second.data.polygons)


def test_shapes_without_parts_are_refused():
    with pytest.raises(CosegError, match="Segment it first"):
        separate([shape_of(add_grid())])


@pytest.mark.parametrize("custom_normals", [False, True])
def test_separated_parts_keep_everything(custom_normals):
    obj, rng = ball(), np.random.default_rng(0)
    mesh = obj.data
    obj.location, obj.scale = (1, 2, 3), (2, -1, 1)
    for name in "ab":
        mesh.materials.append(flat_material(RED, name))
    write_attribute(mesh, "material_index", "INT", "FACE", rng.integers(0, 2, len(mesh.polygons)))
    write_attribute(mesh, "vertex", "INT", "POINT", np.arange(len(mesh.vertices)))
    group, weights = obj.vertex_groups.new(name="bone"), rng.random(len(mesh.vertices))
    for vertex, weight in enumerate(weights):
        group.add([vertex], weight, "REPLACE")
    obj.shape_key_add(name="Basis")
    key, moved = obj.shape_key_add(name="Smile"), rng.random((len(weights), 3), np.float32)
    key.data.foreach_set("co", moved.ravel())
    key.value = 0.25
    if custom_normals:
        tilted = positions(mesh) + np.array([0.3, 0, 0])
        mesh.normals_split_custom_set_from_vertices(
            tilted / np.linalg.norm(tilted, axis=1)[:, None]
        )
    faces = np.digitize([face.center.z for face in mesh.polygons], (-0.5, 0.3))
    shape = labelled(obj, faces, ("low", "middle", "top"))
    seen, shading = world_triangles(shape), normals(mesh)

    pieces = sorted(separate([shape]), key=lambda piece: piece.name)

    assert [piece.name for piece in pieces] == ["Ball.low", "Ball.middle", "Ball.top"]
    for part, piece in enumerate(pieces):
        own, corners = piece.data, faces[corner_faces(mesh)] == part
        vertices = read_attribute(own, "vertex")
        assert (vertices[corner_vertices(own)] == corner_vertices(mesh)[corners]).all()
        assert len(vertices) == len(set(corner_vertices(own)))
        assert (read_attribute(own, "UVMap") == read_attribute(mesh, "UVMap")[corners]).all()
        np.testing.assert_allclose(normals(own), shading[corners], atol=2e-3)
        np.testing.assert_allclose(list(members(piece, "bone").values()), weights[vertices], 1e-6)
        smile = own.shape_keys.key_blocks["Smile"]
        offsets = read_array(smile.data, "co", np.float32, 3) - positions(own)
        np.testing.assert_allclose(offsets, (moved - positions(mesh))[vertices], atol=1e-5)
        slots = read_attribute(mesh, "material_index")[faces == part]
        assert [own.materials[f.material_index].name for f in own.polygons] == [
            "ab"[s] for s in slots
        ]
    assert not obj.users_scene and len(mesh.polygons) == len(faces)
    after = find_shape("Ball.parts")
    assert set(after.objects) == set(pieces)
    np.testing.assert_allclose(world_triangles(after), seen, atol=2e-4)


def test_the_pieces_have_no_coseg_data_and_no_loose_geometry():
    obj, shape = halved_grid()
    obj.data.vertices.add(1)
    add_seed(shape, "left", np.array([0.49, 0.5, 0]))
    pieces = separate([shape])
    assert not any(p.vertex_groups or p.data.color_attributes or p.data.keys() for p in pieces)
    assert [len(piece.data.vertices) for piece in pieces] == [15, 15]


def test_separating_from_edit_mode_selects_the_pieces():
    obj, shape = halved_grid()
    obj.select_set(True)
    bpy.context.view_layer.objects.active = obj
    bpy.ops.object.mode_set(mode="EDIT")
    pieces = separate([shape])
    assert bpy.context.mode == "OBJECT" and bpy.context.object == pieces[0]
    assert set(bpy.context.selected_objects) == set(pieces)


def test_mirrored_halves_that_disagree_are_separated_as_seen():
    obj = add_grid(side=2)
    obj.modifiers.new("Mirror", "MIRROR")
    shape = labelled(obj, [0] * 4 + [1] * 4)
    seen = world_triangles(shape)
    assert sorted(piece.name for piece in separate([shape])) == ["Grid.left", "Grid.right"]
    assert world_triangles(find_shape("Grid.parts")) == seen


def test_odd_names_give_distinct_objects_groups_and_materials():
    obj, shape = odd_cube()
    make_vertex_groups([shape])
    make_materials([shape])
    assert len(obj.vertex_groups) == len(set(obj.data.materials)) == len(ODD_NAMES)
    assert read_annotation(shape).parts == ()
    assert len({piece.name for piece in separate([shape])}) == len(ODD_NAMES)


def test_vertex_groups_avoid_the_user_s_groups_and_bones_and_are_refreshed():
    obj, shape = halved_grid()
    obj.vertex_groups.new(name="left").add([24], 0.5, "REPLACE")
    bpy.ops.object.armature_add()
    bpy.context.object.data.bones[0].name = "right"
    obj.modifiers.new("Armature", "ARMATURE").object = bpy.context.object
    make_vertex_groups([shape])
    assert members(obj, "left") == {24: 0.5}
    assert set(members(obj, "left.part")) == {v.index for v in obj.data.vertices if v.co.x <= 0.5}
    assert obj.vertex_groups.keys() == ["left", "left.part", "right.part"]
    assert obj.vertex_groups.active.name == "left"

    make_vertex_groups([labelled(obj, np.arange(16) > 0, ("left", "top"))])
    assert obj.vertex_groups.keys() == ["left", "left.part", "top"]
    assert set(members(obj, "left.part")) == {0, 1, 5, 6}


def test_face_sets_replace_coseg_s_own_but_the_user_s_only_when_asked():
    (first, a), (second, b) = halved_grid("A"), halved_grid("B")
    write_attribute(second.data, ".sculpt_face_set", "INT", "FACE", np.arange(16) + 1)
    before = snapshot()
    with pytest.raises(WouldOverwrite, match="face sets on 'B'"):
        make_face_sets([a, b])
    assert snapshot() == before
    make_face_sets([a, b], replace=True)
    assert (read_attribute(second.data, ".sculpt_face_set") == RIGHT + 1).all()
    make_face_sets([labelled(first, ~RIGHT)])
    assert (read_attribute(first.data, ".sculpt_face_set") == 2 - RIGHT).all()


def test_materials_are_shared_and_replace_the_user_s_only_when_asked():
    (first, a), (second, b) = halved_grid("A"), halved_grid("B")
    mine = flat_material(RED, "right")
    second.data.materials.append(mine)
    before = snapshot()
    with pytest.raises(WouldOverwrite, match="materials on 'B'"):
        make_materials([a, b])
    assert snapshot() == before
    make_materials([a, b], replace=True)
    make_materials([a, b])
    assert second.data.materials[:] == [mine, *first.data.materials]
    assert [face.material_index for face in second.data.polygons] == (RIGHT + 1).tolist()
    assert first.data.materials[0].name == "left"
