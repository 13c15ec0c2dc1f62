"""Blender's end of the worker process, and a record of what that process holds."""

from collections.abc import Collection, Generator, Hashable
from dataclasses import dataclass
from typing import Any, TypeVar

from ..workers import Pool, Task

T = TypeVar("T")


@dataclass(frozen=True)
class Progress:
    text: str
    share: float


# Work that gives Blender its turn now and then. It yields None while it waits for something else.
# It must hold no Blender data across a yield: an undo or a deletion would leave that dangling.
Steps = Generator[Progress | None, None, T]


class Worker:
    def __init__(self) -> None:
        self.pool = Pool(1, preload=("live.service",))
        self.shapes: dict[str, Hashable] = {}  # what each was analysed from
        self.warnings: dict[str, tuple[str, ...]] = {}  # from reading each
        self.model_key: Hashable = None  # what the model was made from; None: there is no model

    def submit(self, function: str, *arguments: Any) -> Task:
        """Queue a function of `service`."""
        return self.pool.submit(f"live.service:{function}", *arguments, worker=0)

    def call(self, function: str, *arguments: Any) -> Steps[Any]:
        return self.result_of(self.submit(function, *arguments))

    def result_of(self, task: Task) -> Steps[Any]:
        while not task.done:
            yield None
        if self.pool.lost:  # perhaps in a task that nobody awaits; its successor holds nothing
            raise self.pool.lost
        return task.result()

    def forget(self, names: Collection[str]) -> None:
        if names:
            self.submit("forget", names)
        for name in names:
            del self.shapes[name], self.warnings[name]

    def stop(self) -> None:
        """End the process. The next task starts another."""
        self.pool.cancel()
        self.shapes.clear()
        self.warnings.clear()
        self.model_key = None
