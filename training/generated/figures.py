"""People and animals: a trunk, a head and limbs, divided as finely as the kind likes."""

from dataclasses import replace
from enum import IntEnum
from typing import Any

import numpy as np

from coseg_addon.engine.arrays import unit

from ..models import Labelled
from .kind import Kind
from .solids import Solid, X, Y, Z, both_sides, build, limb

Bone = IntEnum("Bone", "TRUNK HIPS NECK HEAD EAR ARM FOREARM HAND LEG SHIN FOOT TAIL WING")


def person(kind: Kind) -> Labelled:
    stout = kind.size("stout", 0.65, 1.9)
    legs = kind.size("legs", 0.45, 1.15)
    head = kind.size("head", 0.1, 0.15) * (
        kind.size("toon", 1.2, 2.6) if kind.has("big", 0.3) else 1
    )
    form = {"squareness": 8.0 if kind.has("blocky", 0.1) else kind.between("square", 2, 3)}
    chest, flat = 0.16 * stout, kind.between("flat", 0.55, 0.9)
    top = Z * kind.between("trunk", 0.42, 0.62) - Y * kind.between("stoop", -0.03, 0.06)
    hips = chest * kind.between("hips", 0.85, 1.15)
    skull = top + Z * (kind.between("neck", 0.0, 0.1) + head)
    solids = [
        limb(Bone.HIPS, 0.03 * Z, 0.1 * Z, hips, flat, taper=0.9, **form),
        limb(Bone.TRUNK, 0.2 * Z, top - 0.1 * Z, 0.85 * chest, flat, taper=1.25, **form),
        limb(Bone.NECK, top, skull, 0.05 * stout),
        *_head(kind, skull, head, kind.size("snout", 0.1, 0.5), form),
    ]
    drop = kind.between("drop", 0, 1.35) if kind.has("lowered", 0.6) else 0
    thick = {name: stout * kind.size(name, 0.8, 1.3) for name in ("arms", "thighs")}
    arms, hand = kind.size("reach", 0.2, 0.34), kind.size("hand", 0.08, 0.16)
    splay, foot = kind.between("splay", 0, 0.2), kind.size("foot", 0.1, 0.22)
    fingers, posed = kind.has("fingers", 0.65), kind.has("posed", 0.15)
    for side in range(2):
        if not side or posed:
            sway = kind.random.normal(size=(4, 3)) * (0.45 if posed else 0.05)
        out = X * np.cos(drop) - Z * np.sin(drop)
        shoulder = top + X * chest * 1.05 - 0.07 * Z
        elbow = shoulder + arms * unit(out + sway[0])
        out = unit(out + sway[0] + sway[1] - 0.3 * drop * Y)
        wrist, radius = elbow + 0.9 * arms * out, 0.05 * thick["arms"]
        hip = X * hips * 0.55 - 0.06 * Z
        knee = hip + 0.45 * legs * unit(splay * X - Z + sway[2] * (0.3, 1, 0))
        ankle = knee + 0.43 * legs * unit(splay * X - Z + sway[3] * (0.3, 1, 0))
        thigh, palm = 0.082 * thick["thighs"], wrist + out * hand * (0.6 if fingers else 1)
        own = [
            limb(Bone.ARM, shoulder, elbow, radius, taper=0.85, **form),
            limb(Bone.FOREARM, elbow, wrist, 0.85 * radius, taper=0.7, **form),
            limb(Bone.HAND, wrist + 0.03 * out, palm, 0.35 * hand, 0.45, side=Y, **form),
            limb(Bone.HAND, wrist + 0.03 * out, palm - 0.65 * hand * Y, 0.11 * hand),
            limb(Bone.LEG, hip, knee, thigh, taper=0.7, **form),
            limb(Bone.SHIN, knee, ankle, 0.72 * thigh, taper=0.7, **form),
            limb(
                Bone.FOOT, ankle - 0.04 * Z, ankle - 0.06 * Z - foot * Y, 0.6 * thigh, 0.8, **form
            ),
        ]
        for finger in np.linspace(-0.3, 0.3, 4 * fingers) * hand:
            tip = palm + 0.65 * hand * out + 1.5 * finger * Y
            own.append(limb(Bone.HAND, palm + finger * Y, tip, 0.08 * hand))
        solids += [solid.mirrored() for solid in own] if side else own
    if kind.has("paunch", 0.12):
        solids.append(limb(Bone.TRUNK, 0.1 * Z, 0.2 * Z, chest * kind.between("belly", 1.1, 1.8)))
    if kind.has("skirt", 0.15):
        solids.append(Solid(Bone.HIPS, 0.1 * Z, -0.25 * legs * Z, hips, hips * flat, X, 1.5))
    if kind.has("laden", 0.2):  # a cape or a pack
        back, hang = top + chest * flat * 1.3 * Y, kind.between("hang", 0.3, 0.9)
        ends = back - 0.05 * Z, back - hang * (Z - 0.1 * Y)
        solids.append(Solid(Bone.TRUNK, *ends, chest, 0.01 / hang**2, X, 1.3, 4, loose=True))
    if kind.has("hat", 0.15):
        crown, brim = skull + 0.8 * head * Z, head * kind.between("brim", 1.2, 2.2)
        solids += [
            Solid(Bone.HEAD, crown, crown + 0.2 * head * Z, brim, brim, X, 0.6, loose=True),
            Solid(Bone.HEAD, crown, crown + head * Z, head, head, X, 0.5, loose=True),
        ]
    if kind.has("tailed", 0.1):
        solids += _chain(Bone.TAIL, hips * flat * Y, Y - 0.3 * Z, 0.3 * Z, 0.5, 0.035, 0.5)
    if kind.has("winged", 0.04):
        solids += _wings(kind, top + chest * flat * Y - 0.1 * Z, Z)
    return _finished(kind, solids, 0.035)


def animal(kind: Kind) -> Labelled:
    """Some kinds are one species; others mix beasts, birds and crawlers."""
    stray = 2.0 if kind.usual("menagerie") < 0.55 else 0.0
    bird, crawler = kind.has("bird", 0.25, stray), kind.has("crawler", 0.2, stray)
    reared = not bird and not crawler and kind.has("reared", 0.15, stray)
    girth, length = kind.size("girth", 0.13, 0.3), kind.size("length", 0.2, 0.5) * (1 - 0.5 * bird)
    form = {"squareness": 8.0 if kind.has("blocky", 0.07) else kind.between("square", 2, 2.8)}
    front = (
        -length * Y + Z * kind.between("rear up", -0.03, 0.08 + 0.2 * bird) + Z * reared * length
    )
    rise = kind.between("rise", 0, 0.3 if crawler else 1.2)
    head = girth * kind.size("head", 0.4, 0.9)
    neck = front + (0.8 * girth + kind.size("neck", 0.05, 0.4)) * (
        Z * np.sin(rise) - Y * np.cos(rise)
    )
    flat, belly = kind.between("flat", 0.85, 1.35), kind.between("belly", 0.75, 1.15)
    solids = [
        limb(Bone.TRUNK, front, length * Y, girth, flat, taper=belly, **form),
        limb(Bone.NECK, front + 0.2 * girth * Z, neck, 1.15 * head, taper=0.65, **form),
        *_head(kind, neck - 0.4 * head * Y, head, kind.size("snout", 0.6, 2.2), form),
    ]
    legs = kind.size("legs", 0.2, 0.8) * (kind.size("bird legs", 0.3, 0.9) if bird else 1)
    thigh = girth * kind.size("thighs", 0.25, 0.6) * (0.45 if bird else 1)
    pairs = 1 if bird else 3 + kind.among("pairs", 2) if crawler and kind.has("many", 0.5) else 2
    for place in np.linspace(-1, 1, pairs) if pairs > 1 else [0.3]:
        hip = X * girth * 0.6 + Y * length * place - 0.3 * girth * Z
        bend = Y * kind.between(f"bend {place}", -0.35, 0.35)
        knee = hip + 0.55 * legs * unit(X + 0.3 * Z + 0.6 * place * Y if crawler else bend - Z)
        ankle = knee + 0.5 * legs * unit(0.5 * X * crawler - bend - Z)
        toe = ankle - 0.02 * Z - Y * thigh * kind.size("foot", 0.3, 1.6)
        own = thigh * (0.45 if reared and place < 0 else 1)
        if reared and place < 0:  # it holds its forelegs up
            hip = front + X * girth * 0.7
            knee = hip + 0.3 * legs * unit(X - Y * kind.between("reach", 0, 2) - 0.3 * Z)
            ankle = 2 * knee - hip - 0.05 * Y
            toe = ankle + 0.3 * (knee - hip)
        leg = [
            limb(Bone.LEG, hip, knee, own * (0.6 if crawler else 1), 1.3, taper=0.5, **form),
            limb(Bone.SHIN, knee, ankle, 0.5 * own, taper=0.8, **form),
            limb(Bone.FOOT, ankle, toe, 0.55 * own, 0.7, **form),
        ]
        for splay in np.linspace(-1, 1, 3 * (bird or kind.has("claws", 0.25))):
            leg.append(
                limb(Bone.FOOT, toe, toe + 1.3 * own * (splay * X - Y), 0.25 * own, taper=0.4)
            )
        solids += both_sides(leg)
    if kind.has("tail", 0.85):
        root = Y * (length + 0.7 * girth) + 0.3 * girth * Z
        tail = (kind.size("tail length", 0.08, 1.8), girth * kind.size("tail girth", 0.12, 0.85))
        lift, curl = kind.between("lift", -1, 0.6), kind.between("curl", -0.4, 0.4)
        fan = {"flat": 0.2} if bird else {}
        solids += _chain(
            Bone.TAIL, root, Y + lift * Z, curl * Z, *tail, 1.2 if bird else 0.7, **fan
        )
    if bird or kind.has("winged", 0.15, stray):
        solids += _wings(kind, front * 0.6 + X * girth * 0.7 + 0.5 * girth * Z, Y)
    if kind.has("mane", 0.15):
        crest = 1.1 * head * unit(Z + Y)
        solids.append(limb(Bone.NECK, front + girth * Z, neck + crest, 0.2 * head, 3, loose=True))
    if kind.has("spines", 0.12):
        for place in np.linspace(-length, length, 6):
            spot = place * Y + girth * flat * 0.9 * Z
            solids.append(limb(Bone.TRUNK, spot, spot + 0.4 * girth * Z, 0.15 * girth, taper=0.2))
    return _finished(kind, solids, 0.3 * girth)


def _head(kind: Kind, middle: np.ndarray, size: float, snout: float, form: dict) -> list[Solid]:
    nose = middle - size * (Y * (0.8 + snout) + Z * snout * kind.between("nod", 0, 0.6))
    solids = [
        limb(Bone.HEAD, middle - 0.2 * size * Z, middle + 0.2 * size * Z, size, 1.1, **form),
        limb(
            Bone.HEAD, middle - 0.2 * size * Z, nose, size * min(0.15 + snout / 2, 0.6), taper=0.7
        ),
    ]
    if kind.has("ears", 0.6):
        out = unit(X + Z * kind.between("ears up", 0, 2.5))
        tip = middle + out * size * (1 + kind.size("ear", 0.1, 1.3))
        solids += both_sides(
            [limb(Bone.EAR, middle + out * size, tip, 0.25 * size, 0.5, taper=0.5)]
        )
    if kind.has("horns", 0.15):
        out, horn = unit(X + Z * kind.between("horns up", 0.2, 3)), kind.size("horn", 1, 3.5)
        solids += both_sides(
            _chain(Bone.EAR, middle + out * size, out, 0.3 * Y, horn * size, size / 5, 0.8)
        )
    if kind.has("eyes", 0.5):
        eye = middle + size * np.array([0.4, -0.85, 0.2])
        solids += both_sides([limb(Bone.HEAD, eye, eye - 0.05 * size * Y, 0.18 * size, loose=True)])
    if kind.has("teeth", 0.25):
        jaw = middle - size * (0.5 * Y + 0.4 * Z)
        solids.append(limb(Bone.HEAD, jaw, jaw - 0.1 * size * Y, 0.4 * size, 0.4, loose=True))
    if kind.has("hair", 0.35):
        crown = middle + size * (0.2 * Y + 0.4 * Z)
        ends = crown + size * (0.2 * Y - Z * kind.between("hair length", 0.1, 1.6))
        solids.append(limb(Bone.HEAD, crown, ends, 1.05 * size, loose=kind.has("wig", 0.7)))
    return solids


def _wings(kind: Kind, root: np.ndarray, chord: np.ndarray) -> list[Solid]:
    out = X + Z * kind.between("wings up", -0.2, 0.6) - Y * kind.between("wings fore", -0.2, 0.3)
    span, breadth = kind.size("span", 0.6, 3), kind.size("breadth", 0.15, 0.6)
    root = root + 0.3 * breadth * chord
    return both_sides(
        _chain(Bone.WING, root, out, 0.2 * Y, span, breadth, 0.8, flat=0.07, side=chord)
    )


def _chain(
    part: int,
    start: np.ndarray,
    heading: np.ndarray,
    curl: np.ndarray,
    length: float,
    radius: float,
    taper: float,
    **form: Any,
) -> list[Solid]:
    solids = []
    for step in range(3):
        end = start + unit(heading + step * curl) * length / 3
        solids.append(limb(part, start, end, radius * taper**step, taper=taper, **form))
        start = end
    return solids


def _garment(kind: Kind, worn_on: Solid) -> Solid | None:
    """A belt, cuff, boot or hat: an edge within a part. Left and right get the same."""
    own = Kind(int(worn_on.length * 1e7) + worn_on.part)
    if worn_on.loose or own.usual("worn") > 0.45 * kind.usual("dressed") ** 2:
        return None
    low = own.usual("from") * 0.8
    high = min(low + 0.1 + 0.6 * own.usual("to"), 1.05)
    start, end = (worn_on.start + t * (worn_on.end - worn_on.start) for t in (low, high))
    size = (1.15 + 0.8 * own.usual("size") ** 4) * (1 + (worn_on.taper - 1) * (low + high) / 2)
    form: dict[str, Any] = {
        "taper": 0.8 + 0.4 * own.usual("taper"),
        "cap": 0.01,
        "loose": own.usual("loose") < 0.5,
    }
    return replace(
        worn_on,
        start=start,
        end=end,
        width=size * worn_on.width,
        depth=size * worn_on.depth,
        **form,
    )


def _finished(kind: Kind, solids: list[Solid], blend: float) -> Labelled:
    solids += [garment for solid in solids if (garment := _garment(kind, solid))]
    kit = kind.has("kit", 0.2)
    apart = {bone for bone in Bone if kit and kind.has(f"loose {bone}", 0.3)}
    solids = [replace(s, loose=True) if s.part in apart else s for s in solids]
    model = build(kind, solids, kind.has("fused", 0.9), blend * kind.size("blend", 0.6, 2), True)
    walks = Bone.ARM not in model.labels
    parts = np.arange(len(Bone) + 1)
    for bone, into, chance in (
        (Bone.HIPS, Bone.TRUNK if kind.usual("pelvis") < 0.8 else Bone.LEG, 1),
        (Bone.NECK, Bone.TRUNK if kind.usual("collar") < 0.45 else Bone.HEAD, 0.8),
        (Bone.EAR, Bone.HEAD, 0.85),
        (Bone.FOREARM, Bone.ARM, 0.88),
        (Bone.SHIN, Bone.LEG, 0.88),
        (Bone.HAND, Bone.FOREARM, 0.3),
        (Bone.FOOT, Bone.SHIN, 0.8 if walks else 0.3),
    ):
        if kind.usual(f"merge {bone}") < chance:
            parts[bone] = parts[into]
    return replace(model, labels=parts[model.labels], zones=model.labels)
