"""Tying exact seed points to vertices of a seed group."""

from dataclasses import replace

import bpy
import numpy as np

from ..attributes import positions
from .groups import add_to_seed_group
from .record import Click, Record


def anchor_clicks(
    obj: bpy.types.Object, record: Record, clicks: list[Click], same_vertices: bool
) -> None:
    """Add clicks to the record, and the nearest vertex of each to its part's group.

    `same_vertices` says that the mesh's vertices are numbered like the evaluated surface's.
    """
    rest = positions(obj.data)
    for click in clicks:
        if same_vertices:
            click.anchor = click.vertices[int(np.argmax(click.weights))]
        else:
            click.anchor = int(np.nanargmin(((rest - click.point) ** 2).sum(axis=1)))
        click.anchor_position = rest[click.anchor].tolist()
    for part in dict.fromkeys(click.part for click in clicks):
        add_to_seed_group(obj, record, part, [c.anchor for c in clicks if c.part == part])
    record.clicks += clicks


def live_clicks(record: Record, rest: np.ndarray, members: dict[str, np.ndarray]) -> list[Click]:
    """The clicks whose anchors are still in their groups, given the mesh's vertex positions."""
    live = []
    places = {
        part: dict(zip(own.tolist(), rest[own].tolist(), strict=True))
        for part, own in members.items()
    }
    at = {
        part: {tuple(p): vertex for vertex, p in reversed(own.items())}
        for part, own in places.items()
    }
    for click in record.clicks:
        place = places.get(click.part, {}).get(click.anchor)
        unmoved = at.get(click.part, {}).get(tuple(click.anchor_position))
        if unmoved is not None and place != click.anchor_position:  # the vertices were renumbered
            live.append(replace(click, anchor=unmoved, vertex_count=0))
        elif place is not None:
            live.append(replace(click, anchor_position=place))
    return live


def is_for(click: Click, obj: bpy.types.Object) -> bool:
    """A click is for every user of its mesh, unless the object clicked is still one of them."""
    clicked = bpy.data.objects.get(click.owner)
    return clicked is None or clicked == obj or clicked.data != obj.data
