"""The output folder: files appear whole, only Coseg's own are replaced, and done work is kept.

A *unit* is a piece of work with the files that came of it, such as one shape or the pages. The
ledger in `.coseg/` has each unit's key, which changes with anything that the work depended on, and
the checksum of every file that Coseg put here.
"""

import hashlib
import itertools
import json
import os
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from ...errors import CosegError
from ...wording import counted
from ..console import say
from ..inputs.sources import LEDGER, PARTS_FILE, STATE_FOLDER

OUTDATED = "outdated"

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
        self._inputs: set[tuple[int, int]] = set()
        self._aside: dict[str, list[str]] = {}  # the files that this run has set aside, by unit
        places = (f"{OUTDATED}/{number}" for number in itertools.count(1))
        self._aside_in = next(place for place in places if not (folder / place).exists())
        try:
            self._state.mkdir(parents=True, exist_ok=True)
            self._ledger = sqlite3.connect(self._state / LEDGER, timeout=0)
            self._ledger.executescript(_SET_UP)
        except OSError as error:
            raise CosegError(f"{folder}: {error.strerror}. Choose another --out.") from error
        except sqlite3.Error as error:
            if error.sqlite_errorname == "SQLITE_BUSY":
                raise CosegError(
                    f"Another run is writing to {folder}. Wait for it, or choose another --out."
                ) from error
            raise CosegError(
                f"{self._state}: {error}. Check the disk's free space, or delete that folder and "
                "add --overwrite."
            ) from error
        shutil.rmtree(self._state / "staging", ignore_errors=True)

    def close(self) -> None:
        """A run that wrote nothing leaves no mark."""
        shutil.rmtree(self._state / "staging", ignore_errors=True)
        wrote = True
        with suppress(CosegError):
            self._tell_what_is_aside()
            wrote = bool(self._ask("SELECT 1 FROM files"))
        self._ledger.close()
        if not wrote:
            shutil.rmtree(self._state, ignore_errors=True)
            if not self._existed and not any(self.folder.iterdir()):
                self.folder.rmdir()

    def staging(self) -> Path:
        """A new path for a folder on the same disk, from which a move is atomic."""
        return self._state / "staging" / str(next(self._staging_numbers))

    def ignores_case(self) -> bool:
        return (self.folder / STATE_FOLDER.upper()).exists()

    def protect(self, inputs: Iterable[Path | str]) -> None:
        """These files are never replaced, by whatever name or link they are reached."""
        self._inputs.update(filter(None, map(_identity, inputs)))

    def check_model_target(self, path: Path) -> None:
        """Only the model that was saved from this folder, and is unchanged, is replaced unasked."""
        self._check_no_input(path)
        saved = self.unit(f"saved {path}")
        if path.exists() and not self._overwrite and not (saved and saved.key == _checksum(path)):
            raise CosegError(f"{path} exists. Give --save-model another name, or add --overwrite.")

    def note_model(self, path: Path) -> None:
        self.publish(f"saved {path}", Unit(_checksum(path)))

    def check_free(self, paths: Collection[str]) -> None:
        """Raise unless each of these files is absent or just as Coseg wrote it."""
        for path in paths:
            self._check_no_input(self.folder / path)
        foreign = [] if self._overwrite else [path for path in paths if self._is_foreign(path)]
        if foreign:
            others = f" (and {len(foreign) - 1} more)" * (len(foreign) > 1)
            raise CosegError(
                f"{self.folder / foreign[0]}{others} was not written by Coseg, or was changed "
                "since. Move it, choose another --out, or add --overwrite."
            )

    def names(self, kind: str) -> list[str]:
        """Of the units whose name starts with this word."""
        names = [json.loads(name) for (name,) in self._ledger.execute("SELECT name FROM units")]
        return [name for name in names if name.partition(" ")[0] == kind]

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
        self._claim(new)  # first, so that a kill never leaves a file of ours looking foreign
        if staged:
            for path in new:
                self._move(staged.folder / path, path)
            shutil.rmtree(staged.folder)
        files, earlier = unit.files | new, self.unit(name)
        self._remove(
            [*(earlier.files.keys() - files.keys() if earlier else ()), *self._aside.pop(name, ())]
        )
        record = {"key": unit.key, "facts": unit.facts, "files": files}
        with self._transaction():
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
            with self._transaction():
                self._ask("DELETE FROM units WHERE name = ?", name)
                self._ask("DELETE FROM blobs WHERE name = ?", name)

    def set_aside(self, name: str) -> None:
        """Withdraw a unit, but keep its files in `outdated/` until this run replaces them."""
        if (unit := self.unit(name)) is None:
            return
        if not self._aside and (parts := self.unit("parts")):
            self._keep_aside(PARTS_FILE, parts, shutil.copyfile)
        self._keep_aside(name, unit, Path.replace)
        self.withdraw(name)

    def _keep_aside(self, name: str, unit: Unit, bring: Callable[[Path, Path], object]) -> None:
        own = {path: checksum for path, checksum in unit.files.items() if self._is_own(path)}
        self._claim({f"{self._aside_in}/{path}": checksum for path, checksum in own.items()})
        for path in own:
            (target := self.folder / self._aside_in / path).parent.mkdir(
                parents=True, exist_ok=True
            )
            bring(self.folder / path, target)
            self._aside.setdefault(name, []).append(f"{self._aside_in}/{path}")

    def _tell_what_is_aside(self) -> None:
        legend = self._aside.pop(PARTS_FILE, [])
        if self._aside:
            count = counted(len(self._aside), "earlier result")
            say(f"Moved {count} that this run contradicts to {self.folder / self._aside_in}.")
        else:
            self._remove(legend)
            for folder, _, _ in os.walk(self.folder / self._aside_in, topdown=False):
                with suppress(OSError):
                    os.removedirs(folder)

    def _claim(self, checksums: dict[str, str]) -> None:
        with self._transaction():
            for path, checksum in checksums.items():
                self._ask("INSERT OR IGNORE INTO files VALUES (?, ?)", path, checksum)

    def _move(self, source: Path, path: str) -> None:
        try:
            (self.folder / path).parent.mkdir(parents=True, exist_ok=True)
            source.replace(self.folder / path)
        except OSError as error:
            raise CosegError(
                f"{self.folder / path}: {error.strerror}. Close it, or choose another --out."
            ) from error

    def _remove(self, paths: Iterable[str]) -> None:
        for path in filter(self._is_own, paths):
            (self.folder / path).unlink()

    def _is_own(self, path: str) -> bool:
        # The ledger is a file like any other, and may have come from elsewhere.
        file, inside = self.folder / path, not Path(path).anchor and ".." not in Path(path).parts
        return (
            inside
            and file.is_file()
            and _identity(file) not in self._inputs
            and not self._is_foreign(path)
        )

    def _check_no_input(self, path: Path) -> None:
        if _identity(path) in self._inputs:
            raise CosegError(f"{path} is an input of this run. Write the results somewhere else.")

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
        with self._explained():
            row = self._ledger.execute(statement, stored).fetchone()
        return row and row[0]

    @contextmanager
    def _transaction(self) -> Iterator[None]:
        with self._explained(), self._ledger:
            yield

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise CosegError(f"{self._state}: {error}. Check the disk's free space.") from error


def _identity(path: Path | str) -> tuple[int, int] | None:
    with suppress(OSError, ValueError):
        facts = Path(path).stat()
        return facts.st_dev, facts.st_ino
    return None


def _checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
