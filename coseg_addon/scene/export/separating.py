"""Separate: an object for each part or instance, in a hierarchy, that looks as the model did."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ...engine.assembly.assembly import Assembly
from ...errors import CosegError, naming_errors
from ..colour.shaders import all_nodes
from ..geometry import by_owner, face_range, join_pieces
from ..pieces import Piece, read_pieces, transform
from ..shapes import SceneShape
from ..storage.copies import strip_coseg_data
from ..storage.modes import object_mode
from ..storage.record import fitted_name
from ..temporary import remove_blocks, temporary_data
from .editing import check_faces, corner_normals, hold_normals, release_normals
from .flattening import flatten
from .labels import Labels
from .originals import Replacement
from .solids import closed_meshes
from .splitting import split
from .units import Request, assembly_of, stored_instances

# These move each vertex by itself, so they do the same on a piece as on the whole.
_POINTWISE = {"ARMATURE", "LATTICE", "WARP", "UV_PROJECT", "UV_WARP", "COLLISION"}


@dataclass
class Separated:
    objects: list[bpy.types.Object] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class _Cut:
    """One group's share of one object."""

    group: int
    owner: bpy.types.Object
    mesh: bpy.types.Mesh
    matrix: np.ndarray  # to the world
    modifiers: set[str]  # the names of the owner's that it still needs


def separate(requests: Iterable[tuple[SceneShape, Request]]) -> Separated:
    """The originals leave the scene but not the file. This ends Edit or Sculpt Mode."""
    requests = list(requests)
    if not requests:
        raise CosegError("No shape has parts yet. Segment the shapes first.")
    with object_mode():
        for shape, request in requests:  # all before any is changed
            with read_pieces(shape) as pieces:
                _check(pieces, request)
    if bpy.context.mode != "OBJECT":
        bpy.ops.object.mode_set(mode="OBJECT")
    done = Separated()
    for shape, request in requests:
        with naming_errors(shape.name):
            _separate(shape, request, done)
    return done


def _check(pieces: list[Piece], request: Request) -> None:
    Labels(pieces, None)
    for owner, own in by_owner(pieces).items():
        for piece in own:
            check_faces(piece.mesh, owner.name)
        keyed = owner.type == "MESH" and owner.data.shape_keys
        if keyed and not request.splitting.closed and not _is_pointwise(own):
            raise CosegError(
                f"{owner.name!r} has shape keys, and modifiers that would act otherwise on its "
                "parts. Turn those off in the viewport, or remove the shape keys."
            )


def _is_pointwise(pieces: list[Piece]) -> bool:
    owner = pieces[0].owner
    kinds = {modifier.type for modifier in owner.modifiers if modifier.show_viewport}
    return owner.type == "MESH" and len(pieces) == 1 and pieces[0].in_order and kinds <= _POINTWISE


def _separate(shape: SceneShape, request: Request, done: Separated) -> None:
    with read_pieces(shape) as pieces:
        labels = Labels(pieces, None)
        if request.splitting.closed:
            assembly, cuts = _closed_cuts(shape, pieces, labels, request, done)
        else:
            given = stored_instances(pieces)
            mesh = join_pieces(pieces)
            assembly = assembly_of(mesh, labels.faces, labels.parts, request, given)[1]
            cuts = [
                cut for own in by_owner(pieces).values() for cut in _cuts_of(own, labels, assembly)
            ]
    replacement = Replacement(shape)
    by_group = defaultdict(list)
    for cut in sorted(cuts, key=lambda cut: -len(cut.mesh.polygons)):
        by_group[cut.group].append(cut)
    heads: dict[int, tuple[bpy.types.Object, bpy.types.Object]] = {}  # and what carries each
    for group in assembly.top_down:
        parent = heads.get(assembly.parents[group])
        made = [
            (_object_of(cut, replacement), replacement.carrier(cut.owner), cut)
            for cut in by_group[group]
        ]
        if request.splitting.instances:
            made = _joined(made)
        for obj, carrier, cut in made:
            whole = request.splitting.instances or request.splitting.closed
            stem = shape.name.removesuffix(".parts") if whole else cut.owner.name
            obj.name = obj.data.name = fitted_name("", f"{stem}.{assembly.names[group]}")
            if _reads(obj, "Object"):
                done.notes.append(
                    f"{obj.name!r} keeps the model's origin, since its material is placed by that."
                )
                matrix = cut.matrix
            else:
                matrix = _move_origin(obj, cut.matrix, assembly.pivots[group])
            host = heads.get(group, parent)
            replacement.attach(obj, host[0] if host and host[1] == carrier else carrier, matrix)
            heads.setdefault(group, (obj, carrier))
            done.objects.append(obj)
        if parent:
            heads.setdefault(group, parent)
    replacement.finish()


def _closed_cuts(
    shape: SceneShape, pieces: list[Piece], labels: Labels, request: Request, done: Separated
) -> tuple[Assembly, list[_Cut]]:
    place = np.eye(4)
    place[:3, 3] = pieces[0].matrix[:3, 3]
    with temporary_data() as keep:
        flat = flatten(pieces, labels, np.linalg.inv(place), False, keep)
        given = stored_instances(pieces)  # with no cuts, the faces keep their order
        layout, assembly = assembly_of(flat.geometry, flat.parts, labels.parts, request, given)
        meshes, notes = closed_meshes(flat.mesh, layout, assembly, request.splitting.inlay)
    done.notes += [f"{shape.name}: {note}" for note in notes]
    for mesh in meshes.values():
        release_normals(mesh)
    cuts = [_Cut(group, pieces[0].owner, mesh, place, set()) for group, mesh in meshes.items()]
    return replace(assembly, pivots=assembly.pivots + place[:3, 3]), cuts


def _cuts_of(pieces: list[Piece], labels: Labels, assembly: Assembly) -> list[_Cut]:
    """Modifiers that would act otherwise on a piece are applied. A rig stays a rig."""
    owner, matrix = pieces[0].owner, pieces[0].owner_matrix
    kept = {modifier.name for modifier in owner.modifiers}
    if _is_pointwise(pieces):
        whole = owner.data.copy()
        hold_normals(whole, corner_normals(whole))
    else:
        kept = {modifier.name for modifier in owner.modifiers if modifier.type == "ARMATURE"}
        whole, kept = _applied(pieces, labels, kept)
    if owner.type == "MESH":  # or Generated coordinates would follow each piece's own bounds
        whole.use_auto_texspace = False
        whole.texspace_location = owner.data.texspace_location
        whole.texspace_size = owner.data.texspace_size
    meshes = split(whole, assembly.of_face[face_range(pieces)])
    for mesh in meshes.values():
        release_normals(mesh)
    return [_Cut(group, owner, mesh, matrix, kept) for group, mesh in meshes.items()]


def _applied(
    pieces: list[Piece], labels: Labels, rigs: set[str]
) -> tuple[bpy.types.Mesh, set[str]]:
    """The owner's evaluated mesh, at rest if it can stay rigged; and the rigs that it needs."""
    owner, space = pieces[0].owner, np.linalg.pinv(pieces[0].owner_matrix)
    with temporary_data() as keep:
        if rigs and len(pieces) == 1:
            resting = keep(owner.copy())
            for name in rigs:
                resting.modifiers[name].show_viewport = False
            bpy.context.scene.collection.objects.link(resting)
            mesh = keep(
                bpy.data.meshes.new_from_object(
                    resting.evaluated_get(bpy.context.evaluated_depsgraph_get())
                )
            )
            if len(mesh.polygons) == len(pieces[0].mesh.polygons):
                at_rest = [replace(pieces[0], mesh=mesh)]
                return flatten(at_rest, labels, space, False, keep).mesh.copy(), rigs
        return flatten(pieces, labels, space, False, keep).mesh.copy(), set()


def _object_of(cut: _Cut, replacement: Replacement) -> bpy.types.Object:
    owner = cut.owner
    obj = owner.copy() if owner.type == "MESH" else bpy.data.objects.new(owner.name, cut.mesh)
    obj.data, obj.instance_type = cut.mesh, "NONE"
    for modifier in [modifier for modifier in obj.modifiers if modifier.name not in cut.modifiers]:
        obj.modifiers.remove(modifier)
    if owner.type != "MESH" or len(cut.modifiers) < len(owner.modifiers):
        # Its mesh has the materials.
        for slot in obj.material_slots:
            slot.link = "DATA"
    obj.animation_data_clear()
    obj.constraints.clear()
    obj.parent = None
    obj.delta_location = obj.delta_rotation_euler = (0, 0, 0)
    obj.delta_rotation_quaternion, obj.delta_scale = (1, 0, 0, 0), (1, 1, 1)
    obj.matrix_world = Matrix(cut.matrix.tolist())
    strip_coseg_data(obj)
    replacement.add(obj, owner)
    return obj


def _joined(made: list[tuple]) -> list[tuple]:
    """A tyre and its rim become one object, unless that would change how they move or look."""

    def manner(obj: bpy.types.Object, carrier: bpy.types.Object) -> object:
        modifiers = [(own.type, getattr(own, "object", None)) for own in obj.modifiers]
        layers = obj.data.uv_layers.keys(), obj.data.color_attributes.keys()
        return obj if _reads(obj, "Object", "Generated") else (carrier, modifiers, layers)

    first = manner(*made[0][:2]) if made else None
    alike = [obj for obj, carrier, _ in made if manner(obj, carrier) == first]
    if len(alike) < 2:
        return made
    rest, meshes = [own for own in made if own[0] not in alike[1:]], [obj.data for obj in alike[1:]]
    bpy.context.view_layer.update()
    with bpy.context.temp_override(active_object=alike[0], selected_editable_objects=alike):
        bpy.ops.object.join()
    remove_blocks(meshes)
    return rest


def _reads(obj: bpy.types.Object, *coordinates: str) -> bool:
    nodes = [node for slot in obj.material_slots for node in all_nodes(slot.material)]
    unplugged = any(
        node.type.startswith("TEX_")
        and node.type != "TEX_IMAGE"
        and "Vector" in node.inputs
        and not node.inputs["Vector"].is_linked
        for node in nodes
    )
    sockets = (
        node.outputs[name]
        for node in nodes
        if node.type == "TEX_COORD" and not node.object
        for name in coordinates
    )
    return any(socket.is_linked for socket in sockets) or (unplugged and "Generated" in coordinates)


def _move_origin(obj: bpy.types.Object, matrix: np.ndarray, pivot: np.ndarray) -> np.ndarray:
    """Gives the object's new matrix."""
    mesh, local = obj.data, Vector(transform(np.linalg.pinv(matrix), pivot))
    mesh.transform(Matrix.Translation(-local), shape_keys=True)
    if not mesh.use_auto_texspace:
        mesh.texspace_location -= local
    return matrix @ np.array(Matrix.Translation(local))
