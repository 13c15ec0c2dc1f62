"""A mesh's labelled faces."""

from collections.abc import Sequence

import bpy
import numpy as np

from ...engine.labelling.annotation import UNKNOWN
from ..attributes import read_on_faces, remove_attribute, write_attribute
from .ownership import EXAMPLE, PART, face_maps
from .record import load_record, save_record

Labelled = tuple[np.ndarray, Sequence[str]]  # (F,) index into the names, or UNKNOWN


def stored_example(mesh: bpy.types.Mesh) -> Labelled:
    """A face that the user has added to a part's face map counts as labelled."""
    record = load_record(mesh)
    names = list(record.example_parts)
    labels = read_on_faces(mesh, EXAMPLE) - 1
    labels = np.where((labels >= 0) & (labels < len(names)), labels, UNKNOWN)
    for part, faces in added_to_face_maps(mesh).items():
        names += [part] * (part not in names)
        labels[faces] = names.index(part)
    return labels, names


def added_to_face_maps(mesh: bpy.types.Mesh) -> dict[str, np.ndarray]:
    """For each part that has any, the faces that its map has and the result does not."""
    record, found = load_record(mesh), {}
    stored = read_on_faces(mesh, PART)
    for part, name in face_maps(mesh, record).items() if PART in mesh.attributes else ():
        added = np.flatnonzero(
            read_on_faces(mesh, name, False) & (stored != record.parts.index(part))
        )
        if len(added):
            found[part] = added
    return found


def tidy(labels: np.ndarray, names: Sequence[str]) -> tuple[np.ndarray, tuple[str, ...]]:
    """The same labelling with only the names in use, each once."""
    present = np.flatnonzero(np.bincount(labels - UNKNOWN)[1:])
    used = tuple(dict.fromkeys(names[index] for index in present))
    table = np.full(len(names) + 1, UNKNOWN)
    table[present] = [used.index(names[index]) for index in present]
    return table[labels], used


def store_example(mesh: bpy.types.Mesh, labels: np.ndarray, names: Sequence[str]) -> None:
    record = load_record(mesh)
    labels, used = tidy(labels, names)
    record.example_parts = list(used)
    save_record(mesh, record)
    if used:
        write_attribute(mesh, EXAMPLE, "INT", "FACE", labels + 1)
    else:
        remove_attribute(mesh, EXAMPLE)
