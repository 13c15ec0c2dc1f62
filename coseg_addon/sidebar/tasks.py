"""The sidebar's calls to a worker."""

from dataclasses import dataclass

import numpy as np

from .. import engine
from ..engine import Mesh, Result, Settings, Shape
from ..engine.features.motifs import has_print
from ..engine.finding.regions import Regions
from ..engine.labelling.subdivision import Subdivision, subdivide
from ..parts import BACKGROUND
from ..runner import cache, held
from ..runner.messages import Ref


@dataclass(frozen=True, eq=False)
class Answer:
    result: Result
    parts: tuple[str, ...]
    shares: np.ndarray  # of the surface that each has

    @property
    def background(self) -> float:
        return float(self.shares[self.parts.index(BACKGROUND)]) if BACKGROUND in self.parts else 0


def recall(ref: Ref, content: str, settings: Settings) -> bool:
    """Whether the cache had the shape, which saves reading its colours."""
    if shape := cache.recall(content, settings):
        held.shapes[ref.name] = held.Held(ref.version, shape)
    return shape is not None


def hold(ref: Ref, content: str, mesh: Mesh, settings: Settings) -> None:
    held.shapes[ref.name] = held.Held(ref.version, held.analysed(content, lambda: mesh, settings))


def label(ref: Ref) -> Answer:
    model, (shape, annotation) = held.model(), held.get(ref)
    result = engine.label(model, ref.name, shape, annotation)
    areas = np.bincount(result.faces, shape.mesh.face_areas(), len(model.parts))
    return Answer(result, model.parts, areas / areas.sum())


def borders(ref: Ref, result: Result) -> Subdivision | None:
    """Where print may run through faces."""
    shape = held.get(ref)[0]
    return subdivide(shape, result) if shape.mesh.texture else None


def analysis(ref: Ref) -> Shape:
    return held.get(ref)[0]


def regions(ref: Ref) -> Regions:
    return Regions.of(held.get(ref)[0])


def is_printed(ref: Ref) -> bool:
    shape = held.get(ref)[0]
    return has_print(shape.features["motif"], shape.patches.shares)
