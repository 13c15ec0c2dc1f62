"""Vertex groups, and those among them that are seeds."""

import bpy
import numpy as np

from .record import Record, fitted_name

SEED_PREFIX = "seed:"


def seed_groups(obj: bpy.types.Object, record: Record) -> dict[str, bpy.types.VertexGroup]:
    """The object's seed groups by part."""
    groups = {
        record.long_names.get(name, name.removeprefix(SEED_PREFIX)): group
        for name, group in obj.vertex_groups.items()
        if name.startswith(SEED_PREFIX)
    }
    groups.pop("", None)
    return groups


def user_groups(obj: bpy.types.Object) -> list[bpy.types.VertexGroup]:
    return [group for group in obj.vertex_groups if not group.name.startswith(SEED_PREFIX)]


def read_weights(mesh: bpy.types.Mesh) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertex, group index and weight of every weight above 0. Blender has no bulk access."""
    rows = [(v.index, g.group, g.weight) for v in mesh.vertices if v.groups for g in v.groups]
    table = np.array(rows).reshape(-1, 3)
    table = table[table[:, 2] > 0]
    return table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2]


def seed_vertices(
    obj: bpy.types.Object, mesh: bpy.types.Mesh, record: Record
) -> dict[str, np.ndarray]:
    """The vertices of each seed group that has any. `mesh` is the object's, settled."""
    groups = seed_groups(obj, record)
    if not groups:
        return {}
    vertices, indices, _ = read_weights(mesh)
    members = {part: vertices[indices == group.index] for part, group in groups.items()}
    return {part: own for part, own in members.items() if len(own)}


def add_to_seed_group(obj: bpy.types.Object, record: Record, part: str, vertices: list) -> None:
    groups = obj.vertex_groups
    group = seed_groups(obj, record).get(part)
    if group is None:
        active = groups.active
        group = groups.new(name=fitted_name(SEED_PREFIX, part))
        groups.active = active or group
        if group.name != SEED_PREFIX + part:
            record.long_names[group.name] = part
    group.add(vertices, 1.0, "REPLACE")
    obj.data.update_tag()


def remove_seed_group(obj: bpy.types.Object, record: Record, part: str) -> None:
    """With its clicks."""
    if group := seed_groups(obj, record).get(part):
        record.long_names.pop(group.name, None)
        obj.vertex_groups.remove(group)
    record.clicks = [click for click in record.clicks if click.part != part]
