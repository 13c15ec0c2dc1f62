"""Parts with no annotation."""

import numpy as np
import pytest

from carts import BLUE, BODY, CRATE, RED, SIGN, WHEEL, billboard, cart
from coseg_addon.engine import analyse, find_parts, label, load_model, save_model
from coseg_addon.errors import CosegError

CARTS = {
    str(number): cart(length, axles=axles, crates=2).painted({BODY: RED, CRATE: BLUE})
    for number, (length, axles) in enumerate([(1, 2), (1.3, 3), (0.9, 2), (1.2, 2), (1.5, 3)])
}
MESHES = {name: own.mesh for name, own in CARTS.items()}


def names_of(found, toy, faces, part):
    return {found.model.parts[number] for number in faces[toy.truth == part]}


def test_a_part_has_one_name_on_all_shapes_and_on_a_new_one(tmp_path):
    found = find_parts(MESHES, 3)
    save_model(found.model, tmp_path / "carts.coseg")
    new = cart(1.1, crates=3).painted({BODY: RED, CRATE: BLUE})
    labelled = [(own, found.results[name].faces) for name, own in CARTS.items()]
    labelled.append((new, label(load_model(tmp_path / "carts.coseg"), "", analyse(new.mesh)).faces))
    names = [
        set().union(*(names_of(found, *own, part) for own in labelled))
        for part in (BODY, WHEEL, CRATE)
    ]
    assert names in ([{"part_1"}, {"part_2"}, {"part_3"}], [{"part_1"}, {"part_3"}, {"part_2"}])


def test_a_finer_level_only_splits_the_parts_of_a_coarser_one():
    one = {"": MESHES["0"]}
    coarse, fine = (find_parts(one, count).results[""].faces for count in (2, 3))
    assert (len(set(coarse)), len(set(fine)), len(set(zip(coarse, fine, strict=True)))) == (2, 3, 3)


def test_paint_alone_makes_a_part():
    board = billboard([(2, 2), (6, 5)])
    faces = find_parts({"": board.mesh}).results[""].faces
    assert np.mean((faces > 0) == (board.truth == SIGN)) > 0.98


@pytest.mark.parametrize("count", [-1, 49, "many"])
def test_a_count_out_of_range_is_refused(count):
    with pytest.raises(CosegError, match="Ask for 1 to 48"):
        find_parts(MESHES, count)
