"""The scorer: a network that rates every pair of a patch and a part.

It treats all parts alike, so one set of weights serves any collection. Patches are first matched
with the reference patches. Then a few rounds pass messages along the surface, between repeats and
between parts.
"""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ..arrays import rows_to_one
from ..fields import FIELDS, find_columns
from ..layers import Array, Layers, Operator
from .cues import Cues
from .table import among, table_columns

_HEADS, _KEY = 4, 16  # fitted metrics, and the width of each one's embedding
_PATCH, _PAIR = 64, 48  # the widths of the states
_ROUNDS = 4
_MESSAGE = 4  # numbers for each part, by each route
_DIFFUSION_TIMES = (0.004, 0.15)  # as shares of the area
_METRIC_COLUMNS = 160
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Scores:
    rounds: list[Array]  # logits (P, N) after each round; the last are the result
    confidence: Array  # (P,) the log odds that the best part is right
    background: Array  # the log odds that the seeds leave a background


def score(net: Layers, cues: Cues) -> Scores:
    xp, count = net.xp, len(cues.shares)
    shares, sources, votes = map(net.array, (cues.shares, cues.sources, cues.votes))
    forms = _embed(net, cues)
    matches, looks = _match(net, cues, forms)
    routes, patches = _routes(net, cues, forms[:count], looks[:count])

    mirrored = cues.sources + cues.mirrors[0] @ cues.sources
    starts = net.array(np.hstack([cues.sources, mirrored]))
    heats = xp.stack([diffuse(starts).reshape(count, 2, -1) for diffuse in routes.diffusions], 1)
    heats = xp.swapaxes(heats.reshape(count, -1, sources.shape[1]), 1, 2) + 1e-6
    # What each part is like, by the shape's own annotation and by the other shapes' results.
    kinds = (votes.reshape(len(votes), -1).T @ forms[count:]).reshape(4, -1, forms.shape[1])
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
    wholes = net.mlp("wholes", net.join(normal, chances[..., None]), 32, 16)
    wholes = (shares @ wholes.reshape(count, -1)).reshape(-1, 16)
    background = net.mlp("background", net.join(overall, xp.amax(wholes, 0)), 32, 1, 0.3)
    return Scores(rounds, confidence[:, 0], background[0])


def _embed(net: Layers, cues: Cues) -> Array:
    """(P + R, width) what each patch's form says, whatever the collection."""
    weights = net.weights
    columns = find_columns(weights["input.columns"], table_columns(cues.vision))
    rows = np.clip((cues.rows[:, columns] - weights["input.mean"]) / weights["input.scale"], -5, 5)
    return net.normalised(net.mlp("form", net.dropout(net.array(rows)), 160, 80))


def _likeness(net: Layers, keys: Array, others: Array) -> Array:
    """From 1 for equal rows down to 0; between all rows (…, n, d) and (…, m, d)."""
    one = net.array(np.ones(1))
    left = net.join(keys, (keys * keys).sum(-1)[..., None] + 1, one)
    right = net.join(-2 * others, one, (others * others).sum(-1)[..., None])
    return net.falloff(net.times(left, net.xp.swapaxes(right, -1, -2)))


def _match(net: Layers, cues: Cues, forms: Array) -> tuple[Array, Array]:
    """Cues (P, N, cues) from the reference patches, and every row's looks (P + R, columns)."""
    xp, count, (references, _, parts) = net.xp, len(cues.shares), cues.votes.shape
    shares, votes = net.array(cues.shares), net.array(cues.votes)

    def columns(rows: np.ndarray, *families: str) -> np.ndarray:
        return rows[:, among(cues.vision, *families)]

    surface = among(cues.vision, "colour", "print", "vision")
    prints = cues.standard[:, surface] * np.sqrt(rows_to_one(cues.prior[surface]))
    looks = np.c_[columns(cues.rows, "colour")[:, :3] / 40, prints, columns(cues.rows, "motif")]
    looks = net.array(looks)
    places = net.array(columns(cues.rows, "place"))
    first = np.log([[0.02], [0.1], [0.25], [0.03]]).repeat(places.shape[1], axis=1)
    place_scales = xp.exp(net.weight("place.scales", lambda: first))
    first_looks = np.log([[0.05, 0.03, 0.1], [0.1, 0.03, 0.5], [0.05, 0.03, 0.1], [0.8, 0.3, 0.3]])
    look_scales = xp.exp(net.weight("look.scales", lambda: first_looks))
    look_scales = look_scales[:, _kinds_of_look(looks)]
    keys = 0.12 * net.dense("keys", forms, _HEADS * _KEY).reshape(-1, _HEADS, _KEY)
    keys = net.join(
        xp.swapaxes(keys, 0, 1), places * place_scales[:, None], looks * look_scales[:, None]
    )

    # One more metric is made for this collection, from how well each column tells parts apart.
    gains = 3 * xp.tanh(net.mlp("metric", net.array(cues.of_columns), 24, 1, 0.1))
    metric = net.array(cues.prior + _TINY) * xp.exp(gains[:, 0])
    used = np.argsort(-net.numbers(metric), kind="stable")[:_METRIC_COLUMNS]
    scale = xp.exp(net.weight("metric.scale", lambda: np.log([0.2])))
    table = net.array(cues.standard[:, used]) * xp.sqrt(scale * metric[used] / metric[used].sum())
    by_table = _likeness(net, table, table[count:])
    mass = votes.sum(1)
    noise = 0.02 + 0.003 / (mass.sum(1) + 1e-3)
    targets = mass / (mass.sum(1)[:, None] + _TINY)
    fitted = by_table[:count] @ net.solve(by_table[count:] + xp.diag(noise), targets)

    likeness = [_likeness(net, keys[:, :count], keys[:, count:]), by_table[None, :count]]
    votes = votes.reshape(references, -1)
    found = []
    for each in likeness:
        # Each patch looks for its like among the references, and each reference on the shape.
        landing = votes / ((shares[None] @ each)[:, 0, :, None] + _TINY)
        both = net.times(each, net.join(votes, landing)).reshape(len(each), count, 2, 4, parts)
        density, landed = both[:, :, 0] + _TINY, both[:, :, 1]
        found += [
            xp.log(density) / 12 + 1,
            density / density.sum(-1)[..., None],
            xp.log(landed + 0.1) / 2,
        ]
    found = xp.moveaxis(xp.concatenate(found, 0), 0, -2).reshape(count, -1, parts)
    fitted = net.join(fitted[..., None], (fitted - xp.amax(fitted, 1)[:, None])[..., None])
    return net.join(xp.swapaxes(found, 1, 2), 3 * fitted), looks


def _kinds_of_look(looks: Array) -> np.ndarray:
    """For each column: 0 for colour, 1 for the kind of surface, 2 for motifs."""
    return np.digitize(range(looks.shape[1]), [3, looks.shape[1] - len(FIELDS["motif"])])


@dataclass(frozen=True, eq=False)
class _Routes:
    """The ways by which one patch hears of others."""

    diffusions: list[Operator]  # from sources to heat
    means: list[Operator]  # from values (routes * P, n) to their means over other patches
    widths: list[int]  # how many routes each of those serves


def _routes(net: Layers, cues: Cues, forms: Array, looks: Array) -> tuple[_Routes, Array]:
    """The routes, and each patch's state (P, _PATCH) once it has heard its surroundings."""
    xp, shares, count = net.xp, net.array(cues.shares), len(cues.shares)
    patches = net.join(forms, forms - shares @ forms, 2 * net.array(cues.of_patches))
    patches = net.mlp("patch", patches, 96, _PATCH)
    ends = net.dense("ends", patches, 24)
    a, b = ends[cues.links[:, 0]], ends[cues.links[:, 1]]
    links = net.join(xp.abs(a - b)[:, :16], (a + b)[:, 16:] / 2, 2 * net.array(cues.of_links))
    ease = net.mlp("links", links, 32, len(_DIFFUSION_TIMES), 0.3) - net.array(
        2 * cues.of_links[:, :1]
    )
    conductance = net.array(cues.widths)[:, None] * xp.exp(7 * xp.tanh(ease / 5))

    diffusions, means = [], []
    for number, time in enumerate(_DIFFUSION_TIMES):
        leak = (cues.shares + 1e-5) / time
        diffuse = net.diffusion(cues.links, conductance[:, number], leak)
        diffusions.append(diffuse)
        means.append(_after(diffuse, net.array(leak[:, None])))
    mirror = net.product(sparse.block_diag(cues.mirrors, "csr"))
    groups = (cues.groups + count * np.arange(len(cues.groups))[:, None]).ravel()
    groups = np.unique(groups, return_inverse=True)[1]
    weights = np.tile(cues.shares, len(cues.groups))
    weights = (weights / (np.bincount(groups, weights)[groups] + _TINY)).astype(np.float32)
    columns = np.arange(len(groups) + 1)
    pool = net.product(sparse.csc_matrix((weights, groups, columns)))
    spread = net.product(sparse.csr_matrix((np.ones_like(weights), groups, columns)))

    def pooled(values: Array) -> Array:
        return spread(pool(values))

    told = net.dense("told", patches, 24)
    by_group = pooled(xp.tile(told[:, 6:18], (len(cues.groups), 1)))
    heard = [
        means[0](told[:, :12]),
        means[1](told[:, 12:]),
        by_group[:count],
        by_group[2 * count : 3 * count],
    ]
    patches = net.normalised(
        patches + net.mlp("context", net.join(patches, *heard), 96, _PATCH, 0.5)
    )

    scales = xp.exp(net.weight("twin.scales", lambda: np.log([0.3, 0.1, 0.3])))
    keys = net.join(
        0.15 * net.dense("twin", patches, _KEY),
        looks * scales[_kinds_of_look(looks)],
    )
    alike = _likeness(net, keys, keys)
    roots = net.array(np.sqrt(cues.shares)[:, None])
    totals = alike @ roots + _TINY
    means.append(lambda values: net.times(alike, values * roots) / totals)
    widths = [1] * len(means) + [len(cues.mirrors), len(cues.groups)]
    return _Routes(diffusions, [*means, mirror, pooled], widths), patches


def _after(diffuse: Operator, leak: Array) -> Operator:
    return lambda values: diffuse(values * leak)


def _messages(net: Layers, name: str, routes: _Routes, state: Array, chances: Array) -> Array:
    """(P, N, routes * _MESSAGE) the chances, and some fitted numbers, by every route."""
    count, parts = chances.shape
    told = net.dense(f"{name}.told", state, sum(routes.widths) * (_MESSAGE - 1))
    told = net.join(told.reshape(count, parts, -1, _MESSAGE - 1), 3 * chances[..., None, None])
    told = net.xp.moveaxis(told, 2, 0).reshape(-1, parts * _MESSAGE)
    blocks = net.split(told, [count * width for width in routes.widths])
    heard = net.xp.concatenate([mean(own) for mean, own in zip(routes.means, blocks, strict=True)])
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
