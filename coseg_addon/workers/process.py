"""Starting one worker, and the parent's end of its channel."""

import json
import os
import pickle
import socket
import subprocess
import sys
import tempfile
import time
from collections import deque
from pathlib import Path
from typing import Any

from .task import CALL, HEADER, PROGRESS, Task, TaskError

_THREAD_LIMITS = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
# Otherwise glibc gives every large temporary array back to the kernel, and faults it in again.
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(2**25), "MALLOC_TRIM_THRESHOLD_": str(2**28)}


class Worker:
    """One process, the tasks sent to it (the first is running), and messages on their way."""

    def __init__(self, blender: bool, preload: list[str], threads: int) -> None:
        self.tasks: deque[Task] = deque()
        self.outgoing: deque[memoryview] = deque()
        self._kind, self._incoming, self._received = b"", bytearray(HEADER.size), 0
        self._heard = time.monotonic()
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
                "COSEG_WORKER": json.dumps([__name__.rsplit(".", 2)[0], _import_paths(), preload]),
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
        kind, message, self._heard = self._kind, self._incoming, time.monotonic()
        self._kind, length = (b"", HEADER.size) if kind else HEADER.unpack(message)
        self._incoming, self._received = bytearray(length), 0
        if kind == PROGRESS:
            self.tasks[0].progress = pickle.loads(message)
        elif kind:
            finished.append(self.tasks.popleft().finish(kind, message))


def _command(blender: bool) -> list[str]:
    script = str(Path(__file__).with_name("main.py"))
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
