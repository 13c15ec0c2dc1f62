"""Bottles, cans and boxes, whose label, logo and barcode exist only in the texture."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PIL import Image

from coseg_addon.engine import Mesh, Texture

from ..generated.kind import Kind
from ..generated.solids import tube
from ..models import Labelled
from . import motifs
from .motifs import Random, any_colour, outline
from .sheets import Design, Sheet
from .skin import Skin, noise

BODY, LID, BASE, LABEL, STICKER, FIRST_MOTIF = range(6)
_RINGS, _SIDES = 96, 72


def package(kind: Kind) -> Labelled:
    random, form = kind.random, _usual_form(kind)
    if kind.usual("mixed forms") < 0.1:
        form = random.choice(["bottle", "can", "box"])
    profile, wall, lid = {"bottle": _bottle, "can": _can, "box": _box}[form](kind)
    ring = _ring(kind, form)
    skin, around, density = _lathed(random, profile, ring)
    height, upward = skin.points[..., 2], np.abs(skin.normals[..., 2]) > 0.8
    skin.parts[np.maximum.accumulate(height > lid)] = LID
    below = np.maximum.accumulate(height[::-1] < wall[0] + 0.02)[::-1]
    skin.parts[below & (upward | (kind.usual("rim is base") < 0.85))] = BASE
    body = _painted(kind, skin, form)

    clear = form == "bottle" and kind.has("clear", 0.3, 2)
    paper = body if clear or random.random() < 0.12 else _colour(kind, "paper")
    if not clear and random.random() < 0.12:  # the body shows through
        paper = tuple((np.add(paper, np.multiply(3, body)) // 4).tolist())
    design = Design(random, density * np.sqrt(skin.mesh.triangle_areas().sum()), paper, clear)
    backs = [name for name in ("table", "barcode") if kind.has(name, 0.85, 1.5)]
    if form == "box":
        _print_box(skin, design, backs, density)
    else:
        wrapped = kind.has("wrapped", 0.9 if form == "can" else 0.3, 2)
        _print_wall(kind, skin, design, backs, wall, wrapped, form == "can", around, density)
        if form == "can" and random.random() < 0.25:
            _print_flat(skin, design.flap, 2, 1, density, 0.68)
    if kind.usual("stickered") < 0.15:
        _stick(kind, skin, design.unit, around, density)
    _name_parts(kind, skin, form)

    model = skin.worn(random, kind.between("wear", 0.2, 1, 1.5))
    vertices = model.mesh.vertices.copy()
    if form != "box" and kind.has("tab", 0.3, 1.5):  # a clip, a hinge or a spout
        turn = np.angle((vertices[:, 0] + 1j * vertices[:, 1]) * np.exp(7j * random.random()))
        low, high = lid + (2 - lid) * np.sort(random.uniform(-0.1, 1.1, 2))
        on_it = (np.abs(turn) < random.uniform(0.15, 0.6)) & (vertices[:, 2] > max(low, lid))
        on_it &= vertices[:, 2] < high
        radii = np.hypot(*vertices[on_it, :2].T).clip(0.2)[:, None]
        vertices[on_it, :2] *= 1 + random.uniform(0.05, 0.15) / radii
    if form == "bottle" and kind.has("bent", 0.12):
        vertices[:, 0] += random.uniform(0.2, 0.8) * np.maximum(vertices[:, 2] - 1.2, 0) ** 2
    for _ in range(3):  # dents
        wave = np.sin(vertices @ random.normal(size=(3, 3)) * 6 + random.uniform(0, 6))
        vertices += kind.between("dented", 0, 0.003) * wave
    turns = random.uniform(0, 4) if form != "box" and kind.has("any side", 0.5, 0) else 0
    turn = np.pi / 2 * (turns + random.integers(4) * (kind.usual("any face") < 0.5))
    cos, sin = np.cos(turn), np.sin(turn)
    vertices = vertices @ np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])
    return replace(model, mesh=replace(model.mesh, vertices=vertices))


Profile = tuple[np.ndarray, tuple[float, float], float]  # radii by height; the wall; the lid's foot


def _usual_form(kind: Kind) -> str:
    return ("bottle", "box", "bottle", "box", "bottle", "can", "can", "box")[kind.among("form", 8)]


def _bottle(kind: Kind) -> Profile:
    radius, lid = kind.size("radius", 0.2, 0.65, 1.5), 2 - kind.size("lid", 0.14, 0.7, 1.5)
    cap = radius * min(kind.size("cap", 0.25, 1.2, 1.5), 1)
    shoulder = lid * kind.between("shoulder", 0.6, 0.92, 1.5)
    z = np.linspace(0, 1, 9)
    swell = (
        1
        + kind.between("taper", -0.3, 0.08) * z
        + kind.between("waist", -0.13, 0.13, 2) * np.sin(5 * z)
    )
    side = np.c_[radius * swell * np.r_[0.9, [1] * 8], z * shoulder]
    neck, tip = cap * kind.between("neck", 0.8, 1.05), cap * min(kind.size("tip", 0.4, 3), 1)
    bulge = 0.7 * side[-1, 0] + 0.3 * neck, (shoulder + lid) / 2
    top = [
        bulge,
        (neck, lid - 0.04),
        (neck, lid),
        (cap, lid + 0.005),
        *_grooved(kind, cap, lid, (lid + 2) / 2),
        (tip, 2),
        (0, 2),
    ]
    return np.vstack([(0, 0.02), side, top]), (0.04, shoulder), lid


def _can(kind: Kind) -> Profile:
    radius = kind.size("radius", 0.5, 2.4, 1.5)
    rim, lip = kind.size("rim", 0.04, 0.13, 1.5) * radius**0.5, kind.between("lip", 1, 1.07, 2)
    lid = 2 - (kind.between("lid", 0.2, 0.55, 1.5) if kind.has("jar", 0.3, 2) else rim)
    top = radius * kind.between("taper", 0.97, 1.12)
    waist = (radius + top) / 2 * min(kind.between("waist", 0.8, 1.3, 1.5), 1)

    def end(name: str) -> np.ndarray:
        """From the middle outwards: sunk behind a rim, or domed, and often ringed."""
        sunk = max(kind.between(f"{name} sunk", -0.04, 0.16, 2), 0) * radius**0.5
        out = np.linspace(0, kind.between(f"{name} floor", 0.72, 0.9, 2), 40)
        rings = np.sin(out * kind.random.uniform(20, 45)) * (out > kind.random.uniform(0.3, 1.2))
        depth = sunk * (1 - kind.has(f"{name} domed", 0.15) * out**2) + 0.015 * radius * rings
        return np.r_[np.c_[out, depth], [(min(out[-1] + 0.05, 0.95), 0), (0.99, 0)]]

    foot = kind.between("foot", 0.9, 1, 2) if kind.has("rounded", 0.3, 2) else lip
    wall = [(radius * max(foot, 1), rim * 0.8), (radius, rim), (waist, 1), (top, lid)]
    skirt = [(lip * top, lid + 0.01), *_grooved(kind, lip * top, lid, 1.99)]
    ends = end("base") * (radius * foot, 1), end("lid")[::-1] * (lip * top, -1) + (0, 2)
    return np.vstack([ends[0], wall, skirt, ends[1]]), (rim, lid), lid


def _grooved(kind: Kind, radius: float, low: float, high: float) -> list[tuple[float, float]]:
    """The side of a lid, which may be of two tiers."""
    if high - low < 0.12 or not kind.has("tiers", 0.5, 2):
        return [(radius, high)]
    middle = low + (high - low) * kind.random.uniform(0.3, 0.8)
    upper = radius * kind.random.choice([1, 1, 0.95, 1.04])
    return [(radius, middle - 0.03), (radius - 0.04, middle), (upper, middle + 0.03), (upper, high)]


def _box(kind: Kind) -> Profile:
    half = kind.size("radius", 0.45, 1.3, 1.5)
    return np.array([(0, 0), (half, 0), (half, 2), (half - 0.01, 2), (0, 2)]), (0, 2), 1.98


def _ring(kind: Kind, form: str) -> np.ndarray:
    """(_SIDES, 2) evenly spaced, from +X through the back (+Y)."""
    turn = np.linspace(0, 2 * np.pi, 721)
    ring = np.c_[np.cos(turn), np.sin(turn)]
    flat = kind.has("flat", 0.6 if form == "bottle" else 0.15, 1.5)
    exponent = 40 if form == "box" else kind.size("square", 2, 5) if flat else 2
    ring *= (np.abs(ring) ** exponent).sum(axis=1, keepdims=True) ** (-1 / exponent)
    ring[:, 1] *= (
        kind.size("depth", 0.22 if form == "box" else 0.4, 0.85, 1.5)
        if flat or form == "box"
        else 1
    )
    return _evenly(ring, _SIDES + 1)[0][:-1]


def _evenly(line: np.ndarray, count: int) -> tuple[np.ndarray, float]:
    reach = np.r_[0, np.cumsum(np.hypot(*np.diff(line, axis=0).T))]
    steps = np.linspace(0, reach[-1], count)
    return np.transpose([np.interp(steps, reach, axis) for axis in line.T]), reach[-1]


def _lathed(
    random: Random, profile: np.ndarray, ring: np.ndarray
) -> tuple[Skin, np.ndarray, float]:
    """The blank shape; the girth of each row of texels (H, 1); and texels per unit of length."""
    profile, length = _evenly(profile, _RINGS + 1)
    vertices = np.dstack([profile[:, :1, None] * ring, np.tile(profile[:, 1:], _SIDES)])
    mesh = Mesh(vertices.reshape(-1, 3), tube(_RINGS + 1, _SIDES))
    density = random.uniform(480, 760) / np.sqrt(mesh.triangle_areas().sum())
    girths = profile[:, 0] * _evenly(np.r_[ring, ring[:1]], 2)[1]
    height, width = round(length * density * 0.9), round(girths.max() * density * 0.9)
    row, v = np.divmod((np.arange(height)[:, None] + 0.5) * _RINGS / height, 1)
    column, u = np.divmod((np.arange(width) + 0.5) * _SIDES / width, 1)
    upper = v > u
    weights = np.dstack([np.where(upper, u, u - v), np.where(upper, v - u, v)])
    quads = np.mgrid[:_RINGS, :_SIDES][::-1].reshape(2, -1).T[:, None]
    corners = quads + np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)])
    texture = Texture(
        np.zeros((height, width, 3), np.uint8),
        (2 * (row * _SIDES + column) + upper).astype(np.int32),
        weights.astype(np.float16),
        (corners / (_SIDES, _RINGS)).reshape(-1, 3, 2).astype(np.float32),
    )
    skin = Skin(mesh, texture, texture.colour, np.full((height, width), BODY))
    skin.points += noise(random, (height, width), 14)[..., None] * (
        random.uniform(0, 1.2) / density
    )
    return skin, np.interp(row + v, range(_RINGS + 1), girths), density


def _colour(kind: Kind, name: str) -> motifs.Colour:
    shared = kind.usual("one brand") < 0.15 and kind.random.random() < 0.7
    return any_colour(np.random.default_rng(kind.among(name, 2**31)) if shared else kind.random)


def _painted(kind: Kind, skin: Skin, form: str) -> motifs.Colour:
    """Colour the bare material. Gives the body's colour."""
    random = kind.random
    body = (235, 235, 230) if random.random() < 0.25 else _colour(kind, "body")
    lid = body if random.random() < 0.25 else _colour(kind, "lid colour")
    if form == "can" and kind.has("tin", 0.75, 1.5):
        shade = random.uniform(50, 200)
        red, green, blue = (int(random.choice([1, 1, 0.95]) * shade) for _ in range(3))
        body = lid = red, green, blue
    skin.colour[:] = np.array([body, lid, body], np.uint8)[skin.parts]
    radius = np.hypot(skin.points[..., 0], skin.points[..., 1])
    ribs = np.where(
        np.abs(skin.normals[..., 2]) > 0.8, radius * 25, np.arange(radius.shape[1]) * 0.7
    )
    ribbed = (
        (skin.parts != BODY)
        * np.sin(ribs * random.uniform(0.6, 1.5)) ** 4
        * random.uniform(0, 0.35)
    )
    skin.colour[:] = skin.colour * (1 - ribbed[..., None])
    return body


def _print_wall(
    kind: Kind,
    skin: Skin,
    design: Design,
    backs: list[str],
    wall: tuple[float, float],
    wrapped: bool,
    whole: bool,
    around: np.ndarray,
    density: float,
) -> None:
    """One label all around, or one on the front and mostly one on the back."""
    random = kind.random
    share = 1 if whole else kind.between("label height", 0.45, 1, 1.5)
    tall = (wall[1] - wall[0]) * share
    middle = wall[0] + tall / 2 + (wall[1] - wall[0] - tall) * random.uniform(0.2, 0.7)
    girth = around[np.abs(skin.points[:, 0, 2] - middle).argmin(), 0]
    y = (middle - skin.points[..., 2]) * density
    turn = np.arange(skin.parts.shape[1]) / skin.parts.shape[1]
    on_wall = (np.abs(skin.normals[..., 2]) < 0.8) & (skin.parts == BODY)

    def stamp(sheet: Sheet, at: float, mask: Image.Image | None = None) -> None:
        x = ((turn - at + 0.5) % 1 - 0.5) * (girth if wrapped else around) * density
        kinds, image = sheet.kinds, sheet.image.convert("RGBA")
        if mask:
            image.putalpha(mask)
            kinds = Image.composite(kinds, Image.new("L", sheet.size, 255), mask)
        hit = skin.stamp(image, kinds, np.broadcast_to(x, y.shape), y, on_wall)
        skin.on_label.ravel()[hit] = 1

    if wrapped:
        at, widths = 0.75, random.uniform(0.7, 1.3, 4) * (1.4, 1, 1.1, 0.8)
        widths, twice = widths / widths.sum(), random.random() < 0.35
        for side, wide in enumerate(widths):
            size = round(wide * girth * density) + 4, round(tall * density)
            wanted = [name for name in backs if side == {"table": 1, "barcode": 3}[name]]
            stamp(design.front(size) if side in (0, 2 * twice) else design.back(size, wanted), at)
            at += (wide + widths[(side + 1) % 4]) / 2
        return
    size = (
        round(kind.between("label width", 0.24, 0.42, 1.5) * girth * density),
        round(tall * density),
    )
    front = design.front(size)
    mask = outline(random, front.size)
    stamp(front, 0.75, mask)
    if kind.has("two labels", 0.75, 2):
        if random.random() < 0.35:
            design.paper = (238, 238, 232) if random.random() < 0.6 else any_colour(random)
        stamp(
            design.back(size, backs[random.integers(2) :]),
            0.25,
            mask if random.random() < 0.5 else None,
        )


def _print_box(skin: Skin, design: Design, backs: list[str], density: float) -> None:
    random = design.random
    sides = [(1, -1), (1, 1), (0, 1), (0, -1), (2, -1), (2, 1)]
    places = {name: random.choice([1, 1, 2, 2, 3] + [4, 5] * (name == "barcode")) for name in backs}
    for number, (axis, sign) in enumerate(sides):
        wanted = [name for name in backs if places[name] == number]
        wordy = wanted or (number and random.random() < (0.65 if number == 1 else 0.3))
        plain = design.front if axis == 1 else design.flap
        _print_flat(
            skin,
            partial(design.back, wanted=wanted) if wordy else plain,
            axis,
            sign,
            density,
        )
    skin.on_label[:] = -1


def _print_flat(
    skin: Skin,
    draw: Callable[[motifs.Size], Sheet],
    axis: int,
    sign: int,
    density: float,
    share: float = 1,
) -> None:
    """On the side that looks along this axis."""
    facing = (np.abs(skin.normals).argmax(axis=2) == axis) & (skin.normals[..., axis] * sign > 0)
    across, down = (other for other in range(3) if other != axis)
    x = skin.points[..., across] * density * sign * (-1 if axis == 1 else 1)
    y = ((down == 2) - skin.points[..., down]) * density
    wide, tall = np.ptp(skin.mesh.vertices, axis=0)[[across, down]] * density * share + 8
    sheet = draw((round(wide), round(tall)))
    skin.stamp(sheet.image, sheet.kinds, x, y, facing)


def _stick(kind: Kind, skin: Skin, unit: float, around: np.ndarray, density: float) -> None:
    """The collection's own sticker, anywhere: only its looks tell it from other print."""
    shared = np.random.default_rng(kind.among("sticker", 2**31))
    side = round(unit * kind.size("sticker", 0.08, 0.18))
    make = (motifs.badge, motifs.logo)[kind.among("sticker motif", 2)]
    sticker = make(shared, (side, side), any_colour(shared))
    image = Image.new("RGBA", sticker.image.size, any_colour(shared))
    image.alpha_composite(sticker.image)
    turn = np.arange(skin.parts.shape[1]) / skin.parts.shape[1]
    for _ in range(1 + kind.has("stickers", 0.4)):
        x = ((turn - kind.random.random() + 0.5) % 1 - 0.5) * around * density
        y = (kind.random.uniform(0.4, 1.3) - skin.points[..., 2]) * density
        hit = skin.stamp(image, Image.new("L", image.size, sticker.kind), x, y, skin.parts == BODY)
        skin.parts.ravel()[hit] = STICKER


def _name_parts(kind: Kind, skin: Skin, form: str) -> None:
    """Users want the label whole, or things on it, or both."""
    usual = _usual_form(kind)
    labelled = form != "box" and kind.usual("label named") < (0.85 if usual == "bottle" else 0.3)
    sticker, parts = skin.parts == STICKER, skin.parts
    parts[(parts == LID) & (kind.usual("lid named") > (0.1 if usual == "box" else 0.85))] = BODY
    parts[(parts == BASE) & (kind.usual("base named") > (0.7 if usual == "can" else 0.08))] = BODY
    parts[(skin.on_label == 1) & labelled] = LABEL
    chances = {
        motifs.LOGO: 0.8,
        motifs.BARCODE: 0.75,
        motifs.TABLE: 0.7,
        motifs.PICTURE: 0.15,
        motifs.TEXT: 0.08,
    }
    for motif, chance in chances.items():
        if kind.usual(f"named {motif}") < chance * (0.25 if labelled else 1):
            parts[(skin.kinds == motif) & (parts != LID)] = FIRST_MOTIF + motif
    parts[sticker] = STICKER
