"""The script that a worker runs, under Python or under Blender."""

import ctypes
import gc
import importlib
import importlib.util
import os
import pickle
import queue
import signal
import socket
import sys
import threading
import traceback
from pathlib import Path
from types import ModuleType
from typing import Any

_PR_SET_PDEATHSIG = 1


class _Cancelled(BaseException):
    pass


def main() -> None:
    package = os.environ["COSEG_PACKAGE"]
    _import_package_as(package)
    protocol = importlib.import_module(f"{package}.runner.workers.task")
    channel = _open_channel()
    calls: queue.SimpleQueue[bytearray] = queue.SimpleQueue()
    cancelled: set[int] = set()
    listening = channel, protocol, calls, cancelled
    threading.Thread(target=_listen, args=listening, daemon=True).start()
    sending, number = threading.Lock(), 0

    def send(kind: bytes, message: bytes) -> None:
        with sending:
            channel.sendall(protocol.HEADER.pack(kind, len(message)))
            channel.sendall(message)

    def report(value: Any) -> None:
        if number in cancelled:
            raise _Cancelled
        send(protocol.PROGRESS, pickle.dumps(value))

    protocol.progress_listeners.append(report)
    gc.disable()  # the first call makes the imports: many objects and no garbage
    while True:
        call = calls.get()
        send(*_run(None if number in cancelled else call, protocol))
        if not number:
            gc.freeze()
            gc.enable()
        number += 1


def _import_package_as(name: str) -> None:
    """Pickles name modules, and an installed extension is called bl_ext.<repository>.coseg."""
    parent = name
    while parent := parent.rpartition(".")[0]:
        sys.modules.setdefault(parent, ModuleType(parent))
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[2] / "__init__.py")
    assert spec and spec.loader
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])


def _open_channel() -> socket.socket:
    if sys.platform == "win32":
        channel = socket.fromshare(sys.stdin.buffer.read())
    else:
        channel = socket.socket(fileno=0)
    channel.setblocking(True)
    if sys.platform == "linux":
        # The listener also ends us with the parent, but only once C code gives up the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    return channel


def _listen(
    channel: socket.socket,
    protocol: ModuleType,
    calls: queue.SimpleQueue[bytearray],
    cancelled: set[int],
) -> None:
    """Take calls while the main thread works, and end the process when the parent is gone."""

    def receive(length: int) -> bytearray:
        message = bytearray(length)
        rest = memoryview(message)
        while rest:
            if not (count := channel.recv_into(rest, 0, socket.MSG_WAITALL)):
                raise ConnectionError
            rest = rest[count:]
        return message

    try:
        while True:
            kind, number = protocol.HEADER.unpack(receive(protocol.HEADER.size))
            if kind == protocol.CANCEL:
                cancelled.add(number)
            else:
                calls.put(receive(number))
    finally:
        os._exit(0)


def _run(call: bytearray | None, protocol: ModuleType) -> tuple[bytes, bytes]:
    failure: Any
    try:
        if call is None:
            raise _Cancelled
        function = pickle.loads(call)
        call.clear()
        return protocol.RETURNED, pickle.dumps(function(), pickle.HIGHEST_PROTOCOL)
    except _Cancelled:
        failure = protocol.TaskError("it was cancelled.")
    except protocol.CosegError as error:
        failure = error
    except OSError as error:
        failure = protocol.CosegError(f"{error}. Check the path, and the disk's free space.")
    except MemoryError:
        failure = protocol.TaskError("memory ran out. Use fewer jobs or a smaller model.")
    except Exception as error:
        failure = protocol.TaskError(
            f"Coseg met an unexpected {type(error).__name__} ({error}). Please report this.",
            traceback.format_exc(),
        )
    return protocol.RAISED, pickle.dumps(failure)


if __name__ == "__main__":
    main()
