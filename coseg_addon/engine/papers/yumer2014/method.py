"""Yumer, Chun and Makadia 2014: co-segmentation of textured shapes from a seed on every part."""

import numpy as np

from ....errors import CosegError
from ...arrays import rows_to_one
from ...features.shape import Shape
from ...geometry.cells import Cells
from ...geometry.mesh import Mesh
from ...geometry.patches import grow_patches
from ...labelling.annotation import UNKNOWN
from ...labelling.marks import Learned, Marks, Problem, SeedMark, mark
from ...labelling.results import Belief, Model
from .collection import Variant, cosegment
from .joint import SMALLEST_RATIO, border_weights, cut, unary_costs
from .regions import grow
from .superpixels import superpixels
from .textons import sample_responses

__all__ = ["DESCRIBED", "assign", "describe", "infer", "learn", "mark"]

DESCRIBED: tuple[str, ...] = ("filters",)
PAPER = Variant()

_CLAIM = 100  # more than any border or other shape can weigh against a new seed's region


def assign(mesh: Mesh, cells: Cells) -> np.ndarray:
    return grow_patches(cells, textured=False) if mesh.texture is None else superpixels(mesh, cells)


def describe(shape: Shape) -> dict[str, np.ndarray]:
    return {"filters": sample_responses(shape)}


def learn(problem: Problem, variant: Variant = PAPER) -> Learned:
    """Solve the collection. Nothing carries over to other shapes, so there are only notes."""
    given = zip(problem.names, problem.shapes, map(_seeds, problem.marks), strict=True)
    names, shapes, seeds = zip(*(own for own in given if own[2]), strict=True)
    # Without a background, a part that happens to bear its name is a part like any other.
    background = None if problem.settings.background is False else problem.background
    solutions = cosegment(shapes, seeds, len(problem.parts), background, variant, problem.progress)
    shared = {"background": np.array(UNKNOWN if background is None else background)}
    notes = {
        name: {**vars(solution), "pinned": _pinned(shape, own), **shared}
        for name, shape, own, solution in zip(names, shapes, seeds, solutions, strict=True)
    }
    return Learned(problem.parts, {}, notes)


def infer(model: Model, name: str, shape: Shape, marks: Marks) -> Belief:
    """The joint cut's labels; after a change of seeds, a new cut with the other shapes fixed."""
    patches, seeds = shape.patches, _seeds(marks)
    if not seeds:
        raise CosegError(
            "it has no seeds, and yumer2014 needs seeds on every shape. "
            "Seed its parts, or use the method auto."
        )
    note = model.notes.get(name)
    if note is None or len(note["labels"]) != len(patches):
        raise CosegError("yumer2014 labels a collection as a whole. Segment the collection again.")
    probabilities, labels = note["probabilities"].copy(), note["labels"]
    if not np.array_equal(_pinned(shape, seeds), note["pinned"]):
        region = grow(patches.links, note["points"], [seed.patches for seed in seeds])
        claims = np.zeros_like(probabilities)
        for index, seed in enumerate(seeds):
            if (note["pinned"][seed.patches] != seed.part).any():
                probabilities[region == index] = np.arange(len(model.parts)) == seed.part
                claims[region == index, seed.part] = _CLAIM
        background = None if note["background"] == UNKNOWN else int(note["background"])
        costs = unary_costs(patches, probabilities, seeds, background) - note["persuasion"] - claims
        no_links = (patches.links[:0], np.zeros(0))
        labels = cut(costs, (patches.links, border_weights(patches)), no_links, background)
    return Belief(labels, rows_to_one(probabilities + SMALLEST_RATIO))


def _seeds(marks: Marks) -> list[SeedMark]:
    """The seeds, after one stroke for each part that has labelled faces."""
    strokes = []
    for part in np.flatnonzero(marks.shares.any(axis=0)):
        shares = marks.shares[:, part]
        patches = np.flatnonzero(shares >= min(0.5, shares.max()))
        strokes.append(SeedMark(int(part), np.flatnonzero(marks.cells == part), patches))
    return [*strokes, *marks.seeds]


def _pinned(shape: Shape, seeds: list[SeedMark]) -> np.ndarray:
    pinned = np.full(len(shape.patches), UNKNOWN)
    for seed in seeds:
        pinned[seed.patches] = seed.part
    return pinned
