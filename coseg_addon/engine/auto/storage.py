"""What was learned, as the flat arrays that a model file holds."""

from dataclasses import replace

import numpy as np

from ..features.fields import find_columns
from ..features.shape import Shape
from ..packing import pack, unpack
from .bank import Bank
from .pose import UNTURNED, Template
from .rounds import Knowledge
from .table import table_columns, table_rows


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
