"""From patches to faces: a cut on the cells near each border, then a vote on each face."""

import numpy as np
from scipy import sparse

from ..arrays import graph, rows_to_one, spread, tally
from ..features.motifs import has_print
from ..features.shape import Shape
from ..geometry.cells import Cells
from .annotation import UNKNOWN, Annotation
from .cut import expand
from .marks import Marks
from .results import Belief, Result

_PULL = 1.0  # of the patches' verdict against the length of the border
_BLUR_ROUNDS = 3
_AROUND_LETTERS = 0.15  # in print, where a border that cost nothing would cut out each letter


def finish(shape: Shape, belief: Belief, marks: Marks, annotation: Annotation) -> Result:
    mesh, cells, patches = shape.mesh, shape.cells, shape.patches
    pinned = marks.cells.copy()
    for seed in marks.seeds:
        pinned[seed.cells] = seed.part
    labels = _cut_borders(shape, belief, pinned)
    if belief.confidence is None:
        certainty = belief.probabilities[patches.of_cell, labels]
    else:
        certainty = belief.confidence[patches.of_cell]
    certainty = np.where(pinned == UNKNOWN, certainty, 1)

    faces, confidence = _vote(shape, labels, certainty)
    known = marks.faces != UNKNOWN
    faces[known], confidence[known] = marks.faces[known], 1
    # Of several seeds on one face, the last that agrees with the vote wins, or else the last.
    seeded = [
        (mesh.face_of_triangle[seed.triangles], mark.part)
        for seed, mark in zip(annotation.seeds, marks.seeds, strict=True)
    ]
    for under, part in seeded + [(under[faces[under] == part], part) for under, part in seeded]:
        faces[under] = part
    doubt = 1 - float(certainty @ cells.areas / cells.areas.sum())
    return Result(faces, confidence, labels.astype(np.int16), doubt, belief.outlier, belief.turn)


def _cut_borders(shape: Shape, belief: Belief, pinned: np.ndarray) -> np.ndarray:
    cells, patches = shape.cells, shape.patches
    known = pinned != UNKNOWN
    labels = np.where(known, pinned, belief.labels[patches.of_cell])
    count, part_count = belief.probabilities.shape

    # A cell may take any part that is in its patch or next to it.
    chosen = np.eye(part_count, dtype=np.float32)[belief.labels]
    near = graph(patches.links, patches.lengths, count)
    offered = (near @ chosen + chosen) > 0
    offered[patches.of_cell[known], pinned[known]] = True
    in_band = (offered.sum(axis=1) > 1)[patches.of_cell]
    if not (in_band & ~known).any():
        return labels
    touching = np.flatnonzero(in_band[cells.links[:, 0]] | in_band[cells.links[:, 1]])
    used = in_band.copy()
    used[cells.links[touching]] = True
    nodes = np.flatnonzero(used)
    links = (np.cumsum(used) - 1)[cells.links[touching]]
    printed = has_print(shape.features["motif"], patches.shares)
    weights = cells.lengths[touching] * _stiffness(cells, touching, printed)

    owner = patches.of_cell[nodes]
    votes = (0.5 * chosen + 0.5 * belief.probabilities.astype(np.float32))[owner]
    blur = graph(links, weights, len(nodes)) + sparse.diags(cells.areas[nodes] / patches.size)
    for _ in range(_BLUR_ROUNDS):
        votes = rows_to_one(blur @ votes)
    costs = (1 - votes) * (_PULL * cells.areas[nodes] / patches.size)[:, None]
    free = offered[owner] & ~known[nodes, None]
    free[np.arange(len(nodes)), labels[nodes]] = True
    labels[nodes] = expand(np.where(free, costs, np.inf), links, weights, labels[nodes], sweeps=1)
    return labels


def _stiffness(cells: Cells, which: np.ndarray, printed: bool) -> np.ndarray:
    """What a unit of border costs on these links: little in creases and on colour edges."""
    links, bends = cells.links[which], cells.bends[which]
    creases = np.where(bends > 0, 4 * bends, -0.7 * bends)
    changes = cells.contrasts(links) / 10 + 2 * np.not_equal(*cells.materials[links].T)
    return 0.02 + 0.5 * np.exp(-creases - changes) + _AROUND_LETTERS * printed


def _vote(shape: Shape, labels: np.ndarray, certainty: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The part with the most area on each face, and how sure that is."""
    mesh, cells = shape.mesh, shape.cells
    grids, faces = cells.grids, mesh.face_of_triangle

    def on_faces(values: np.ndarray) -> np.ndarray:
        return np.bincount(faces, np.add.reduceat(values, grids.first)[grids.of_mesh])

    winner = np.zeros(mesh.face_count, np.int32)
    winner[faces] = lowest = np.minimum.reduceat(labels, grids.first)[grids.of_mesh]
    highest = np.maximum.reduceat(labels, grids.first)[grids.of_mesh]
    total, sure = on_faces(cells.areas) + 1e-30, on_faces(cells.areas * certainty)
    # Only the few faces with several parts need a count.
    mixed = np.bincount(faces, (lowest != highest) | (lowest != winner[faces])) > 0
    triangles = np.flatnonzero(mixed[faces])
    rows = grids.of_mesh[triangles]
    owner, step = spread(grids.columns[rows] * grids.rows[rows])
    under, size = grids.first[rows[owner]] + step, (mixed.sum(), labels.max() + 1)
    places = (np.cumsum(mixed) - 1)[faces[triangles[owner]]], labels[under]
    winner[mixed] = best = tally(*places, cells.areas[under], size).argmax(axis=1)
    agreeing = cells.areas[under] * certainty[under] * (places[1] == best[places[0]])
    sure[mixed] = np.bincount(places[0], agreeing, len(best))
    return winner, np.clip(sure / total, 0, 1).astype(np.float32)
