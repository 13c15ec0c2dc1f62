"""Which point of which triangle lies under each texel, by Blender's own rasteriser."""

from itertools import product

import bpy
import numpy as np

from .attributes import build_mesh, write_attribute
from .cycles import bake_emission, emitting_material
from .temporary import temporary_data

_TILE = 1024  # Cycles needs some 100 bytes a texel and 700 a triangle, so it gets a tile at a time


def rasterise(uv: np.ndarray, width: int, height: int) -> tuple[np.ndarray, np.ndarray]:
    """For triangles (T, 3, 2): (H, W) the one under each texel's centre, or -1, and (H, W, 2)
    the weights of its corners 1 and 2 there. Row 0 is v = 0. Later triangles hide earlier ones.
    """
    triangle = np.full((height, width), -1, np.int32)
    barycentric = np.zeros((height, width, 2), np.float32)
    size = np.array([width, height], np.float32)
    first, last = (bound * size - 0.5 for bound in bounds(uv))
    first, last = np.ceil(first - 0.01), np.floor(last + 0.01)  # the texel centres in each box
    has_centre = (first[:, 0] <= last[:, 0]) & (first[:, 1] <= last[:, 1])
    for top, left in product(range(0, height, _TILE), range(0, width, _TILE)):
        inside = has_centre & (last[:, 0] >= left) & (first[:, 0] < left + _TILE)
        chosen = np.flatnonzero(inside & (last[:, 1] >= top) & (first[:, 1] < top + _TILE))
        if not len(chosen):
            continue
        tile = np.s_[top : top + _TILE, left : left + _TILE]
        rows, columns = triangle[tile].shape
        baked = _bake_tile((uv[chosen] * size - (left, top)) / (columns, rows), columns, rows)
        triangle[tile] = np.append(-1, chosen)[np.rint(baked[..., 2]).astype(np.intp)]
        barycentric[tile] = baked[..., :2]
    return triangle, barycentric


def bounds(uv: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest of each triangle's three corners; much faster than `min(axis=1)`."""
    a, b, c = uv[:, 0], uv[:, 1], uv[:, 2]
    return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)


def signed_areas(uv: np.ndarray) -> np.ndarray:
    """(T,) of triangles (T, 3, 2); negative where mirrored."""
    first, second = uv[:, 1] - uv[:, 0], uv[:, 2] - uv[:, 0]
    return (first[:, 0] * second[:, 1] - first[:, 1] * second[:, 0]) / 2


def _bake_tile(uv: np.ndarray, width: int, height: int) -> np.ndarray:
    """All faces share one unit triangle, so position is barycentric; z is the face's number."""
    count = len(uv)
    with temporary_data() as keep:
        unit = np.array([(0, 0, 0), (1, 0, 0), (0, 1, 0)])
        mesh = keep(build_mesh("Coseg Bake", unit, np.tile([0, 1, 2], count), np.full(count, 3)))
        numbers = np.outer(np.arange(1, count + 1), (0, 0, 1))
        write_attribute(mesh, "number", "FLOAT_VECTOR", "FACE", numbers)

        material, colour = emitting_material(keep)
        nodes, links = material.node_tree.nodes, material.node_tree.links
        number, total = nodes.new("ShaderNodeAttribute"), nodes.new("ShaderNodeVectorMath")
        number.attribute_name = "number"
        links.new(nodes.new("ShaderNodeNewGeometry").outputs["Position"], total.inputs[0])
        links.new(number.outputs["Vector"], total.inputs[1])
        links.new(total.outputs["Vector"], colour)
        mesh.materials.append(material)
        obj = keep(bpy.data.objects.new("Coseg Bake", mesh))
        return bake_emission(obj, uv.reshape(-1, 2), width, height)
