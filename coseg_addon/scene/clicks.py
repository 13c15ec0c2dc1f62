"""Tying exact seed points to vertices of a seed group."""

from dataclasses import replace

import bpy
import numpy as np

from .attributes import positions
from .groups import add_to_seed_group
from .stored import Click, Record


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
        add_to_seed_group(obj, record, click.part, [click.anchor])
    record.clicks += clicks


def live_clicks(record: Record, rest: np.ndarray, members: dict[str, np.ndarray]) -> list[Click]:
    """The clicks whose anchors are still in their groups, given the mesh's vertex positions."""
    live = []
    for click in record.clicks:
        group = members.get(click.part, np.empty(0, int))
        unmoved = group[(rest[group] == click.anchor_position).all(axis=1)]
        if len(unmoved) and click.anchor not in unmoved:  # the vertices were renumbered
            live.append(replace(click, anchor=int(unmoved[0]), vertex_count=0))
        elif click.anchor in group:
            live.append(replace(click, anchor_position=rest[click.anchor].tolist()))
    return live


def is_for(click: Click, obj: bpy.types.Object) -> bool:
    """A click is for every user of its mesh, unless the object clicked is still one of them."""
    clicked = bpy.data.objects.get(click.owner)
    return clicked is None or clicked == obj or clicked.data != obj.data
