"""Coseg's own folders: for what it keeps between runs, and for work under way."""

import os
import secrets
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

_SCRATCH = ".coseg-scratch-"


def user_cache() -> Path:
    usual = {"win32": "AppData/Local", "darwin": "Library/Caches"}.get(sys.platform, ".cache")
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / usual) / "coseg"


def own_folder() -> Path:
    """An installed extension may write only to the folder that Blender gives it."""
    if __package__.startswith("bl_ext.") and "bpy" in sys.modules:
        return Path(sys.modules["bpy"].utils.extension_path_user(__package__))
    return user_cache()


def analyses_folder() -> Path:
    return Path(os.environ.get("COSEG_CACHE") or own_folder() / "analyses")


@contextmanager
def scratch_folder(beside: Path | None = None) -> Iterator[Path]:
    """An empty folder for the block. Those that a killed process left there are removed.

    In `beside` it has that folder's permissions, which on Windows its files keep when moved out.
    """
    parent = (beside or Path(tempfile.gettempdir())).absolute()
    for marker in parent.glob(f"{_SCRATCH}*/locked"):
        with suppress(sqlite3.Error):
            _lock(marker.parent).close()
            shutil.rmtree(marker.parent, ignore_errors=True)
    folder = parent / (_SCRATCH + secrets.token_hex(6))
    folder.mkdir(0o777 if beside else 0o700)
    try:
        (folder / "work").mkdir()
        with closing(_lock(folder)):
            (folder / "locked").touch()
            yield folder / "work"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _lock(folder: Path) -> sqlite3.Connection:
    """SQLite's is the standard library's one lock that ends with its process on every system."""
    lock = sqlite3.connect(folder / "lock", timeout=0, check_same_thread=False)
    try:
        lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
    except sqlite3.Error:
        lock.close()
        raise
    return lock
