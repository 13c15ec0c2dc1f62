"""The output folder: files appear whole, only Coseg's own are replaced, and done work is kept.

A *unit* is a piece of work with the files that came of it, such as one shape or the pages. The
ledger in `.coseg/` has each unit's key, which changes with anything that the work depended on, and
the checksum of every file that Coseg put here.
"""

import hashlib
import itertools
import json
import shutil
import sqlite3
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ..errors import CosegError
from .sources import STATE_FOLDER

# The lock lasts until the process ends, however it ends.
_SET_UP = """
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    BEGIN EXCLUSIVE;
    CREATE TABLE IF NOT EXISTS files (path, checksum, PRIMARY KEY (path, checksum));
    CREATE TABLE IF NOT EXISTS units (name PRIMARY KEY, record);
    CREATE TABLE IF NOT EXISTS blobs (name, kind, content, PRIMARY KEY (name, kind));
    COMMIT;
"""


@dataclass(frozen=True)
class Staged:
    """Finished files that wait to be moved into the output folder."""

    folder: Path
    checksums: dict[str, str]  # by path below the folder

    @classmethod
    def of(cls, folder: Path) -> Self:
        files = sorted(path for path in folder.rglob("*") if path.is_file())
        return cls(folder, {file.relative_to(folder).as_posix(): _checksum(file) for file in files})


@dataclass(frozen=True)
class Outcome:
    """What a worker made of one shape."""

    entry: dict[str, Any]  # for report.json
    uses: dict[str, str]  # the stamps of the other files that it was read from
    staged: Staged
    blobs: dict[str, bytes]  # what the pages and result.blend are made from


@dataclass(frozen=True)
class Unit:
    key: str
    facts: dict[str, Any] = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)  # checksums by path


class Output:
    def __init__(self, folder: Path, overwrite: bool = False) -> None:
        self.folder, self._overwrite = folder, overwrite
        self._state = folder / STATE_FOLDER
        self._existed = folder.exists()
        self._staging_numbers = itertools.count()
        try:
            self._state.mkdir(parents=True, exist_ok=True)
            self._ledger = sqlite3.connect(self._state / "ledger.sqlite", timeout=0)
            self._ledger.executescript(_SET_UP)
        except OSError as error:
            raise CosegError(f"{folder}: {error.strerror}. Choose another --out.") from error
        except sqlite3.Error as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise CosegError(
                    f"Another run is writing to {folder}. Wait for it, or choose another --out."
                ) from error
            raise CosegError(
                f"{self._state}: {error}. Delete that folder and add --overwrite, or choose "
                "another --out."
            ) from error
        shutil.rmtree(self._state / "staging", ignore_errors=True)

    def close(self) -> None:
        """A run that wrote nothing leaves no mark, or the folder would be skipped as an input."""
        shutil.rmtree(self._state / "staging", ignore_errors=True)
        wrote = self._ledger.execute("SELECT 1 FROM files").fetchone()
        self._ledger.close()
        if not wrote:
            shutil.rmtree(self._state, ignore_errors=True)
            if not self._existed and not any(self.folder.iterdir()):
                self.folder.rmdir()

    def staging(self) -> Path:
        """A new path for a folder on the same disk, from which a move is atomic."""
        return self._state / "staging" / str(next(self._staging_numbers))

    def check_free(self, paths: Iterable[str]) -> None:
        """Raise unless each of these files is absent or just as Coseg wrote it."""
        foreign = [] if self._overwrite else [path for path in paths if self._is_foreign(path)]
        if foreign:
            others = f" (and {len(foreign) - 1} more)" * (len(foreign) > 1)
            raise CosegError(
                f"{self.folder / foreign[0]}{others} was not written by Coseg, or was changed "
                "since. Move it, choose another --out, or add --overwrite."
            )

    def names(self) -> list[str]:
        return [json.loads(name) for (name,) in self._ledger.execute("SELECT name FROM units")]

    def unit(self, name: str) -> Unit | None:
        row = self._ask("SELECT record FROM units WHERE name = ?", name)
        return None if row is None else Unit(**json.loads(row))

    def blob(self, name: str, kind: str) -> bytes:
        return self._ask("SELECT content FROM blobs WHERE name = ? AND kind = ?", name, kind)

    def is_intact(self, unit: Unit) -> bool:
        return all(self._on_disk(path) == checksum for path, checksum in unit.files.items())

    def publish(
        self,
        name: str,
        unit: Unit,
        staged: Staged | None = None,
        blobs: dict[str, bytes] | None = None,
    ) -> None:
        """Move a unit's staged files into place. Of its earlier ones, `unit.files` may stay."""
        new = staged.checksums if staged else {}
        self.check_free(new)
        with self._ledger:  # first, so that a kill never leaves a file of ours looking foreign
            for path, checksum in new.items():
                self._ask("INSERT OR IGNORE INTO files VALUES (?, ?)", path, checksum)
        if staged:
            for path in new:
                (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
                (staged.folder / path).replace(self.folder / path)
            shutil.rmtree(staged.folder)
        files, earlier = unit.files | new, self.unit(name)
        self._remove(earlier.files.keys() - files.keys() if earlier else ())
        record = {"key": unit.key, "facts": unit.facts, "files": files}
        with self._ledger:
            self._ask("REPLACE INTO units VALUES (?, ?)", name, record)
            for kind, content in (blobs or {}).items():
                self._ask("REPLACE INTO blobs VALUES (?, ?, ?)", name, kind, content)

    def publish_text(self, name: str, key: str, texts: Iterable[tuple[str, str]]) -> None:
        staging = self.staging()
        staging.mkdir(parents=True)
        for path, text in texts:
            (staging / path).write_text(text, "utf-8", errors="replace", newline="\n")
        self.publish(name, Unit(key), Staged.of(staging))

    def withdraw(self, name: str) -> None:
        """Remove a unit that is out of date, with those of its files that nobody has changed."""
        if unit := self.unit(name):
            self._remove(unit.files)
            with self._ledger:
                self._ask("DELETE FROM units WHERE name = ?", name)
                self._ask("DELETE FROM blobs WHERE name = ?", name)

    def _remove(self, paths: Iterable[str]) -> None:
        for path in paths:
            # The ledger is a file like any other, and may have come from elsewhere.
            inside = not Path(path).anchor and ".." not in Path(path).parts
            if inside and not self._is_foreign(path):
                (self.folder / path).unlink(missing_ok=True)

    def _is_foreign(self, path: str) -> bool:
        checksum = self._on_disk(path)
        question = "SELECT 1 FROM files WHERE path = ? AND checksum = ?"
        return checksum is not None and not self._ask(question, path, checksum)

    def _on_disk(self, path: str) -> str | None:
        file = self.folder / path
        if not file.is_file():
            return "not a file" if file.exists() else None
        return _checksum(file)

    def _ask(self, statement: str, *values: object) -> Any:
        """The first value of the answer. Text is stored as JSON, which can hold any file name."""
        stored = [v if isinstance(v, bytes) else json.dumps(v) for v in values]
        try:
            row = self._ledger.execute(statement, stored).fetchone()
        except sqlite3.Error as error:
            raise CosegError(f"{self._state}: {error}. Check the disk's free space.") from error
        return row and row[0]


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
