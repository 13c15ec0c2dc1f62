"""Made things: a hull with wheels, fins, rods, buttons and panels, alone, mirrored or repeated."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from coseg_addon.engine.arrays import unit

from ..models import Labelled
from ..variants import parted
from .kind import Kind
from .solids import Solid, X, Y, Z, both_sides, build, limb

Fitting = Callable[[Kind, int, np.ndarray, np.ndarray], list[Solid]]


def machine(kind: Kind) -> Labelled:
    return _built(kind, _fitted_out(kind))


def appliance(kind: Kind) -> Labelled:
    """A machine whose body is many things: shells, frames and innards, each of its own colour."""
    groups = _fitted_out(kind)
    hull = groups[0][:1]
    for number in range(10, 11 + kind.among("frames", 3)):
        fitting = (_handle, _handle, _pod, _rod, _panel)[kind.among(f"frame {number}", 5)]
        if kind.has(f"framed {number}", 0.7, 1.5):
            frame = _mounted(kind, number, fitting, hull, kind.size(f"scale {number}", 1, 2.8))
            if len(frame) > 10:  # so many large ones would hide the hull
                frame = _mounted(kind, number, fitting, hull, 0.7)
            loose = kind.has(f"loose {number}", 0.6)
            groups[0] += [replace(solid, part=0, loose=loose) for solid in frame]
    if kind.has("lined", 0.4, 1.5):
        outer, size = hull[0], kind.between("lining", 0.6, 0.92)
        inner = replace(outer, start=size * outer.start, end=size * outer.end, loose=True)
        groups[0].append(replace(inner, width=size * outer.width, depth=size * outer.depth))
    return _in_shells(kind, _built(kind, groups))


def _fitted_out(kind: Kind) -> list[list[Solid]]:
    """The solids of each part, the hull's first."""
    hull = _hull(kind)
    groups = [hull]
    for part in range(1, 2 + kind.among("fittings", 5)):
        fitting = _FITTINGS[kind.among(f"fitting {part}", len(_FITTINGS))]
        on_hull = kind.usual(f"on hull {part}") < 0.8 or fitting is _wheel
        hosts = hull if on_hull else groups[kind.among(f"host {part}", part)] or hull
        absent = part > 1 and kind.random.random() < 0.6 * (kind.usual(f"rare {part}") > 0.75)
        groups.append([] if absent else _mounted(kind, part, fitting, hosts))
    # Unnamed details belong to what they sit on, however much they stand out.
    for _ in range(kind.random.poisson(12 * kind.usual("clutter") ** 2)):
        group = groups[kind.random.integers(len(groups))] if kind.random.random() < 0.2 else hull
        if group:
            stranger = Kind(kind.random.integers(2**31))
            fitting = (_button, _panel, _rod, _panel, _pod)[stranger.among("fitting", 5)]
            details = _mounted(stranger, 9, fitting, group[:1], 0.6 if group is hull else 0.3)
            group += [replace(solid, part=group[0].part, loose=True) for solid in details]
    return groups


def _built(kind: Kind, groups: list[list[Solid]]) -> Labelled:
    solids = [solid for group in groups for solid in group]
    loose = {part for part in range(1, len(groups)) if kind.has(f"loose {part}", 0.5)}
    solids = [replace(s, loose=True) if s.part in loose else s for s in solids]
    model = build(kind, solids, kind.has("fused", 0.45), kind.size("blend", 0.005, 0.08))
    if kind.usual("handed") < 0.25 and kind.random.random() < 0.5:
        model = replace(model, mesh=replace(model.mesh, vertices=model.mesh.vertices * (-1, 1, 1)))
    return model


def _in_shells(kind: Kind, model: Labelled) -> Labelled:
    """The hull cut by a few planes. Each shell and each other part is a zone."""
    centres = model.mesh.vertices[model.mesh.triangles].mean(axis=1)
    centres[:, 0] = np.abs(centres[:, 0])
    shells = np.zeros(len(centres), int)
    for number in range(3):
        if kind.has(f"cut {number}", 0.65, 1.5):
            heights = centres @ (Z, Y, unit(Z + Y), X)[kind.among(f"across {number}", 4)]
            level = np.quantile(
                heights, np.clip(kind.between(f"level {number}", 0.2, 0.8, 1.5), 0, 1)
            )
            shells += (heights > level) << number
    zones = np.where(model.labels == 0, shells, 7 + model.labels)
    return replace(parted(kind, model, zones) if kind.has("seams", 0.75) else model, zones=zones)


def _hull(kind: Kind) -> list[Solid]:
    along = (Y, Y, unit(Y + 0.6 * Z), Z)[kind.among("axis", 4)]
    width = kind.size("width", 0.09, 0.75, 0.4)
    depth = width * kind.size("depth", 0.5, 1.3, 0.6)
    boxy = kind.has("boxy", 0.4, 0.3)
    form: dict[str, Any] = {
        "squareness": 8 if boxy else kind.size("square", 2, 3.5),
        "cap": 0 if boxy else kind.size("cap", 0.03, 0.7),
    }
    solids = [Solid(0, -along, along, width, depth, X, kind.between("taper", 0.6, 1.1), **form)]
    up = np.cross(X, along)
    for step in range(2):
        if kind.has(f"storey {step}", 0.5):
            middle = along * kind.between(f"storey at {step}", -0.8, 0.8) + 0.8 * depth * up
            half = along * kind.size(f"storey length {step}", 0.15, 0.6)
            wide, deep = np.array([width, depth]) * kind.size(f"storey size {step}", 0.6, 1.3)
            solids.append(Solid(0, middle - half, middle + half, wide, deep, X, **form))
    return solids


def _mounted(
    kind: Kind, part: int, fitting: Fitting, hosts: list[Solid], scale: float = 1
) -> list[Solid]:
    """One part's instances: a row on the host, on its middle line or on both sides, or a ring."""
    host = hosts[0]
    layout = kind.among(f"layout {part}", 8)
    angle = (0, 0, np.pi / 2, np.pi / 2, -np.pi / 2, 0.7, -0.6, 0)[layout]
    count = (1, 1, 1, 2, 2, 4)[kind.among(f"count {part}", 6)]
    middle, span = kind.between(f"at {part}", 0.05, 0.95, 0.25), kind.size(f"span {part}", 0.1, 0.7)
    angles = [angle + kind.between(f"angle {part}", -0.5, 0.5, 0.4) * (layout in (1, 5, 6))]
    if fitting is _wheel and kind.usual(f"rolls {part}") < 0.75:
        layout, angles, count, middle, span = 0, [-0.7], 2, 0.5, kind.between("base", 0.5, 0.75)
    elif layout == 7:
        angles = list(np.linspace(0, 2 * np.pi, 3 + kind.among(f"ring {part}", 4), endpoint=False))
        count = 1
    count += count > 1 and kind.random.random() < 0.4 * kind.variety
    made = fitting(kind, part, np.zeros(3), Z)
    solids = []
    for at in np.clip(
        middle + span * (np.linspace(-0.5, 0.5, count) if count > 1 else 0), 0, 1
    ).flat:
        for angle in angles:
            across, _, along = host.frame
            up = np.cross(across, along)
            up *= 1 if up @ (Z - 0.1 * Y) > 0 else -1
            out = across * np.cos(angle) + up * np.sin(angle)
            steps = np.linspace(0, 1.5, 150)[:, None]
            ray = host.start + (host.end - host.start) * (0.04 + 0.92 * at) + steps * out
            inside = np.min([h.distances(ray) for h in hosts if h.part == host.part][:3], 0) < 0
            spot = ray[np.flatnonzero(inside).max(initial=0)]
            if fitting is _wheel and layout == 0:
                out = across
            turn = np.array([np.cross(along, out), along, out])
            solids += [
                replace(
                    s,
                    start=spot + scale * s.start @ turn,
                    end=spot + scale * s.end @ turn,
                    side=s.side @ turn,
                    width=scale * s.width,
                    depth=scale * s.depth,
                    cap=scale * s.cap,
                )
                for s in made
            ]
    aside = layout != 7 and abs(np.mean([solid.end[0] for solid in solids])) > 0.02
    return both_sides(solids) if aside and kind.usual(f"paired {part}") < 0.85 else solids


def _wheel(kind: Kind, part: int, spot: np.ndarray, out: np.ndarray) -> list[Solid]:
    radius = kind.size(f"wheel {part}", 0.12, 0.35)
    half = out * radius * kind.size(f"tread {part}", 0.2, 0.6)
    cap = radius * kind.between(f"tyre {part}", -0.1, 0.25)
    solids = [Solid(part, spot - half, spot + half, radius, radius, X, cap=max(cap, 0))]
    if kind.has(f"hub {part}", 0.6):
        solids.append(Solid(part, spot, spot + 1.15 * half, 0.6 * radius, 0.6 * radius, X))
    for turn in np.arange(5 * kind.has(f"bolts {part}", 0.25)) * 0.4 * np.pi:
        bolt = spot + 0.35 * radius * (X * np.cos(turn) + Y * np.sin(turn))
        solids.append(Solid(part, bolt + half, bolt + 1.35 * half, radius / 14, radius / 14, X))
    return solids


def _fin(kind: Kind, part: int, spot: np.ndarray, out: np.ndarray) -> list[Solid]:
    span = kind.size(f"fin {part}", 0.2, 1.1, 0.3)
    tip = spot + span * unit(out + Y * kind.between(f"sweep {part}", -0.1, 0.7, 0.5))
    chord = span**0.6 * kind.size(f"chord {part}", 0.12, 0.3, 0.6)
    thickness, taper = chord * kind.size(f"thin {part}", 0.06, 0.2), kind.between("tip", 0.25, 0.8)
    solids = [Solid(part, spot - 0.04 * out, tip, chord, thickness, Y, taper, cap=0.01)]
    for step in range(3 * kind.has(f"flaps {part}", 0.3)):
        start, end = [
            spot + (tip - spot) * t + Y * chord * (1 + (taper - 1) * t)
            for t in (step * 0.3 + 0.1, step * 0.3 + 0.38)
        ]
        solids.append(
            Solid(part, start, end, chord / 5, thickness / 3, Y, squareness=8, loose=True)
        )
    return solids


def _rod(kind: Kind, part: int, spot: np.ndarray, out: np.ndarray) -> list[Solid]:
    length, radius = kind.size(f"rod {part}", 0.1, 0.9, 0.5), kind.size(f"gauge {part}", 0.02, 0.08)
    tip = spot + length * unit(out + Y * kind.between(f"lean {part}", -0.4, 0.4))
    solids = [limb(part, spot, tip, radius, squareness=8 if kind.has(f"bar {part}", 0.3) else 2)]
    if kind.has(f"knob {part}", 0.5):
        solids.append(Solid(part, tip, tip + radius * out, 2.2 * radius, 2.2 * radius, X, cap=0.01))
    return solids


def _button(kind: Kind, part: int, spot: np.ndarray, out: np.ndarray) -> list[Solid]:
    radius, height = kind.size(f"button {part}", 0.035, 0.13), kind.size(f"proud {part}", 0.01, 0.1)
    long, square = kind.size(f"oblong {part}", 1, 1.6), 8 if kind.has(f"key {part}", 0.3) else 2
    ends = spot - 0.03 * out, spot + height * out
    return [Solid(part, *ends, radius, radius * long, X, 1, square, kind.between("dome", 0, 0.02))]


def _panel(kind: Kind, part: int, spot: np.ndarray, out: np.ndarray) -> list[Solid]:
    wide, long = [kind.size(f"panel {part} {axis}", 0.04, 0.25, 0.6) for axis in "xy"]
    return [Solid(part, spot - 0.01 * out, spot + 0.012 * out, wide, long, X, 1, 8, loose=True)]


def _pod(kind: Kind, part: int, spot: np.ndarray, out: np.ndarray) -> list[Solid]:
    radius = kind.size(f"pod {part}", 0.05, 0.2, 0.5)
    middle, half = spot + 1.2 * radius * out, Y * radius * kind.size(f"pod length {part}", 1, 3)
    cap = radius * kind.between(f"pod cap {part}", 0, 1)
    return [
        Solid(part, middle - half, middle + half, radius, radius, X, 0.8, cap=cap),
        Solid(part, spot - 0.02 * out, middle, radius, radius / 4, Y),
        Solid(part, middle, middle + 1.3 * half, radius / 2, radius / 2, X, 0.3),
    ]


def _handle(kind: Kind, part: int, spot: np.ndarray, out: np.ndarray) -> list[Solid]:
    half, height = kind.size(f"grip {part}", 0.1, 0.4), kind.size(f"arch {part}", 0.08, 0.35)
    turn = np.linspace(-0.2, np.pi + 0.2, 6)[:, None]
    points = spot + Y * half * np.cos(turn) + out * height * np.sin(turn)
    radius = kind.size(f"gauge {part}", 0.02, 0.06)
    return [limb(part, points[i], points[i + 1], radius) for i in range(5)]


_FITTINGS: tuple[Fitting, ...] = (_wheel, _wheel, _fin, _fin, _fin, _rod, _rod, _button, _button)
_FITTINGS += (_panel, _pod, _handle)
