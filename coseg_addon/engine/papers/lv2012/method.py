"""Lv, Chen, Huang and Bao 2012: a semi-supervised conditional random field, from examples."""

from collections.abc import Sequence
from dataclasses import asdict, fields, replace

import numpy as np

from ....errors import CosegError
from ...arrays import dot, rows_to_one
from ...features.families import GEOMETRY
from ...features.fields import RANKED, column_names, find_columns
from ...features.shape import Shape
from ...geometry.cells import Cells
from ...geometry.mesh import Mesh
from ...geometry.patches import Patches, grow_patches
from ...labelling.cut import expand
from ...labelling.marks import Learned, Marks, Problem, mark
from ...labelling.results import Belief, Model
from .beliefs import Propagation
from .boosting import boost
from .objective import Objective
from .stumps import Stumps

__all__ = ["DESCRIBED", "assign", "describe", "infer", "learn", "mark"]

DESCRIBED: tuple[str, ...] = ("rank",)
FAMILIES = (*GEOMETRY, *DESCRIBED)
RHO = 2.0
_COUPLING_STEP = 1 / 16  # rounding to few values lets belief propagation use matrix products
_SWEEPS = 20
_BORDER_PRICE = 4.0  # in the final cut
_CREASE = 14.0  # how fast a concave angle, in radians, makes a border cheap


def assign(mesh: Mesh, cells: Cells) -> np.ndarray:
    return grow_patches(cells, mesh.texture is not None)


def describe(shape: Shape) -> dict[str, np.ndarray]:
    """Ranks let one threshold say "the thinnest tenth" on a stout shape and a slim one alike."""
    return {"rank": area_ranks(shape.columns(*RANKED), shape.patches.shares)}


def learn(problem: Problem) -> Learned:
    if not any(marks.labelled.any() for marks in problem.marks):
        raise CosegError(
            "lv2012 learns from labelled faces, and there are none or too few. "
            "Label a shape, or use the method auto, which also learns from seeds."
        )
    patches = [shape.patches for shape in problem.shapes]
    objective = Objective(
        np.vstack([_targets(marks) for marks in problem.marks]),
        np.concatenate([each.shares for each in patches]),
        np.repeat(np.arange(len(patches)), [len(each) for each in patches]),
    )
    features = np.vstack([shape.columns(*FAMILIES) for shape in problem.shapes])
    field = boost(features, objective, _propagation(patches, objective.labels), problem.progress)
    names = column_names(*FAMILIES)[field.stumps.columns]
    return Learned(
        problem.parts, asdict(field.stumps) | {"columns": names, "table": field.table}, {}
    )


def infer(model: Model, name: str, shape: Shape, marks: Marks) -> Belief:
    patches, targets = shape.patches, _targets(marks)
    stumps = Stumps(*(model.arrays[field.name] for field in fields(Stumps)))
    stumps = replace(stumps, columns=find_columns(stumps.columns, column_names(*FAMILIES)))
    scores = stumps.scores(shape.columns(*FAMILIES)).astype(np.float32)
    ruled_out = targets.any(axis=1)[:, None] & (targets < targets.max(axis=1)[:, None])
    scores[ruled_out.T] = -np.inf
    propagation = _propagation([patches], len(scores))
    propagation.sweep(scores, model.arrays["table"], _SWEEPS)
    beliefs = propagation.beliefs(scores).T

    costs = -np.log(beliefs + 1e-3) * (patches.areas / patches.size)[:, None]
    costs[ruled_out] = np.inf
    weights = _BORDER_PRICE * patches.lengths * (0.02 + np.exp(-_CREASE * patches.concavity))
    return Belief(expand(costs, patches.links, weights), beliefs)


def area_ranks(columns: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """For each value (P, columns), the share of the area that is lower; ties count half."""
    ranks = np.empty(columns.shape, np.float32)
    for index, column in enumerate(columns.T):
        levels = np.unique(column, return_inverse=True)[1]
        areas = np.bincount(levels, shares)
        ranks[:, index] = (np.cumsum(areas) - areas / 2)[levels]
    return ranks


def _targets(marks: Marks) -> np.ndarray:
    """(P, L) the parts of each labelled or seeded patch; zero on the others."""
    targets = (rows_to_one(marks.shares) * marks.labelled[:, None]).astype(np.float32)
    for seed in marks.seeds:
        targets[seed.patches] = np.arange(targets.shape[1]) == seed.part
    return targets


def _propagation(shapes: Sequence[Patches], labels: int) -> Propagation:
    """On the patches of these shapes, numbered one shape after another."""
    starts = np.cumsum([0, *map(len, shapes)])
    edges = np.vstack([each.links + start for each, start in zip(shapes, starts[:-1], strict=True)])
    cosines = dot(*np.vstack([each.normals for each in shapes])[edges.T])
    couplings = np.round(1 / (2 - cosines) / _COUPLING_STEP) * _COUPLING_STEP / RHO
    return Propagation(int(starts[-1]), edges, couplings, labels)
