"""The default method."""

import numpy as np

from ..arrays import softmax, squared_distances
from ..cells import Cells
from ..cut import expand
from ..descriptors import GEOMETRY
from ..marks import Marks, Problem
from ..mesh import Mesh
from ..patches import grow_patches
from ..shape import Belief, Model, Shape


def assign(mesh: Mesh, cells: Cells) -> np.ndarray:
    return grow_patches(cells, mesh.texture is not None)


def describe(shape: Shape) -> dict[str, np.ndarray]:
    return {}


def learn(problem: Problem) -> tuple[dict[str, np.ndarray], dict]:
    rows, labels = [], []
    for shape, marks in zip(problem.shapes, problem.marks, strict=True):
        known = np.where(marks.labelled, marks.shares.argmax(axis=1), -1)
        if marks.seeds:
            gaps = np.array([shape.patches.geodesics[s.patches].min(axis=0) for s in marks.seeds])
            near = gaps.min(axis=0)
            known[near < 0.2] = np.array([s.part for s in marks.seeds])[gaps.argmin(axis=0)][
                near < 0.2
            ]
            if problem.background is not None:
                known[near > 0.8] = problem.background
        rows.append(shape.columns(*GEOMETRY, "colour")[known >= 0])
        labels.append(known[known >= 0])
    table = np.vstack(rows)
    scale = table.std(axis=0) + 1e-3
    return {"rows": table / scale, "scale": scale, "labels": np.concatenate(labels)}, {}


def infer(model: Model, name: str, shape: Shape, marks: Marks) -> Belief:
    arrays, patches = model.arrays, shape.patches
    gaps = squared_distances(shape.columns(*GEOMETRY, "colour") / arrays["scale"], arrays["rows"])
    votes = softmax(-gaps / 20) @ np.eye(len(model.parts))[arrays["labels"]]
    costs = -np.log(votes + 0.01) * patches.areas[:, None]
    for seed in marks.seeds:
        costs[seed.patches] = np.where(np.arange(len(model.parts)) == seed.part, 0, np.inf)
    return Belief(expand(costs, patches.links, 0.1 * patches.lengths), votes)
