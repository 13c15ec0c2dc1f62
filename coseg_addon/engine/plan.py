"""The one plan of a run: which shapes are analysed, learned from and labelled, and in what order.

The Python API, the command line and the sidebar each derive a `Run`, and say where its shapes come
from and where the results go. This module loads no NumPy.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Collection, Generator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import TypeVar

from ..errors import CosegError
from ..parts import BACKGROUND, MOST_FOUND
from .methods import method_named
from .owners import owner_of
from .settings import DEFAULTS, Settings

ANALYSING, LEARNING, LABELLING = "Analysing", "Learning", "Labelling"
MOST_LEARNERS = 48  # shapes that one run learns from, so that its cost stops growing
_FEWEST_UNANNOTATED = 16


@dataclass(frozen=True)
class Progress:
    stage: str
    share: float  # of that stage
    total: int = 0  # its shapes, if it goes by shapes


T = TypeVar("T")
# Work that gives its caller a turn now and then. It yields None while it waits for something else.
Steps = Generator[Progress | None, None, T]


@dataclass(frozen=True)
class Annotated:
    """All that the plan needs to know of a shape."""

    parts: Sequence[str] = ()  # that its seeds and labels name
    example: bool = False


class Run(ABC):
    width = 1  # how many shapes may be under way at once

    def __init__(self, annotated: Mapping[str, Annotated], settings: Settings) -> None:
        self.annotated, self.settings = annotated, settings
        self.failed: set[str] = set()
        self.learners: list[str] = []

    def learn(self) -> Steps[bool]:
        """Whether there now is a model; there is none if every annotated shape failed."""
        named = {name: own.parts for name, own in self.annotated.items()}
        if self.settings.parts:
            check_part_count(self.settings)
            named = dict.fromkeys(named, ())
        else:
            check_annotated({part for parts in named.values() for part in parts})
        examples = {name for name, own in self.annotated.items() if own.example}
        self.learners = learning_set(named, examples, self.settings)
        if self.has_model():
            return True
        yield from self.each(ANALYSING, self.learners, self.analyse_shape)
        self.learners = [name for name in self.learners if name not in self.failed]
        if not any(self.settings.parts or named[name] for name in self.learners):
            return False
        yield from self.learn_from(self.learners)
        return True

    def label(self, names: Sequence[str], label_shape: Callable[[str], Steps]) -> Steps[None]:
        """`label_shape` puts a result where it is wanted. Its shape may not be analysed yet."""
        return self.each(LABELLING, names, label_shape)

    def each(self, stage: str, names: Sequence[str], work: Callable[[str], Steps]) -> Steps[None]:
        """Several shapes side by side. One that fails is left out from then on."""
        waiting = deque(name for name in names if name not in self.failed)
        total = len(waiting)
        running: dict[str, Steps] = {}
        try:
            while waiting or running:
                before = len(waiting), len(running)
                if waiting and len(running) < self.width:
                    yield Progress(stage, 1 - sum(before) / total, total)
                    running[waiting[0]] = work(waiting[0])
                    waiting.popleft()
                for name, steps in list(running.items()):
                    if not self._advance(name, steps):
                        del running[name]
                        yield Progress(stage, 1 - (len(waiting) + len(running)) / total, total)
                if before == (len(waiting), len(running)):
                    yield None
        finally:
            for steps in running.values():
                steps.close()

    def _advance(self, name: str, steps: Steps) -> bool:
        try:
            next(steps)
        except StopIteration:
            return False
        except CosegError as error:
            self.failed.add(name)
            self.fail(name, error)
            return False
        return True

    def has_model(self) -> bool:
        """Whether a model of these very learners is there already."""
        return False

    @abstractmethod
    def analyse_shape(self, name: str) -> Steps[None]: ...

    @abstractmethod
    def learn_from(self, names: list[str]) -> Steps[None]: ...

    @abstractmethod
    def fail(self, name: str, error: CosegError) -> None:
        """Raising ends the run."""


def check_annotated(parts: Collection[str]) -> None:
    if not parts:
        raise CosegError("There are no seeds and no examples. Add a seed for each part.")
    if set(parts) == {BACKGROUND}:
        raise CosegError(f"Only {BACKGROUND!r} is annotated. Add a seed for each part.")


def check_part_count(settings: Settings) -> None:
    if settings.method != "auto":
        raise CosegError(f"{settings.method} needs annotation. Find parts with the method auto.")
    if settings.parts != "auto" and settings.parts not in range(1, MOST_FOUND + 1):
        raise CosegError(
            f"Cannot find {settings.parts!r} parts. Ask for 1 to {MOST_FOUND}, or auto."
        )


def learning_set(
    annotated: Mapping[str, Sequence[str]], examples: Collection[str], settings: Settings = DEFAULTS
) -> list[str]:
    """The shapes that `learn` needs, given the parts that each shape's annotation names."""
    if method_named(settings.method).joint:
        return list(annotated)
    # In an order that only the names decide, so that one more seed swaps at most a shape or two.
    drawn = sorted(annotated, key=owner_of)
    # One shape for every part comes first, so that no rare part is left out.
    by_worth = sorted(drawn, key=lambda name: (name not in examples, -len(annotated[name])))
    chosen = set({part: name for name in by_worth[::-1] for part in annotated[name]}.values())
    labelled = [name for name in drawn if name in examples]
    seeded = [name for name in drawn if annotated[name] and name not in examples]
    for name in chain(*zip_longest(labelled, seeded)):  # in turns, so neither crowds the other out
        if name is not None and len(chosen) < MOST_LEARNERS:
            chosen.add(name)
    rest = [name for name in drawn if not annotated[name]]
    chosen.update(rest[: max(MOST_LEARNERS - len(chosen), _FEWEST_UNANNOTATED)])
    return [name for name in annotated if name in chosen]
