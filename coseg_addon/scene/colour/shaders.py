"""What the base colour of a node material is, whatever its shaders."""

from collections.abc import Iterator
from typing import TypeAlias

import bpy

Node: TypeAlias = bpy.types.Node
Socket: TypeAlias = bpy.types.NodeSocket

_INVISIBLE = ("BSDF_TRANSPARENT", "HOLDOUT")


def output_node(tree: bpy.types.NodeTree) -> Node:
    return tree.get_output_node("CYCLES") or tree.get_output_node("EEVEE")


def surface_input(material: bpy.types.Material | None) -> Socket | None:
    """None for an empty slot, or a material that has no working nodes."""
    if material is None or material.node_tree is None:
        return None
    if bpy.app.version < (5, 0) and not material.use_nodes:
        return None
    output = output_node(material.node_tree)
    return output.inputs["Surface"] if output and source(output.inputs["Surface"]) else None


def source(socket: Socket) -> Socket | None:
    """The output that feeds an input, looking through reroutes and muted nodes."""
    link = socket.links[0] if socket.is_linked else None
    if link is None or link.is_muted or not link.is_valid:
        return None
    node = link.from_node
    if node.type == "REROUTE":
        return source(node.inputs[0])
    if node.mute:
        through = [x.from_socket for x in node.internal_links if x.to_socket == link.from_socket]
        return source(through[0]) if through else None
    return link.from_socket


def colour_input(shader: Node) -> Socket | None:
    """The input that gives a shader node its colour; None for other nodes."""
    if shader.type == "GROUP" or not shader.outputs or shader.outputs[0].type != "SHADER":
        return None
    if shader.type == "BSDF_PRINCIPLED":
        base, strength = shader.inputs["Base Color"], shader.inputs["Emission Strength"]
        unlit = not base.is_linked and not any(base.default_value[:3]) and strength.default_value
        return shader.inputs["Emission Color"] if unlit else base
    return shader.inputs.get("Base Color") or shader.inputs.get("Color")


def deciding_input(node: Node) -> Socket | None:
    """The one shader that counts where others add only gloss, glow or transparency."""
    if node.type not in ("MIX_SHADER", "ADD_SHADER"):
        return None
    feeds = [(socket, source(socket)) for socket in node.inputs if socket.type == "SHADER"]
    shown = [
        (socket, feed.node) for socket, feed in feeds if feed and feed.node.type not in _INVISIBLE
    ]
    if node.type == "ADD_SHADER" and shown:
        return min(shown, key=lambda pair: pair[1].type in ("EMISSION", "BSDF_GLOSSY"))[0]
    return shown[0][0] if len(shown) == 1 else None


def colour_nodes(material: bpy.types.Material | None) -> list[Node]:
    """Every node that the base colour depends on, inside groups too, from the output back."""
    surface = surface_input(material)
    return list(_upstream(surface, set())) if surface else []


def _upstream(socket: Socket, seen: set[Node]) -> Iterator[Node]:
    feed = source(socket)
    if feed is None or feed.node in seen:
        return
    node = feed.node
    seen.add(node)
    yield node
    for following in followed_inputs(node):
        yield from _upstream(following, seen)


def followed_inputs(node: Node) -> list[Socket]:
    """The inputs that bear on the base colour; for a group, those of its output node too."""
    only = colour_input(node) or deciding_input(node)
    inputs = [only] if only else list(node.inputs)
    if node.type == "GROUP" and node.node_tree:
        outputs = [inner for inner in node.node_tree.nodes if inner.type == "GROUP_OUTPUT"]
        inputs += [socket for output in outputs for socket in output.inputs]
    return inputs


def all_nodes(holder: bpy.types.Material | Node | None) -> Iterator[Node]:
    """Of a material or a group node, and of the groups in it."""
    for node in holder.node_tree.nodes if holder and holder.node_tree else ():
        yield node
        if node.type == "GROUP":
            yield from all_nodes(node)
