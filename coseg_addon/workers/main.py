"""The script that a worker runs, under Python or under Blender."""

import ctypes
import gc
import importlib
import importlib.util
import json
import os
import pickle
import queue
import signal
import socket
import sys
import threading
import traceback
from contextlib import suppress
from pathlib import Path
from types import ModuleType
from typing import Any

_PR_SET_PDEATHSIG = 1


def main() -> None:
    package, paths, preload = json.loads(os.environ["COSEG_WORKER"])
    sys.path[:] = dict.fromkeys([*paths, *sys.path])
    _import_package_as(package)
    protocol = importlib.import_module(f"{package}.workers.task")
    channel = _open_channel()
    calls: queue.SimpleQueue[bytearray] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(channel, protocol, calls), daemon=True).start()
    sending = threading.Lock()

    def send(kind: bytes, message: bytes) -> None:
        with sending:
            channel.sendall(protocol.HEADER.pack(kind, len(message)))
            channel.sendall(message)

    protocol.progress_listeners.append(lambda value: send(protocol.PROGRESS, pickle.dumps(value)))
    gc.disable()  # imports make many objects and no garbage
    for module in preload:
        with suppress(ImportError):  # the task that needs the module reports it
            importlib.import_module(f"{package}.{module}")
    gc.freeze()
    gc.enable()
    while True:
        send(*_run(calls.get(), package, protocol))


def _import_package_as(name: str) -> None:
    """Pickles name modules, and an installed extension is called bl_ext.<repository>.coseg."""
    parent = name
    while parent := parent.rpartition(".")[0]:
        sys.modules.setdefault(parent, ModuleType(parent))
    spec = importlib.util.spec_from_file_location(name, Path(__file__).parents[1] / "__init__.py")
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
    channel: socket.socket, protocol: ModuleType, calls: queue.SimpleQueue[bytearray]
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
            _, length = protocol.HEADER.unpack(receive(protocol.HEADER.size))
            calls.put(receive(length))
    finally:
        os._exit(0)


def _run(call: bytearray, package: str, protocol: ModuleType) -> tuple[bytes, bytes]:
    failure: Any
    try:
        function, arguments = pickle.loads(call)
        call.clear()
        if isinstance(function, str):
            module, name = function.split(":")
            function = getattr(importlib.import_module(f"{package}.{module}"), name)
        return protocol.RETURNED, pickle.dumps(function(*arguments), pickle.HIGHEST_PROTOCOL)
    except protocol.CosegError as error:
        failure = error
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
