"""Worker processes that a command line can wait on and a user interface can poll.

The parent starts no thread and never blocks on a transfer, since Blender allows neither. It talks
to each worker over a socket pair, the one channel that `select` watches on every system.
The other end is `worker_main.py`.
"""

import json
import os
import pickle
import selectors
import socket
import struct
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self

from .errors import CosegError

HEADER = struct.Struct("<cQ")  # the kind of message, then its length
CALL, RETURNED, RAISED, PROGRESS = b"c", b"r", b"e", b"p"

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Otherwise glibc gives every large temporary array back to the kernel, and faults it in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}
_TRANSFER_SECONDS = 0.02  # how long a poll may stay to move a large message along
_TRANSFER_GAP_SECONDS = 0.002

progress_listeners: list[Callable[[Any], None]] = []  # empty outside a worker


def report_progress(value: Any) -> None:
    """Inside a task: set `Task.progress` in the parent. Elsewhere it does nothing."""
    for listener in progress_listeners:
        listener(value)


def core_count() -> int:
    """The cores that this process may use, which a job scheduler can limit."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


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
    _standing: bool = False
    _kind: bytes = CALL
    _message: bytes | bytearray = field(default=b"", repr=False)

    def result(self) -> Any:
        """What the function returned. Raises its CosegError, or a TaskError."""
        assert self.done
        value = pickle.loads(self._message)
        if self._kind == RAISED:
            raise value
        return value

    def _finish(self, kind: bytes, message: bytes | bytearray) -> Self:
        self.done, self._kind, self._message = True, kind, message
        return self

    def _fail(self, error: TaskError) -> Self:
        return self._finish(RAISED, pickle.dumps(error))


class Pool:
    """Up to `jobs` workers, started when first needed and again after a crash.

    Module globals in a worker last from task to task. With `blender`, tasks may import bpy, and
    get a factory-fresh Blender of their own. `preload` names modules of this package, such as
    "engine", to import at once. `threads` limits BLAS and OpenMP in each worker.
    """

    def __init__(
        self, jobs: int = 1, *, blender: bool = False, preload: Sequence[str] = (), threads: int = 1
    ) -> None:
        self.jobs = jobs
        self._blender, self._preload, self._threads = blender, list(preload), threads
        self._workers: dict[int, _Worker] = {}
        self._waiting: deque[Task] = deque()
        self._standing: Task | None = None
        self._selector = selectors.DefaultSelector()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.cancel()

    @property
    def pending(self) -> int:
        """How many tasks have not finished."""
        return len(self._waiting) + sum(len(worker.tasks) for worker in self._workers.values())

    def start(self, count: int) -> None:
        """Have this many workers (at most `jobs`) warm up before their tasks arrive."""
        for index in range(min(count, self.jobs)):
            self._worker(index)

    def submit(
        self, function: Callable[..., Any] | str, *arguments: Any, worker: int | None = None
    ) -> Task:
        """Queue a call. Tasks that name the same `worker` run there, in order.

        `function` is at the top level of a module. Given as "cli.tasks:learn", relative to this
        package, its module need not be imported here.
        """
        task = Task(worker, _message=_call(function, arguments))
        if worker is None:
            self._waiting.append(task)
            self._hand_out()
        else:
            self._send(task, worker)
        return task

    def prepare_all(self, function: Callable[..., Any] | str, *arguments: Any) -> None:
        """Have every worker make this call next, and every later worker first.

        It replaces the previous such call. Its result and its errors are dropped.
        """
        self._standing = Task(None, _standing=True, _message=_call(function, arguments))
        for worker in self._workers.values():
            worker.send(replace(self._standing))

    def poll(self, timeout: float | None = 0) -> list[Task]:
        """The tasks that finished since the last poll. Waits up to `timeout` seconds for news."""
        finished: list[Task] = []
        deadline = None
        while self.pending:
            for index, worker in self._workers.items():
                writing = selectors.EVENT_WRITE if worker.outgoing else 0
                self._selector.modify(worker.channel, selectors.EVENT_READ | writing, index)
            events = self._selector.select(timeout)
            for key, _ in events:
                if not self._workers[key.data].exchange(finished):
                    self._replace_crashed(key.data, finished)
            self._hand_out()
            deadline = deadline or time.monotonic() + _TRANSFER_SECONDS
            moving = any(worker.transferring for worker in self._workers.values())
            if finished or not events or not moving or time.monotonic() > deadline:
                break
            timeout = _TRANSFER_GAP_SECONDS
        return [task for task in finished if not task._standing]

    def wait(self, task: Task) -> Any:
        """Block until this task is done and give its result. Others may finish meanwhile."""
        while not task.done:
            self.poll(0.5)  # on Windows, Ctrl-C does not interrupt a wait
        return task.result()

    def cancel(self) -> None:
        """Kill every worker and fail every unfinished task. The pool can be used again."""
        for worker in self._workers.values():
            worker.process.kill()  # all at once, so that they release their memory together
        for index in list(self._workers):
            self._waiting += self._stop(index)
        while self._waiting:
            self._waiting.pop()._fail(TaskError("it was cancelled."))

    def _worker(self, index: int) -> "_Worker":
        if index not in self._workers:
            worker = self._workers[index] = _Worker(self._blender, self._preload, self._threads)
            self._selector.register(worker.channel, selectors.EVENT_READ, index)
            if self._standing:
                worker.send(replace(self._standing))
        return self._workers[index]

    def _send(self, task: Task, index: int) -> None:
        task.worker = index
        self._worker(index).send(task)

    def _hand_out(self) -> None:
        def load(index: int) -> int:
            return len(self._workers[index].tasks) if index in self._workers else 0

        while self._waiting:
            index = min(range(self.jobs), key=load)
            # A second task saves the wait for the next poll, but would unbalance the last few.
            if load(index) > (len(self._waiting) > self.jobs):
                break
            self._send(self._waiting.popleft(), index)

    def _replace_crashed(self, index: int, finished: list[Task]) -> None:
        error = self._workers[index].obituary()
        if tasks := self._stop(index):
            finished.append(tasks.popleft()._fail(error))
            for task in tasks:
                self._send(task, index)

    def _stop(self, index: int) -> deque[Task]:
        worker = self._workers.pop(index)
        self._selector.unregister(worker.channel)
        worker.close()
        return deque(task for task in worker.tasks if not task._standing)


class _Worker:
    """One process, the tasks sent to it (the first is running), and messages on their way."""

    def __init__(self, blender: bool, preload: list[str], threads: int) -> None:
        self.tasks: deque[Task] = deque()
        self.outgoing: deque[memoryview] = deque()
        self._kind, self._incoming, self._received = b"", bytearray(HEADER.size), 0
        self._scratch = tempfile.TemporaryDirectory(prefix="coseg-", ignore_cleanup_errors=True)
        self._log = Path(self._scratch.name, "log")
        self.channel, far_end = socket.socketpair()
        with far_end, self._log.open("wb") as log:
            environment = {
                **_KEEP_FREED_MEMORY,
                **os.environ,
                **dict.fromkeys(_THREAD_LIMITS, str(threads)),
                # What a killed Blender leaves is removed, and the user's own set-up is not seen.
                **dict.fromkeys(
                    ("TMPDIR", "TEMP", "BLENDER_USER_RESOURCES", "BLENDER_USER_EXTENSIONS"),
                    self._scratch.name,
                ),
                "COSEG_WORKER": json.dumps([__package__, _import_paths(), preload]),
            }
            self.process = _spawn(_command(blender), environment, far_end, log.fileno())
        self.channel.setblocking(False)

    @property
    def transferring(self) -> bool:
        return bool(self.outgoing or self._kind or self._received)

    def send(self, task: Task) -> None:
        self.tasks.append(task)
        self.outgoing += map(memoryview, (HEADER.pack(CALL, len(task._message)), task._message))
        self._write()

    def exchange(self, finished: list[Task]) -> bool:
        """Move what the socket will take and give right now. False if the process is gone."""
        self._write()
        try:
            while count := self.channel.recv_into(memoryview(self._incoming)[self._received :]):
                self._received += count
                if self._received == len(self._incoming):
                    self._accept(finished)
        except BlockingIOError:
            return True
        except ConnectionError:
            pass
        return False

    def obituary(self) -> TaskError:
        self.process.kill()
        return TaskError(
            f"it crashed its worker process (status {self.process.wait()}). "
            "The model may be damaged, or memory ran out.",
            self._log.read_bytes()[-2000:].decode(errors="replace"),
        )

    def close(self) -> None:
        self.process.kill()
        self.process.wait()
        self.channel.close()
        self._scratch.cleanup()

    def _write(self) -> None:
        try:
            while self.outgoing:
                self.outgoing[0] = self.outgoing[0][self.channel.send(self.outgoing[0]) :]
                if not self.outgoing[0]:
                    self.outgoing.popleft()
        except BlockingIOError:
            pass
        except ConnectionError:
            self.outgoing.clear()  # reading finds out that the process is gone

    def _accept(self, finished: list[Task]) -> None:
        kind, message = self._kind, self._incoming
        self._kind, length = (b"", HEADER.size) if kind else HEADER.unpack(message)
        self._incoming, self._received = bytearray(length), 0
        if kind == PROGRESS:
            self.tasks[0].progress = pickle.loads(message)
        elif kind:
            finished.append(self.tasks.popleft()._finish(kind, message))


def _call(function: Callable[..., Any] | str, arguments: tuple[Any, ...]) -> bytes:
    return pickle.dumps((function, arguments), pickle.HIGHEST_PROTOCOL)


def _command(blender: bool) -> list[str]:
    script = str(Path(__file__).with_name("worker_main.py"))
    # The application cannot be imported from its Python. In the wheel, binary_path is empty.
    if blender and "bpy" in sys.modules and (binary := sys.modules["bpy"].app.binary_path):
        return [binary, "--background", "--factory-startup", "-noaudio", "--python", script]
    return [sys.executable, "-P", script]


def _import_paths() -> list[str]:
    """This process's, less Blender's script folder, whose `bpy` would hide the wheel's."""
    return [str(path) for path in sys.path if not Path(path, "addon_utils.py").exists()]


def _spawn(
    command: list[str], environment: dict[str, str], channel: socket.socket, log: int
) -> subprocess.Popen[bytes]:
    """Start a process that Ctrl-C does not reach, and give it the channel through its stdin."""
    streams: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": log, "env": environment}
    if sys.platform == "win32":
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        process = subprocess.Popen(command, stdin=subprocess.PIPE, creationflags=flags, **streams)
        with process.stdin:
            process.stdin.write(channel.share(process.pid))
        return process
    return subprocess.Popen(command, stdin=channel.fileno(), start_new_session=True, **streams)
