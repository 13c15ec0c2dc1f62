"""The results of recent runs, so that undo and redo need no new one.

A seed's undo step is recorded before its parts arrive, so Blender's own history lacks them.
"""

from dataclasses import dataclass
from typing import TYPE_CHECKING

import bpy

if TYPE_CHECKING:
    from .tasks import Answer

MOST_BYTES = 250_000_000  # of all remembered results together


@dataclass(frozen=True)
class Labelled:
    answer: "Answer"
    fingerprint: str  # of the shape, as it was analysed
    warnings: tuple[str, ...]


@dataclass(frozen=True)
class Entry:
    labelled: dict[str, Labelled]
    errors: dict[str, str]

    @property
    def size(self) -> int:
        results = (own.answer.result for own in self.labelled.values())
        return sum(r.faces.nbytes + r.confidence.nbytes + r.cells.nbytes for r in results)


_entries: dict[tuple, Entry] = {}


def present_key() -> tuple:
    """What tells the scene's state from those before and after it in the undo history."""
    scene, settings = bpy.context.scene, bpy.context.scene.coseg
    return scene.session_uid, settings.edits, settings.method, settings.vision, settings.model_path


def remember(key: tuple, entry: Entry) -> None:
    _entries.pop(key, None)
    _entries[key] = entry
    size = sum(each.size for each in _entries.values())
    while size > MOST_BYTES:
        size -= _entries.pop(next(iter(_entries))).size


def recall() -> Entry | None:
    return _entries.get(present_key())


def forget_redo() -> None:
    """After an edit, whose number those that were undone have used already."""
    scene, edits = present_key()[:2]
    for key in [key for key in _entries if key[0] == scene and key[1] >= edits]:
        del _entries[key]


def clear() -> None:
    _entries.clear()
