"""The networks' first layers: each patch's form, and the routes by which it hears of others."""

from dataclasses import dataclass

import numpy as np

from ..arrays import rows_to_one
from ..features.fields import FIELDS, find_columns
from ..layers import Array, Layers, Operator
from .shape_cues import ShapeCues
from .table import among, table_columns

KEY = 16  # the width of a fitted metric's embedding
PATCH = 64  # the width of a patch's state
TINY = 1e-12
_DIFFUSION_TIMES = (0.004, 0.15)  # as shares of the area


def embed(net: Layers, rows: np.ndarray, vision: bool) -> Array:
    """(n, width) what each row of the table says, whatever the collection."""
    weights = net.weights
    columns = find_columns(weights["input.columns"], table_columns(vision))
    rows = np.clip((rows[:, columns] - weights["input.mean"]) / weights["input.scale"], -5, 5)
    return net.normalised(net.mlp("form", net.dropout(net.array(rows)), 160, 80))


def looks_of(rows: np.ndarray, standard: np.ndarray, prior: np.ndarray, vision: bool) -> np.ndarray:
    """Each row's colour, kind of surface, and motifs."""
    surface = among(vision, "colour", "print", "vision")
    prints = standard[:, surface] * np.sqrt(rows_to_one(prior[surface]))
    return np.c_[
        rows[:, among(vision, "colour")][:, :3] / 40, prints, rows[:, among(vision, "motif")]
    ]


def likeness_of(net: Layers, keys: Array, others: Array) -> Array:
    """From 1 for equal rows down to 0; between all rows (n, d) and (m, d)."""
    one = net.array(np.ones(1))
    left = net.join(keys, (keys * keys).sum(-1)[..., None] + 1, one)
    right = net.join(-2 * others, one, (others * others).sum(-1)[..., None])
    return net.falloff(net.times(left, right.T))


def kinds_of_look(looks: Array) -> np.ndarray:
    """For each column: 0 for colour, 1 for the kind of surface, 2 for motifs."""
    return np.digitize(range(looks.shape[1]), [3, looks.shape[1] - len(FIELDS["motif"])])


@dataclass(frozen=True, eq=False)
class Routes:
    """The ways by which one patch hears of others."""

    diffusions: list[Operator]  # from sources to heat
    means: list[Operator]  # from values (routes * P, n) to their means over other patches
    widths: list[int]  # how many routes each of those serves

    def heard(self, net: Layers, told: Array) -> Array:
        """(routes * P, n): each block of the values, averaged by its route."""
        count = len(told) // sum(self.widths)
        blocks = net.split(told, [count * width for width in self.widths])
        return net.xp.concatenate([mean(own) for mean, own in zip(self.means, blocks, strict=True)])


def find_routes(
    net: Layers, cues: ShapeCues, uprights: np.ndarray, forms: Array
) -> tuple[Routes, Array]:
    """The routes along the surface, and each patch's state (P, PATCH) after hearing them."""
    xp, shares, count = net.xp, net.array(cues.shares), len(cues.shares)
    patches = net.join(
        forms, forms - shares @ forms, 2 * net.array(np.c_[cues.of_patches, uprights])
    )
    patches = net.mlp("patch", patches, 96, PATCH)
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
    mirror, pool, spread = map(net.product, (cues.mirroring, *cues.pooling))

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
        patches + net.mlp("context", net.join(patches, *heard), 96, PATCH, 0.5)
    )

    widths = [1] * len(means) + [len(cues.mirrors), len(cues.groups)]
    return Routes(diffusions, [*means, mirror, pooled], widths), patches


def with_twins(
    net: Layers, routes: Routes, cues: ShapeCues, patches: Array, looks: Array
) -> Routes:
    """And one more route, between patches that are alike wherever they lie."""
    scales = net.xp.exp(net.weight("twin.scales", lambda: np.log([0.3, 0.1, 0.3])))
    keys = net.join(0.15 * net.dense("twin", patches, KEY), looks * scales[kinds_of_look(looks)])
    alike = likeness_of(net, keys, keys)
    roots = net.array(np.sqrt(cues.shares)[:, None])
    totals = alike @ roots + TINY
    *along, mirror, pooled = routes.means
    means = [*along, lambda values: net.times(alike, values * roots) / totals, mirror, pooled]
    return Routes(routes.diffusions, means, [1, *routes.widths])


def _after(diffuse: Operator, leak: Array) -> Operator:
    return lambda values: diffuse(values * leak)
