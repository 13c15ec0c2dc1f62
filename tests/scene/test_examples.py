import bmesh
import bpy
import numpy as np
import pytest

from builders import BLUE, RED, add_cube, add_grid, flat_material
from coseg_addon.errors import CosegError
from coseg_addon.scene.annotations.examples import (
    assign_selected,
    clear_example,
    example_from,
    set_example,
)
from coseg_addon.scene.attributes import write_attribute
from coseg_addon.scene.shapes import shape_of
from probes import example_of, read_result, write_by_rule
from reads import read_annotation


def test_materials_name_parts_and_empty_slots_are_unknown():
    grid = add_grid(side=2)
    for material in (flat_material(RED, "seat.003"), None, flat_material(BLUE, "seat")):
        grid.data.materials.append(material)
    grid.data.materials.append(flat_material(BLUE, "leg"))
    write_attribute(grid.data, "material_index", "INT", "FACE", range(4))
    assert example_from(shape_of(grid), "MATERIALS") == ("seat", "leg")
    assert example_of(grid) == ["seat", None, "seat", "leg"]


def test_face_sets_under_a_modifier():
    grid = add_grid(side=2)
    write_attribute(grid.data, ".sculpt_face_set", "INT", "FACE", [1, 1, 7, 1])
    grid.modifiers.new("Finer", "SUBSURF")
    example_from(shape_of(grid), "FACE_SETS")
    assert example_of(grid) == np.repeat([f"Face Set {n}" for n in (1, 1, 7, 1)], 4).tolist()


def test_vertex_groups_label_the_faces_that_they_span():
    grid = add_grid(side=2)
    for name, vertices, weight in (
        ("low", range(6), 0.6),
        ("corner", [1, 2, 4, 5], 1),
        ("seed:x", range(9), 1),
    ):
        grid.vertex_groups.new(name=name).add(vertices, weight, "REPLACE")
    example_from(shape_of(grid), "VERTEX_GROUPS")
    assert example_of(grid) == ["low", "corner", None, None]


def test_an_accepted_result_outlives_the_next_one():
    grid = add_grid(side=2)
    write_by_rule(grid, lambda x, y, z: x > 0.5)
    assert read_annotation(shape_of(grid)).labels is None
    grid.data.attributes["part:a"].data[3].value = True  # a correction made in the face map
    example_from(shape_of(grid), "RESULT")
    write_by_rule(grid, lambda x, y, z: y > 0.5)
    assert example_of(grid) == ["a", "b", "a", "a"]
    clear_example(shape_of(grid))
    assert read_annotation(shape_of(grid)).labels is None


def test_assigning_selected_faces_in_edit_mode_corrects_the_result():
    grid = bpy.context.view_layer.objects.active = add_grid(side=2)
    write_by_rule(grid, lambda x, y, z: x > 0.5)
    bpy.ops.object.mode_set(mode="EDIT")

    def assign(part, *faces):
        bpy.ops.mesh.select_all(action="DESELECT")
        edited = bmesh.from_edit_mesh(grid.data)
        for face in [face for face in edited.faces if face.index in faces]:
            face.select_set(True)
        return assign_selected(shape_of(grid), part)

    assert (assign("c", 0, 1), assign("a", 3), assign(None, 1)) == (2, 1, 1)
    assert example_of(grid) == ["c", None, None, "a"]
    result = read_result(shape_of(grid))
    assert [result.parts[label] for label in result.faces] == ["c", "c", "a", "a"]
    assert (grid.mode, grid.data.total_face_sel) == ("EDIT", 1)


def test_an_example_that_the_original_cannot_hold_is_kept_on_the_copy():
    cube = add_cube()
    cube.modifiers.new("Array", "ARRAY")
    set_example(shape_of(cube), np.repeat([0, 1], 6), ["first", "second"])
    write_by_rule(cube, lambda x, y, z: z > 0.9)
    assert example_of(cube) == ["first"] * 6 + ["second"] * 6


@pytest.mark.parametrize("source", ["MATERIALS", "FACE_SETS", "VERTEX_GROUPS", "RESULT"])
def test_a_source_that_is_not_there_is_an_error_and_keeps_the_example(source):
    grid = add_grid(side=1)
    set_example(shape_of(grid), [0], ["a"])
    with pytest.raises(CosegError, match=r"^Grid: .*\bno\b"):
        example_from(shape_of(grid), source)
    assert example_of(grid) == ["a"]


def test_labels_of_the_wrong_length_give_both_counts():
    with pytest.raises(CosegError, match="6 faces, but there are 2 labels"):
        set_example(shape_of(add_cube()), [0, 0], ["a"])
