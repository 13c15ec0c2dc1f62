"""Wall time, CPU time and peak memory of this process's work and its children's. Linux only."""

import io
import os
import pkgutil
import re
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from dataclasses import dataclass
from pathlib import Path

HEADING = "| Work | Seconds | Each | CPU seconds | Peak MB | Note |\n|---|---:|---:|---:|---:|---|"
_SAMPLE_SECONDS = 0.05
_RESET_PEAK = "5"


@dataclass
class Row:
    work: str
    count: int = 1  # of shapes or repeats, for the time of each
    seconds: float = 0
    cpu: float | None = None
    megabytes: float | None = None
    note: str = ""
    output: str = ""

    def show(self) -> None:
        each = f"{self.seconds / self.count:.3f}" if self.count > 1 else ""
        cpu = "" if self.cpu is None else f"{self.cpu:.2f}"
        peak = "" if self.megabytes is None else f"{self.megabytes:,.0f}"
        seconds = f"{self.seconds:.{3 if self.seconds < 1 else 1}f}" if self.seconds else ""
        print(f"| {self.work} | {seconds} | {each} | {cpu} | {peak} | {self.note} |", flush=True)


@contextmanager
def measured(work: str, count: int = 1, *, own: bool = True, show: bool = True) -> Iterator[Row]:
    """Memory is the sum of each process's own peak, which can only overstate the true peak.

    Without `own`, this process is only the observer and is left out.
    """
    row, peaks, over = Row(work, count), {}, threading.Event()

    def sample() -> None:
        for pid in _family(os.getpid())[0 if own else 1 :]:
            with suppress(OSError):
                if found := re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text()):
                    peaks[pid] = int(found[1]) * 1024 / 1e6

    def watch() -> None:
        while not over.wait(_SAMPLE_SECONDS):
            sample()

    for pid in _family(os.getpid()):
        Path(f"/proc/{pid}/clear_refs").write_text(_RESET_PEAK)
    watcher = threading.Thread(target=watch)
    watcher.start()
    cpu, start = _cpu_seconds(own), time.perf_counter()
    try:
        yield row
        row.seconds, row.cpu = time.perf_counter() - start, _cpu_seconds(own) - cpu
    finally:
        over.set()
        watcher.join()
    sample()
    row.megabytes = sum(peaks.values())
    if show:
        row.show()


def rows_of(function: str, *arguments: object) -> str:
    """What "module:function" of this package shows, for a worker to send back."""
    with redirect_stdout(io.StringIO()) as printed:
        pkgutil.resolve_name(f"{__package__}.{function}")(*arguments)
    return "".join(line for line in printed.getvalue().splitlines(True) if line.startswith("|"))


def _family(pid: int) -> list[int]:
    """A process, then all below it."""
    children = []
    with suppress(OSError):
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [pid, *(member for child in children for member in _family(int(child)))]


def _cpu_seconds(own: bool) -> float:
    times = os.times()
    total = time.process_time() * own + times.children_user + times.children_system
    for pid in _family(os.getpid())[1:]:
        ticks = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]
        total += sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")
    return total
