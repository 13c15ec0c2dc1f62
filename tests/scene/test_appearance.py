"""Every kind of material and UV layout is read with the right colours."""

import bpy
import numpy as np
import pytest
from PIL import Image

from builders import (
    BLUE,
    GREEN,
    RED,
    YELLOW,
    add_cube,
    add_grid,
    add_image,
    base_colour,
    flat_material,
    image_material,
)
from coseg_addon.engine.colour import to_bytes, to_linear, to_srgb
from coseg_addon.errors import CosegError
from coseg_addon.scene.attributes import read_attribute, write_attribute
from coseg_addon.scene.colour import images
from coseg_addon.scene.colour.materials import simple_colour
from coseg_addon.scene.shapes import shape_of
from probes import assert_colours, colours_at, mesh_of, write_by_rule
from reads import read_shape

QUARTERS = [(0.2, 0.2), (0.8, 0.2), (0.2, 0.8), (0.8, 0.8)]
PICTURE = [RED, GREEN, BLUE, YELLOW]
GREY = to_srgb(np.array(0.8))


def grid_with(material, side=1, change_uv=None):
    grid = add_grid(side=side)
    grid.data.materials.append(material)
    if change_uv:
        uv = change_uv(read_attribute(grid.data, "UVMap"))
        write_attribute(grid.data, "UVMap", "FLOAT2", "CORNER", uv)
    return grid


def add_node(material, kind, feeds=None, output=0, **settings):
    node = material.node_tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(node, name, value)
    if feeds is not None:
        material.node_tree.links.new(node.outputs[output], feeds)
    return node


def texture_node(material):
    return material.node_tree.nodes["Image Texture"]


def surface(material):
    return material.node_tree.nodes["Material Output"].inputs["Surface"]


def needing_cycles(material):
    """The same look, through a node that Coseg does not evaluate itself."""
    feed = base_colour(material).links[0].from_socket
    gamma = add_node(material, "Gamma", base_colour(material))
    material.node_tree.links.new(feed, gamma.inputs["Color"])
    assert simple_colour(material) is None
    return material


@pytest.fixture(params=["read directly", "baked by Cycles"])
def route(request):
    return needing_cycles if request.param == "baked by Cycles" else lambda material: material


def test_sound_uvs_are_kept_as_the_atlas(route):
    mesh = mesh_of(grid_with(route(image_material()), side=3))
    assert_colours(mesh, QUARTERS, PICTURE)
    np.testing.assert_allclose(mesh.texture.uv, mesh.vertices[mesh.triangles][..., :2], atol=1e-6)
    assert mesh.materials is None


def test_a_lone_image_is_read_pixel_for_pixel():
    pixels = np.random.default_rng(0).integers(0, 256, (256, 512, 3))
    mesh = mesh_of(grid_with(image_material(add_image(pixels / 255))))
    np.testing.assert_array_equal(mesh.texture.colour, pixels)


def test_mirrored_uvs(route):
    mirror = lambda uv: np.c_[np.abs(2 * uv[:, 0] - 1), uv[:, 1]]  # noqa: E731
    mesh = mesh_of(grid_with(route(image_material()), 2, mirror))
    assert_colours(
        mesh, [(0.1, 0.2), (0.4, 0.2), (0.6, 0.8), (0.9, 0.8)], [GREEN, RED, BLUE, YELLOW]
    )
    assert set(mesh.texture.triangle.ravel()) >= set(range(8))


def test_overlap_is_noticed_even_when_the_uvs_would_fit():
    mirror = lambda uv: np.c_[np.abs(2 * uv[:, 0] - 1), uv[:, 1]] * 0.6  # noqa: E731
    mesh = mesh_of(grid_with(image_material(), 2, mirror))
    assert set(mesh.texture.triangle.ravel()) >= set(range(8))


@pytest.mark.parametrize(
    ("extension", "expected"),
    [("REPEAT", [RED, GREEN]), ("MIRROR", [GREEN, RED]), ("EXTEND", GREEN), ("CLIP", (0, 0, 0))],
)
def test_tiled_uvs(route, extension, expected):
    material = image_material()
    texture_node(material).extension = extension
    mesh = mesh_of(grid_with(route(material), change_uv=lambda uv: uv * (2, 1)))
    assert_colours(mesh, [(0.1, 0.2), (0.4, 0.8)], [RED, YELLOW])
    assert_colours(mesh, [(0.6, 0.2), (0.9, 0.2)], expected)


@pytest.mark.parametrize("spread", [0, 0.2])
def test_a_palette_needs_no_texture(spread):
    swatches = lambda uv: np.repeat(QUARTERS, 4, axis=0) + spread * (uv - 0.5)  # noqa: E731
    mesh = mesh_of(grid_with(image_material(), 2, swatches))
    assert mesh.texture is None
    assert_colours(mesh, QUARTERS, PICTURE)


def test_collapsed_uvs_under_any_material():
    swatches = lambda _: np.repeat(QUARTERS, 4, axis=0)  # noqa: E731
    mesh = mesh_of(grid_with(needing_cycles(image_material()), 2, swatches))
    assert_colours(mesh, QUARTERS, PICTURE)


def test_a_small_logo_on_huge_triangles_is_not_taken_for_a_swatch():
    pixels = np.tile(GREEN, (256, 256, 1))
    pixels[30:36, 100:106] = RED
    mesh = mesh_of(grid_with(image_material(add_image(pixels))))
    assert_colours(mesh, [(103 / 256, 33 / 256), (0.5, 0.5)], [RED, GREEN])


def test_nor_is_a_soft_spot():
    y, x = np.mgrid[:256, :256]
    spot = np.exp(-((x - 128) ** 2 + (y - 40) ** 2) / 30**2)[..., None]
    mesh = mesh_of(grid_with(image_material(add_image(GREEN + spot * np.subtract(RED, GREEN)))))
    assert_colours(mesh, [(0.5, 40 / 256), (0.5, 0.9)], [RED, GREEN])


def test_without_uvs_an_image_gives_its_corner(route):
    material = image_material()
    texture_node(material).extension = "EXTEND"
    cube = add_cube()
    cube.data.materials.append(route(material))
    assert_colours(mesh_of(cube), np.eye(3), RED)


@pytest.mark.parametrize("named", [False, True])
@pytest.mark.parametrize("unused_maps", [0, 6])
def test_several_uv_maps(route, named, unused_maps):
    material = image_material()
    grid = grid_with(material)
    for _ in range(unused_maps):
        grid.data.uv_layers.new()
    grid.data.uv_layers.new(name="Flipped")
    write_attribute(
        grid.data, "Flipped", "FLOAT2", "CORNER", 1 - read_attribute(grid.data, "UVMap")
    )
    if named:
        add_node(material, "UVMap", texture_node(material).inputs["Vector"], uv_map="Flipped")
    else:
        grid.data.uv_layers["Flipped"].active_render = True
    route(material)
    assert_colours(mesh_of(grid), QUARTERS, PICTURE[::-1])


def test_texture_transforms(route):
    material = image_material()
    mapping = add_node(material, "Mapping", texture_node(material).inputs["Vector"])
    add_node(material, "TexCoord", mapping.inputs["Vector"], "UV")
    mapping.inputs["Location"].default_value = (1, 0, 0)
    mapping.inputs["Rotation"].default_value = (0, 0, np.pi / 2)
    mapping.inputs["Scale"].default_value = (1, 0.5, 1)  # so (u, v) reads (1 - v / 2, u)
    assert_colours(mesh_of(grid_with(route(material))), QUARTERS, [GREEN, YELLOW, GREEN, YELLOW])


def test_a_tinted_image(route):
    material = image_material()
    mix = add_node(material, "Mix", data_type="RGBA", blend_type="MULTIPLY")
    mix.inputs[0].default_value, mix.inputs[7].default_value = 1, (0.5, 1, 0.25, 1)
    material.node_tree.links.new(texture_node(material).outputs["Color"], mix.inputs[6])
    material.node_tree.links.new(mix.outputs[2], base_colour(material))
    expected = to_srgb(to_linear(np.array(PICTURE)) * (0.5, 1, 0.25))
    assert_colours(mesh_of(grid_with(route(material))), QUARTERS, expected)


def test_float_images(route):
    mesh = mesh_of(grid_with(route(image_material(add_image(float_buffer=True)))))
    assert_colours(mesh, QUARTERS, PICTURE)


def test_images_marked_as_data_are_linear(route):
    image = add_image()
    image.colorspace_settings.name = "Non-Color"
    mesh = mesh_of(grid_with(route(image_material(image))))
    assert_colours(mesh, QUARTERS, to_srgb(np.array(PICTURE)))


def test_unsaved_painting_is_read_and_kept(route):
    image = add_image()
    image.pixels.foreach_set(np.tile(np.float32((*BLUE, 1)), 64 * 64))
    image.update()
    assert_colours(mesh_of(grid_with(route(image_material(image)))), QUARTERS, BLUE)
    assert image.is_dirty


def udim_grid(folder, tiles):
    for number, colour in zip(tiles, PICTURE, strict=False):
        pixel = tuple(to_bytes(np.array(colour)).tolist())
        Image.new("RGB", (8, 8), pixel).save(folder / f"skin.{number}.png")
    image = bpy.data.images.load(str(folder / "skin.1001.png"))
    image.source = "TILED"
    return grid_with(image_material(image), 2, lambda uv: uv * 2)


def test_udim_tiles(tmp_path):
    reading = read_shape(shape_of(udim_grid(tmp_path, (1001, 1002, 1011, 1012))))
    assert_colours(reading.mesh, QUARTERS, PICTURE)
    assert not reading.warnings


def test_a_missing_udim_tile_is_reported_and_not_magenta(tmp_path):
    reading = read_shape(shape_of(udim_grid(tmp_path, (1001, 1002, 1011))))
    assert_colours(reading.mesh, QUARTERS, [RED, GREEN, BLUE, (GREY,) * 3])
    assert "UDIM" in reading.warnings[0]


def test_a_missing_image_is_reported_and_not_magenta(route, tmp_path):
    image = bpy.data.images.new("Gone", 4, 4)
    image.source, image.filepath = "FILE", str(tmp_path / "gone.png")
    reading = read_shape(shape_of(grid_with(route(image_material(image)))))
    assert_colours(reading.mesh, QUARTERS, (1, 1, 1))
    assert len(reading.warnings) == 1
    assert "gone.png" in reading.warnings[0]


def test_a_missing_roughness_map_does_not_matter(tmp_path):
    material = flat_material(RED)
    image = bpy.data.images.new("Gone", 4, 4)
    image.source, image.filepath = "FILE", str(tmp_path / "gone.png")
    add_node(material, "TexImage", base_colour(material).node.inputs["Roughness"], image=image)
    assert not read_shape(shape_of(grid_with(material))).warnings


@pytest.mark.parametrize("largest_read", [0, 4096**2])
def test_large_images_are_reduced(monkeypatch, largest_read):
    monkeypatch.setattr(images, "_LARGEST_READ", largest_read)
    image = add_image(np.array([[RED, GREEN]]).repeat(2051, axis=1).repeat(3, axis=0))
    mesh = mesh_of(grid_with(image_material(image)))
    assert mesh.texture.colour.shape[1] == 1026
    assert_colours(mesh, QUARTERS[:2], [RED, GREEN])
    assert image.size[:] == (4102, 3)


def test_an_image_past_the_limit_is_refused():
    grid = grid_with(image_material(bpy.data.images.new("Banner", 16385, 1)))
    with pytest.raises(CosegError, match=r"^Grid: its image 'Banner' is 16385 x 1 .* 16384"):
        mesh_of(grid)


def test_no_appearance_means_no_colours():
    mesh = mesh_of(grid_with(None))
    assert (mesh.colours, mesh.texture, mesh.materials) == (None, None, None)


def test_flat_materials_empty_slots_and_materials_without_nodes():
    plain = bpy.data.materials.new("Plain")
    plain.diffuse_color = (*to_linear(np.array(BLUE)), 1)
    if plain.node_tree:
        plain.node_tree.nodes.clear()
    red = flat_material(RED)
    grid = grid_with(red, 2)
    for material in (None, plain, red):
        grid.data.materials.append(material)
    write_attribute(grid.data, "material_index", "INT", "FACE", [0, 1, 2, 7])
    mesh = mesh_of(grid)
    assert mesh.texture is None
    assert_colours(mesh, QUARTERS, [RED, (GREY,) * 3, BLUE, RED])
    assert mesh.materials[::2].tolist() == [0, 1, 2, 0]


def test_flat_textured_and_shaded_materials_together():
    grid = grid_with(flat_material(BLUE), 2)
    for material in (image_material(), None, needing_cycles(image_material())):
        grid.data.materials.append(material)
    write_attribute(grid.data, "material_index", "INT", "FACE", range(4))
    assert_colours(mesh_of(grid), QUARTERS, [BLUE, GREEN, (GREY,) * 3, YELLOW])


def test_a_material_on_the_object_wins():
    grid = grid_with(flat_material(RED))
    grid.material_slots[0].link = "OBJECT"
    grid.material_slots[0].material = flat_material(GREEN)
    assert_colours(mesh_of(grid), QUARTERS, GREEN)


@pytest.mark.parametrize("setting", ["Metallic", "Transmission Weight"])
def test_metal_and_glass_keep_their_colour(route, setting):
    material = image_material()
    base_colour(material).node.inputs[setting].default_value = 1
    assert_colours(mesh_of(grid_with(route(material))), QUARTERS, PICTURE)


@pytest.mark.parametrize("shader", ["BsdfGlass", "BsdfDiffuse", "BsdfAnisotropic", "Emission"])
def test_other_shaders(shader):
    material = flat_material(RED)
    node = add_node(material, shader, surface(material))
    node.inputs["Color"].default_value = (*to_linear(np.array(GREEN)), 1)
    assert_colours(mesh_of(grid_with(material)), QUARTERS, GREEN)


def test_unlit_and_half_transparent(route):
    material = route(image_material())
    mix = add_node(material, "MixShader", surface(material))
    add_node(material, "LightPath", mix.inputs[0])
    add_node(material, "BsdfTransparent", mix.inputs[1])
    emission = add_node(material, "Emission", mix.inputs[2])
    emission.inputs["Strength"].default_value = 5
    material.node_tree.links.new(base_colour(material).links[0].from_socket, emission.inputs[0])
    assert_colours(mesh_of(grid_with(material)), QUARTERS, PICTURE)


def test_shaders_inside_nested_node_groups():
    def group(name, fill):
        tree = bpy.data.node_groups.new(name, "ShaderNodeTree")
        tree.interface.new_socket("Colour", in_out="INPUT", socket_type="NodeSocketColor")
        tree.interface.new_socket("Shader", in_out="OUTPUT", socket_type="NodeSocketShader")
        node = fill(tree.nodes)
        tree.links.new(tree.nodes.new("NodeGroupInput").outputs[0], node.inputs[0])
        tree.links.new(node.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
        return tree

    def use_inner(nodes):
        node = nodes.new("ShaderNodeGroup")
        node.node_tree = inner
        return node

    inner = group("Inner", lambda nodes: nodes.new("ShaderNodeBsdfGlass"))
    material = image_material()
    node = add_node(material, "Group", surface(material), node_tree=group("Outer", use_inner))
    material.node_tree.links.new(texture_node(material).outputs["Color"], node.inputs[0])
    assert_colours(mesh_of(grid_with(material)), QUARTERS, PICTURE)
    assert [node.type for node in inner.nodes].count("EMISSION") == 0


def test_procedural_textures_follow_each_object():
    material = flat_material(RED)
    checker = add_node(material, "TexChecker", base_colour(material))
    checker.inputs["Scale"].default_value = 1
    for name, colour in (("Color1", RED), ("Color2", BLUE)):
        checker.inputs[name].default_value = (*to_linear(np.array(colour)), 1)
    add_node(material, "TexCoord", checker.inputs["Vector"], "Object")
    first, second = add_cube(), add_cube(location=(3, 0, 0))
    second.parent = first
    for cube in (first, second):
        cube.data.materials.append(material)
        cube.data.transform(np.diag([0.9, 0.9, 0.9, 1]).tolist())
    points = np.array([(0.5, 0.5, 0.9), (-0.5, 0.5, 0.9)])
    mesh = mesh_of(first)
    assert_colours(mesh, points, [BLUE, RED])
    assert_colours(mesh, points + np.array([3, 0, 0]), [BLUE, RED])


def paint_corners(grid, data_type="FLOAT_COLOR"):
    rgba = np.c_[to_linear(np.array(PICTURE)), np.ones(4)].repeat(4, axis=0)
    write_attribute(grid.data, "BaseColour", data_type, "CORNER", rgba)
    grid.data.attributes.active_color_name = grid.data.attributes.default_color_name = "BaseColour"


@pytest.mark.parametrize("data_type", ["FLOAT_COLOR", "BYTE_COLOR"])
@pytest.mark.parametrize("material", [None, (0.9, 0.9, 0.9)])
def test_vertex_colours_only(data_type, material):
    grid = grid_with(material and flat_material(material), 2)
    paint_corners(grid, data_type)
    mesh = mesh_of(grid)
    assert mesh.texture is None
    assert_colours(mesh, QUARTERS, PICTURE)


def test_vertex_colours_through_a_material(route):
    material = flat_material(RED)
    add_node(material, "VertexColor", base_colour(material))
    grid = grid_with(route(material), 2)
    paint_corners(grid)
    assert_colours(mesh_of(grid), QUARTERS, PICTURE)


def test_vertex_colours_that_no_material_uses_count_only_beside_one_plain_colour():
    grid = grid_with(flat_material(BLUE), 2)
    paint_corners(grid)
    assert_colours(mesh_of(grid), QUARTERS, PICTURE)
    grid.data.materials.append(flat_material(RED))
    grid.data.polygons[0].material_index = 1
    assert_colours(mesh_of(grid), QUARTERS, [RED, BLUE, BLUE, BLUE])


@pytest.mark.parametrize("layer", ["", "coseg_color"])
def test_cosegs_own_colours_are_never_appearance(route, layer):
    material = flat_material(GREEN)
    add_node(material, "VertexColor", base_colour(material), layer_name=layer)
    bare, painted = add_grid(), grid_with(route(material), 2)
    before = colours_at(mesh_of(painted), QUARTERS)
    for grid in (bare, painted):
        write_by_rule(grid, lambda x, y, z: x > 0.5)
        grid.data.attributes.default_color_name = "coseg_color"
    assert mesh_of(bare).colours is None
    assert_colours(mesh_of(painted), QUARTERS, before)


def test_a_file_past_the_limit_is_refused_without_decoding_it(tmp_path):
    Image.new("1", (20_000, 8)).save(tmp_path / "wide.png")
    image = bpy.data.images.load(str(tmp_path / "wide.png"))
    with pytest.raises(CosegError, match="20000 x 8"):
        mesh_of(grid_with(image_material(image)))
    assert not image.has_data


def test_a_batch_does_not_keep_decoded_images(route):
    image = add_image()
    mesh_of(grid_with(route(image_material(image))))
    assert not image.has_data


def test_a_windows_path_leads_to_the_image_file(tmp_path):
    image = add_image()
    image.filepath = f"{tmp_path}/.\\maps\\skin.png"
    assert images.image_file(image) == tmp_path / "maps" / "skin.png"
