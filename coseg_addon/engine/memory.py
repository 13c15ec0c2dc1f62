"""What was last worked out for a shape, so that a correction repeats little."""

from collections.abc import Callable
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

T = TypeVar("T")


class Memory:
    """One value for each stage, under a key of all that it came from.

    In a key, the memory of a shape or a model stands for it. No value may refer to the shape
    itself, which would then never be freed.
    """

    def __init__(self) -> None:
        self._kept: dict[str, tuple[object, Any]] = {}

    def recall(self, stage: str, key: object) -> Any:
        kept = self._kept.get(stage)
        return kept[1] if kept and kept[0] == key else None

    def keep(self, stage: str, key: object, value: T) -> T:
        self._kept[stage] = key, value
        return value

    def once(self, stage: str, key: object, work: Callable[[], T]) -> T:
        found = self.recall(stage, key)
        return self.keep(stage, key, work()) if found is None else found


_memories: WeakKeyDictionary[object, Memory] = WeakKeyDictionary()


def memory_of(holder: object) -> Memory:
    """Of a shape or a model."""
    return _memories.setdefault(holder, Memory())
