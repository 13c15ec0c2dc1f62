"""One pass over the shapes: analyse those that changed, learn, and label."""

import hashlib
import pickle
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

from .. import engine, weights
from ..errors import CosegError
from ..parts import COVERAGES
from ..preferences import weights_folder
from ..scene.annotation import annotated_parts, read_annotation
from ..scene.fingerprint import fingerprint
from ..scene.read import read_shape
from ..scene.shapes import SceneShape, find_shape
from ..scene.state import shape_state
from ..wording import cause_of
from ..workers import Task, TaskError, core_count
from . import history, overview, session
from .upgrade import upgrade
from .worker import Progress, Steps

MOST_KEPT = 128  # analysed shapes in the worker; a textured one takes tens of megabytes


@dataclass(frozen=True)
class Labelled:
    result: engine.Result
    parts: tuple[str, ...]
    background: float  # its share of the surface
    fingerprint: str
    warnings: tuple[str, ...]


class Run:
    """A shape that fails gets an entry in `errors`, and the others go on."""

    def __init__(self, names: Collection[str]) -> None:
        chosen = bpy.context.scene.coseg
        self.names = sorted(names)
        upgrade(chosen)
        self.edits, self.key = chosen.edits, history.present_key()
        self.order = chosen.parts.keys()
        self.saved = None
        method, vision = chosen.method, chosen.vision and chosen.method == "auto"
        if chosen.model_path:
            self.saved = engine.load_model(Path(bpy.path.abspath(chosen.model_path)))
            method, vision = self.saved.method, self.saved.vision
        if vision and not weights.present(weights_folder()):
            raise CosegError("Image Features need their weights. Download them or choose a folder.")
        self.settings = engine.Settings(
            method=method,
            background=COVERAGES[chosen.coverage],
            vision=weights_folder() if vision else None,
            jobs=core_count(),
        )
        self.worker = session.worker()
        self.worker.forget(self.worker.shapes.keys() - {s.name for s in overview.all_shapes()})
        self.fingerprints: dict[str, str] = {}
        self.annotations: dict[str, engine.Annotation] = {}
        self.warnings: dict[str, tuple[str, ...]] = {}
        self.errors: dict[str, str] = {}
        self._learners: list[str] = []

    def learn(self, start: float, end: float) -> Steps[None]:
        """Give the worker a model of the present seeds and examples, unless it has one."""
        if self.saved:
            self.worker.submit("use_model", self.saved)
            self.worker.model_key = (self.settings.method, self.settings.vision, None)
            return
        self._learners = self._choose_learners()
        unread = sum(name not in self.worker.shapes for name in self._learners)
        middle = start + (end - start) * (0.1 + 0.6 * unread / len(self._learners))
        yield from self._each(self._learners, "finish_analysis", "Reading", start, middle)

        given = {name: self.annotations[name] for name in self._learners if name not in self.errors}
        used = {part for annotation in given.values() for part in annotation.parts}
        if self.errors and not used:
            raise self.first_error()
        parts = [part for part in self.order if part in used]
        inputs = (given, self.settings, parts, [self.fingerprints[name] for name in given])
        digest = hashlib.sha256(pickle.dumps(inputs)).digest()
        key = (self.settings.method, self.settings.vision, digest)
        if key == self.worker.model_key:
            return
        # Whichever model the worker has if this is abandoned, it will do for a correction.
        self.worker.model_key = self._has_model() and (*key[:2], None)
        try:
            yield from self.worker.call("start_learning", given, self.settings, parts)
            while (share := (yield from self.worker.call("learning_progress"))) is not None:
                yield Progress("Learning the parts", middle + (end - middle) * share)
        except GeneratorExit:
            self.worker.submit("stop_learning")
            raise
        self.worker.model_key = key

    def label(
        self, names: Sequence[str], take: Callable[[str, Labelled], None], start: float
    ) -> Steps[None]:
        def take_answer(name: str, answer: tuple) -> None:
            take(name, self._labelled(name, answer))

        yield from self._each(names, "label", "Labelling", start, 1, take_answer)

    def label_at_once(self, name: str) -> Steps[Labelled | None]:
        """One shape under the model that the worker has, if that model has today's parts."""
        if not self._has_model():
            return None
        with self.excusing(name):
            self._prepare(name)
            answer = yield from self.worker.call("label", name, self.annotations[name])
            if set((labelled := self._labelled(name, answer)).parts) <= set(self.order):
                return labelled
        self.errors.pop(name, None)  # the full pass decides
        return None

    def summaries(self) -> Steps[dict[str, Any]]:
        found: dict[str, Any] = {}
        yield from self._each(self.names, "summary", "Reading", 0, 1, found.__setitem__)
        return found

    def release(self, name: str) -> None:
        """This run is done with the shape, so in a large library it can make room."""
        if len(self.worker.shapes) > MOST_KEPT and name not in self._learners:
            self.worker.forget([name])

    def first_error(self) -> CosegError:
        return CosegError(next(f"{name}: {error}" for name, error in self.errors.items()))

    def _labelled(self, name: str, answer: tuple) -> Labelled:
        result, parts, background = answer
        return Labelled(result, parts, background, self.fingerprints[name], self.warnings[name])

    def _has_model(self) -> bool:
        key = self.worker.model_key
        return isinstance(key, tuple) and key[:2] == (self.settings.method, self.settings.vision)

    def _choose_learners(self) -> list[str]:
        shapes = overview.shapes_named(set(self.names))
        annotated = {shape.name: annotated_parts(shape) for shape in shapes}
        if not any(annotated.values()):
            raise CosegError("There are no seeds and no examples. Place a seed for each part.")
        examples = [shape.name for shape in shapes if shape_state(shape).example_parts]
        return engine.learning_set(annotated, examples, self.settings)

    def _prepare(self, name: str) -> None:
        """Read the shape's annotation, and have the shape analysed if it is new or has changed."""
        if name in self.annotations and name in self.worker.shapes:
            return
        shape = _existing(name)
        self.fingerprints[name] = fingerprint(shape)
        key = (self.fingerprints[name], self.settings.method, self.settings.vision)
        if self.worker.shapes.get(name) != key:
            reading = read_shape(shape)
            self.worker.submit("start_analysis", name, reading.mesh, self.settings)
            self.worker.shapes[name], self.worker.warnings[name] = key, reading.warnings
        self.warnings[name] = self.worker.warnings[name]
        self.annotations[name] = read_annotation(shape)

    def _each(
        self,
        names: Sequence[str],
        function: str,
        verb: str,
        start: float,
        end: float,
        take: Callable[[str, Any], None] = lambda name, answer: None,
    ) -> Steps[None]:
        """Call a function of `service` for every shape. Blender reads ahead of the worker."""
        names = [name for name in names if name not in self.errors]
        unprepared = deque(names)
        tasks: dict[str, Task] = {}

        def submit(name: str) -> None:
            if name not in tasks and name not in self.errors:
                extra = [self.annotations[name]] if function == "label" else []
                tasks[name] = self.worker.submit(function, name, *extra)

        for done, name in enumerate(names):
            share = start + (end - start) * done / len(names)
            progress = Progress(f"{verb} {done + 1} of {len(names)}", share)
            while unprepared and len(names) - len(unprepared) <= done + core_count():
                yield progress
                with self.excusing(ahead := unprepared.popleft()):
                    self._prepare(ahead)
            # Only two wait in the worker, so that a correction is never far back in the queue.
            for soon in names[done : done + 2]:
                submit(soon)
            yield progress
            if name in tasks:
                with self.excusing(name):
                    take(name, (yield from self.worker.result_of(tasks[name])))
                self.release(name)

    def excusing(self, name: str) -> AbstractContextManager[None]:
        return excusing(name, self.errors)


@contextmanager
def excusing(name: str, errors: dict[str, str]) -> Iterator[None]:
    """An error in the block fails only this shape."""
    try:
        yield
    except TaskError as error:  # the worker may have lost everything, so the run cannot go on
        raise TaskError(f"{name}: {error}", error.details) from error
    except CosegError as error:
        errors[name] = cause_of(error, name)


def unchanged(name: str, analysed: str) -> SceneShape:
    """The shape, provided that it still has the fingerprint with which it was analysed."""
    shape = _existing(name)
    if fingerprint(shape) != analysed:
        raise CosegError(f"{name}: it changed during the run. Segment again.")
    return shape


def _existing(name: str) -> SceneShape:
    if shape := find_shape(name):
        return shape
    raise CosegError(f"{name}: it was deleted or renamed during the run.")
