"""The scorer: a network that rates every pair of a patch and a part.

It treats all parts alike, so one set of weights serves any collection. Patches are first matched
with the reference patches. Then a few rounds pass messages along the surface, between repeats and
between parts.
"""

from dataclasses import dataclass

import numpy as np

from ..layers import Array, Layers
from ..memory import Memory
from .cues import Cues
from .routes import (
    KEY,
    TINY,
    Routes,
    embed,
    find_routes,
    kinds_of_look,
    likeness_of,
    looks_of,
    with_twins,
)
from .table import among

_HEADS = 4  # fitted metrics
_PAIR = 48  # the width of a pair's state
_ROUNDS = 4
_MESSAGE = 4  # numbers for each part, by each route
_METRIC_COLUMNS = 160


@dataclass(frozen=True, eq=False)
class Scores:
    rounds: list[Array]  # logits (P, N) after each round; the last are the result
    confidence: Array  # (P,) the log odds that the best part is right
    background: Array  # the log odds that the seeds leave a background


def score(net: Layers, cues: Cues, memory: Memory | None = None) -> Scores:
    """A shape's `memory` serves only as long as the weights stay."""
    xp, count = net.xp, len(cues.own.shares)
    shares, sources, votes = map(net.array, (cues.own.shares, cues.sources, cues.votes))
    forms = embed(net, cues.rows, cues.vision)
    matches, looks = _match(net, cues, forms)
    routes, patches = (memory or Memory()).once(
        "routes",
        (net, cues.uprights.tobytes()),
        lambda: find_routes(net, cues.own, cues.uprights, forms[:count]),
    )
    routes = with_twins(net, routes, cues.own, patches, looks[:count])

    mirrored = cues.sources + cues.own.mirrors[0] @ cues.sources
    starts = net.array(np.hstack([cues.sources, mirrored]))
    heats = xp.stack([diffuse(starts).reshape(count, 2, -1) for diffuse in routes.diffusions], 1)
    heats = xp.swapaxes(heats.reshape(count, -1, sources.shape[1]), 1, 2) + 1e-6
    # What each part is like, by the shape's own annotation and by the other shapes' results.
    kinds = (net.times(votes.reshape(len(votes), -1).T, forms[count:])).reshape(
        4, -1, forms.shape[1]
    )
    parts = net.join(net.array(cues.of_parts), net.dense("kinds", net.join(kinds[0], kinds[3]), 16))
    parts = net.mlp("parts", net.join(parts, sources.T @ patches), 64, 2 * _PAIR)
    own = net.dense("patches", patches, 2 * _PAIR, 0.5)[:, None]
    pairs = net.join(
        net.array(cues.of_pairs), matches, xp.log(heats) / 5 + 1, heats / heats.sum(1)[:, None]
    )
    state = net.mlp("pairs", pairs, 96, _PAIR)
    state = state + 0.5 * (
        parts[:, :_PAIR] + own[..., :_PAIR] + parts[:, _PAIR:] * own[..., _PAIR:]
    )

    rounds = []
    for number in range(_ROUNDS + 1):
        normal = net.normalised(state)
        rounds.append(net.dense(f"logits{number}", normal, 1)[..., 0])
        chances = net.softmax(rounds[-1])
        if number < _ROUNDS:
            heard = _messages(net, f"round{number}", routes, normal, chances)
            state = state + _update(
                net, f"round{number}", normal, chances, heard, patches, shares, sources
            )

    best = xp.amax(chances, 1)[:, None]
    doubts = net.join(
        (chances[..., None] * normal).sum(1), best, (chances * chances).sum(1)[:, None]
    )
    doubts = net.relu(net.dense("doubts", doubts, 32))
    overall = net.join(shares @ doubts, (sources.sum(1) @ doubts) / sources.shape[1])
    odds = xp.log((best + 0.003) / (1.003 - best))
    confidence = odds + net.mlp("confidence", net.join(doubts, overall, odds / 3), 32, 1, 0.1)
    # Whether there is a background follows from what each part took, and where it was clicked.
    wholes = net.mlp("wholes", net.join(normal, chances[..., None]), 32, 16)
    weights = xp.stack([xp.broadcast_to(shares, sources.T.shape), sources.T], 1)
    wholes = weights @ xp.swapaxes(wholes, 0, 1)
    areas = xp.sqrt(shares @ chances + 1e-4)[:, None]
    wholes = net.join(wholes.reshape(len(areas), -1), 3 * areas, net.array(cues.of_parts))
    wholes = net.mlp("claims", wholes, 48, 16)
    background = net.join(overall, xp.amax(wholes, 0), wholes.mean(0))
    background = net.mlp("background", background, 32, 1, 0.3)
    return Scores(rounds, confidence[:, 0], background[0])


def _match(net: Layers, cues: Cues, forms: Array) -> tuple[Array, Array]:
    """Cues (P, N, cues) from the reference patches, and every row's looks (P + R, columns)."""
    xp, count, (references, _, parts) = net.xp, len(cues.own.shares), cues.votes.shape
    shares, votes = net.array(cues.own.shares), net.array(cues.votes)

    looks = net.array(looks_of(cues.rows, cues.standard, cues.prior, cues.vision))
    places = net.array(cues.rows[:, among(cues.vision, "place")])
    first = np.log([[0.02], [0.1], [0.25], [0.03]]).repeat(places.shape[1], axis=1)
    place_scales = xp.exp(net.weight("place.scales", lambda: first))
    first_looks = np.log([[0.05, 0.03, 0.1], [0.1, 0.03, 0.5], [0.05, 0.03, 0.1], [0.8, 0.3, 0.3]])
    look_scales = xp.exp(net.weight("look.scales", lambda: first_looks))
    look_scales = look_scales[:, kinds_of_look(looks)]
    keys = 0.12 * net.dense("keys", forms, _HEADS * KEY).reshape(-1, _HEADS, KEY)
    keys = net.join(
        xp.swapaxes(keys, 0, 1), places * place_scales[:, None], looks * look_scales[:, None]
    )

    # One more metric is made for this collection, from how well each column tells parts apart.
    gains = 3 * xp.tanh(net.mlp("metric", net.array(cues.of_columns), 24, 1, 0.1))
    metric = net.array(cues.prior + TINY) * xp.exp(gains[:, 0])
    used = np.argsort(-net.numbers(metric), kind="stable")[:_METRIC_COLUMNS]
    scale = xp.exp(net.weight("metric.scale", lambda: np.log([0.2])))
    table = net.array(cues.standard[:, used]) * xp.sqrt(scale * metric[used] / metric[used].sum())
    by_table = likeness_of(net, table, table[count:])
    mass = votes.sum(1)
    noise = 0.02 + 0.003 / (mass.sum(1) + 1e-3)
    targets = mass / (mass.sum(1)[:, None] + TINY)
    fitted = net.times(by_table[:count], net.solve(by_table[count:] + xp.diag(noise), targets))

    votes = votes.reshape(references, -1)

    def by_likeness(likeness: Array) -> Array:
        """Each patch looks for its like among the references, and each reference on the shape."""
        landing = votes / ((shares @ likeness)[:, None] + TINY)
        return net.times(likeness, net.join(votes, landing)).reshape(count, 2, 4, parts)

    heads = xp.stack([by_likeness(likeness_of(net, own[:count], own[count:])) for own in keys])
    found = []
    for both in (heads, by_likeness(by_table[:count])[None]):
        density, landed = both[:, :, 0] + TINY, both[:, :, 1]
        found += [
            xp.log(density) / 12 + 1,
            density / density.sum(-1)[..., None],
            xp.log(landed + 0.1) / 2,
        ]
    found = xp.moveaxis(xp.concatenate(found, 0), 0, -2).reshape(count, -1, parts)
    fitted = net.join(fitted[..., None], (fitted - xp.amax(fitted, 1)[:, None])[..., None])
    return net.join(xp.swapaxes(found, 1, 2), 3 * fitted), looks


def _messages(net: Layers, name: str, routes: Routes, state: Array, chances: Array) -> Array:
    """(P, N, routes * _MESSAGE) the chances, and some fitted numbers, by every route."""
    count, parts = chances.shape
    told = net.dense(f"{name}.told", state, sum(routes.widths) * (_MESSAGE - 1))
    told = net.join(told.reshape(count, parts, -1, _MESSAGE - 1), 3 * chances[..., None, None])
    told = net.xp.moveaxis(told, 2, 0).reshape(-1, parts * _MESSAGE)
    heard = routes.heard(net, told)
    return net.xp.moveaxis(heard.reshape(-1, count, parts, _MESSAGE), 0, 2).reshape(
        count, parts, -1
    )


def _update(
    net: Layers,
    name: str,
    state: Array,
    chances: Array,
    heard: Array,
    patches: Array,
    shares: Array,
    sources: Array,
) -> Array:
    """From the messages, the patch's other parts, and the part's other patches."""
    xp = net.xp
    areas = shares @ chances + 1e-4
    members = chances * shares[:, None] / areas
    traits = net.dense(f"{name}.traits", patches, 8)
    middles = members.T @ traits
    spreads = xp.abs(members.T @ (traits * traits) - middles * middles) + 0.05
    strangeness = xp.log1p((traits[:, None] - middles) ** 2 / spreads)

    by_part = xp.swapaxes(state, 0, 1)
    within = xp.stack([members.T, sources.T], 1) @ by_part
    parts = net.join(within.reshape(len(areas), -1), xp.log(areas)[:, None] / 3 + 1)
    parts = net.mlp(f"{name}.part", parts, 48, 32)
    parts = net.dense(f"{name}.parts", net.join(parts, parts.mean(0)), 80, 0.5)
    rivals = net.join((chances[:, None] @ state)[:, 0], xp.amax(heard, 1), patches[:, :32])
    rivals = net.dense(f"{name}.rivals", rivals, 80, 0.7)[:, None]
    inner = net.dense(f"{name}.in", net.join(state, heard, strangeness, 3 * chances[..., None]), 80)
    return net.dense(f"{name}.out", net.relu(inner + parts + rivals), _PAIR, 0.5)
