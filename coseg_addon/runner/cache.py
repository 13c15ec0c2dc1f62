"""Analysed shapes on disk, by content. It only saves time, so none of its failures is an error."""

import hashlib
import os
import zipfile
from contextlib import suppress
from functools import cache
from pathlib import Path

import numpy as np

from ..engine.features.shape import Shape
from ..engine.packing import pack, unpack
from ..engine.settings import Settings
from ..folders import analyses_folder

MOST_BYTES = 2_000_000_000
_SUFFIX = ".coseg-analysis"
_TRIM_EVERY = 16  # files


def has(content: str, settings: Settings) -> bool:
    return os.access(_path(content, settings), os.R_OK)


def recall(content: str, settings: Settings) -> Shape | None:
    path = _path(content, settings)
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        with np.load(path) as arrays:
            shape = unpack(Shape, dict(arrays), "shape")
        os.utime(path)
        return shape
    return None


def keep(content: str, settings: Settings, shape: Shape) -> None:
    path = _path(content, settings)
    draft = path.with_stem(f"{path.stem}-{os.getpid()}")
    with suppress(OSError):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                np.savez(file, **pack(shape, "shape"))
            large = draft.stat().st_size > MOST_BYTES / _TRIM_EVERY**2
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
        if large or int(path.stem, 16) % _TRIM_EVERY == 0:
            trim()


def trim() -> None:
    """Remove the files that were used longest ago, until the rest fit the limit."""
    files = {path: path.stat() for path in analyses_folder().glob(f"*{_SUFFIX}")}
    room = MOST_BYTES
    for path in sorted(files, key=lambda path: -files[path].st_mtime_ns):
        room -= files[path].st_size
        if room < 0:
            path.unlink(missing_ok=True)


def _path(content: str, settings: Settings) -> Path:
    key = repr((_engine_digest(), content, settings.method, bool(settings.vision)))
    return analyses_folder() / (hashlib.sha256(key.encode()).hexdigest()[:40] + _SUFFIX)


@cache
def _engine_digest() -> str:
    """Any change to the engine's code or weights may change an analysis."""
    digest = hashlib.sha256()
    for path in sorted((Path(__file__).parents[1] / "engine").rglob("*")):
        if path.suffix in (".py", ".npz"):
            digest.update(path.read_bytes())
    return digest.hexdigest()
