"""The plan of a run, with its stages done by workers."""

from abc import abstractmethod
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Concatenate, ParamSpec, TypeVar

from ..engine.plan import ANALYSING, LEARNING, Annotated, Progress, Run, Steps
from ..engine.settings import Settings
from ..parts import Colour
from . import tasks
from .crew import LEADER, Crew, Holding
from .messages import NotHeld, Ref
from .workers.task import Task

P = ParamSpec("P")
T = TypeVar("T")


class CrewRun(Run):
    """A shape stays with the worker that analysed it. The leader borrows those to learn from."""

    parts: Sequence[str] = ()  # in the order that the model is to have
    colours: Mapping[str, Colour] = {}

    def __init__(self, crew: Crew, annotated: Mapping[str, Annotated], settings: Settings) -> None:
        super().__init__(annotated, settings)
        self.crew, self.pool, self.width = crew, crew.pool, 3 * crew.pool.jobs

    @abstractmethod
    def ref(self, name: str) -> Ref: ...

    @abstractmethod
    def start_analysis(self, name: str) -> Steps[Task]:
        """Until a worker holds the shape. Gives the task that did it."""

    @abstractmethod
    def model_key(self) -> str:
        """Changes with anything that the learners' model depends on."""

    def has_model(self) -> bool:
        return self.crew.model_key == self.model_key()

    def analyse_shape(self, name: str) -> Steps[None]:
        if self.crew.holder(ref := self.ref(name)) is None:
            self.crew.forget([name])
            task = yield from self.start_analysis(name)
            assert task.worker is not None
            self.crew.holdings[name] = Holding(ref.version, task.worker)

    def on_shape(
        self,
        name: str,
        function: Callable[Concatenate[Ref, P], T],
        *args: P.args,
        **kwargs: P.kwargs,
    ) -> Steps[T]:
        """Call a task in the worker that holds the shape, after analysing it if none does."""

        def attempt() -> Steps[T]:
            yield from self.analyse_shape(name)
            worker = self.crew.holdings[name].worker
            task = self.pool.submit_to(worker, function, self.ref(name), *args, **kwargs)
            return (yield from task.awaited())

        try:
            return (yield from attempt())
        except NotHeld:
            self.crew.forget([name])
            return (yield from attempt())

    def learn_from(self, names: list[str]) -> Steps[None]:
        try:
            yield from self._learn(names)
        except NotHeld as missing:
            for step in self.each(LEARNING, missing.args, self._lend):
                yield step and Progress(LEARNING, 0)
            yield from self._learn([name for name in names if name not in self.failed])

    def suggest(
        self, count: int, labelled: Collection[str], doubts: Mapping[str, float]
    ) -> Steps[list[str] | None]:
        """The shapes that are most worth labelling, or None if all failed."""
        summaries: dict[str, bytes] = {}

        def summarise(name: str) -> Steps[None]:
            summaries[name] = yield from self.on_shape(name, tasks.summarise)
            self.release(name)

        yield from self.each(ANALYSING, list(self.annotated), summarise)
        if not summaries:
            return None
        return (
            yield from self.pool.submit(tasks.suggest, summaries, count, labelled, doubts).awaited()
        )

    def release(self, name: str) -> None:
        """This run is done with the shape."""
        self.crew.forget([name])

    def _lend(self, name: str) -> Steps[None]:
        copy = yield from self.on_shape(name, tasks.lend)
        if self.crew.holdings[name].worker != LEADER:
            self.pool.submit_to(LEADER, tasks.borrow, name, copy)

    def _learn(self, names: list[str]) -> Steps[None]:
        refs, shown = [self.ref(name) for name in names], 0
        task = self.pool.submit_to(
            LEADER, tasks.learn, refs, self.settings, self.parts, self.colours
        )
        try:
            while not task.done:
                yield None if task.progress == shown else Progress(LEARNING, shown := task.progress)
        finally:
            task.cancel()
        self.crew.use(task.result(), self.model_key())
        yield Progress(LEARNING, 1)
