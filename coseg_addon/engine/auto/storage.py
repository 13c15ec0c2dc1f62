"""Nested dataclasses of arrays and numbers, as the flat arrays that a model file holds."""

from dataclasses import fields, is_dataclass
from typing import Any, TypeVar

import numpy as np

Record = TypeVar("Record")


def pack(record: Any, name: str) -> dict[str, np.ndarray]:
    if not is_dataclass(record):
        return {name: np.asarray(record)}
    parts = (pack(getattr(record, field.name), f"{name}.{field.name}") for field in fields(record))
    return {key: array for part in parts for key, array in part.items()}


def unpack(kind: type[Record], arrays: dict[str, np.ndarray], name: str) -> Record:
    def value(kind: Any, name: str) -> Any:
        if isinstance(kind, type) and is_dataclass(kind):
            return kind(*(value(field.type, f"{name}.{field.name}") for field in fields(kind)))
        return arrays[name] if kind is np.ndarray else kind(arrays[name])

    return value(kind, name)
