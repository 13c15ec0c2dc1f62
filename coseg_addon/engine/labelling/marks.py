"""An annotation carried onto cells and patches."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ...errors import CosegError
from ..arrays import tally
from ..features.shape import Shape
from ..settings import Reporter, Settings
from .annotation import UNKNOWN, Annotation


@dataclass(frozen=True, eq=False)
class SeedMark:
    part: int
    cells: np.ndarray  # (n,) under the click or stroke
    patches: np.ndarray  # those cells' patches, each once


@dataclass(frozen=True, eq=False)
class Marks:
    seeds: tuple[SeedMark, ...]
    faces: np.ndarray  # (F,) the part that the user gave each face, or UNKNOWN
    cells: np.ndarray  # (C,) the same per cell
    shares: np.ndarray  # (P, L) how much of each patch those faces give to each part

    @property
    def labelled(self) -> np.ndarray:
        """(P,) the patches that are mostly labelled faces."""
        return self.shares.sum(axis=1) > 0.5


@dataclass(frozen=True, eq=False)
class Problem:
    """All that a method learns from. The lists run in step."""

    names: list[str]
    shapes: list[Shape]
    marks: list[Marks]
    parts: tuple[str, ...]
    background: int | None  # its index among the parts, if there is one
    settings: Settings
    progress: Reporter


@dataclass(frozen=True, eq=False)
class Learned:
    """A method's share of a `Model`."""

    parts: tuple[str, ...]  # the problem's, but for a background that was found to be empty
    arrays: dict[str, np.ndarray]
    notes: dict[str, dict[str, np.ndarray]]


def mark(shape: Shape, annotation: Annotation, parts: Sequence[str]) -> Marks:
    mesh, cells, patches = shape.mesh, shape.cells, shape.patches
    for part in annotation.parts:
        if part not in parts:
            raise CosegError(
                f"the model has no part {part!r}, only {', '.join(map(repr, parts))}. "
                "Rename the part, or segment without the model."
            )
    seeds = []
    for seed in annotation.seeds:
        under = cells.locate(seed.triangles, seed.barycentric)
        seeds.append(SeedMark(parts.index(seed.part), under, np.unique(patches.of_cell[under])))

    faces = np.full(mesh.face_count, UNKNOWN, np.int16)
    if annotation.labels is not None:
        if len(annotation.labels) != mesh.face_count:
            raise CosegError(
                f"there are {len(annotation.labels)} labels for {mesh.face_count} faces. "
                "Give one label per face."
            )
        numbers = [parts.index(name) if name in parts else UNKNOWN for name in annotation.names]
        faces = np.array([*numbers, UNKNOWN], np.int16)[annotation.labels]
    labels = faces[mesh.face_of_triangle[cells.source]]
    known = labels != UNKNOWN
    size = (len(patches), len(parts))
    areas = tally(patches.of_cell[known], labels[known], cells.areas[known], size)
    return Marks(tuple(seeds), faces, labels, (areas / patches.areas[:, None]).astype(np.float32))
