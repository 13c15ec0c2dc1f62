"""Adding, removing and listing seeds, which are `seed:<part>` vertex groups."""

from dataclasses import dataclass

import bpy
import numpy as np

from ..engine.annotation import Seed
from ..engine.arrays import norm
from ..engine.mesh import Mesh
from .attributes import positions
from .clicks import anchor_clicks, live_clicks
from .copies import ensure_copy
from .geometry import by_owner, join_pieces
from .groups import (
    add_to_seed_group,
    read_weights,
    remove_seed_group,
    seed_groups,
    seed_vertices,
    user_groups,
)
from .modes import editing, object_mode
from .pieces import Piece, read_pieces, transform
from .shapes import SceneShape, has_own_mesh
from .spots import Spot, find_spots, seed_points
from .state import shape_state
from .stored import Click, Record, load_record, save_record

_ADOPTED_SHARE = 0.5  # of a group's highest weight; a bone's faint reach is not the part


@dataclass(frozen=True, eq=False)
class Marker:
    part: str
    points: np.ndarray  # (n, 3) in world space


def add_seed(shape: SceneShape, part: str, points: np.ndarray | list) -> None:
    """One click (3,) or one stroke (n, 3), at the surface nearest to these world points."""
    with object_mode([shape]), read_pieces(shape) as pieces:
        geometry = join_pieces(pieces)
        seed = Seed.at_points(geometry, part, points)
        for own in by_owner(pieces).values():
            first, stop = own[0].first_triangle, own[-1].triangle_range.stop
            hit = (seed.triangles >= first) & (seed.triangles < stop)
            if hit.any():
                _store(own, geometry, Seed(part, seed.triangles[hit], seed.barycentric[hit]))


def remove_seeds(shape: SceneShape, point: np.ndarray | list, radius: float) -> int:
    """Remove every seed that has a spot within `radius` of a world point. Returns how many."""
    with object_mode([shape]):
        with read_pieces(shape, trace=True) as pieces:
            geometry = join_pieces(pieces)
            spots = find_spots(pieces, geometry)
        near = [s for s in spots if norm(seed_points(geometry, s.seed) - point).min() <= radius]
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


def seed_markers(shape: SceneShape) -> list[Marker]:
    """One for each seed. It may make temporary data, so call it outside `draw`."""
    if not shape_state(shape).seed_parts:
        return []
    with read_pieces(shape, trace=True) as pieces:
        geometry = join_pieces(pieces)
        seeds = [spot.seed for spot in find_spots(pieces, geometry)]
    return [Marker(seed.part, seed_points(geometry, seed)) for seed in seeds]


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


def _store(pieces: list[Piece], geometry: Mesh, seed: Seed) -> None:
    """A seed that lies on one owner's pieces."""
    first = pieces[0]
    has_vertices = has_own_mesh(first.owner) and len(first.owner.data.vertices)
    holder = first.owner if has_vertices else ensure_copy(pieces)
    record = load_record(holder.data)
    _forget_dead_clicks(holder, record)
    stroke = max((click.stroke for click in record.clicks), default=0) + 1
    points = transform(np.linalg.pinv(first.owner_matrix), seed_points(geometry, seed))
    corners = geometry.triangles[seed.triangles] - first.first_vertex
    count = sum(len(piece.mesh.vertices) for piece in pieces)
    clicks = [
        Click(seed.part, stroke, holder.name, point, vertices, weights, count)
        for point, vertices, weights in zip(
            points.tolist(), corners.tolist(), seed.barycentric.tolist(), strict=True
        )
    ]
    same_vertices = not has_vertices or (first.in_order and len(pieces) == 1)
    anchor_clicks(holder, record, clicks, same_vertices)
    save_record(holder.data, record)


def _remove(spot: Spot) -> None:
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
