"""How Coseg knows its own data on a mesh.

A few exact names are reserved. Whatever else it makes is listed in the mesh's record. What users
may go on to edit, such as vertex groups, is Coseg's only while its checksum there still fits.
"""

import zlib
from contextlib import suppress

import bpy
import numpy as np

from ...errors import CosegError
from .record import RECORD, Record, fitted_name, load_record

PART = "coseg_part"
CONFIDENCE = "coseg_confidence"
COLOUR = "coseg_color"
WHITE = "coseg_white"
EXAMPLE = "coseg_example"  # counts from 1, so that faces added later are unlabelled
INSTANCE = "coseg_instance"
FORMAT_1_COLOUR = "coseg_confidence_color"
RESERVED = (PART, CONFIDENCE, COLOUR, WHITE, EXAMPLE, INSTANCE, FORMAT_1_COLOUR)
PROPERTIES = (RECORD, "coseg_groups", "coseg_face_sets")  # the last two are format 1's
# Custom properties of objects, after Separate.
ORIGINALS = "coseg_originals"  # on the root: the collection, in no scene, that keeps them
MADE_FOR = "coseg_made_for"  # on each new object: that root
FORMER_PARENT = "coseg_former_parent"
FACE_MAP_PREFIX = "part:"


def face_maps(mesh: bpy.types.Mesh, record: Record) -> dict[str, str]:
    """The name of each part's face map, for those that still have one."""
    names = {p: record.face_maps.get(p, fitted_name(FACE_MAP_PREFIX, p)) for p in record.parts}
    layers = {part: mesh.attributes.get(name) for part, name in names.items()}
    return {
        p: a.name for p, a in layers.items() if a and (a.data_type, a.domain) == ("BOOLEAN", "FACE")
    }


def own_attributes(mesh: bpy.types.Mesh) -> list[str]:
    names = [name for name in RESERVED if name in mesh.attributes]
    with suppress(CosegError):  # nothing tells the face maps of a damaged record from the user's
        names += face_maps(mesh, load_record(mesh)).values()
    return names


def checksum(*arrays: np.ndarray) -> str:
    return f"{zlib.crc32(b''.join(np.asarray(a, '<f8').tobytes() for a in arrays)):08x}"
