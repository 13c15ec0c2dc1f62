"""Keeping the chatter of importers and of Cycles off the user's terminal."""

import ctypes
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path

_STDOUT = 1


@contextmanager
def quiet() -> Iterator[None]:
    """Drop standard output, at the descriptor, since Blender prints from C."""
    _flush()
    saved = os.dup(_STDOUT)
    try:
        with Path(os.devnull).open("wb") as sink:
            os.dup2(sink.fileno(), _STDOUT)
        with redirect_stdout(io.StringIO()):  # a Windows console is not reached by its descriptor
            yield
    finally:
        _flush()
        os.dup2(saved, _STDOUT)
        os.close(saved)


def _flush() -> None:
    sys.stdout.flush()
    ctypes.CDLL("ucrtbase" if sys.platform == "win32" else None).fflush(None)
