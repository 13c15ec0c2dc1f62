"""A shape as the user sees it: one evaluated mesh for each object and each instance."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property

import bpy
import numpy as np

from ..engine.geometry.mesh import MAX_TRIANGLES
from ..errors import CosegError, naming_errors
from .attributes import (
    corner_vertices,
    face_sizes,
    positions,
    read_attribute,
    read_on_faces,
    render_uv_name,
    triangle_corners,
    write_attribute,
)
from .shapes import SceneShape
from .temporary import Keep, temporary_data

ORIGIN = "coseg_origin"  # the original face plus 1, which modifiers hand on to the faces they make

# Modifiers that leave every face and vertex at its index.
_ORDER_KEEPING = {
    "ARMATURE", "CAST", "CLOTH", "COLLISION", "CORRECTIVE_SMOOTH", "CURVE", "DATA_TRANSFER",
    "DISPLACE", "HOOK", "LAPLACIANDEFORM", "LAPLACIANSMOOTH", "LATTICE", "MESH_CACHE",
    "MESH_DEFORM", "NORMAL_EDIT", "SHRINKWRAP", "SIMPLE_DEFORM", "SMOOTH", "SOFT_BODY",
    "SURFACE_DEFORM", "UV_PROJECT", "UV_WARP", "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX",
    "VERTEX_WEIGHT_PROXIMITY", "WARP", "WAVE", "WEIGHTED_NORMAL",
}  # fmt: skip
_INSTANCING = {"NODES", "PARTICLE_SYSTEM"}
_MOST_TRACED_FACES = 50_000_000
# By object: its own mesh's topology, and the origins for each topology that it has evaluated to.
_traced: dict[int, tuple[int, dict[int, np.ndarray]]] = {}
_only_writing: list[None] = []


@dataclass(eq=False)
class Piece:
    owner: bpy.types.Object  # the shape's object that makes it
    mesh: bpy.types.Mesh  # read only: it may be the user's own
    matrix: np.ndarray  # (4, 4) to world space
    owner_matrix: np.ndarray  # an instance's differs; a hidden object's `matrix_world` is stale
    materials: tuple[bpy.types.Material | None, ...]  # by slot, at least one
    in_order: bool = False  # whether faces and vertices have the indices of the owner's mesh
    first_vertex: int = 0
    first_face: int = 0
    first_triangle: int = 0

    @property
    def triangle_count(self) -> int:
        return len(self.mesh.loops) - 2 * len(self.mesh.polygons)

    @property
    def face_range(self) -> slice:
        return slice(self.first_face, self.first_face + len(self.mesh.polygons))

    @property
    def triangle_range(self) -> slice:
        return slice(self.first_triangle, self.first_triangle + self.triangle_count)

    @cached_property
    def corners(self) -> np.ndarray:
        """(t, 3) face corners of each triangle, wound as they look after a negative scale."""
        corners = triangle_corners(self.mesh)
        return corners[:, [0, 2, 1]] if np.linalg.det(self.matrix[:3, :3]) < 0 else corners

    @cached_property
    def faces(self) -> np.ndarray:
        """(t,) the face of `mesh` that each triangle is from."""
        sizes = face_sizes(self.mesh)
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes - 2)

    def vertices(self) -> np.ndarray:
        return transform(self.matrix, positions(self.mesh))

    def triangles(self) -> np.ndarray:
        return corner_vertices(self.mesh)[self.corners]

    def slots(self) -> np.ndarray:
        """(f,) each face's index into `materials`."""
        return read_on_faces(self.mesh, "material_index").clip(0, len(self.materials) - 1)

    def uv(self, name: str = "") -> np.ndarray | None:
        """(t, 3, 2) in the named UV map, by default the one that renders."""
        uv = self.corner_uv(name)
        return None if uv is None else uv.take(self.corners, axis=0)

    def corner_uv(self, name: str = "") -> np.ndarray | None:
        name = name or render_uv_name(self.mesh)
        uv = read_attribute(self.mesh, name) if name in self.mesh.uv_layers else None
        return uv if uv is None or np.isfinite(uv).all() else np.nan_to_num(uv, False, 0, 0, 0)

    def origins(self) -> np.ndarray:
        """(f,) the face of the owner's mesh that each is from, or -1."""
        if self.in_order:
            return np.arange(len(self.mesh.polygons))
        if ORIGIN in self.mesh.attributes or not _can_trace(self.owner):
            return read_on_faces(self.mesh, ORIGIN) - 1
        key = _topology(self.mesh)
        if key not in _traced_of(self.owner):
            trace([self.owner])
        return _traced_of(self.owner).get(key, np.full(len(self.mesh.polygons), -1))


def transform(matrix: np.ndarray, points: np.ndarray) -> np.ndarray:
    """In double precision, so that a small model far from the origin keeps its form."""
    matrix = np.asarray(matrix, float)
    return np.asarray(points, float) @ matrix[:3, :3].T + matrix[:3, 3]


def settled_mesh(obj: bpy.types.Object, keep: Keep) -> bpy.types.Mesh:
    """The object's mesh for reading. In Edit Mode its attributes are empty, but not a copy's."""
    if not obj.data.is_editmode:
        return obj.data
    obj.update_from_editmode()
    return keep(obj.data.copy())


@contextmanager
def read_pieces(shape: SceneShape) -> Iterator[list[Piece]]:
    """The pieces that have faces, valid inside the block."""
    with naming_errors(shape.name), temporary_data() as keep:
        yield _numbered(_evaluate(shape.objects, False, keep))


@contextmanager
def only_writing_results() -> Iterator[None]:
    """In the block no surface changes, so Blender need not go through the scene for each shape."""
    bpy.context.view_layer.update()
    _only_writing.append(None)
    try:
        yield
    finally:
        _only_writing.pop()


def trace(objects: Iterable[bpy.types.Object], again: bool = True) -> None:
    """Prepare `Piece.origins`. That makes Blender go through the scene, so do many at once."""
    objects = [obj for obj in objects if _can_trace(obj) and (again or not _traced_of(obj))]
    if sum(len(o) for _, own in _traced.values() for o in own.values()) > _MOST_TRACED_FACES:
        _traced.clear()
    with temporary_data() as keep:
        for piece in _evaluate(objects, True, keep) if objects else ():
            _traced_of(piece.owner)[_topology(piece.mesh)] = read_on_faces(piece.mesh, ORIGIN) - 1


def _traced_of(obj: bpy.types.Object) -> dict[int, np.ndarray]:
    with temporary_data() as keep:
        topology = _topology(settled_mesh(obj, keep))
    if _traced.get(obj.session_uid, (None,))[0] != topology:
        _traced[obj.session_uid] = topology, {}
    return _traced[obj.session_uid][1]


def _topology(mesh: bpy.types.Mesh) -> int:
    return hash((corner_vertices(mesh).tobytes(), len(mesh.polygons)))


def _can_trace(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and not _keeps_order(obj) and obj.instance_type == "NONE"


def _evaluate(objects: Iterable[bpy.types.Object], tagged: bool, keep: Keep) -> list[Piece]:
    sources = {_source(obj, tagged, keep): obj for obj in objects}
    as_it_was = _only_writing and all(obj == owner for obj, owner in sources.items())
    context = bpy.context
    depsgraph = context.view_layer.depsgraph if as_it_was else context.evaluated_depsgraph_get()
    found = {owner: _own_pieces(obj, owner, depsgraph, keep) for obj, owner in sources.items()}
    if any(_may_instance(obj) for obj in sources):
        for piece in _instances(sources, depsgraph, keep):
            found[piece.owner].append(piece)
    return [piece for pieces in found.values() for piece in pieces if piece.mesh.polygons]


def _modifiers(obj: bpy.types.Object) -> set[str]:
    return {modifier.type for modifier in obj.modifiers if modifier.show_viewport}


def _keeps_order(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and _modifiers(obj) <= _ORDER_KEEPING


def _is_plain(obj: bpy.types.Object) -> bool:
    deformed_by_parent = obj.parent is not None and obj.parent_type != "OBJECT"
    return not (_modifiers(obj) or obj.data.shape_keys or deformed_by_parent)


def _may_instance(obj: bpy.types.Object) -> bool:
    return obj.instance_type != "NONE" or obj.type != "MESH" or bool(_modifiers(obj) & _INSTANCING)


def _source(obj: bpy.types.Object, tagged: bool, keep: Keep) -> bpy.types.Object:
    """The object to evaluate: itself, or a stand-in that is visible and in Object Mode."""
    is_mesh = obj.type == "MESH"
    edited = is_mesh and (obj.mode != "OBJECT" or obj.data.is_editmode) and not _is_plain(obj)
    if obj.visible_get() and not tagged and not edited:
        return obj
    stand_in = keep(obj.copy())
    stand_in.hide_viewport = False
    if tagged or edited:
        obj.update_from_editmode()
        mesh = stand_in.data = keep(obj.data.copy())
        write_attribute(mesh, ORIGIN, "INT", "FACE", np.arange(len(mesh.polygons)) + 1)
    bpy.context.scene.collection.objects.link(stand_in)
    return stand_in


def _own_pieces(
    obj: bpy.types.Object, owner: bpy.types.Object, depsgraph: bpy.types.Depsgraph, keep: Keep
) -> list[Piece]:
    """The surfaces of curves, text and metaballs come with the instances instead."""
    if obj.type != "MESH":
        return []
    evaluated = obj.evaluated_get(depsgraph)
    mesh = settled_mesh(obj, keep) if _is_plain(obj) else _evaluated_mesh(evaluated, keep)
    matrix = np.array(evaluated.matrix_world, float)
    return [Piece(owner, mesh, matrix, matrix, _materials(evaluated), _keeps_order(obj))]


def _instances(sources: dict, depsgraph: bpy.types.Depsgraph, keep: Keep) -> Iterator[Piece]:
    meshes: dict[int, bpy.types.Mesh] = {}
    for instance in depsgraph.object_instances:
        owner = sources.get(instance.parent.original) if instance.is_instance else None
        if owner is None or instance.object.type != "MESH":
            continue
        key = instance.object.data.as_pointer()
        if key not in meshes:
            meshes[key] = _evaluated_mesh(instance.object, keep)
        matrix = np.array(instance.matrix_world, float)
        owner_matrix = np.array(instance.parent.matrix_world, float)
        yield Piece(owner, meshes[key], matrix, owner_matrix, _materials(instance.object))


def _evaluated_mesh(evaluated: bpy.types.Object, keep: Keep) -> bpy.types.Mesh:
    """With the custom properties, one of which tells Coseg's attributes from the user's."""
    mesh = keep(bpy.data.meshes.new_from_object(evaluated))
    for name, value in (evaluated.original.data or {}).items():
        mesh[name] = value
    return mesh


def _materials(evaluated: bpy.types.Object) -> tuple[bpy.types.Material | None, ...]:
    slots = evaluated.material_slots
    return tuple(slot.material and slot.material.original for slot in slots) or (None,)


def _numbered(pieces: list[Piece]) -> list[Piece]:
    vertices = faces = triangles = 0
    for piece in pieces:
        piece.first_vertex, piece.first_face, piece.first_triangle = vertices, faces, triangles
        vertices += len(piece.mesh.vertices)
        faces += len(piece.mesh.polygons)
        triangles += piece.triangle_count
    if not pieces:
        raise CosegError("it has no faces. Give it faces or leave it out.")
    if triangles > MAX_TRIANGLES:
        raise CosegError(
            f"it has {triangles:,} triangles and the limit is {MAX_TRIANGLES:,}. Decimate it."
        )
    return pieces
