"""Instances, their names and their pivots, on toys whose true ones are known."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from carts import BODY, HORN, PARTS, WHEEL, cart, totem, toy
from coseg_addon.engine.assembly.assembly import assemble
from coseg_addon.engine.assembly.layout import Layout
from training.generated.solids import Solid, X, Y, Z, block, both_sides, limb

WHEELS = {f"wheel.{row}.{side}" for row in ("front", "back") for side in "LR"}


def assembled(thing, front="-Y", turn=np.eye(3)):  # noqa: B008
    layout = Layout(thing.mesh)
    return assemble(layout, thing.truth, PARTS, layout.frame(thing.truth, turn, front), True)


def pivots(assembly):
    return dict(zip(assembly.names, assembly.pivots, strict=True))


@pytest.mark.parametrize("seed", range(4))
def test_wheels_are_named_by_place_and_turn_on_their_axles(seed):
    length, height, radius = np.random.default_rng(seed).uniform((0.8, 0.2, 0.15), (1.5, 0.4, 0.3))
    assembly = assembled(cart(length, height, axles=2, radius=radius))
    assert set(assembly.names) == {"body", *WHEELS}
    for name in WHEELS:
        x, y, z = pivots(assembly)[name]
        assert (x > 0) == name.endswith(".L")
        assert (y, z) == pytest.approx(((-0.7 if "front" in name else 0.7) * length, -height), 1e-3)
    assert set(assembly.parents) == {-1, assembly.names.index("body")}


def test_the_front_can_be_turned():
    x, y, _ = pivots(assembled(cart(axles=2), front="+Y"))["wheel.front.L"]
    assert x < 0 < y


def test_a_tyre_its_rim_and_its_bolts_are_one_wheel():
    solids = [block(BODY, 0 * Z, (0.45, 1, 0.25))]
    for hub in (0.44 * X + y * Y - 0.25 * Z for y in (-0.7, 0.7)):
        sizes = [(hub, 0.14, 0.2), (hub + 0.1 * X, 0.06, 0.12)]
        sizes += [(hub + 0.15 * X + 0.07 * aside, 0.03, 0.015) for aside in (Y, Z, -Y, -Z)]
        solids += both_sides([Solid(WHEEL, at, at + d * X, r, r, Y) for at, d, r in sizes])
    assert set(assembled(toy(solids)).names) == {"body", *WHEELS}


def test_two_legs_that_touch_are_two():
    legs = both_sides([limb(HORN, 0.09 * X, 0.3 * X - 1.2 * Z, 0.12)])
    walker = toy([limb(BODY, 0.2 * Z, Z, 0.35), *legs], fused=True)
    assert len(set(Layout(walker.mesh).islands(walker.truth))) == 2
    assert set(assembled(walker).names) == {"body", "horn.L", "horn.R"}


def test_a_limb_swings_where_it_joins():
    assert pivots(assembled(totem()))["horn.L"] == pytest.approx((0.35, 0, 0.42), abs=0.07)


@pytest.mark.parametrize("seed", range(3))
def test_shapes_that_lie_anyhow_get_the_same_names(seed):
    upright = cart(axles=3, lights=True)
    vertices = Rotation.random(random_state=seed).apply(upright.mesh.vertices)
    lying = replace(upright, mesh=replace(upright.mesh, vertices=vertices))
    first, second = assembled(upright, turn=None), assembled(lying, turn=None)
    assert len(first.names) == 9
    assert (np.array(first.names)[first.of_face] == np.array(second.names)[second.of_face]).all()


def test_a_limb_is_named_by_where_it_joins_however_it_is_posed():
    raised = [limb(HORN, 0.3 * X + 0.8 * Z, 1.6 * X - 1.6 * Y + Z, 0.07)]
    elbow = -0.6 * X - 0.6 * Y + 0.6 * Z
    folded = [limb(HORN, -0.3 * X + 0.8 * Z, elbow, 0.07), limb(HORN, elbow, elbow + 1.6 * X, 0.07)]
    figure = toy([limb(BODY, 0 * Z, Z, 0.35), *raised, *folded], fused=True)
    for turn in (np.eye(3), None):
        assert set(assembled(figure, turn=turn).names) == {"body", "horn.L", "horn.R"}
