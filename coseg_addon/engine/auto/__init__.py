"""The default method: a metric learned across shapes, spread by random walks, settled by a cut."""

import numpy as np

from ..cells import Cells
from ..marks import Marks, Problem
from ..mesh import Mesh
from ..patches import grow_patches
from ..shape import Belief, Model, Shape
from .context import describe_context as describe
from .judge import Judge
from .kinship import Kinship
from .storage import pack, unpack
from .subject import STRANGER, Subject
from .training import train

__all__ = ["assign", "describe", "infer", "learn"]


def assign(mesh: Mesh, cells: Cells) -> np.ndarray:
    return grow_patches(cells, mesh.texture is not None)


def learn(problem: Problem) -> tuple[dict[str, np.ndarray], dict[str, dict[str, np.ndarray]]]:
    judge, turns = train(problem)
    notes = {
        name: {"owner": np.array(i), "turn": turns[i], "centres": shape.patches.centres}
        for i, (name, shape) in enumerate(zip(problem.names, problem.shapes, strict=True))
    }
    return pack(judge, "judge") | pack(Kinship.of(problem.shapes), "kinship"), notes


def infer(model: Model, name: str, shape: Shape, marks: Marks) -> Belief:
    judge, note = unpack(Judge, model.arrays, "judge"), model.notes.get(name)
    subject = Subject.of(shape, marks, STRANGER if note is None else int(note["owner"]))
    if subject.example:
        return Belief(*subject.as_labelled())
    unchanged = note is not None and np.array_equal(note["centres"], shape.patches.centres)
    turn = note["turn"] if note is not None and unchanged else judge.turn(subject)
    subject.rows = judge.novice.table.rows(shape, turn)
    oddness = unpack(Kinship, model.arrays, "kinship").oddness(shape, subject.owner)
    # Who seeds a shape throughout says that it belongs.
    return Belief(*judge.verdict(subject), 0.0 if subject.covers(judge.frequency) else oddness)
