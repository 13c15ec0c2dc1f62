"""Small Blender objects, materials and images for tests."""

import bpy
import numpy as np

from coseg_addon.engine.colour import to_linear
from coseg_addon.scene.attributes import read_attribute, write_attribute

RED, GREEN, BLUE, YELLOW = (0.8, 0.2, 0.2), (0.2, 0.8, 0.2), (0.2, 0.2, 0.8), (0.8, 0.8, 0.2)


def add_mesh(name, vertices, faces, uv=None, edges=()):
    """A mesh object in the scene. `uv` has one row per vertex."""
    mesh = bpy.data.meshes.new(name)
    mesh.from_pydata(np.asarray(vertices, float).tolist(), edges, [list(f) for f in faces])
    if uv is not None:
        mesh.uv_layers.new(name="UVMap")
        corners = read_attribute(mesh, ".corner_vert")
        write_attribute(mesh, "UVMap", "FLOAT2", "CORNER", np.asarray(uv)[corners])
    obj = bpy.data.objects.new(name, mesh)
    bpy.context.scene.collection.objects.link(obj)
    return obj


def add_grid(name="Grid", side=4):
    """The unit square at z = 0 in side x side quads, row by row; UV is (x, y)."""
    y, x = np.mgrid[: side + 1, : side + 1].reshape(2, -1) / side
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1)
    faces = first + np.array([0, 1, side + 2, side + 1])
    return add_mesh(name, np.c_[x, y, 0 * x], faces, np.c_[x, y])


def add_cube(name="Cube", location=(0, 0, 0)):
    """A cube from -1 to 1 whose faces look along -X, +X, -Y, +Y, -Z and +Z."""
    vertices = [(x, y, z) for x in (-1, 1) for y in (-1, 1) for z in (-1, 1)]
    faces = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
    obj = add_mesh(name, vertices, faces)
    obj.location = location
    return obj


def flat_material(colour, name="Flat"):
    """A Principled material of one sRGB colour."""
    material = bpy.data.materials.new(name)
    if material.node_tree is None:
        material.use_nodes = True
    base_colour(material).default_value = (*to_linear(np.array(colour)), 1)
    return material


def base_colour(material):
    return material.node_tree.nodes["Principled BSDF"].inputs["Base Color"]


def add_image(pixels=None, name="Image", float_buffer=False):
    """A packed image from sRGB (H, W, 3). By default red, green below and blue, yellow above."""
    if pixels is None:
        pixels = np.array([[RED, GREEN], [BLUE, YELLOW]]).repeat(32, axis=0).repeat(32, axis=1)
    height, width, _ = pixels.shape
    image = bpy.data.images.new(name, width, height, float_buffer=float_buffer)
    rgba = np.dstack([to_linear(pixels) if float_buffer else pixels, np.ones((height, width))])
    image.pixels.foreach_set(rgba.astype(np.float32).ravel())
    image.pack()
    return image


def image_material(image=None, name="Textured"):
    """A Principled material whose base colour is the node "Image Texture"."""
    material = flat_material((1, 1, 1), name)
    node = material.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image or add_image()
    material.node_tree.links.new(node.outputs["Color"], base_colour(material))
    return material


def snapshot():
    """The user's data as plain values, without Coseg's own attributes and seed groups."""
    data, layer = bpy.data, bpy.context.view_layer
    layer.update()
    kinds = ("objects", "meshes", "materials", "images", "node_groups", "scenes", "collections")
    return {
        "names": {kind: sorted(getattr(data, kind).keys()) for kind in kinds},
        "context": (bpy.context.mode, getattr(layer.objects.active, "name", None)),
        "scene": (bpy.context.scene.frame_current, bpy.context.scene.render.engine),
        "objects": {obj.name: _object_state(obj) for obj in layer.objects},
        "materials": {m.name: _tree_state(m.node_tree) for m in data.materials if m.node_tree},
        "groups": {tree.name: _tree_state(tree) for tree in data.node_groups},
        "images": {i.name: (i.filepath, i.is_dirty, tuple(i.size)) for i in data.images},
    }


def _object_state(obj):
    state = [np.array(obj.matrix_world).tolist(), obj.select_get(), obj.hide_get(), obj.mode]
    state += [obj.hide_viewport, obj.hide_render, obj.modifiers.keys(), obj.material_slots.keys()]
    if obj.type != "MESH":
        return state
    obj.update_from_editmode()
    mesh = obj.data.copy()
    names = [a.name for a in mesh.attributes if not a.name.startswith(("coseg_", "part:"))]
    state.append({name: read_attribute(mesh, name).tobytes() for name in names})
    state.append((mesh.attributes.default_color_name, [uv.active for uv in mesh.uv_layers]))
    groups = {g.index: g.name for g in obj.vertex_groups if not g.name.startswith("seed:")}
    weights = [(v.index, g.group, g.weight) for v in mesh.vertices for g in v.groups]
    state.append([(v, groups[group], weight) for v, group, weight in weights if group in groups])
    bpy.data.meshes.remove(mesh)
    return state


def _tree_state(tree):
    links = [(link.from_node.name, link.to_node.name, link.to_socket.name) for link in tree.links]
    return tree.nodes.keys(), links, getattr(tree.nodes.active, "name", None)
