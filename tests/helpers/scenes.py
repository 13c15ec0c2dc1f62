"""Small labelled shapes in Blender, and ways to measure what is made of them."""

from collections import Counter

import bpy
import numpy as np

from builders import add_cube, add_grid, add_image, image_material
from coseg_addon import engine
from coseg_addon.parts import part_colours
from coseg_addon.scene.attributes import read_array
from coseg_addon.scene.export.labels import Detail
from coseg_addon.scene.results.faces import write_result
from coseg_addon.scene.shapes import shape_of
from plates import ideal_result, printed, star, texel_centres
from reads import read_shape

ODD_NAMES = ("../a/b c", '<b>&"#\\', "ふた", "ラベル" * 12 + "1", "ラベル" * 12 + "2", "seed:x")


def labelled(obj, faces, parts=("left", "right")):
    shape = shape_of(obj)
    write_result(shape, np.array(faces), np.ones(len(faces)), parts, part_colours(parts))
    return shape


def halved_grid(name="Grid", side=4):
    obj = add_grid(name, side)
    return obj, labelled(obj, np.arange(side**2) % side >= side / 2)


def odd_cube():
    obj = add_cube()
    return obj, labelled(obj, range(6), ODD_NAMES)


def ball(name="Ball"):
    bpy.ops.mesh.primitive_uv_sphere_add(segments=12, ring_count=8)
    obj = bpy.context.object
    obj.name = name
    obj.data.shade_smooth()
    return obj


def logo_plate(side=1, size=512, truth=None, pixels=None):
    """A square of side x side quads with a printed logo; its cells have ideal labels."""
    truth = star(*texel_centres(size)).astype(int) if truth is None else truth
    obj = add_grid("Plate", side)
    obj.data.materials.append(
        image_material(add_image(printed(truth > 0) if pixels is None else pixels))
    )
    return obj, truth


def detailed(obj, truth, parts=("plate", "logo")):
    """Store a result in which each cell has most of its texels' part in `truth`."""
    analysed = engine.analyse(read_shape(shape_of(obj)).mesh)
    result = ideal_result(analysed, truth)
    return labelled(obj, result.faces, parts), Detail(analysed, result, parts)


def normals(mesh):
    return read_array(mesh.corner_normals, "vector", np.float32, 3)


def open_edge_length(mesh):
    uses = Counter(loop.edge_index for loop in mesh.loops)
    ends = (mesh.edges[edge].vertices for edge, count in uses.items() if count == 1)
    return sum((mesh.vertices[a].co - mesh.vertices[b].co).length for a, b in ends)
