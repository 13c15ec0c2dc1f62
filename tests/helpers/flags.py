"""Flags, whose left half is red and right half blue, and ways to look at their parts."""

import bpy
import numpy as np

from builders import BLUE, RED, add_grid, flat_material
from coseg_addon.scene.attributes import write_attribute
from coseg_addon.scene.shapes import find_shape
from coseg_addon.sidebar import session
from probes import read_result

SIDE = 8
IS_RIGHT = np.arange(SIDE * SIDE) % SIDE >= SIDE // 2
HALVES = np.where(IS_RIGHT, "right", "left").tolist()


def add_flags(count, seeded):
    bpy.context.scene.coseg.coverage = "EVERYTHING"
    materials = flat_material(RED, "left"), flat_material(BLUE, "right")
    names = [f"flag{number}" for number in range(count)]
    for number, name in enumerate(names):
        flag = add_grid(name, SIDE)
        flag.location.x = 2 * number
        for material in materials:
            flag.data.materials.append(material)
        write_attribute(flag.data, "material_index", "INT", "FACE", IS_RIGHT.astype(int))
        flag.select_set(True)
    bpy.context.view_layer.objects.active = bpy.data.objects[names[0]]
    bpy.context.view_layer.update()
    for name in names[:seeded]:
        seed(name, "left", face=4 * SIDE + 1)
        seed(name, "right", face=4 * SIDE + 6)
    return names


def centre(name, face):
    flag = bpy.data.objects[name]
    return flag.matrix_world @ flag.data.polygons[face].center


def seed(name, part, face):
    points = [{"name": "", "location": centre(name, face)}]
    bpy.ops.coseg.add_seed(shape=name, part=part, points=points)


def parts_of(name):
    """The part of each face, or None without a result."""
    result = read_result(find_shape(name))
    return result and np.array(result.parts)[result.faces].tolist()


def advance_until(condition):
    session.finish(until=condition)
    assert session.state.job, "the job ended first"
