"""Sharing tasks among workers."""

import math
import os
import pickle
import selectors
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, ParamSpec, Self, TypeVar

from .process import Worker
from .task import Task, TaskError

P = ParamSpec("P")
T = TypeVar("T")

_TRANSFER_SECONDS = 0.02  # how long a poll may stay to move a large message along
_TRANSFER_GAP_SECONDS = 0.002


def core_count() -> int:
    """The cores that this process may use, which a job scheduler can limit."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


class Pool:
    """Up to `jobs` workers, started when first needed and again after a crash.

    Module globals in a worker last from task to task. With `blender`, tasks may import bpy, and
    get a factory-fresh Blender of their own. Each calls `warm_up` as soon as it has started.
    `threads` limits BLAS and OpenMP in each worker. A task
    fails once it has run for `timeout` seconds without reporting progress.
    """

    def __init__(
        self,
        jobs: int = 1,
        *,
        blender: bool = False,
        warm_up: Callable[[], object] = int,
        threads: int = 1,
        timeout: float = math.inf,
    ) -> None:
        self.jobs, self._timeout = jobs, timeout
        self._blender, self._warm_up, self._threads = blender, warm_up, threads
        self._workers: dict[int, Worker] = {}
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

    def submit(self, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> Task[T]:
        """Queue a call for whichever worker is free. `function` is at the top level of a module."""
        task: Task[T] = Task(None, message=_pickled(partial(function, *args, **kwargs)))
        self._waiting.append(task)
        self._hand_out()
        return task

    def submit_to(
        self, worker: int, function: Callable[P, T], *args: P.args, **kwargs: P.kwargs
    ) -> Task[T]:
        """One worker's tasks run in order."""
        task: Task[T] = Task(worker, message=_pickled(partial(function, *args, **kwargs)))
        self._send(task, worker)
        return task

    def prepare_all(self, function: Callable[P, object], *args: P.args, **kwargs: P.kwargs) -> None:
        """Have every worker make this call next, and every later worker first.

        It replaces the previous such call. Its result and its errors are dropped.
        """
        self._standing = _standing(partial(function, *args, **kwargs))
        for worker in self._workers.values():
            worker.send(replace(self._standing))

    def poll(self, timeout: float | None = 0) -> list[Task]:
        """The tasks that finished since the last poll. Waits up to `timeout` seconds for news."""
        finished: list[Task] = []
        deadline = None
        while self.pending:
            for index, worker in self._workers.items():
                worker.pass_on_cancellations()
                writing = selectors.EVENT_WRITE if worker.outgoing else 0
                self._selector.modify(worker.channel, selectors.EVENT_READ | writing, index)
            events = self._selector.select(timeout)
            for key, _ in events:
                if not self._workers[key.data].exchange(finished):
                    self._replace(key.data, self._workers[key.data].obituary(), finished)
            for index, worker in list(self._workers.items()):
                if not events and worker.tasks and worker.process.poll() is not None:
                    self._replace(index, worker.obituary(), finished)  # its child has the socket
                elif worker.silence() > self._timeout:
                    stuck = f"it made no progress for {self._timeout:g} s, which is the timeout."
                    self._replace(index, TaskError(stuck), finished)
            self._hand_out()
            deadline = deadline or time.monotonic() + _TRANSFER_SECONDS
            moving = any(worker.transferring for worker in self._workers.values())
            if finished or not events or not moving or time.monotonic() > deadline:
                break
            timeout = _TRANSFER_GAP_SECONDS
        return [task for task in finished if not task.standing]

    def wait(self, task: Task[T]) -> T:
        """Block until this task is done and give its result. Others may finish meanwhile."""
        while not task.done:
            self.poll(0.5)  # on Windows, Ctrl-C does not interrupt a wait
        return task.result()

    def cancel(self) -> None:
        """Kill every worker and fail every unfinished task. The pool can be used again."""
        self._standing = None
        for worker in self._workers.values():
            worker.process.kill()  # all at once, so that they release their memory together
        for index in list(self._workers):
            self._waiting += self._stop(index)
        while self._waiting:
            self._waiting.pop().fail(TaskError("it was cancelled."))

    def _worker(self, index: int) -> Worker:
        earlier = self._workers.get(index)
        if earlier and not earlier.tasks and earlier.process.poll() is not None:
            self._stop(index)  # it died while idle, which is no fault of the next task
        if index not in self._workers:
            worker = self._workers[index] = Worker(self._blender, self._threads)
            worker.send(_standing(self._warm_up))
            self._selector.register(worker.channel, selectors.EVENT_READ, index)
            if self._standing:
                worker.send(replace(self._standing))
        return self._workers[index]

    def _send(self, task: Task, index: int) -> None:
        task.worker = index
        self._worker(index).send(task)

    def _hand_out(self) -> None:
        def load(index: int) -> int:
            tasks = self._workers[index].tasks if index in self._workers else ()
            return sum(not task.standing for task in tasks)

        while self._waiting:
            if self._waiting[0].cancelled:
                self._waiting.popleft().fail(TaskError("it was cancelled."))
                continue
            index = min(range(self.jobs), key=load)
            # A second task saves the wait for the next poll, but would unbalance the last few.
            if load(index) > (len(self._waiting) > self.jobs):
                break
            self._send(self._waiting.popleft(), index)

    def _replace(self, index: int, error: TaskError, finished: list[Task]) -> None:
        """The running task fails, and those behind it go to a new process."""
        if tasks := self._stop(index):
            finished.append(tasks.popleft().fail(error))
            for task in tasks:
                self._send(task, index)

    def _stop(self, index: int) -> deque[Task]:
        worker = self._workers.pop(index)
        self._selector.unregister(worker.channel)
        worker.close()
        return deque(task for task in worker.tasks if not task.standing)


def _standing(call: Callable[[], Any]) -> Task:
    return Task(None, standing=True, message=_pickled(call))


def _pickled(call: Callable[[], Any]) -> bytes:
    return pickle.dumps(call, pickle.HIGHEST_PROTOCOL)
