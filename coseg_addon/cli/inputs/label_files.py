"""Reading and writing `NAME.seg`, `NAME_labels.txt` and `parts.txt`."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...engine import UNKNOWN, Mesh
from ...engine.arrays import tally
from ...errors import CosegError
from ...parts import check_part_limit
from .sources import LabelFile

_NUMBER = re.compile(r"[-+]?\d{1,9}(\.0*|\.\d+e[-+]\d\d)?")  # the last is np.savetxt's default


@dataclass(frozen=True, eq=False)
class Labels:
    """What a label file says, before it is held against a mesh."""

    path: Path
    names: tuple[str, ...]  # all of parts.txt, in its order, then any others
    labels: np.ndarray  # (n,) index into names, or UNKNOWN
    faces: np.ndarray | None = None  # (n,) the face of each label; None: one per face, in order

    @property
    def used(self) -> tuple[str, ...]:
        return tuple(self.names[i] for i in np.unique(self.labels) if i != UNKNOWN)

    def on(self, mesh: Mesh) -> np.ndarray:
        """For each face. With a label for each vertex, a face takes that of most of its corners."""
        if (
            self.faces is not None
            or len(self.labels) == mesh.face_count
            or len(self.labels) != len(mesh.vertices)
        ):
            return self.per_face(mesh.face_count)
        used, corners = np.unique(self.labels[mesh.triangles].ravel(), return_inverse=True)
        votes = tally(mesh.face_of_triangle.repeat(3), corners, None, (mesh.face_count, len(used)))
        return used[votes.argmax(axis=1)]

    def per_face(self, count: int) -> np.ndarray:
        if self.faces is None:
            if len(self.labels) != count:
                raise CosegError(
                    f"{self.path.name} has {len(self.labels)} labels, but the model has {count} "
                    "faces. Give one line for each face, in the model file's order."
                )
            return self.labels
        if self.faces.max() >= count:
            raise CosegError(
                f"{self.path.name} lists face {self.faces.max() + 1}, but the model has {count} "
                "faces. Use the labels that were made for this model."
            )
        labels = np.full(count, UNKNOWN)
        labels[self.faces] = self.labels
        return labels


def read_labels(file: LabelFile) -> Labels:
    lines = _lines(file.path)
    read = _read_seg if file.path.suffix.lower() == ".seg" else _read_face_lists
    try:
        labels = read(file, lines)
        check_part_limit(len(labels.used), "it has")
    except CosegError as error:
        raise CosegError(f"{file.path.name}: {error}") from error
    return labels


def seg_bytes(labels: np.ndarray) -> bytes:
    lines = np.array([b"%d\n" % label for label in range(labels.max() + 1)])
    return lines[labels].tobytes().replace(b"\0", b"")


def _read_seg(file: LabelFile, lines: list[str]) -> Labels:
    listed = _lines(file.parts) if file.parts else None
    name_of = {word: _part_name(word, listed) for word in dict.fromkeys(lines)}
    found = [name for name in name_of.values() if name is not None]
    if listed is None and all(name.isdecimal() for name in found):
        found.sort(key=int)
    index = {name: i for i, name in enumerate(dict.fromkeys([*(listed or ()), *found]))}
    label_of = {word: UNKNOWN if name is None else index[name] for word, name in name_of.items()}
    return Labels(file.path, tuple(index), np.fromiter(map(label_of.get, lines), int, len(lines)))


def _part_name(word: str, listed: list[str] | None) -> str | None:
    if not _NUMBER.fullmatch(plain := word.replace("\N{MINUS SIGN}", "-")):
        return word
    number = float(plain)
    if number == UNKNOWN:
        return None
    if number < 0 or not number.is_integer():
        raise CosegError(f"{word} is no label. Use a name, a whole number from 0, or -1.")
    if listed is None:
        return str(int(number))
    if number >= len(listed):
        raise CosegError(
            f"it has the label {word}, but parts.txt has {len(listed)} names. Count them from 0."
        )
    return listed[int(number)]


def _read_face_lists(file: LabelFile, lines: list[str]) -> Labels:
    """The benchmark's format: a name, then a line of face numbers from 1."""
    names: dict[str, int] = {}
    faces, labels = [], []
    name = None
    for line in lines:
        words = line.split()
        # A number is a name only where a name is due: a part may have no faces.
        if name is None or not all(word.isdecimal() and len(word) < 10 for word in words):
            if len(words) > 1 and words[0].isdecimal() and words[1].isdecimal():
                raise CosegError(
                    f"the line that starts {line[:30]!r} is no name. Give each part's name, "
                    "then one line of its faces' numbers."
                )
            name = line
            continue
        faces.append(np.array(words, int) - 1)
        labels.append(np.full(len(words), names.setdefault(name, len(names))))
        if faces[-1].min() < 0:
            raise CosegError(f"{name!r} lists face 0. In this format, count faces from 1.")
        name = None
    if not names:
        raise CosegError("it lists no faces. Give each part's name, then a line of face numbers.")
    return Labels(file.path, tuple(names), np.concatenate(labels), np.concatenate(faces))


def _lines(path: Path) -> list[str]:
    try:
        text = path.read_text("utf-8-sig")
    except OSError as error:
        raise CosegError(f"{path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise CosegError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    return list(filter(None, map(str.strip, text.splitlines())))
