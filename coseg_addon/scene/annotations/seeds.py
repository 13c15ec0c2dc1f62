"""Adding, removing and listing seeds, which are `seed:<part>` vertex groups."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.arrays import norm
from ...engine.geometry.mesh import Mesh
from ...engine.labelling.annotation import Seed
from ..attributes import positions
from ..geometry import by_owner, join_pieces
from ..pieces import Piece, read_pieces, transform
from ..shapes import SceneShape, has_own_mesh
from ..storage.clicks import anchor_clicks, live_clicks
from ..storage.copies import ensure_copy
from ..storage.groups import (
    add_to_seed_group,
    read_weights,
    remove_seed_group,
    seed_groups,
    seed_vertices,
    user_groups,
)
from ..storage.modes import editing, object_mode
from ..storage.record import Click, Record, load_record, save_record
from .locating import LocatedSeed, locate_seeds

_ADOPTED_SHARE = 0.5  # of a group's highest weight; a bone's faint reach is not the part


def add_seed(shape: SceneShape, part: str, points: np.ndarray | list) -> None:
    """One click (3,) or one stroke (n, 3), at the surface nearest to these world points."""
    with object_mode([shape]), read_pieces(shape) as pieces:
        geometry = join_pieces(pieces)
        _store(pieces, geometry, [Seed.at_points(geometry, part, points)])


def add_seeds(shape: SceneShape, seeds: Sequence[Seed]) -> None:
    """On the triangles that `reading` gives."""
    with object_mode([shape]), read_pieces(shape) as pieces:
        _store(pieces, join_pieces(pieces), seeds)


def remove_seeds(shape: SceneShape, point: np.ndarray | list, radius: float) -> int:
    """Remove every seed that has a spot within `radius` of a world point. Returns how many."""
    with object_mode([shape]):
        with read_pieces(shape) as pieces:
            geometry = join_pieces(pieces)
            spots = locate_seeds(pieces, geometry)
        near = [s for s in spots if norm(s.seed.points_on(geometry) - point).min() <= radius]
        for spot in near:
            _remove(spot)
    return len(near)


def clear_seeds(shape: SceneShape) -> None:
    with editing([shape]) as holders:
        for obj in holders:
            record = load_record(obj.data)
            for part in seed_groups(obj, record):
                remove_seed_group(obj, record, part)
            record.clicks = []
            save_record(obj.data, record)


def adoptable_groups(shape: SceneShape) -> list[str]:
    objects = filter(has_own_mesh, shape.objects)
    return list(dict.fromkeys(group.name for obj in objects for group in user_groups(obj)))


def adopt_group(shape: SceneShape, group: str, part: str | None = None) -> bool:
    """Copy a vertex group into the seeds of a part, by default its namesake. False if empty."""
    adopted = False
    with object_mode([shape]):
        for obj in filter(has_own_mesh, shape.objects):
            if group not in obj.vertex_groups:
                continue
            vertices, groups, weights = read_weights(obj.data)
            weights = weights * (groups == obj.vertex_groups[group].index)
            if weights.any():
                record = load_record(obj.data)
                core = vertices[weights >= _ADOPTED_SHARE * weights.max()]
                add_to_seed_group(obj, record, part or group, core.tolist())
                save_record(obj.data, record)
                adopted = True
    return adopted


def _store(pieces: list[Piece], geometry: Mesh, seeds: Sequence[Seed]) -> None:
    for own in by_owner(pieces).values():
        first, stop = own[0].first_triangle, own[-1].triangle_range.stop
        hits = [(seed, (seed.triangles >= first) & (seed.triangles < stop)) for seed in seeds]
        if on_it := [
            Seed(s.part, s.triangles[hit], s.barycentric[hit]) for s, hit in hits if hit.any()
        ]:
            _store_on_owner(own, geometry, on_it)


def _store_on_owner(pieces: list[Piece], geometry: Mesh, seeds: list[Seed]) -> None:
    first = pieces[0]
    has_vertices = has_own_mesh(first.owner) and len(first.owner.data.vertices)
    holder = first.owner if has_vertices else ensure_copy(pieces)
    record = load_record(holder.data)
    _forget_dead_clicks(holder, record)
    latest = max((click.stroke for click in record.clicks), default=0)
    count, to_owner = sum(len(p.mesh.vertices) for p in pieces), np.linalg.pinv(first.owner_matrix)
    clicks = []
    for stroke, seed in enumerate(seeds, latest + 1):
        points = transform(to_owner, seed.points_on(geometry)).tolist()
        corners = (geometry.triangles[seed.triangles] - first.first_vertex).tolist()
        spots = zip(points, corners, seed.barycentric.tolist(), strict=True)
        clicks += [Click(seed.part, stroke, holder.name, *spot, count) for spot in spots]
    same_vertices = not has_vertices or (first.in_order and len(pieces) == 1)
    anchor_clicks(holder, record, clicks, same_vertices)
    save_record(holder.data, record)


def _remove(spot: LocatedSeed) -> None:
    obj, part = spot.holder, spot.seed.part
    record = load_record(obj.data)
    members = _forget_dead_clicks(obj, record).get(part, np.empty(0, int))
    record.clicks = [click for click in record.clicks if click.stroke != spot.stroke]
    freed = np.setdiff1d(spot.vertices, [c.anchor for c in record.clicks if c.part == part])
    if len(np.setdiff1d(members, freed)):
        seed_groups(obj, record)[part].remove(freed.tolist())
    else:
        remove_seed_group(obj, record, part)
    save_record(obj.data, record)


def _forget_dead_clicks(obj: bpy.types.Object, record: Record) -> dict[str, np.ndarray]:
    """Or they would come back with their vertex. Returns the seed groups' vertices."""
    members = seed_vertices(obj, obj.data, record)
    record.clicks = live_clicks(record, positions(obj.data), members)
    return members
