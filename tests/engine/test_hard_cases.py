"""One click for each part, under defaults. Each case needs a cue, and fails without it."""

from dataclasses import replace

import numpy as np
import pytest

from benchmarks.ablation import without
from carts import (
    BLUE,
    BODY,
    CRATE,
    HORN,
    LIGHT,
    PARTS,
    RED,
    SIGN,
    WHEEL,
    billboard,
    cart,
    ferry,
    labels_of,
    solved,
    totem,
    worst_iou,
)
from carts import toy as built
from coseg_addon.engine import Annotation, Seed, Settings, analyse, label, learn, segment
from figures import accuracy, centres
from training.generated.solids import Solid, X, Z

CASES = {
    "repeats": (lambda: [cart(axles=4, crates=3)], "Form, place, mirrors and twins"),
    "mirror image": (lambda: [totem()], "Form, place, mirrors and twins"),
    "small part in the large one's colour": (
        lambda: [
            cart(lights=True).painted({BODY: BLUE, LIGHT: RED}),
            cart(1.3, lights=True, light_at=(0.15, -0.4)).painted({BODY: RED, LIGHT: RED}),
        ],
        "Form, creases and pieces",
    ),
    "paint alone": (lambda: [billboard([(2, 2), (6, 5)]), billboard([(5, 2), (2, 6)])], "Colour"),
    "unlike shapes": (
        lambda: [cart(crates=2), cart(0.5, 0.6, 2, 1, radius=0.3), cart(2, 0.1, 5, 4, radius=0.13)],
        "Other shapes",
    ),
    "one form in two places": (
        lambda: [ferry(length) for length in (1, 0.8, 1.2, 1.4, 1.7)],
        "Place",
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_one_click_for_each_part_is_enough_and_needs_its_cue(case):
    make, cue = CASES[case]
    toys = make()
    given = {0: toys[0].seeds()}
    assert worst_iou(toys, solved(toys, given)) > 0.85
    with without(cue):
        assert worst_iou(toys, solved(toys, given, Settings(background=False))) < 0.7


@pytest.fixture(scope="module")
def carts():
    return [cart(length, crates=2, lights=True) for length in (1, 1.3, 0.8)]


def test_seeds_on_the_small_parts_alone_leave_the_body_as_background(carts):
    found = solved(carts, {0: carts[0].seeds(WHEEL, CRATE, LIGHT)})
    assert worst_iou(carts, [np.where(own == len(PARTS), BODY, own) for own in found]) > 0.85
    told = solved(carts, {0: carts[0].seeds(WHEEL, CRATE, LIGHT)}, Settings(background=False))
    assert max(map(max, told)) < len(PARTS)


def test_a_small_part_without_a_seed_is_no_background(carts):
    given = {"0": carts[0].seeds(BODY, WHEEL, CRATE)}
    assert segment({"0": carts[0].mesh}, given).model.parts == ("body", "wheel", "crate")
    assert (
        "background" in segment({"0": carts[0].mesh}, given, Settings(background=True)).model.parts
    )


def test_a_correction_fixes_its_like_on_every_shape_and_harms_nothing():
    toys = [cart(), *(cart(length, crates=3, lights=True) for length in (1, 1.3, 0.8))]
    given, before = {0: toys[0].seeds()}, np.zeros(len(toys))
    for number, part in ((0, None), (1, CRATE), (2, LIGHT), (3, WHEEL)):
        if part is not None:
            given[number] = toys[number].seeds(part)
        found = solved(toys, given)
        now = np.array([accuracy(t.mesh, own, t.truth) for t, own in zip(toys, found, strict=True)])
        assert (now > before - 0.005).all()
        before = now
    assert worst_iou(toys, found) > 0.85


def test_a_click_on_an_example_takes_its_region_and_changes_nothing_else(carts):
    toy = carts[0]
    front = centres(toy.mesh)[:, 1] < 0
    mistaken = np.where((toy.truth == CRATE) & front, BODY, toy.truth)
    mistaken[(toy.truth == WHEEL) & ~front & (centres(toy.mesh)[:, 1] > 0.4)] = BODY
    click = toy.seed(CRATE, (0, -1, 1))
    given = {0: Annotation((click,), mistaken, PARTS), 1: Annotation((), carts[1].truth, PARTS)}
    found = solved(carts, given)
    solid = toy.mesh.face_areas() > 1e-6
    assert np.array_equal(found[0][solid], np.where(toy.truth == CRATE, CRATE, mistaken)[solid])
    assert np.array_equal(found[1], carts[1].truth)
    assert worst_iou(carts[2:], found[2:]) > 0.6


def test_a_click_on_paint_in_an_example_stops_at_the_paints_edge():
    toy = billboard([(2, 2), (6, 5)])
    missed = np.where(centres(toy.mesh)[:, 0] > 0.5, BODY, toy.truth)
    click = Seed.at_points(toy.mesh, PARTS[SIGN], (0.76, 0, 0.62))
    assert np.array_equal(solved([toy], {0: Annotation((click,), missed, PARTS)})[0], toy.truth)


def test_doubt_is_low_where_the_seeds_explain_a_shape_and_high_where_not(carts):
    shapes = {str(i): analyse(toy.mesh) for i, toy in enumerate(carts)}
    model = learn(shapes, {"0": carts[0].seeds()})
    assert label(model, "1", shapes["1"]).doubt < 0.05
    assert label(model, "totem", analyse(totem().mesh)).doubt > 0.25


def test_moving_the_models_changes_no_label(carts):
    """In single precision, as a file holds them."""
    meshes = {str(i): toy.mesh for i, toy in enumerate(carts)}
    moved = {
        n: replace(m, vertices=np.add(m.vertices, (3, 0, 3)).astype("f4"))
        for n, m in meshes.items()
    }
    here, there = (segment(own, {"0": carts[0].seeds()}) for own in (meshes, moved))
    for name, mesh in meshes.items():
        assert accuracy(mesh, labels_of(here, name), labels_of(there, name)) > 0.999
        first, second = (analyse(own[name]).patches.centres for own in (meshes, moved))
        assert (np.abs(first[:, None] - second).max(axis=2).min(axis=1) < 1e-3).mean() > 0.95


def test_a_seed_on_the_base_keeps_it_from_the_lid_that_it_mirrors():
    drum = built([Solid(BODY, 0 * Z, Z, 0.3, 0.3, X)])
    height = centres(drum.mesh)[:, 2]
    spots = [("lid", (0.1, 0, 1)), ("background", (0.1, 0, 0)), ("background", (0.3, 0, 0.5))]
    seeds = tuple(Seed.at_points(drum.mesh, *spot) for spot in spots)
    found = segment({"": drum.mesh}, {"": Annotation(seeds)}).results[""].faces
    assert np.mean((found == 0) == (height > 0.999)) > 0.98


def test_a_seed_of_the_background_keeps_a_mirror_image_out():
    toy = totem()
    left = (toy.truth == HORN) & (centres(toy.mesh)[:, 0] > 0)
    spots = toy.seed(BODY, (0, -1, -0.1)), toy.seed(HORN, (-1, -0.3, 0.2))
    seeds = toy.seed(HORN, (1, -0.3, 0.2)), *(replace(own, part="background") for own in spots)
    (labels,) = solved([toy], {0: Annotation(seeds)})
    assert np.mean(labels[left] == HORN) > 0.8
    assert np.mean(labels[~left] == HORN) < 0.02
