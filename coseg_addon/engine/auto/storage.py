"""What was learned, as the flat arrays that a model file holds."""

from dataclasses import fields, is_dataclass, replace
from typing import Any, TypeVar

import numpy as np

from ..fields import find_columns
from ..shape import Shape
from .bank import Bank
from .pose import UNTURNED, Template
from .rounds import Knowledge
from .table import table_columns, table_rows

Record = TypeVar("Record")


def store(known: Knowledge, part_count: int) -> dict[str, np.ndarray]:
    """Of the first so many parts."""
    bank, template = known.bank, known.template
    unused = bank.chances.shape[1] - part_count
    bank = replace(bank, chances=bank.chances[:, :part_count], seeded=bank.seeded[:, :part_count])
    template = replace(template, points=template.points[:, : template.points.shape[1] - unused])
    return {
        **pack(bank, "bank"),
        **pack(template, "template"),
        "columns": table_columns(bool(known.axes.size)),
        "axes": known.axes,
        "background": np.array(-1 if known.background is None else known.background),
    }


def restore(arrays: dict[str, np.ndarray], shape: Shape) -> Knowledge:
    """A column that the model lacks gets this shape's mean, so that it tells no patches apart."""
    bank, axes, background = unpack(Bank, arrays, "bank"), arrays["axes"], int(arrays["background"])
    columns = table_columns(bool(axes.size))
    if not np.array_equal(arrays["columns"], columns):
        rows = np.tile(table_rows(shape, UNTURNED, axes).mean(axis=0), (len(bank), 1))
        rows[:, find_columns(arrays["columns"], columns)] = bank.rows
        bank = replace(bank, rows=rows)
    template = unpack(Template, arrays, "template")
    return Knowledge(bank, template, axes, None if background < 0 else background)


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
