"""A simulated user: which parts they want, and where they click."""

import numpy as np
from scipy.sparse.csgraph import dijkstra

from coseg_addon.engine.arrays import components, graph, rows_to_one
from coseg_addon.engine.features.fields import MOTIFS
from coseg_addon.engine.geometry.patches import Patches

from .corpus import Sample
from .printing.packages import LABEL

MOST_PARTS = 9
_MOST_SEEDS = 8  # for one part on one shape
_LURE = 6  # how much more a logo draws a click on its label


def wanted_parts(
    samples: list[Sample], leaves_background: bool, random: np.random.Generator
) -> list[np.ndarray]:
    """Each shape's truth (P, L), in parts of the user's choosing. The last is the background."""
    truths = [sample.truth for sample in samples]
    areas = sum(s.shape.patches.shares @ t for s, t in zip(samples, truths, strict=True))
    borders = sum(
        (t[p.links[:, 0]] * p.lengths[:, None]).T @ t[p.links[:, 1]]
        for p, t in zip((s.shape.patches for s in samples), truths, strict=True)
    )
    borders = np.asarray(borders) + np.transpose(borders)
    into = np.where(np.max([t.max(axis=0) for t in truths], axis=0) > 0.3, range(len(borders)), -1)
    into[into < 0] = np.argmax(areas)
    merges = random.geometric(0.8) - 1
    while (count := len(parts := np.unique(into))) > MOST_PARTS or (merges > 0 and count > 2):
        # A small part is not named, and goes with its neighbour.
        part = random.choice(parts, p=rows_to_one(np.bincount(into, areas)[parts] ** -0.5))
        touching = np.bincount(into, borders[into == part].sum(axis=0) + 1e-9)
        touching[part] = -1
        into[into == part], merges = touching.argmax(), merges - 1
    # The rest is drawn alike whether it gets a click or not, so its looks give nothing away.
    rest = random.random(count) < random.choice([0, 0.5, 1], p=[0.62, 0.28, 0.1])
    sizes = np.bincount(into, areas)[parts]
    is_bare = samples[0].printed and parts[0] == 0 and sizes[0] > 0.1 * sizes.sum()
    rest[0 if is_bare else np.argmax(sizes * random.uniform(0.7, 1, count))] = True
    rest[np.argmin(sizes * random.random(count))] &= not rest.all()
    merged = into[:, None] == parts
    merged = np.c_[merged[:, ~rest], merged[:, rest].any(axis=1)]
    if not leaves_background or count == 1:
        merged = np.c_[merged, np.zeros(len(merged), bool)]
    truths = [truth @ merged for truth in truths]
    return _with_sides(samples, truths, random) if random.random() < 0.08 else truths


def _with_sides(
    samples: list[Sample], truths: list[np.ndarray], random: np.random.Generator
) -> list[np.ndarray]:
    """Some users name left and right, or front and back, apart."""
    part, axis = random.integers(truths[0].shape[1] - 1), random.integers(2)
    divided = []
    for sample, truth in zip(samples, truths, strict=True):
        patches = sample.shape.patches
        side, inside = patches.centres[:, axis] > 0, truth[:, part] > 0.5
        if (inside[patches.links].all(axis=1) & np.not_equal(*side[patches.links].T)).any():
            return truths
        divided.append(np.c_[truth[:, part] * side, truth])
        divided[-1][:, part + 1] *= ~side
    both = all(any((t[:, i] > 0.5).any() for t in divided) for i in (0, part + 1))
    return divided if both else truths


def seeds_for(
    sample: Sample, truth: np.ndarray, every_instance: bool, random: np.random.Generator
) -> np.ndarray:
    """(P, L) a click in the largest instance of each part but the background, or in many."""
    patches, seeded = sample.shape.patches, np.zeros(truth.shape, bool)
    lure = np.ones(len(patches))
    if sample.printed:  # the middle of a real label is mostly its logo
        logos = sample.shape.features["motif"][:, MOTIFS.index("logo")]
        lure += _LURE * logos * sample.truth[:, LABEL : LABEL + 1].sum(axis=1)
    regions, depth = _regions(patches, truth.argmax(axis=1))
    for part in np.flatnonzero(truth[:, :-1].max(axis=0) > 0.3):
        mass = patches.shares * truth[:, part] * (truth[:, part] >= min(truth[:, part].max(), 0.5))
        sizes = np.bincount(regions, mass)
        ranked = np.argsort(-sizes * random.uniform(0.8, 1, len(sizes)))
        for rank, region in enumerate(ranked[: _MOST_SEEDS if every_instance else 1]):
            if not rank or sizes[region] > 0.002:
                seeded[_spot(lure * mass * (regions == region), depth, random), part] = True
    return seeded


def scattered(patches: Patches, part: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """(P,) a few clicks anywhere on a part, given as its share of each patch."""
    mass = patches.shares.astype(float) * (part > 0.9)
    if not mass.any():
        return mass > 0
    return random.multinomial(random.integers(1, 6), rows_to_one(mass) * 0.999999) * mass > 0


def whim(
    patches: Patches, truth: np.ndarray, parts: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, int, int]:
    """The truth with one region given to another of these parts; a click's patch, and that part.

    Nothing but the click says so, which teaches that a click outweighs all other cues.
    """
    labels = truth.argmax(axis=1)
    regions, depth = _regions(patches, labels)
    sizes = np.bincount(regions, patches.shares)
    region = regions == random.choice(len(sizes), p=rows_to_one(np.minimum(sizes, 0.03)))
    old = labels[region][0]
    new = random.choice(parts[parts != old])
    region_and_rim = region.copy()
    region_and_rim[patches.links[region[patches.links].any(axis=1) & ~patches.loose]] = True
    moved = truth[:, old] * region_and_rim
    truth = truth.copy()
    truth[:, old] -= moved
    truth[:, new] += moved
    return truth, _spot(patches.shares * region, depth, random), new


def strokes_from(
    patches: Patches, truth: np.ndarray, seeded: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Each click drawn out along its part."""
    seeded, near = seeded.copy(), graph(patches.links, patches.lengths, len(patches))
    for patch, part in np.argwhere(seeded):
        at = patch
        for _ in range(random.integers(10)):
            onward = near.indices[near.indptr[at] : near.indptr[at + 1]]
            onward = onward[(truth[onward, part] > 0.7) & ~seeded[onward, part]]
            if len(onward):
                at = random.choice(onward)
                seeded[at, part] = True
    return seeded


def correction(
    patches: Patches, truth: np.ndarray, found: np.ndarray, random: np.random.Generator
) -> tuple[int, int, np.ndarray]:
    """The patch and part of a click in the most harmful wrong region, and that region (P,)."""
    wrong = truth * (found[:, None] != np.arange(truth.shape[1]))
    wanted, amount = wrong.argmax(axis=1), wrong.max(axis=1)
    regions, depth = _regions(patches, np.where(amount > 0.2, wanted * 256 + found, -1))
    sizes = patches.shares @ truth
    sizes[sizes < 1e-5] = 1
    mass = patches.shares * amount * (amount > 0.2) + 1e-12
    harm = np.bincount(regions, mass / np.minimum(sizes[wanted], sizes[found]))
    region = regions == np.argmax(harm * random.uniform(0.5, 1, len(harm)))
    patch = _spot(mass * region, depth + amount * patches.size, random)
    return patch, int(wanted[patch] if amount[patch] else found[patch]), region


def _regions(patches: Patches, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patch's connected region of one label, and its distance from that region's border."""
    inside = np.equal(*labels[patches.links].T) & ~patches.loose
    steps = graph(patches.links[inside], patches.steps[inside].astype(float), len(patches))
    border = np.unique(patches.links[~inside & ~patches.loose])
    depth = dijkstra(steps, indices=border, min_only=True) if len(border) else np.zeros(len(labels))
    return components(patches.links[inside], len(patches)), np.minimum(depth, 9)


def _spot(mass: np.ndarray, depth: np.ndarray, random: np.random.Generator) -> int:
    """A patch drawn by mass: mostly from the inner half, but users are not always careful."""
    members = random.permutation(np.flatnonzero(mass))
    members = members[np.argsort(-depth[members], kind="stable")]
    reach = np.cumsum(mass[members])
    return int(
        members[reach.searchsorted(random.random() * reach[-1] * random.choice([0.5, 0.5, 1]))]
    )
