"""Messages and progress bars. They go to stderr, since stdout is for answers."""

import os
import shutil
import sys
import time
from collections.abc import Iterator
from typing import TextIO, TypeVar

from ..engine.plan import Steps
from ..runner.workers.pool import Pool
from ..runner.workers.task import Task

Key = TypeVar("Key")
T = TypeVar("T")

_BAR_WIDTH = 24
_REDRAW_SECONDS, _LOG_SECONDS = 0.1, 10
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(10), *range(11, 32), *range(127, 160))}


def printable(text: str) -> str:
    """Names come from users' files: keep them from steering the terminal."""
    return text.translate(_CONTROLS).encode(errors="backslashreplace").decode()


def say(message: str) -> None:
    _clear_line()
    _print(printable(message), sys.stderr)


def warn(name: str, warnings: list[str]) -> None:
    if warnings:
        rest = f" ({len(warnings) - 1} more in the report)" * (len(warnings) > 1)
        say(f"{name}: {warnings[0]}{rest}")


def answer(text: str) -> None:
    """Print on stdout, in whatever encoding it has."""
    encoding = sys.stdout.encoding or "utf-8"
    _print(printable(text).encode(encoding, "backslashreplace").decode(encoding), sys.stdout)


def _print(text: str, stream: TextIO) -> None:
    """A reader that has gone, as after `| head`, must not stop the work."""
    try:
        print(text, file=stream, flush=True)
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


class Bar:
    """A bar on a terminal; in a log, a line now and then."""

    def __init__(self, title: str, total: int | None = None) -> None:
        self._title, self._total = title, total
        self._start = self._shown = time.monotonic()

    def finish(self) -> None:
        say(f"{self._line(1)} {_duration(time.monotonic() - self._start)}")

    def show(self, share: float) -> None:
        now, live = time.monotonic(), sys.stderr.isatty()
        if now - self._shown < (_REDRAW_SECONDS if live else _LOG_SECONDS):
            return
        self._shown, line = now, self._line(share)
        if 0 < share < 1 and now - self._start > 2:
            line += f" about {_duration((now - self._start) * (1 - share) / share)} left"
        if live:
            _clear_line()
            print(line[: _columns()], end="", file=sys.stderr, flush=True)
        else:
            say(line)

    def _line(self, share: float) -> str:
        bar = ("#" * round(share * _BAR_WIDTH)).ljust(_BAR_WIDTH, "-")
        amount = (
            f"{int(share * self._total + 1e-6)}/{self._total}" if self._total else f"{share:.0%}"
        )
        return f"{self._title:<10} [{bar}] {amount}"


def as_done(
    pool: Pool, tasks: dict[Task, Key], title: str = "", percent: bool = False
) -> Iterator[tuple[Key, Task]]:
    """Each task with its key as it finishes, under a progress bar if there is a title.

    `tasks` is emptied on the way, so that no result is kept after its use.
    """
    total, progress = len(tasks), Bar(title, None if percent else len(tasks))
    finished = [task for task in tasks if task.done]
    while tasks:
        for task in finished:
            if task in tasks:
                yield tasks.pop(task), task
        if title:
            running = sum(task.progress for task in tasks)
            progress.show(1 - (len(tasks) - running) / total)
        finished = pool.poll(_REDRAW_SECONDS) if tasks else []
    if title and total:
        progress.finish()


def follow(pool: Pool, steps: Steps[T]) -> T:
    """Carry out the steps, with a bar for each stage."""
    bar, stage, share = None, "", 0.0
    try:
        while True:
            if (progress := next(steps)) is not None:
                if progress.stage != stage:
                    if bar:
                        bar.finish()
                    bar, stage = Bar(progress.stage, progress.total), progress.stage
                share = progress.share
            if bar:
                bar.show(share)
            pool.poll(0 if progress else _REDRAW_SECONDS)
    except StopIteration as end:
        if bar:
            bar.finish()
        return end.value


def _columns() -> int:
    return shutil.get_terminal_size().columns - 1


def _clear_line() -> None:
    if sys.stderr.isatty():
        print(end=f"\r{' ' * _columns()}\r", file=sys.stderr)


def _duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.0f} min" if seconds < 6000 else f"{seconds / 3600:.1f} h"
