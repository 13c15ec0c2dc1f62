"""One collection from its shapes to its files, doing only what earlier runs left undone."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from ..engine.methods import METHODS
from ..engine.plan import Annotated, Steps
from ..errors import CosegError
from ..parts import BACKGROUND
from ..runner import tasks as shared_tasks
from ..runner.crew import Crew
from ..runner.messages import ModelFacts, Ref
from ..runner.run import CrewRun
from ..runner.workers.task import Task
from ..wording import counted, percent
from . import tasks
from .blends import write_blends
from .console import follow, say, warn
from .inputs.sources import digest, stamp
from .options import Options, version
from .outputs.folder import Output, Unit
from .outputs.report import write_report
from .outputs.results import ShapeResults
from .survey import Survey


class FileRun(CrewRun):
    """A run whose shapes are read from files, by the workers."""

    def __init__(self, crew: Crew, survey: Survey, options: Options) -> None:
        self.survey, self.options = survey, options
        self.sources = {source.name: source for source in survey.working()}
        annotated = {name: Annotated(own.parts, own.example) for name, own in self.sources.items()}
        super().__init__(crew, annotated, options.settings)
        self.parts = survey.parts()
        self.colours = dict(pair for source in self.sources.values() for pair in source.colours)
        self.uses: dict[str, dict[str, str]] = {}  # the stamps of each shape's other files

    def ref(self, name: str) -> Ref:
        return Ref(name, self.sources[name].signature)

    def start_analysis(self, name: str) -> Steps[Task]:
        task = self.pool.submit(tasks.hold, self.sources[name], self.options)
        self.uses[name] = yield from task.awaited()
        return task

    def fail(self, name: str, error: CosegError) -> None:
        self.survey.fail(self.sources[name], error)

    def model_key(self) -> str:
        return self._key({k: v for name in self.learners for k, v in self.uses[name].items()})

    def _key(self, uses: dict[str, str]) -> str:
        learners = [self.sources[name].signature for name in self.learners]
        return digest(self._intent(), learners, uses)

    def _intent(self) -> str:
        """What the user asked for: results of two runs agree if this does."""
        settings = {**asdict(self.settings), "vision": bool(self.settings.vision), "jobs": 0}
        annotated = [source.signature for source in self.survey.sources if source.parts]
        return digest(version(), settings, self.parts, annotated)


class Collection(FileRun):
    def __init__(self, crew: Crew, survey: Survey, options: Options, output: Output) -> None:
        super().__init__(crew, survey, options)
        self._output, self._results = output, ShapeResults(output, options)
        self._facts: ModelFacts | None = None
        self._needs_model = False

    def segment(self, learns: bool, save_as: Path | None) -> tuple[int, int]:
        """Unless it learns, the crew has a saved model. Gives how many are done, and failed."""
        survey, results = self.survey, self._results
        results.check_free(survey.sources)
        if save_as:
            self._output.check_model_target(save_as)
        self._needs_model = bool(save_as) or {"cut", "blend"} <= self.options.exports
        has_model = not learns or (self._is_annotated() and follow(self.pool, self.learn()))
        if has_model and not self._facts:
            assert self.crew.model
            self._facts, results.model_key = self.crew.model.facts, self.crew.model_key
        entries = []
        if self._facts:
            if save_as:
                self._save_model(save_as)
            self._label_what_is_left(self._facts, learns)
            entries = self._gather(self._facts)
            if learns and entries and not self.settings.parts:
                self._tell_background(entries)
        elif left := survey.working():
            say(f"No usable seed or example is left to label {counted(len(left), 'more shape')}.")
        self.crew.forget(list(self.crew.holdings))
        results.set_aside_outdated([own for own in survey.sources if own.name in survey.failures])
        if odd := [entry["name"] for entry in entries if entry["outlier"]]:
            say(f"Unlike the rest, so worth a look: {', '.join(odd[:5])}{', ...' * (len(odd) > 5)}")
        failures = list(survey.failures.values())
        write_report(self._output, entries, failures, self._facts, self.options)
        return len(entries), len(failures)

    def has_model(self) -> bool:
        """The last run's will do, if it is still right and no work is left that needs it."""
        unit, results = self._output.unit("model"), self._results
        if self._needs_model or not unit:
            return False
        results.model_key = self._key({path: stamp(path) for path in unit.facts["uses"]})
        if unit.key == results.model_key and all(map(results.is_done, self.sources.values())):
            self._facts = ModelFacts(**unit.facts["model"])
        return bool(self._facts)

    def learn_from(self, names: list[str]) -> Steps[None]:
        yield from super().learn_from(names)
        assert self.crew.model
        uses = sorted({path for name in names for path in self.uses[name]})
        self._output.protect(uses)
        facts = {"uses": uses, "model": asdict(self.crew.model.facts) | {"found": None}}
        self._output.publish("model", Unit(self.crew.model_key, facts))

    def label_shape(self, name: str) -> Steps[None]:
        """A shape that was not learned from is read, labelled and written in one task."""
        source, staging = self.sources[name], self._output.staging()
        if (worker := self.crew.holder(self.ref(name))) is None:
            task = self.pool.submit(tasks.finish, source, self.options, staging)
        else:
            task = self.pool.submit_to(worker, tasks.finish, source, self.options, staging)
        outcome = yield from task.awaited()
        self._results.publish(source, outcome)
        warn(self.survey.prefix + name, outcome.entry["warnings"])

    def _is_annotated(self) -> bool:
        """Refuse before any analysis what learning would refuse after it."""
        if self.settings.parts:
            if marked := [name for name, source in self.sources.items() if source.parts]:
                raise CosegError(
                    f"--parts is for shapes with no annotation, but {marked[0]} has seeds or "
                    "labels. Leave out one or the other."
                )
            return bool(self.sources)
        if not self.parts:
            if self.survey.failures:
                return False
            raise CosegError(
                "There are no seeds and no examples. Give --seeds, put a NAME.seg beside a model, "
                "add seed:<part> vertex groups in a .blend, or give a saved --model. "
                "Or add --parts auto to find parts with none of them."
            )
        spellings: dict[str, str] = {}
        for part in self.parts:
            if (first := spellings.setdefault(part.casefold(), part)) != part:
                say(f"{first!r} and {part!r} are two parts. If they are one, spell them alike.")
        bare = [name for name, source in self.sources.items() if not source.parts]
        if bare and METHODS[self.settings.method].joint:
            raise CosegError(
                f"{self.settings.method} needs seeds on every shape, and {bare[0]} has none"
                f"{f' (nor have {len(bare) - 1} more)' * (len(bare) > 1)}. "
                "Seed them, or use --method auto."
            )
        return True

    def _save_model(self, path: Path) -> None:
        assert self.crew.model
        path.parent.mkdir(parents=True, exist_ok=True)
        self.pool.wait(self.pool.submit(shared_tasks.save_model, self.crew.model, path, {}))
        self._output.note_model(path)

    def _label_what_is_left(self, facts: ModelFacts, learns: bool) -> None:
        sources, results = self.survey.working(), self._results
        left = [source for source in sources if not results.is_done(source)]
        if len(left) < len(sources):
            say(f"{counted(len(sources) - len(left), 'shape')} done by an earlier run.")
        results.begin(left, facts.parts, self._intent() if learns else results.model_key)
        names = sorted((own.name for own in left), key=lambda name: name not in self.crew.holdings)
        follow(self.pool, self.label(names, self.label_shape))

    def _gather(self, facts: ModelFacts) -> list[dict[str, Any]]:
        """Every done shape's entry for the report, after writing result.blend."""
        entries = {source.name: self._results.entry(source) for source in self.survey.working()}
        if "blend" in self.options.exports:
            write_blends(self.pool, self.survey, self._results, entries, facts)
        return list(entries.values())

    def _tell_background(self, entries: list[dict[str, Any]]) -> None:
        if share := sum(entry["areas"].get(BACKGROUND, 0) for entry in entries) / len(entries):
            named = BACKGROUND in self.parts
            remedy = "" if named else " Add --no-background to share it among the parts."
            say(f"{percent(share)} of the surface is left as background.{remedy}")
        elif self.settings.background is None and not any(entry["example"] for entry in entries):
            say("Nothing is left as background. Add --keep-background to leave what has no seed.")
