"""Finding the models and the label files that belong to them."""

import hashlib
import json
import os
import re
import sqlite3
import sys
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from itertools import filterfalse
from pathlib import Path

from ...errors import CosegError
from ...parts import Colour
from ...scene.formats import MODEL_SUFFIXES

STATE_FOLDER = ".coseg"  # its presence marks a folder as Coseg's output
LEDGER = "ledger.sqlite"
LABEL_ENDINGS = (".seg", "_labels.txt")
PARTS_FILE = "parts.txt"
SUFFIXES = (*MODEL_SUFFIXES, ".blend")

_OTHER_MODELS = (
    ".vrm", ".dae", ".3mf", ".abc", ".3ds", ".x3d", ".wrl", ".step", ".stp", ".iges", ".dxf",
    ".skp", ".max", ".ma", ".mb", ".c4d", ".lwo", ".3dm", ".ztl", ".amf", ".vox", ".pmx", ".drc",
)  # fmt: skip
_MISPLACED = {
    ".json": "A seeds file goes after --seeds.",
    ".coseg": "A saved model goes after --model.",
    ".seg": "An example is found beside its model, so leave it out.",
}
_UNSAFE_IN_FILE_NAMES = re.compile(r'[\x00-\x1f<>:"/\\|?*%]|^\.')
_DEVICE = re.compile(r"^(?=(con|prn|aux|nul|com\d|lpt\d) *(\.|$)).", re.IGNORECASE)


@dataclass(frozen=True)
class GivenSeed:
    """One seed of a seeds file: on a face, or at a point in the model file's own axes."""

    part: str
    face: int | None = None
    point: tuple[float, ...] | None = None


@dataclass(frozen=True)
class LabelFile:
    path: Path
    parts: Path | None  # the parts.txt that names its numbers


@dataclass(frozen=True)
class Source:
    """Where one shape and its annotation come from."""

    name: str
    stem: str  # of its output files: the name, made safe as a path
    path: Path
    state: str  # changes whenever the model does
    object: str | None = None  # in a .blend
    labels: LabelFile | None = None
    spots: tuple[GivenSeed, ...] = ()
    parts: tuple[str, ...] = ()  # that its annotation uses
    example: bool = False
    colours: tuple[tuple[str, Colour], ...] = ()  # that its parts have in a .blend
    origin: Path | None = None  # the open file, when `path` is a snapshot of it

    @property
    def signature(self) -> str:
        """Changes whenever the model or its annotation does."""
        files = (self.labels.path, self.labels.parts) if self.labels else ()
        stamps = [stamp(path) for path in files if path]
        return digest(self.name, self.state, repr(self.spots), self.colours, stamps)


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True).encode()).hexdigest()


def stamp(path: Path | str) -> str:
    """Changes when the file is written, replaced, made or removed."""
    try:
        facts = Path(path).stat()
    except (OSError, ValueError):  # a damaged model can name a file with a NUL in it
        return f"{path}: missing"
    return f"{path}: {facts.st_size} {facts.st_mtime_ns} {facts.st_ctime_ns}"


def is_output(folder: Path) -> bool:
    return (folder / STATE_FOLDER).is_dir()


def written_in(folder: Path) -> Callable[[Path], bool]:
    """Whether a file below the folder is a result: its ledger lists what Coseg wrote there."""
    if not (file := folder / STATE_FOLDER / LEDGER).is_file():
        return lambda _: False
    try:
        with closing(sqlite3.connect(file, timeout=0)) as ledger:
            rows = ledger.execute("SELECT path FROM files").fetchall()
    except sqlite3.Error:  # a run is writing there
        return lambda _: True
    return {folder / json.loads(path) for (path,) in rows}.__contains__


def safe_stem(object_name: str) -> str:
    def code(found: re.Match[str]) -> str:
        return f"%{ord(found[0]):02X}"

    stem = _UNSAFE_IN_FILE_NAMES.sub(code, object_name)
    return _DEVICE.sub(code, stem) if sys.platform == "win32" else stem


def find_models(inputs: Sequence[Path]) -> list[tuple[str | None, Path]]:
    """Every model file with its name. A .blend that was itself an input has none."""
    found: list[tuple[str | None, Path]] = []
    for given in inputs:
        path = absolute(given)
        if path.is_dir():
            files = [file for file in walk(path) if file.suffix.lower() in SUFFIXES]
            if is_output(path) and not files:
                raise CosegError(f"{given} holds Coseg's results. Give the folder of the models.")
            found += [(file.relative_to(path).with_suffix("").as_posix(), file) for file in files]
        elif not path.is_file():
            raise CosegError(f"{given}: there is no such file or folder.")
        elif path.suffix.lower() not in SUFFIXES:
            remedy = _MISPLACED.get(path.suffix.lower(), "Convert it to one.")
            raise CosegError(f"{given}: Coseg reads {', '.join(SUFFIXES)}. {remedy}")
        else:
            found.append((None if path.suffix.lower() == ".blend" else path.stem, path))
    return found


def absolute(path: Path) -> Path:
    """Without `..`, but through links as the user sees them: label files lie beside the link."""
    return Path(os.path.normpath(path.absolute()))


def unread_models(inputs: Sequence[Path]) -> list[Path]:
    """In the input folders: the models of other formats that are not also there in one of ours."""
    files = [file for path in inputs if path.is_dir() for file in walk(absolute(path))]
    read = {file.with_suffix("") for file in files if file.suffix.lower() in SUFFIXES}
    return [f for f in files if f.suffix.lower() in _OTHER_MODELS and f.with_suffix("") not in read]


def walk(folder: Path, skip_results: bool = True, above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The files below a folder, in order of name. Hidden ones are left out."""
    if (real := folder.resolve()) in above:  # a link that leads back
        return
    is_result = written_in(folder) if skip_results else lambda _: False
    for path in sorted(folder.iterdir()):
        if path.name.startswith("."):
            continue
        if path.is_dir():
            yield from filterfalse(is_result, walk(path, skip_results, (*above, real)))
        # A broken link is reported, and a device is not read.
        elif (path.is_file() or not path.exists()) and not is_result(path):
            yield path


class LabelFinder:
    """Finds label files whatever the case of their endings, listing each folder once."""

    def __init__(self) -> None:
        self._listings: dict[Path, dict[str, Path]] = {}
        self._written_in = cache(written_in)

    def beside(self, folder: Path, stem: str) -> LabelFile | None:
        """The example for a model. What Coseg predicted is never one, nor names one's parts."""
        for ending in LABEL_ENDINGS:
            if (path := self._listing(folder).get(stem + ending)) and not self._is_result(path):
                return self.describe(path, skip_results=True)
        return None

    def describe(self, path: Path, skip_results: bool = False) -> LabelFile:
        """A label file with the nearest parts.txt beside or above it."""
        for folder in path.parents:
            parts = self._listing(folder).get(PARTS_FILE)
            if parts and not (skip_results and self._is_result(parts)):
                return LabelFile(path, parts)
        return LabelFile(path, None)

    def strays(self, folder: Path, stems: Collection[str]) -> list[Path]:
        """The folder's label files that are for none of these models."""
        paths = self._listing(folder).values()
        visible = (
            path for path in paths if not (path.name.startswith(".") or self._is_result(path))
        )
        return [path for path in visible if (stem := label_stem(path.name)) and stem not in stems]

    def _is_result(self, path: Path) -> bool:
        return any(self._written_in(folder)(path) for folder in path.parents)

    def _listing(self, folder: Path) -> dict[str, Path]:
        if folder not in self._listings:
            paths = sorted(folder.iterdir()) if os.access(folder, os.R_OK) else []
            self._listings[folder] = {_with_plain_ending(path.name): path for path in paths}
        return self._listings[folder]


def label_stem(file_name: str) -> str | None:
    """The shape that a label file is for, or None for any other file."""
    for ending in LABEL_ENDINGS:
        if file_name.lower().endswith(ending):
            return file_name[: -len(ending)]
    return None


def _with_plain_ending(file_name: str) -> str:
    if file_name.lower() == PARTS_FILE:
        return PARTS_FILE
    stem = label_stem(file_name)
    return file_name if stem is None else stem + file_name[len(stem) :].lower()
