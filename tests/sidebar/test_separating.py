"""Separate leaves the model looking as it did, once, and can be taken back."""

import bpy
import numpy as np
import pytest
from scipy.spatial import cKDTree

from builders import add_mesh, snapshot
from carts import PARTS, WHEEL, cart
from coseg_addon.scene.attributes import read_attribute, write_attribute
from scenes import labelled

WHEELS = {f"Cart.wheel.{row}.{side}" for row in ("front", "back") for side in "LR"}


@pytest.fixture
def car(settings):
    toy = cart(axles=2)
    obj = bpy.context.view_layer.objects.active = add_mesh(
        "Cart", toy.mesh.vertices, toy.mesh.triangles
    )
    obj.location = (3, 1, 0)
    obj.select_set(True)
    labelled(obj, toy.truth, PARTS)
    return obj


def rendered():
    bpy.context.view_layer.update()
    graph = bpy.context.evaluated_depsgraph_get()
    objects = [o.evaluated_get(graph) for o in bpy.context.scene.objects if o.type == "MESH"]
    shown = [obj for obj in objects if not obj.hide_render]
    centres = [obj.matrix_world @ face.center for obj in shown for face in obj.data.polygons]
    return np.reshape(centres, (-1, 3))


def assert_same(after, before):
    assert len(after) == len(before)
    assert not len(after) or cKDTree(before).query(after)[0].max() < 1e-4


def test_a_wheel_turns_without_wobbling(car):
    bpy.ops.coseg.separate(instances=True)
    assert set(bpy.context.scene.objects.keys()) == {"Cart.parts", "Cart.body", *WHEELS}
    wheel = bpy.data.objects["Cart.wheel.back.R"]
    assert (wheel.parent.name, wheel.parent.parent.name) == ("Cart.body", "Cart.parts")
    for angle in (0, 1, 2):
        wheel.rotation_euler.x = angle
        bpy.context.view_layer.update()
        points = np.array([wheel.matrix_world @ vertex.co for vertex in wheel.data.vertices])
        assert np.linalg.norm(points[:, 1:] - (1.7, -0.25), axis=1).max() == pytest.approx(
            0.2, 1e-3
        )


@pytest.mark.parametrize("modifier", ["ARRAY", "SIMPLE_DEFORM", "SUBSURF", "MIRROR"])
def test_modifiers_look_as_they_did(car, modifier):
    car.modifiers.new("", modifier)
    before = rendered()
    bpy.ops.coseg.separate(instances=True)
    assert_same(rendered(), before)


@pytest.mark.parametrize("moving", ["itself", "parent"])
def test_keyframed_motion_and_visibility_carry_over(car, moving):
    scene, mover = bpy.context.scene, car
    if moving == "parent":
        mover = car.parent = bpy.data.objects.new("Rig", None)
        scene.collection.objects.link(mover)
    for frame, hidden in ((1, False), (5, False), (9, True)):
        mover.location.z, mover.rotation_euler.z, car.hide_render = frame, frame / 9, hidden
        for obj, path in ((mover, "location"), (mover, "rotation_euler"), (car, "hide_render")):
            obj.keyframe_insert(path, frame=frame)

    def film():
        return [scene.frame_set(frame) or rendered() for frame in (9, 1, 3)]

    before = film()
    bpy.ops.coseg.separate(instances=True)
    for after, wanted in zip(film(), before, strict=True):
        assert_same(after, wanted)


def test_blenders_own_exporters_give_the_parts_once(car, tmp_path):
    faces = len(car.data.polygons)
    bpy.ops.coseg.separate()
    bpy.ops.export_scene.gltf(filepath=str(tmp_path / "a.glb"))
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.ops.import_scene.gltf(filepath=str(tmp_path / "a.glb"))
    assert sum(len(mesh.polygons) for mesh in bpy.data.meshes) == faces
    assert not any(mesh.color_attributes for mesh in bpy.data.meshes)


def test_the_originals_come_back_after_saving(car, tmp_path):
    lamp = bpy.data.objects.new("Lamp", None)
    bpy.context.scene.collection.objects.link(lamp)
    lamp.parent, lamp.location.z = car, 1
    before = snapshot()
    bpy.ops.coseg.separate(instances=True)
    assert lamp.matrix_world.translation[:] == pytest.approx((3, 1, 1))
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "a.blend"))
    bpy.ops.coseg.restore_originals()
    assert snapshot() == before


def test_instances_can_be_joined_and_split(car):
    def edit(kind, selected):
        write_attribute(car.data, ".select_poly", "BOOLEAN", "FACE", selected)
        bpy.ops.coseg.edit_instances(edit=kind)
        return len(set(read_attribute(car.data, "coseg_instance")))

    x, y, _ = np.transpose([face.center for face in car.data.polygons])
    axle = (read_attribute(car.data, "coseg_part") == WHEEL) & (y < 0)
    assert [edit("FIND", axle), edit("JOIN", axle)] == [5, 4]
    assert [edit("SPLIT", axle & (x > 0)), edit("JOIN", axle)] == [5, 4]
    bpy.ops.coseg.separate(instances=True)
    assert len(bpy.data.objects["Cart.wheel.front"].data.polygons) == axle.sum()


def test_closed_parts_keep_the_instances_that_the_user_joined(car):
    in_front = np.array([face.center.y < 0 for face in car.data.polygons])
    axle = (read_attribute(car.data, "coseg_part") == WHEEL) & in_front
    write_attribute(car.data, ".select_poly", "BOOLEAN", "FACE", axle)
    bpy.ops.coseg.edit_instances(edit="JOIN")
    bpy.ops.coseg.separate(instances=True, closed=True)
    wheels = {obj.name for obj in bpy.context.scene.objects if "wheel" in obj.name}
    assert wheels == {"Cart.wheel.front", "Cart.wheel.L", "Cart.wheel.R"}
