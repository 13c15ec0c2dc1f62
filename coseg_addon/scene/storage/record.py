"""What Coseg keeps with a mesh besides attributes and groups: one versioned JSON text."""

import json
import zlib
from dataclasses import dataclass, field

import bpy

from ...errors import CosegError
from ...parts import Colour

FORMAT_VERSION = 2  # it only adds fields to format 1
RECORD = "coseg"  # the mesh's custom property
_LONGEST_NAME = 63  # bytes


@dataclass
class Click:
    """An exact seed point. It counts for as long as its anchor is in the part's vertex group."""

    part: str
    stroke: int  # the clicks of one stroke share it
    owner: str  # the object clicked, of those that share the mesh
    point: list[float]  # in that object's space
    # The same point on the evaluated surface, which follows poses, edits and applied transforms.
    vertices: list[int]
    weights: list[float]
    vertex_count: int
    anchor: int = 0
    anchor_position: list[float] = field(default_factory=list)  # finds it again after renumbering


@dataclass
class Record:
    parts: list[str] = field(default_factory=list)  # what `coseg_part` counts, from 0
    colours: list[list[float]] = field(default_factory=list)  # of those parts, sRGB
    result_of: str = ""  # an object that the result was made for
    example_parts: list[str] = field(default_factory=list)  # what `coseg_example` counts, from 1
    clicks: list[Click] = field(default_factory=list)
    long_names: dict[str, str] = field(default_factory=dict)  # parts by shortened group name
    user_colour: str = ""  # the colour attribute that was active before Coseg's was shown
    # By part, where the usual name is taken.
    face_maps: dict[str, str] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)  # made by Coseg, with their checksums
    face_sets: str = ""  # the checksum of those that Coseg made
    instances: list[list[str]] = field(default_factory=list)  # the name and part of each

    def part_colours(self) -> dict[str, Colour]:
        return {part: (r, g, b) for part, (r, g, b) in zip(self.parts, self.colours, strict=True)}


def load_record(mesh: bpy.types.Mesh) -> Record:
    if RECORD not in mesh:
        return Record()
    try:
        fields = json.loads(mesh[RECORD])
        if fields.pop("version") > FORMAT_VERSION:
            raise CosegError(
                f"the mesh {mesh.name!r} has data from a newer Coseg. Update the add-on."
            )
        return Record(**fields | {"clicks": [Click(**click) for click in fields["clicks"]]})
    except (ValueError, TypeError, KeyError, AttributeError) as error:
        raise CosegError(
            f"the mesh {mesh.name!r} has a damaged custom property {RECORD!r}. "
            "Use Remove Coseg Data."
        ) from error


def save_record(mesh: bpy.types.Mesh, record: Record) -> None:
    if record == Record():
        mesh.pop(RECORD, None)
    else:
        mesh[RECORD] = json.dumps({"version": FORMAT_VERSION, **vars(record)}, default=vars)


def fitted_name(prefix: str, part: str) -> str:
    """The two joined; if too long for Blender, cut between characters and made unique."""
    name = (prefix + part).encode()
    if len(name) <= _LONGEST_NAME:
        return prefix + part
    ending = f"~{zlib.crc32(name):08x}"
    return name[: _LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
