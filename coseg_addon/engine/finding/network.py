"""A network that places patches so that those of one part lie close, also across shapes.

Its first layers are the scorer's, fitted further.
"""

from pathlib import Path

import numpy as np

from ..auto.cues import UPRIGHTS, standardised
from ..auto.routes import embed, find_routes, looks_of, with_twins
from ..auto.shape_cues import shape_cues
from ..auto.table import NO_VISION, table_rows
from ..features.shape import Shape
from ..layers import Array, Layers

WEIGHTS = Path(__file__).with_name("weights.npz")
_STATE, _ROUNDS, _MESSAGE = 96, 4, 10
_SHARED, _OWN = 16, 12  # axes that mean the same on every shape, and those that need not


def place_patches(net: Layers, shape: Shape) -> Array:
    """(P, axes). Nothing here depends on how the shape is turned."""
    cues, rows = shape_cues(shape), table_rows(shape, None, NO_VISION)
    count, forms = len(rows), embed(net, rows, False)
    looks = net.array(looks_of(rows, *standardised(rows, False), False))
    routes, patches = find_routes(net, cues, np.zeros((count, len(UPRIGHTS))), forms)
    routes = with_twins(net, routes, cues, patches, looks)
    state = net.dense("state", net.join(patches, forms), _STATE)
    for number in range(_ROUNDS):
        normal = net.normalised(state)
        told = net.dense(f"step{number}.told", normal, sum(routes.widths) * _MESSAGE)
        told = net.xp.swapaxes(told.reshape(count, -1, _MESSAGE), 0, 1).reshape(-1, _MESSAGE)
        heard = net.xp.swapaxes(routes.heard(net, told).reshape(-1, count, _MESSAGE), 0, 1)
        state = state + net.mlp(
            f"step{number}", net.join(normal, heard.reshape(count, -1)), 128, _STATE, 0.5
        )
    return net.dense("places", net.normalised(state), _SHARED + _OWN, 0.25)


def same_part_odds(net: Layers, places: Array, others: Array, one_shape: bool) -> Array:
    """(n, m) log odds that two patches are of one part."""
    if not one_shape:
        places, others = places[:, :_SHARED], others[:, :_SHARED]
    gaps = (
        (places * places).sum(1)[:, None]
        + (others * others).sum(1)
        - 2 * net.times(places, others.T)
    )
    level, slope = net.weight(
        "odds.own" if one_shape else "odds.other", lambda: np.array([3.0, 3.0])
    )
    return level - slope * net.xp.sqrt(net.relu(gaps) + 0.01)
