"""Using the parts: in the scene, and as files."""

from .assign import make_face_sets, make_materials, make_vertex_groups, select_part
from .cutting import cut_faces
from .files import Written, write_files
from .labels import Detail, WouldOverwrite
from .names import safe_names
from .splitting import separate

__all__ = [
    "Detail",
    "WouldOverwrite",
    "Written",
    "cut_faces",
    "make_face_sets",
    "make_materials",
    "make_vertex_groups",
    "safe_names",
    "select_part",
    "separate",
    "write_files",
]
