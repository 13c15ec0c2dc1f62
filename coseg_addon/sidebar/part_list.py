"""The scene's list of parts, kept in step with the parts on its shapes."""

from collections.abc import Collection, Iterable
from itertools import count
from typing import TYPE_CHECKING, TypeAlias

import bpy

from ..parts import BACKGROUND, BACKGROUND_COLOUR, Colour, nth_colour
from ..scene.settings import upgrade

if TYPE_CHECKING:
    from ..scene.storage.state import State

Settings: TypeAlias = bpy.types.PropertyGroup
Part: TypeAlias = bpy.types.PropertyGroup


def active(settings: Settings) -> Part | None:
    return (
        settings.parts[settings.part_index] if settings.part_index < len(settings.parts) else None
    )


def ensure(settings: Settings, name: str, colour: Colour | None = None) -> Part:
    if name not in settings.parts:
        upgrade(settings)
        colour = colour or (BACKGROUND_COLOUR if name == BACKGROUND else _unused_colour(settings))
        part = settings.parts.add()
        part.colour, part.name = colour, name  # the callbacks wait for `stored_name`
        part.stored_name = name
    return settings.parts[name]


def take_from(settings: Settings, states: Iterable["State"]) -> None:
    found: dict[str, Colour | None] = {}
    for state in states:
        for name in (*state.seed_parts, *state.example_parts):
            found.setdefault(name)
        found.update(state.colours)
    for name, colour in found.items():
        ensure(settings, name, colour)


def drop(settings: Settings, name: str) -> None:
    settings.parts.remove(settings.parts.find(name))
    settings.part_index = min(settings.part_index, len(settings.parts) - 1)


def free_name(wanted: str, taken: Collection[str]) -> str:
    numbered = (f"{wanted}.{number:03}" if number else wanted for number in count())
    return next(name for name in numbered if name not in taken)


def _unused_colour(settings: Settings) -> Colour:
    def rounded(colour: Iterable[float]) -> tuple[int, ...]:
        return tuple(round(channel * 50) for channel in colour)

    used = {rounded(part.colour) for part in settings.parts}
    return next(colour for colour in map(nth_colour, count()) if rounded(colour) not in used)
