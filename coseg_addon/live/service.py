"""What runs in the sidebar's worker process, which keeps analysed shapes and the latest model.

Tasks run in order, so each returns soon: analysis and learning go to threads, and a correction
can slip in between.
"""

import dataclasses
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np

from .. import engine
from ..engine import Annotation, Mesh, Model, Result, Settings, Shape
from ..engine.suggestion import Summary
from ..parts import BACKGROUND, Colour
from ..workers import core_count

_PATIENCE = 0.02  # seconds that a question about learning may hold up the tasks behind it


class _Learning:
    """`engine.learn` in a thread, which stops at its next report once it is unwanted."""

    def __init__(
        self, annotations: Mapping[str, Annotation], settings: Settings, parts: Sequence[str]
    ) -> None:
        self.share, self.wanted = 0.0, True
        shapes = {name: shape(name) for name in annotations}
        self.model = _threads.submit(engine.learn, shapes, annotations, settings, parts, self._note)

    def _note(self, share: float) -> None:
        if not self.wanted:
            raise CancelledError
        self.share = share


@dataclasses.dataclass
class _Kept:
    shapes: dict[str, Future[Shape]] = dataclasses.field(default_factory=dict)
    model: Model | None = None
    learning: _Learning | None = None


_threads = ThreadPoolExecutor(max(2, core_count()))
_kept = _Kept()


def start_analysis(name: str, mesh: Mesh, settings: Settings) -> None:
    _kept.shapes[name] = _threads.submit(engine.analyse, mesh, settings)


def finish_analysis(name: str) -> None:
    shape(name)


def shape(name: str) -> Shape:
    return _kept.shapes[name].result()


def summary(name: str) -> Summary:
    return engine.summarise(shape(name))


def forget(names: Iterable[str]) -> None:
    for name in names:
        del _kept.shapes[name]


def start_learning(
    annotations: Mapping[str, Annotation], settings: Settings, parts: Sequence[str]
) -> None:
    _kept.learning = _Learning(annotations, settings, parts)


def stop_learning() -> None:
    if _kept.learning:
        _kept.learning.wanted = False


def learning_progress() -> float | None:
    """The share that is done, or None once the new model has replaced the old."""
    learning = _kept.learning
    assert learning
    if not wait([learning.model], _PATIENCE).done:
        return learning.share
    _kept.model = learning.model.result()
    return None


def use_model(model: Model) -> None:
    _kept.model = model


def label(name: str, annotation: Annotation) -> tuple[Result, tuple[str, ...], float]:
    """One shape's result under the latest model, its parts, and the background's share."""
    assert _kept.model
    parts, own = _kept.model.parts, shape(name)
    result = engine.label(_kept.model, name, own, annotation)
    left = (np.array(parts) == BACKGROUND)[result.faces]
    return result, parts, float(np.average(left, weights=own.mesh.face_areas()))


def save_model(path: Path, colours: Mapping[str, Colour]) -> None:
    model = _kept.model
    assert model
    chosen = tuple(map(colours.get, model.parts, model.colours))
    engine.save_model(dataclasses.replace(model, colours=chosen), path)
