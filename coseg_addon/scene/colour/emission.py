"""Any material's base colour, by Cycles.

The diffuse colour pass is too dark, and black for metal and glass. So a copy of the material is
made to emit its base colour instead.
"""

import bpy
import numpy as np

from ...engine.colour import to_srgb
from ...engine.geometry.raster import bounds
from ..attributes import remove_attribute
from ..pieces import Piece
from ..storage.ownership import own_attributes
from ..temporary import Keep, temporary_data
from .cycles import bake_emission, emitting_material
from .materials import is_blank
from .shaders import Node, Socket, colour_input, colour_nodes, deciding_input, output_node, source


def emitting_copy(material: bpy.types.Material, keep: Keep) -> bpy.types.Material:
    copy = keep(material.copy())
    tree = copy.node_tree
    _own_groups(tree, {}, keep)
    for node in colour_nodes(copy):
        _emit(node)
    output = output_node(tree)
    output.target = "CYCLES"
    for link in [link for socket in output.inputs[1:] for link in socket.links]:
        tree.links.remove(link)  # volume and displacement
    return copy


def shade(
    piece: Piece, emitting: dict, chosen: np.ndarray, uv: np.ndarray, size: tuple[int, int]
) -> tuple[tuple[slice, slice], np.ndarray]:
    """Bake the piece's chosen triangles (n,) at (n, 3, 2) in an atlas of (width, height).

    `emitting` maps materials to their emitting copies. Returns the window of the atlas that the
    triangles span, and its sRGB colours.
    """
    low, high = bounds(uv * size)
    first = np.floor(low.min(axis=0)).clip(0, np.subtract(size, 1)).astype(int)
    extent = np.ceil(high.max(axis=0)).clip(first + 1, size).astype(int) - first
    with temporary_data() as keep:
        mesh = keep(piece.mesh.copy())
        for name in own_attributes(mesh):
            remove_attribute(mesh, name)
        blank = emitting_material(keep)[0]
        while len(mesh.materials) < len(piece.materials):
            mesh.materials.append(None)
        for slot in range(len(mesh.materials)):
            mesh.materials[slot] = emitting.get(piece.materials[slot], blank)
        obj = keep(bpy.data.objects.new("Coseg Bake", mesh))
        obj.matrix_world, obj.color = piece.matrix.T, piece.owner.color
        corner_uv = np.full((len(mesh.loops), 2), -1, np.float32)
        corner_uv[piece.corners[chosen]] = (uv * size - first) / extent
        linear = bake_emission(obj, corner_uv, *extent.tolist())
    left, top = first
    return np.s_[top : top + extent[1], left : left + extent[0]], to_srgb(linear)


def _own_groups(tree: bpy.types.NodeTree, copies: dict, keep: Keep) -> None:
    for node in tree.nodes:
        if node.type == "GROUP" and (group := node.node_tree):
            if group not in copies:
                copies[group] = keep(group.copy())
                _own_groups(copies[group], copies, keep)
            node.node_tree = copies[group]


def _emit(node: Node) -> None:
    tree = node.id_data
    if is_blank(node):
        _feed_from(None, node)
    elif deciding := deciding_input(node):
        _feed_from(source(deciding), node)
    elif colour := colour_input(node):
        emission = tree.nodes.new("ShaderNodeEmission")
        emission.inputs["Color"].default_value = colour.default_value
        if feed := source(colour):
            tree.links.new(feed, emission.inputs["Color"])
        _feed_from(emission.outputs[0], node)


def _feed_from(feed: Socket | None, replaced: Node) -> None:
    """Whatever the node fed now takes `feed`, or its own default value."""
    links = replaced.id_data.links
    for link in [link for output in replaced.outputs for link in output.links]:
        target = link.to_socket
        links.remove(link)
        if feed is not None:
            links.new(feed, target)
