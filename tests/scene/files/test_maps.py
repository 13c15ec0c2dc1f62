import json

import bpy
import numpy as np
import pytest
from PIL import Image

from builders import (
    BLUE,
    RED,
    add_cube,
    add_grid,
    add_image,
    add_mesh,
    flat_material,
    image_material,
)
from coseg_addon.errors import CosegError
from coseg_addon.scene.annotations.part_edits import recolour_part
from coseg_addon.scene.attributes import read_attribute, write_attribute
from coseg_addon.scene.formats import MAX_MAP_SIZE
from exports import write_files
from plates import star, texel_centres
from scenes import ODD_NAMES, detailed, halved_grid, labelled, logo_plate

pytestmark = pytest.mark.usefixtures("blender")
EMPTY = 255


def pixels(path):
    return np.array(Image.open(path))[::-1]


def names(written):
    return [path.name for path in written.paths]


def two_squares(first_uv, second_uv, materials=()):
    """Each square is a part. Its UVs are given as (left, bottom, side)."""
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])
    uv = np.concatenate([square * side + (u, v) for u, v, side in (first_uv, second_uv)])
    corners = np.c_[np.concatenate([square, square + 2]), np.zeros(8)]
    obj = add_mesh("Squares", corners, [range(4), range(4, 8)], uv)
    for material in materials:
        obj.data.materials.append(material)
    obj.data.polygons[1].material_index = len(materials) == 2
    return labelled(obj, [0, 1])


def test_the_map_and_masks_of_a_logo_are_exact_to_the_texel(tmp_path):
    obj, truth = logo_plate()
    shape, detail = detailed(obj, truth)
    written = write_files(shape, tmp_path / "a.b", ["idmap", "masks"], detail)
    assert written.notes == []
    assert (pixels(tmp_path / "a.b.id.png") == truth).all()
    assert (pixels(tmp_path / "a.b.mask.logo.png") == 255 * truth).all()
    assert (pixels(tmp_path / "a.b.mask.plate.png") == 255 * (1 - truth)).all()
    legend = json.loads((tmp_path / "a.b.maps.json").read_text())
    colour = Image.open(tmp_path / "a.b.id.png").convert("RGB").getpixel((256, 256))
    assert legend["parts"][1] == {"id": 1, "name": "logo", "colour": f"#{bytes(colour).hex()}"}


def test_a_texture_larger_than_the_analysis_reads_is_exact_too(tmp_path):
    y, x = (np.mgrid[:600, :2400] + 0.5) / np.array([600, 2400])[:, None, None]
    obj, truth = logo_plate(truth=star(x, y).astype(int))
    shape, detail = detailed(obj, truth[::2, ::2])
    write_files(shape, tmp_path / "a", ["idmap"], detail)
    assert (pixels(tmp_path / "a.id.png") == truth).all()


def test_a_face_relabelled_since_the_run_is_whole(tmp_path):
    obj, truth = logo_plate(side=2)
    shape, detail = detailed(obj, truth)
    labelled(obj, [2, *detail.result.faces[1:]], ("plate", "logo", "new"))
    write_files(shape, tmp_path / "a", ["idmap"], detail)
    truth[:256, :256] = 2
    assert (pixels(tmp_path / "a.id.png") == truth).all()


def test_without_detail_maps_follow_faces_at_the_size_asked(tmp_path):
    written = write_files(halved_grid()[1], tmp_path / "a", ["idmap"], size=64)
    assert (pixels(tmp_path / "a.id.png") == (texel_centres(64)[0] > 0.5)).all()
    assert "whole faces" in written.notes[0]


def test_charts_get_a_margin_and_a_collapsed_face_a_texel(tmp_path):
    shape = two_squares((0.25, 0.25, 0.25), (0.8, 0.8, 0))
    written = write_files(shape, tmp_path / "a", ["idmap"], size=64)
    expected = np.full((64, 64), EMPTY)
    expected[12:36, 12:36], expected[47:56, 47:56] = 0, 1
    assert (pixels(tmp_path / "a.id.png") == expected).all()
    assert not any("overlap" in note for note in written.notes)


def test_each_image_gets_a_map_of_its_own_size(tmp_path):
    images = add_image(np.ones((16, 32, 3))), add_image(np.ones((8, 8, 3)))
    materials = [image_material(image, name) for image, name in zip(images, "AB", strict=True)]
    write_files(two_squares((0, 0, 1), (0, 0, 1), materials), tmp_path / "a", ["idmap"])
    assert np.array_equal(pixels(tmp_path / "a.id.A.png"), np.zeros((16, 32)))
    assert np.array_equal(pixels(tmp_path / "a.id.B.png"), np.ones((8, 8)))


@pytest.mark.parametrize(
    ("corner", "maps"), [(0.5, ["a.id.png"]), (0, ["a.id.A.png", "a.id.B.png"])]
)
def test_plain_materials_share_a_map_unless_they_overlap(tmp_path, corner, maps):
    materials = flat_material(RED, "A"), flat_material(BLUE, "B")
    shape = two_squares((0, 0, 0.5), (corner, 0, 0.5), materials)
    written = write_files(shape, tmp_path / "a", ["idmap"], size=32)
    assert names(written) == [*maps, "a.maps.json"]
    assert not any("overlap" in note for note in written.notes)


def test_udim_tiles_get_a_map_each(tmp_path):
    image = bpy.data.images.new("Tiles", 16, 16, tiled=True)
    shape = two_squares((0, 0, 1), (1, 1, 1), [image_material(image)])
    write_files(shape, tmp_path / "a", ["idmap"])
    assert np.array_equal(pixels(tmp_path / "a.id.1001.png"), np.zeros((16, 16)))
    assert (pixels(tmp_path / "a.id.1012.png") == 1).all()


def test_an_untextured_layout_over_several_tiles_is_taken_for_udims(tmp_path):
    shape = two_squares((0, 0, 1), (2, 0, 1))
    written = write_files(shape, tmp_path / "a", ["idmap"], size=8)
    assert names(written) == ["a.id.1001.png", "a.id.1003.png", "a.maps.json"]


def test_a_plain_material_that_was_never_unwrapped_is_left_out(tmp_path):
    shape = two_squares((0, 0, 1), (0, 1, 0), [image_material(), flat_material(RED)])
    written = write_files(shape, tmp_path / "a", ["idmap"])
    assert names(written) == ["a.id.png", "a.maps.json"]
    assert written.notes[0].startswith("50.0% of its surface is not unwrapped")


def test_uvs_outside_a_repeating_image_wrap(tmp_path):
    shape = two_squares((-3.75, 5.25, 0.25), (0.875, 0.75, 0.25), [image_material()])
    write_files(shape, tmp_path / "a", ["idmap"])
    ids = pixels(tmp_path / "a.id.png")
    assert (
        (ids[16:32, 16:32] == 0).all() and (ids[48:, 56:] == 1).all() and (ids[48:, :8] == 1).all()
    )


def test_overlapping_parts_are_reported_with_their_share(tmp_path):
    written = write_files(two_squares((0, 0, 1), (0, 0, 1)), tmp_path / "a", ["masks"], size=8)
    assert "UVs overlap: 50%" in written.notes[-1]


def test_without_uvs_there_is_a_note_and_the_other_files(tmp_path):
    written = write_files(labelled(add_cube(), [0] * 6), tmp_path / "a", ["idmap", "ply"])
    assert names(written) == ["a.ply"] and "no UV map" in written.notes[0]


def test_the_uv_map_that_renders_is_used(tmp_path):
    obj, shape = halved_grid()
    write_attribute(obj.data, "Second", "FLOAT2", "CORNER", 1 - read_attribute(obj.data, "UVMap"))
    obj.data.uv_layers["Second"].active_render = True
    write_files(shape, tmp_path / "a", ["idmap"], size=8)
    assert (pixels(tmp_path / "a.id.png") == (texel_centres(8)[0] < 0.5)).all()


def test_odd_names_and_equal_colours_stay_apart(tmp_path):
    parts = (*ODD_NAMES, "Cap", "cap", "CON")
    shape = labelled(add_grid(side=3), range(9), parts)
    for part in parts:
        recolour_part([shape], part, (0, 0, 0))
    written = write_files(shape, tmp_path / "a", ["idmap", "masks"], size=30)
    assert sorted(tmp_path.rglob("*")) == written.paths
    assert len({name.casefold() for name in names(written)}) == len(parts) + 2
    legend = json.loads((tmp_path / "a.maps.json").read_text("utf-8"))
    assert len({part["colour"] for part in legend["parts"]} - {"#000000"}) == len(parts)
    for number, part in enumerate(parts):
        mask = pixels(tmp_path / legend["maps"][0]["masks"][part])
        assert mask[number // 3 * 10 + 5, number % 3 * 10 + 5] == 255 == mask.sum() / 100


@pytest.mark.parametrize("size", [0, MAX_MAP_SIZE + 1])
def test_sizes_past_the_limits_are_refused(tmp_path, size):
    with pytest.raises(CosegError, match="Choose a size"):
        write_files(halved_grid()[1], tmp_path / "a", ["idmap"], size=size)


def test_the_map_is_laid_out_in_the_uv_map_that_the_image_reads(tmp_path):
    obj, shape = halved_grid()
    material = image_material()
    obj.data.materials.append(material)
    obj.data.uv_layers.new(name="Second")
    write_attribute(obj.data, "Second", "FLOAT2", "CORNER", 1 - read_attribute(obj.data, "UVMap"))
    tree = material.node_tree
    second = tree.nodes.new("ShaderNodeUVMap")
    second.uv_map = "Second"
    tree.links.new(second.outputs[0], tree.nodes["Image Texture"].inputs["Vector"])
    write_files(shape, tmp_path / "a", ["idmap"], size=8)
    assert np.array(Image.open(tmp_path / "a.id.png"))[4].tolist() == [1] * 4 + [0] * 4
