"""The stored result, its looks, and changes to parts."""

import json

import bpy
import numpy as np
import pytest

from builders import BLUE, GREEN, RED, add_cube, add_grid, flat_material
from coseg_addon.engine.colour import to_srgb
from coseg_addon.errors import CosegError
from coseg_addon.parts import BACKGROUND_COLOUR
from coseg_addon.scene.annotations.examples import example_from
from coseg_addon.scene.annotations.part_edits import (
    recolour_part,
    remove_coseg_data,
    remove_part,
    rename_part,
)
from coseg_addon.scene.annotations.seeds import add_seed
from coseg_addon.scene.attributes import read_attribute, write_attribute
from coseg_addon.scene.results.faces import write_result
from coseg_addon.scene.shapes import shape_of
from coseg_addon.scene.storage.state import shape_state
from probes import example_of, read_result, seeds_of, write_by_rule
from reads import read_annotation


def labelled_grid(parts=("a", "b", "c")):
    grid = add_grid(side=2)
    write_result(shape_of(grid), [0, 1, 2, 1], np.array([1, 1, 0, 0.5]), parts, [RED, GREEN, BLUE])
    return grid


def annotated_grid():
    grid = labelled_grid()
    example_from(shape_of(grid), "RESULT")
    add_seed(shape_of(grid), "a", (0.2, 0.2, 0))
    add_seed(shape_of(grid), "b", (0.8, 0.2, 0))
    return grid


def face_colours(grid, name="coseg_color"):
    return to_srgb(read_attribute(grid.data, name)[::4, :3])


def face_maps(grid):
    names = [a.name for a in grid.data.attributes if a.name.startswith("part:")]
    return {name: np.flatnonzero(read_attribute(grid.data, name)).tolist() for name in names}


def test_the_documented_attributes_are_written():
    grid = labelled_grid()
    assert read_attribute(grid.data, "coseg_part").tolist() == [0, 1, 2, 1]
    assert read_attribute(grid.data, "coseg_confidence").tolist() == [1, 1, 0, 0.5]
    assert face_maps(grid) == {"part:a": [0], "part:b": [1, 3], "part:c": [2]}
    np.testing.assert_allclose(face_colours(grid), [RED, GREEN, BLUE, GREEN], atol=0.005)
    write_by_rule(grid, lambda x, y, z: y > 0.5, ("b", "d"))
    assert face_maps(grid) == {"part:b": [0, 1], "part:d": [2, 3]}


def test_any_text_is_a_part_name():
    parts = ('<b>a/b</b>\\"', "部" * 30 + "1", "部" * 30 + "2")
    grid = labelled_grid(parts)
    assert read_result(shape_of(grid)).parts == parts
    assert sorted(face_maps(grid).values()) == [[0], [1, 3], [2]]


def test_version_1_data_opens():
    """Written out in full, so that no change to the classes can change it."""
    cube = add_cube()
    cube.data["coseg"] = """{"version": 1, "parts": ["a", "b"], "colours": [[1, 0, 0], [0, 0, 1]],
        "result_of": "Cube", "example_parts": ["b"], "long_names": {}, "user_colour": "",
        "clicks": [{"part": "b", "stroke": 1, "owner": "Cube", "point": [0.5, 0.5, 1],
            "vertices": [1, 5, 7], "weights": [0.25, 0, 0.75], "vertex_count": 8,
            "anchor": 7, "anchor_position": [1, 1, 1]}]}"""
    cube.vertex_groups.new(name="seed:b").add([7], 1, "REPLACE")
    for name in ("coseg_part", "coseg_example"):
        write_attribute(cube.data, name, "INT", "FACE", [0, 0, 0, 0, 0, 1])
    assert read_result(shape_of(cube)).faces.tolist() == [0, 0, 0, 0, 0, 1]
    assert example_of(cube) == [None] * 5 + ["b"]
    np.testing.assert_allclose(seeds_of(cube)[0][1], [(0.5, 0.5, 1)])


@pytest.mark.parametrize(
    ("record", "message"), [(json.dumps({"version": 3}), "newer Coseg"), (3, "damaged")]
)
def test_unreadable_data_is_refused_and_can_be_removed(record, message):
    grid = annotated_grid()
    grid.data["coseg"] = record
    assert not shape_state(shape_of(grid)).has_result
    for read in (read_result, read_annotation):
        with pytest.raises(CosegError, match=f"^Grid: .*{message}"):
            read(shape_of(grid))
    remove_coseg_data([shape_of(grid)])
    assert not grid.data.keys()


@pytest.mark.parametrize("own", ["", "BaseColour"])
def test_the_parts_never_become_the_active_colours_or_those_that_render(tmp_path, own):
    grid = bpy.context.view_layer.objects.active = add_grid(side=2)
    grid.data.materials.append(flat_material(RED))
    if own:
        grid.data.attributes.new(own, "BYTE_COLOR", "POINT")
    write_result(shape_of(grid), [0] * 4, np.array([1, 1, 0, 0]), ["a"], [RED])
    for mode in ("EDIT", "OBJECT"):
        bpy.ops.object.mode_set(mode=mode)
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "parts.blend"))
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "parts.blend"))
    mesh = bpy.data.meshes["Grid"]
    assert (mesh.attributes.active_color_name, mesh.attributes.default_color_name) == (own, own)
    assert set(mesh.color_attributes.keys()) == {own, "coseg_color"} - {""}


def test_renaming_reaches_seeds_examples_and_results_of_all_shapes():
    grids = [annotated_grid(), annotated_grid()]
    rename_part(map(shape_of, grids), "b", "z")
    for grid in grids:
        assert [part for part, _ in seeds_of(grid)] == ["a", "z"]
        np.testing.assert_allclose(seeds_of(grid)[1][1], [(0.8, 0.2, 0)], atol=1e-6)
        assert example_of(grid) == ["a", "z", "c", "z"]
        assert face_maps(grid) == {"part:a": [0], "part:z": [1, 3], "part:c": [2]}


def test_merging_takes_the_colour_of_the_part_that_stays():
    grid = annotated_grid()
    rename_part([shape_of(grid)], "a", "b")
    assert [part for part, _ in seeds_of(grid)] == ["b", "b"]
    assert example_of(grid) == ["b", "b", "c", "b"]
    assert face_maps(grid) == {"part:b": [0, 1, 3], "part:c": [2]}
    np.testing.assert_allclose(face_colours(grid), [GREEN, GREEN, BLUE, GREEN], atol=0.005)


def test_recolouring():
    grid = labelled_grid()
    recolour_part([shape_of(grid)], "b", RED)
    np.testing.assert_allclose(face_colours(grid), [RED, RED, BLUE, RED], atol=0.005)
    assert shape_state(shape_of(grid)).colours == {"a": RED, "b": RED, "c": BLUE}


def test_a_removed_part_becomes_background():
    grid = annotated_grid()
    remove_part([shape_of(grid)], "b")
    assert grid.vertex_groups.keys() == ["seed:a"]
    assert example_of(grid) == ["a", None, "c", None]
    assert face_maps(grid)["part:background"] == [1, 3]
    np.testing.assert_allclose(face_colours(grid)[1], BACKGROUND_COLOUR, atol=0.005)
