"""A run on shapes of the scene, which Blender itself must read and write."""

import hashlib
import pickle
from collections.abc import Collection
from pathlib import Path

import bpy

from .. import weights
from ..engine.labelling.annotation import Annotation
from ..engine.methods import METHODS
from ..engine.plan import Annotated, Progress, Steps
from ..engine.settings import Settings
from ..errors import CosegError
from ..parts import COVERAGES
from ..preferences import weights_folder
from ..runner import cache
from ..runner import tasks as shared_tasks
from ..runner.messages import Ref
from ..runner.run import CrewRun
from ..runner.workers.pool import core_count
from ..runner.workers.task import Task
from ..scene.pieces import trace
from ..scene.read.reading import reading
from ..scene.settings import upgrade
from ..scene.shapes import SceneShape
from ..scene.storage.state import shape_state
from ..wording import cause_of
from . import history, overview, session, surveys, tasks

READING = "Reading"
MOST_KEPT = 128  # analysed shapes in the workers; the others come back from the cache on disk
_TRACED_TOGETHER = 200


class SceneRun(CrewRun):
    """A shape that fails gets an entry in `errors`, and the others go on."""

    def __init__(self, names: Collection[str]) -> None:
        chosen = bpy.context.scene.coseg
        upgrade(chosen)
        self.edits, self.key, self._order = chosen.edits, history.present_key(), chosen.parts.keys()
        self._saved = Path(bpy.path.abspath(chosen.model_path)) if chosen.model_path else None
        shapes, wanted = overview.all_shapes(), set(names)
        self._recall = {shape.name: shape.recall() for shape in shapes if shape.name in wanted}
        self.names = sorted(self._recall)
        super().__init__(
            session.crew(), {}, _settings(chosen.method, chosen.vision and not self._saved)
        )
        self.crew.forget(self.crew.holdings.keys() - {shape.name for shape in shapes})
        self._surveys: dict[str, surveys.Survey] = {}
        self.errors: dict[str, str] = {}
        self.labelled: dict[str, history.Labelled] = {}

    def shape(self, name: str) -> SceneShape:
        if shape := self._recall[name]():
            return shape
        raise CosegError(f"{name}: it was deleted or renamed during the run.")

    def survey(self, name: str) -> surveys.Survey:
        if name not in self._surveys:
            self._surveys[name] = surveys.survey(self.shape(name))
        return self._surveys[name]

    def prepare(self) -> Steps[None]:
        """Find out how each shape is annotated."""
        annotated = self.annotated = dict.fromkeys(self.names, Annotated())

        def read(name: str) -> Steps[None]:
            if shape_state(self.shape(name)).has_data:
                annotation = self.survey(name).annotation
                annotated[name] = Annotated(annotation.parts, annotation.labels is not None)
            yield from ()

        for start in range(0, len(self.names), _TRACED_TOGETHER):
            unread = (
                n
                for n in self.names[start : start + _TRACED_TOGETHER]
                if n not in surveys.known.surveys
            )
            shapes = filter(None, (self._recall[name]() for name in unread))
            with surveys.own_changes():
                trace((obj for shape in shapes for obj in shape.objects), again=False)
            yield Progress(READING, 0, len(self.names))
        yield from self.each(READING, self.names, read)
        used = {part for own in annotated.values() for part in own.parts}
        self.parts = [part for part in self._order if part in used]

    def get_model(self) -> Steps[None]:
        """Give the crew the saved model, or one of the present seeds and examples."""
        yield from self.prepare()
        if self._saved:
            saved = yield from self.pool.submit(shared_tasks.load_model, self._saved).awaited()
            self.settings = _settings(saved.facts.method, saved.facts.vision)
            self.crew.use(saved, hashlib.sha256(saved.pickled).hexdigest())
        elif (self.errors and not self.parts) or not (yield from self.learn()):
            raise self.first_error()

    def has_some_model(self) -> bool:
        """Whether the crew's will do for a first look at a correction."""
        if (model := self.crew.model) is None:
            return False
        if self._saved:
            self.settings = _settings(model.facts.method, model.facts.vision)
        same = (model.facts.method, model.facts.vision) == (
            self.settings.method,
            bool(self.settings.vision),
        )
        return same and set(model.facts.parts) <= set(self._order)

    def ref(self, name: str) -> Ref:
        own, settings = self.survey(name), self.settings
        annotation = Annotation() if settings.parts else own.annotation
        return Ref(name, f"{own.fingerprint} {settings.method} {bool(settings.vision)}", annotation)

    def model_key(self) -> str:
        inputs = [
            (ref.name, ref.version, pickle.dumps(ref.annotation))
            for ref in map(self.ref, self.learners)
        ]
        return hashlib.sha256(repr((inputs, self.settings, self.parts)).encode()).hexdigest()

    def has_model(self) -> bool:
        held = all(name in self.crew.holdings and name not in self.failed for name in self.learners)
        try:
            return held and super().has_model()
        except CosegError:  # analysing the shape reports it
            return False

    def start_analysis(self, name: str) -> Steps[Task]:
        ref, content = self.ref(name), self.survey(name).fingerprint
        if cache.has(content, self.settings):
            recalling = self.pool.submit(tasks.recall, ref, content, self.settings)
            if (yield from recalling.awaited()):
                return recalling
        with surveys.own_changes(), reading(self.shape(name)) as read:
            check_unchanged(read.fingerprint, content)
            mesh = read.coloured()
        holding = self.pool.submit(tasks.hold, ref, content, mesh, self.settings)
        yield from holding.awaited()
        return holding

    def analyse_shape(self, name: str) -> Steps[None]:
        known = self.crew.holder(self.ref(name)) is not None
        yield from super().analyse_shape(name)
        if (
            not (known or session.state.has_print or bpy.app.background)
            and self.survey(name).textured
        ):
            printed = yield from self.on_shape(name, tasks.is_printed)
            session.state.has_print |= printed

    def label_shape(self, name: str) -> Steps[None]:
        answer, own = (yield from self.on_shape(name, tasks.label)), self.survey(name)
        self.labelled[name] = history.Labelled(answer, own.fingerprint, own.warnings)
        self.release(name)

    def release(self, name: str) -> None:
        if len(self.crew.holdings) > MOST_KEPT and name not in self.learners:
            super().release(name)

    def fail(self, name: str, error: CosegError) -> None:
        self.failed.add(name)
        self.errors[name] = cause_of(error, name)
        self.labelled.pop(name, None)

    def first_error(self) -> CosegError:
        return CosegError(next(f"{name}: {error}" for name, error in self.errors.items()))


def check_unchanged(fingerprint: str, analysed: str) -> None:
    if fingerprint != analysed:
        raise CosegError("it changed during the run. Segment again.")


def _settings(method: str, vision: bool) -> Settings:
    vision = vision and METHODS[method].vision
    if vision and not weights.present(weights_folder()):
        raise CosegError("Image Features need their weights. Download them or choose a folder.")
    background = COVERAGES[bpy.context.scene.coseg.coverage]
    return Settings(method, background, weights_folder() if vision else None, core_count())
