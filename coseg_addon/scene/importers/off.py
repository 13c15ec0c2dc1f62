"""Object File Format, as text, which Blender has no importer for."""

import re
from pathlib import Path

import numpy as np

from .faces import Faces, add_object, set_colours
from .outcome import Notes


def load_off(path: Path, notes: Notes) -> None:
    text = re.sub(r"#.*", "", path.read_text("utf-8-sig", errors="replace"))
    # ModelNet's files have no line break between the keyword and the counts.
    header = re.match(r"\s*(?:(?:ST)?(C?)(N?)OFF)?\s*(\d+)\s+(\d+).*", text)
    if header is None:
        raise ValueError("it does not start with OFF and the numbers of vertices and faces")
    vertex_count, face_count = int(header[3]), int(header[4])
    lines = [line for line in text[header.end() :].splitlines() if line.strip()]
    if len(lines) < vertex_count + face_count:
        raise ValueError("it ends before its last face")
    if not vertex_count or not face_count:
        return
    table = np.loadtxt(lines[:vertex_count], ndmin=2)
    faces, face_colours = _faces(lines[vertex_count : vertex_count + face_count])
    mesh, order = add_object(path.stem, table[:, :3], faces)
    if face_colours is not None:
        set_colours(mesh, "CORNER", face_colours.repeat(np.maximum(faces.sizes, 3), axis=0))
    elif header[1]:
        set_colours(mesh, "POINT", table[order, 6:9] if header[2] else table[order, 3:6])


def _faces(lines: list[str]) -> tuple[Faces, np.ndarray | None]:
    """Each line is a count, that many vertices, and perhaps a colour."""
    lengths = np.array([len(line.split()) for line in lines])
    numbers = np.array(" ".join(lines).split(), float)
    starts = np.cumsum(lengths) - lengths
    sizes = numbers[starts].astype(int)
    if (sizes < 0).any() or (sizes >= lengths).any():
        raise ValueError("a face lists fewer vertices than it says")
    place = np.arange(len(numbers)) - starts.repeat(lengths)
    faces = Faces(numbers[(place > 0) & (place <= sizes.repeat(lengths))].astype(int), sizes)
    coloured = (lengths > sizes + 3).all()
    return faces, numbers[(starts + sizes)[:, None] + [1, 2, 3]] if coloured else None
