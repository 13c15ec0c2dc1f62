"""A call to a worker, and the messages that carry it."""

import pickle
import struct
from collections.abc import Callable, Generator
from dataclasses import dataclass, field
from typing import Any, Generic, Self, TypeVar

from ...errors import CosegError

HEADER = struct.Struct("<cQ")  # the kind of message, then its length
CALL, CANCEL, RETURNED, RAISED, PROGRESS = b"c", b"x", b"r", b"e", b"p"
T = TypeVar("T")

progress_listeners: list[Callable[[Any], None]] = []  # empty outside a worker


def report_progress(value: Any) -> None:
    """Inside a task: set `Task.progress` in the parent. A cancelled task ends here."""
    for listener in progress_listeners:
        listener(value)


class TaskError(CosegError):
    """A task crashed its worker, raised something other than CosegError, or was cancelled."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details  # a traceback, or the worker's last output


@dataclass(eq=False)
class Task(Generic[T]):
    worker: int | None  # where it must run; once it is sent, where it does
    progress: Any = 0  # the latest value given to `report_progress`
    done: bool = False
    cancelled: bool = False
    standing: bool = False  # from `Pool.prepare_all`
    message: bytes | bytearray = field(default=b"", repr=False)  # the pickled call, then its answer
    _kind: bytes = CALL

    def awaited(self) -> Generator[None, None, T]:
        """Yields until polling has finished it. Closing the generator cancels it."""
        try:
            while not self.done:
                yield
        finally:
            self.cancel()
        return self.result()

    def cancel(self) -> None:
        """From the next poll on it is skipped, or stopped when it reports progress."""
        self.cancelled = not self.done

    def result(self) -> T:
        """What the function returned. Raises its CosegError, or a TaskError."""
        assert self.done
        value = pickle.loads(self.message)
        if self._kind == RAISED:
            raise value
        return value

    def finish(self, kind: bytes, message: bytes | bytearray) -> Self:
        self.done, self._kind, self.message = True, kind, message
        return self

    def fail(self, error: TaskError) -> Self:
        return self.finish(RAISED, pickle.dumps(error))
