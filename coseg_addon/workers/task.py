"""A call to a worker, and the messages that carry it."""

import pickle
import struct
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Self

from ..errors import CosegError

HEADER = struct.Struct("<cQ")  # the kind of message, then its length
CALL, RETURNED, RAISED, PROGRESS = b"c", b"r", b"e", b"p"

progress_listeners: list[Callable[[Any], None]] = []  # empty outside a worker


def report_progress(value: Any) -> None:
    """Inside a task: set `Task.progress` in the parent. Elsewhere it does nothing."""
    for listener in progress_listeners:
        listener(value)


class TaskError(CosegError):
    """A task crashed its worker, raised something other than CosegError, or was cancelled."""

    def __init__(self, message: str, details: str = "") -> None:
        super().__init__(message)
        self.details = details  # a traceback, or the worker's last output


@dataclass(eq=False)
class Task:
    worker: int | None  # where it must run; once it is sent, where it does
    progress: Any = None  # the latest value given to `report_progress`
    done: bool = False
    standing: bool = False  # from `Pool.prepare_all`
    message: bytes | bytearray = field(default=b"", repr=False)  # the pickled call, then its answer
    _kind: bytes = CALL

    def result(self) -> Any:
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
