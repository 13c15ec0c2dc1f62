"""Model files into Blender, through Blender's own importers, with every face in its place.

It imports `colour` and below.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import bpy
import numpy as np

from ...errors import CosegError, naming_errors
from ..formats import MODEL_SUFFIXES
from ..pieces import transform
from ..quiet import quiet
from ..shapes import SceneShape, group_shapes, has_surface
from ..temporary import remove_blocks
from .links import relink_images
from .loaders import FORMATS
from .outcome import Notes

__all__ = ["MODEL_SUFFIXES", "Imported", "clear_scene", "import_model", "imported", "open_blend"]

# What an importer can make. Of workspaces, screens and brushes it makes none.
_KINDS = (
    "actions", "armatures", "cache_files", "cameras", "collections", "curves", "hair_curves",
    "images", "lights", "materials", "meshes", "node_groups", "objects", "pointclouds", "scenes",
    "volumes", "worlds",
)  # fmt: skip


@dataclass(frozen=True)
class Imported:
    shape: SceneShape
    path: Path
    warnings: tuple[str, ...]
    files: tuple[Path, ...]  # that it names, besides images

    @cached_property
    def to_world(self) -> np.ndarray:
        """(4, 4) from the file's axes and units to Blender's world space."""
        with naming_errors(self.shape.name):
            return FORMATS[self.path.suffix.lower()].to_world(self.path)

    def units(self, size: float) -> tuple[float, float]:
        """The file's own units in one of Blender's, and the millimetres.

        Where a file declares none, an STL is in millimetres, and so is any model over ten wide.
        """
        kind = FORMATS[self.path.suffix.lower()]
        if not kind.has_units:
            return 1, 1 if size > 10 or self.path.suffix.lower() == ".stl" else 1000
        try:
            return float(1 / np.linalg.norm(self.to_world[0, :3])), 1000
        except CosegError:  # this Blender cannot tell, and then has not converted them either
            return 1, 1000

    def points_to_world(self, points: np.ndarray | list) -> np.ndarray:
        return transform(self.to_world, np.asarray(points, float))


def import_model(path: Path, name: str) -> Imported:
    """Add a file to the scene as one shape, its objects in the order that they were made."""
    path, before, notes = Path(path).absolute(), _data_blocks(), Notes()
    try:
        if path.suffix.lower() not in FORMATS:
            raise CosegError(f"its type is not one of {', '.join(MODEL_SUFFIXES)}")
        with quiet():
            FORMATS[path.suffix.lower()].load(path, notes)
        relink_images(set(bpy.data.images) - before, [file.parent for file in (*notes.files, path)])
    except Exception as error:  # importers written in Python fail in every way
        remove_blocks(_data_blocks() - before)
        raise _unreadable(name, path, error) from error
    made = sorted(set(bpy.context.scene.objects) - before, key=lambda obj: obj.session_uid)
    # What lies in hidden collections is not the model: bone shapes, prototypes, other scenes.
    objects = [o for o in made if has_surface(o) and (o.visible_get() or o.hide_viewport)]
    if len(made) == 1:
        made[0].name = name
    return Imported(
        SceneShape(name, tuple(objects)), path, tuple(notes.warnings), tuple(notes.files)
    )


@contextmanager
def imported(path: Path, name: str) -> Iterator[Imported]:
    """`import_model`, with all data made since removed again at the end."""
    before = _data_blocks()
    try:
        yield import_model(path, name)
    finally:
        remove_blocks(_data_blocks() - before)


def open_blend(path: Path) -> list[SceneShape]:
    """Replace the open file, running none of its scripts. Returns its scene's shapes."""
    try:
        with quiet():
            file = str(Path(path).absolute())
            bpy.ops.wm.open_mainfile(filepath=file, load_ui=False, use_scripts=False)
    except RuntimeError as error:
        raise _unreadable(Path(path).stem, Path(path), error) from error
    return group_shapes(bpy.context.scene.objects)


def clear_scene() -> None:
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True, load_ui=False)


def _data_blocks() -> set[bpy.types.ID]:
    return {block for kind in _KINDS for block in getattr(bpy.data, kind)}


def _unreadable(name: str, path: Path, error: Exception) -> CosegError:
    lines = [line for line in str(error).splitlines() if line and not line.startswith("Location")]
    cause = (lines[-1] if lines else type(error).__name__).removeprefix("Error: ").rstrip(".")
    return CosegError(f"{name}: {path.name} cannot be read ({cause}). Export the model again.")
