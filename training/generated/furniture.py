"""Seats, tables and cupboards, built of boards and posts."""

from dataclasses import replace
from enum import IntEnum

import numpy as np

from ..models import Labelled
from .kind import Kind
from .solids import Solid, X, Y, Z, block, both_sides, build

Member = IntEnum("Member", "TOP LEG RAIL BACK ARM CUSHION CARCASS SHELF DOOR DRAWER HANDLE")


def furniture(kind: Kind) -> Labelled:
    solids = (_seat, _seat, _table, _cupboard)[kind.among("use", 4)](kind)
    model = build(kind, solids, kind.has("fused", 0.25), kind.size("blend", 0.003, 0.03))
    parts = np.arange(len(Member) + 1)
    for member, into in (
        (Member.RAIL, Member.LEG),
        (Member.CUSHION, Member.TOP),
        (Member.SHELF, Member.CARCASS),
    ):
        if kind.usual(f"merge {member}") < 0.55:
            parts[member] = into
    return replace(model, labels=parts[model.labels])


def _seat(kind: Kind) -> list[Solid]:
    width = kind.size("width", 0.4, 0.55) * (
        kind.size("bench", 1.5, 3) if kind.has("wide", 0.3) else 1
    )
    depth, soft = kind.size("depth", 0.38, 0.55), kind.has("soft", 0.3)
    board = kind.size("board", 0.02, 0.06) * (3 if soft else 1)
    form = {"squareness": 5, "cap": board / 2} if soft else {}
    solids = [block(Member.TOP, -board * Z, (width, depth, board), **form)]
    solids += _legs(
        kind, width, depth, -board, kind.size("height", 0.6, 1.1) * (0.35 if soft else 1)
    )
    foot = Y * (depth - board)
    rise = kind.size("back", 0.5, 1.3) * (Z + Y * kind.between("recline", 0, 0.3))
    style = 0 if soft else int(kind.between("style", 0, 2.99, 1.5) % 3)
    if not soft and kind.has("padded", 0.25, 2):
        low, pad = kind.random.uniform(0, 0.5), kind.random.uniform(0.04, 0.12)
        span, shape = (foot + low * rise, foot + 1.05 * rise), kind.random.uniform(2.5, 6)
        solids.append(Solid(Member.BACK, *span, width, pad, X, squareness=shape, cap=3 * pad))
    if kind.has("backed", 0.92):
        post = Solid(Member.BACK, foot, foot + rise, board, board, X, squareness=8)
        low, high = (0, 1) if style == 0 else (0.8, 1)
        solids.append(replace(post, start=foot + low * rise, end=foot + high * rise, width=width))
        posts = (0, 2, 3 + kind.random.integers(5))[style]
        for x in np.linspace(board - width, width - board, posts):
            solids.append(replace(post, start=foot + x * X, end=foot + 0.8 * rise + x * X))
        for low in (0.25, 0.52)[: kind.random.integers(3) * (style == 1)]:
            ends = {"start": foot + low * rise, "end": foot + (low + 0.12) * rise}
            solids.append(replace(post, **ends, width=width - board, depth=board / 2))
    if kind.has("arms", 0.5, 1.5):
        height, x = kind.between("arm", 0.3, 0.5), (width + board / 2) * X
        if soft:
            arm = [block(Member.ARM, x + height * Z / 3, (board, depth, 0.7 * height), **form)]
        else:
            arm = [
                block(Member.ARM, x + height * Z, (1.5 * board, depth, 0.7 * board)),
                block(Member.ARM, x + height * Z / 2 - 0.8 * depth * Y, (board, board, height / 2)),
            ]
        solids += both_sides(arm)
    count = round(width / 0.5) * kind.has("cushions", 0.4)
    for x in (np.arange(count) + 0.5) * 2 * width / max(count, 1) - width:
        half = (0.95 * width / count, 0.85 * depth, 0.06)
        solids.append(block(Member.CUSHION, x * X + 0.05 * Z, half, squareness=5, cap=0.04))
    return solids


def _table(kind: Kind) -> list[Solid]:
    width, board = kind.size("width", 0.5, 1.4), kind.size("board", 0.015, 0.06)
    round_top = kind.has("round", 0.25)
    depth = width if round_top else kind.size("depth", 0.4, 0.8)
    height, inset = kind.size("height", 0.5, 1.3), 0.68 if round_top else kind.between("in", 0.8, 1)
    solids = [block(Member.TOP, 0 * Z, (width, depth, board), squareness=2 if round_top else 8)]
    solids += _legs(kind, inset * width, inset * depth, 0, height)
    if kind.has("shelf", 0.3):
        solids.append(block(Member.SHELF, -0.65 * height * Z, (inset * width, inset * depth, 0.02)))
    if kind.has("drawer", 0.3):
        middle, half = -(board + 0.1) * Z, (0.5 * width, inset * depth, 0.09)
        solids += [block(Member.DRAWER, middle, half), _handle(kind, middle - half[1] * Y, False)]
    return solids


def _cupboard(kind: Kind) -> list[Solid]:
    width, depth, height = (
        kind.size(*m) for m in (("w", 0.4, 1.3), ("d", 0.25, 0.5), ("h", 0.4, 1.2))
    )
    board = kind.size("board", 0.015, 0.04)
    solids = [
        *both_sides([block(Member.CARCASS, width * X, (board, depth, height))]),
        *both_sides([block(Member.CARCASS, height * Z, (width + board, depth, board))], 2),
        block(Member.CARCASS, depth * Y, (width, board / 2, height)),
    ]
    columns, rows = 1 + kind.random.integers(1 + int(2 * width)), 2 + kind.random.integers(3)
    half = np.array([width / columns - board, board, height / rows - board])
    for column in range(columns):
        x = (2 * column + 1 - columns) * width / columns
        drawers = round(rows * kind.between("drawers", -0.3, 1.3, 1.2))
        drawers = int(np.clip(drawers, 0, rows))
        for row in range(rows):
            middle = x * X + (rows - 1 - 2 * row) * height / rows * Z
            if row < drawers:
                solids.append(block(Member.DRAWER, middle - depth * Y, half))
                solids.append(_handle(kind, middle - (depth + board) * Y, False))
            elif row:
                shelf = (half[0] + board, 0.9 * depth, board / 2)
                solids.append(block(Member.SHELF, middle + height / rows * Z, shelf))
        if drawers < rows and kind.has("doors", 0.7):
            middle = x * X - depth * Y - drawers * height / rows * Z
            tall = (rows - drawers) * height / rows - board
            solids.append(block(Member.DOOR, middle, (half[0], board, tall)))
            solids.append(
                _handle(kind, middle - board * Y + 0.7 * half[0] * X * (-1) ** column, True)
            )
    if kind.has("raised", 0.5):
        solids += _legs(kind, width, depth, -height, kind.size("feet", 0.08, 0.4))
    return solids


def _handle(kind: Kind, spot: np.ndarray, upright: bool) -> Solid:
    long = 0.025 if kind.has("knobs", 0.4) else kind.size("handle", 0.06, 0.15)
    half = (0.02, 0.025, long) if upright else (long, 0.025, 0.02)
    return block(Member.HANDLE, spot - 0.02 * Y, half, loose=True)


def _legs(kind: Kind, width: float, depth: float, top: float, height: float) -> list[Solid]:
    gauge, square = kind.size("gauge", 0.02, 0.07), 8 if kind.has("square legs", 0.6) else 2
    floor = (top - height) * Z
    if height > 0.5 and kind.has("pedestal", 0.2):
        solids = [Solid(Member.LEG, top * Z, floor, 1.5 * gauge, 1.5 * gauge, X)]
        for turn in np.linspace(0, 2 * np.pi, 3 + kind.random.integers(3), endpoint=False):
            toe = floor + depth * (X * np.sin(turn) + Y * np.cos(turn))
            solids.append(Solid(Member.LEG, floor + 0.1 * Z, toe, gauge, gauge, Z))
        return solids
    corner = np.array([width - gauge, depth - gauge, 0])
    foot = floor + corner * (1 + max(kind.between("splay", -0.3, 0.25), 0))
    taper = min(kind.between("taper", 0.5, 1.4), 1)
    leg = Solid(Member.LEG, corner + top * Z, foot, gauge, gauge, X, taper, square)
    solids = both_sides(both_sides([leg]), 1)
    for axis in range(2):
        if height > 0.4 and kind.has(f"rails {axis}", 0.4):
            joint = leg.start + (foot - leg.start) * kind.between("rail", 0.1, 0.8)
            other = joint * (1 - 2 * np.eye(3)[axis])
            rail = Solid(Member.RAIL, joint, other, 0.7 * gauge, 0.6 * gauge, Z, squareness=square)
            solids += both_sides([rail], 1 - axis)
    return solids
