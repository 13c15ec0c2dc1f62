"""A shape's parts or instances. Those that the user has set are kept on its meshes."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ...engine.assembly.assembly import Assembly, assemble
from ...engine.assembly.crumbs import without_crumbs
from ...engine.assembly.instances import refitted
from ...engine.assembly.layout import Layout
from ...engine.geometry.mesh import Mesh
from ...errors import CosegError
from ..attributes import read_on_faces, write_attribute
from ..formats import Splitting
from ..geometry import join_pieces
from ..pieces import Piece, read_pieces
from ..results.faces import has_result
from ..shapes import SceneShape, has_own_mesh
from ..storage.modes import object_mode
from ..storage.ownership import INSTANCE
from ..storage.placement import face_sources
from ..storage.record import load_record, save_record
from .labels import Labels


@dataclass(frozen=True, eq=False)
class Request:
    splitting: Splitting
    turn: np.ndarray | None  # aligns the shape with its collection; None if they stand anyhow


def assembly_of(
    mesh: Mesh,
    faces: np.ndarray,
    parts: Sequence[str],
    request: Request,
    given: np.ndarray | None = None,
) -> tuple[Layout, Assembly]:
    """`given` numbers the instances that the user has set."""
    layout, splitting = Layout(mesh), request.splitting
    if splitting.closed:
        faces = without_crumbs(layout, faces)
    frame = layout.frame(faces, request.turn, splitting.front)
    if splitting.instances and given is not None:
        return layout, assemble(layout, faces, parts, frame, refitted(layout, faces, given))
    return layout, assemble(layout, faces, parts, frame, splitting.instances)


def stored_instances(pieces: list[Piece]) -> np.ndarray | None:
    """(F,), if every face has one."""
    found = np.full(pieces[-1].face_range.stop, -1)
    for obj, faces, own in reversed(face_sources(pieces)):
        if load_record(obj.data).instances and not obj.data.is_editmode:
            found[faces] = read_on_faces(obj.data, INSTANCE, -1)[own]
    return found if found.min() >= 0 else None


def store_instances(pieces: list[Piece], assembly: Assembly, parts: Sequence[str]) -> bool:
    """False if the meshes cannot hold them, as when one mesh is all four wheels."""
    numbers: dict[bpy.types.Mesh, np.ndarray] = {}
    sources = {
        obj: (faces, own) for obj, faces, own in face_sources(pieces) if has_result(obj.data)
    }
    for obj, (faces, own) in sources.items():
        values = numbers.setdefault(obj.data, np.full(len(obj.data.polygons), -1))
        taken = values[own]
        values[own] = assembly.of_face[faces]
        if (
            not has_own_mesh(obj)
            or (taken >= 0).any()
            or np.mean(values[own] != assembly.of_face[faces]) > 0.05
        ):
            return False
    for mesh, values in numbers.items():
        record = load_record(mesh)
        record.instances = [
            [name, parts[part]] for name, part in zip(assembly.names, assembly.parts, strict=True)
        ]
        save_record(mesh, record)
        write_attribute(mesh, INSTANCE, "INT", "FACE", values.clip(0))
    return True


def edit_instances(shape: SceneShape, request: Request, edit: str) -> tuple[str, ...]:
    """FIND them anew, JOIN those with selected faces, or SPLIT those faces off. Gives names."""
    request = replace(request, splitting=Splitting(True, request.splitting.front))
    with object_mode([shape]), read_pieces(shape) as pieces:
        labels, mesh = Labels(pieces, None), join_pieces(pieces)
        numbers = None if edit == "FIND" else stored_instances(pieces)
        assembly = assembly_of(mesh, labels.faces, labels.parts, request, numbers)[1]
        if edit != "FIND":
            selected, numbers = np.zeros(mesh.face_count, bool), assembly.of_face.copy()
            for obj, faces, own in face_sources(pieces):
                selected[faces] = read_on_faces(obj.data, ".select_poly", False)[own]
            if not selected.any():
                raise CosegError("no faces are selected. Select some in Edit Mode first.")
            chosen = np.isin(numbers, numbers[selected]) if edit == "JOIN" else selected
            numbers[chosen] = numbers.max() + 1 + labels.faces[chosen]
            assembly = assembly_of(mesh, labels.faces, labels.parts, request, numbers)[1]
        if not store_instances(pieces, assembly, labels.parts):
            raise CosegError(
                "some instances share their faces. Apply its modifiers, and make it single-user."
            )
    return assembly.names
