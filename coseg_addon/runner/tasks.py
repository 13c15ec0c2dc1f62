"""The calls to a worker that every interface makes.

Each imports what it needs when it runs, so that the parent can name it without loading NumPy.
"""

import pickle
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from .. import engine
from ..engine.methods import METHODS
from ..engine.settings import Settings
from ..parts import Colour
from .messages import ModelFacts, NotHeld, Ref, SharedModel
from .workers.task import report_progress

if TYPE_CHECKING:
    from ..engine.labelling.results import Model


def warm_up() -> None:
    METHODS["auto"].load()


def lend(ref: Ref) -> bytes:
    """A copy for `borrow`. Learning needs no texture, and that is much of a shape's memory."""
    from . import held

    shape, annotation = held.get(ref)
    shape = replace(shape, mesh=replace(shape.mesh, texture=None))
    return pickle.dumps(held.Held(ref.version, shape, annotation), pickle.HIGHEST_PROTOCOL)


def borrow(name: str, copy: bytes) -> None:
    from . import held

    held.shapes[name] = pickle.loads(copy)


def forget(names: Iterable[str]) -> None:
    from . import held

    for name in names:
        held.shapes.pop(name, None)


def learn(
    refs: Sequence[Ref], settings: Settings, parts: Sequence[str], colours: Mapping[str, Colour]
) -> SharedModel:
    from . import held

    if missing := [ref.name for ref in refs if not held.has(ref)]:
        raise NotHeld(*missing)
    shapes = {ref.name: held.get(ref)[0] for ref in refs}
    annotations = {ref.name: held.get(ref)[1] for ref in refs}
    return _shared(engine.learn(shapes, annotations, settings, parts, report_progress), colours)


def use_model(model: SharedModel) -> None:
    from . import held

    held.use(pickle.loads(model.pickled))


def load_model(path: Path) -> SharedModel:
    return _shared(engine.load_model(path), {})


def save_model(model: SharedModel, path: Path, colours: Mapping[str, Colour]) -> None:
    engine.save_model(_coloured(pickle.loads(model.pickled), colours), path)


def summarise(ref: Ref) -> bytes:
    from . import held

    return pickle.dumps(engine.summarise(held.get(ref)[0]))


def suggest(
    summaries: Mapping[str, bytes],
    count: int,
    labelled: Collection[str],
    doubts: Mapping[str, float],
) -> list[str]:
    unpacked = {name: pickle.loads(summary) for name, summary in sorted(summaries.items())}
    return engine.suggest(unpacked, count, labelled, doubts)


def _coloured(model: "Model", colours: Mapping[str, Colour]) -> "Model":
    return replace(model, colours=tuple(map(colours.get, model.parts, model.colours)))


def _shared(model: "Model", colours: Mapping[str, Colour]) -> SharedModel:
    model = _coloured(model, colours)
    facts = ModelFacts(model.method, model.vision, model.parts, model.colours, model.found)
    return SharedModel(facts, pickle.dumps(model, pickle.HIGHEST_PROTOCOL))
