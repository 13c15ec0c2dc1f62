"""Starting one worker, and the parent's end of its channel."""

import os
import pickle
import socket
import subprocess
import sys
import time
from collections import deque
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from ...folders import analyses_folder, scratch_folder
from .task import CALL, CANCEL, HEADER, PROGRESS, Task, TaskError

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Otherwise glibc gives every large temporary array back to the kernel, and faults it in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**28)}


class Worker:
    """One process, the tasks sent to it (the first is running), and messages on their way."""

    def __init__(self, blender: bool, threads: int) -> None:
        self.tasks: deque[Task] = deque()
        self.outgoing: deque[memoryview] = deque()
        self._kind, self._incoming, self._received = b"", bytearray(HEADER.size), 0
        self._heard, self._answered = time.monotonic(), 0
        self._cleanup = ExitStack()
        scratch = self._cleanup.enter_context(scratch_folder())
        self._log = scratch / "log"
        self.channel, far_end = socket.socketpair()
        for end in (self.channel, far_end):
            if end.family == socket.AF_INET:  # on Windows, where small messages would wait
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        with far_end, self._log.open("wb") as log:
            environment = {
                **_KEEP_FREED_MEMORY,
                **{name: value for name, value in os.environ.items() if name != "PYTHONHOME"},
                **dict.fromkeys(_THREAD_LIMITS, str(threads)),
                # What a killed Blender leaves is removed, and the user's own set-up is not seen.
                **dict.fromkeys(
                    ("TMPDIR", "TEMP", "TMP", "BLENDER_USER_RESOURCES", "BLENDER_USER_EXTENSIONS"),
                    str(scratch),
                ),
                "PYTHONPATH": os.pathsep.join(_import_paths()),
                "COSEG_PACKAGE": __name__.rsplit(".", 3)[0],
                "COSEG_CACHE": str(analyses_folder().absolute()),
            }
            self.process = _spawn(_command(blender), environment, far_end, log.fileno())
        self.channel.setblocking(False)

    @property
    def transferring(self) -> bool:
        return bool(self.outgoing or self._kind or self._received)

    def silence(self) -> float:
        """Seconds since the running task began or last reported."""
        return time.monotonic() - self._heard if self.tasks else 0

    def send(self, task: Task) -> None:
        if not self.tasks:
            self._heard = time.monotonic()
        self.tasks.append(task)
        self.outgoing += map(memoryview, (HEADER.pack(CALL, len(task.message)), task.message))
        self._write()

    def pass_on_cancellations(self) -> None:
        """The worker knows a call by how many came before it."""
        for number, task in enumerate(self.tasks, self._answered):
            if task.cancelled:
                task.cancelled = False
                self.outgoing.append(memoryview(HEADER.pack(CANCEL, number)))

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
        self._cleanup.close()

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
        kind, message, self._heard = self._kind, self._incoming, time.monotonic()
        self._kind, length = (b"", HEADER.size) if kind else HEADER.unpack(message)
        self._incoming, self._received = bytearray(length), 0
        if kind == PROGRESS:
            self.tasks[0].progress = pickle.loads(message)
        elif kind:
            self._answered += 1
            finished.append(self.tasks.popleft().finish(kind, message))


def _command(blender: bool) -> list[str]:
    script = str(Path(__file__).with_name("main.py"))
    # The application cannot be imported from its Python. In the wheel, binary_path is empty.
    if blender and "bpy" in sys.modules and (binary := sys.modules["bpy"].app.binary_path):
        options = ["--background", "--factory-startup", "-noaudio", "--python-use-system-env"]
        return [binary, *options, "--python", script]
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
        if command[0] == sys.executable:
            # In a venv that is a launcher, and a socket is shared with one exact process.
            # multiprocessing goes around it in the same way.
            command = [sys._base_executable, *command[1:]]
            environment["__PYVENV_LAUNCHER__"] = sys.executable
        flags = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
        process = subprocess.Popen(command, stdin=subprocess.PIPE, creationflags=flags, **streams)
        with process.stdin:
            process.stdin.write(channel.share(process.pid))
        return process
    return subprocess.Popen(command, stdin=channel.fileno(), start_new_session=True, **streams)
