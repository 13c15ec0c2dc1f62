"""In a worker: getting a source's shape into this process's Blender."""

import pickle
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from glob import escape
from hashlib import sha256
from pathlib import Path

import bpy
import numpy as np

from ...engine import Annotation
from ...errors import CosegError
from ...scene.importers import Imported, clear_scene, import_model, imported, open_blend
from ...scene.read.reading import reading
from ...scene.shapes import SceneShape
from ...scene.storage.state import shape_state
from .sources import Source, digest, safe_stem, stamp


@dataclass(frozen=True)
class Opened:
    shape: SceneShape
    model: Imported | None = None  # None in a .blend

    @property
    def warnings(self) -> tuple[str, ...]:
        return self.model.warnings if self.model else ()

    def to_world(self, points: np.ndarray) -> np.ndarray:
        """From the file's axes and units."""
        return self.model.points_to_world(points) if self.model else points


@contextmanager
def opened(source: Source) -> Iterator[Opened]:
    """The shape in Blender. A .blend stays open for its next shape; an import is removed."""
    if source.object is None:
        _open(None)
        with imported(source.path, source.name) as model:
            yield Opened(model.shape, model)
    else:
        _open(source.path)
        yield add_to_file(source)


@contextmanager
def scratch_file(source: Source) -> Iterator[None]:
    """The source's .blend, or else an empty file, to change at will."""
    _open.cache_clear()
    try:
        _open(None if source.object is None else source.path)
        yield
    finally:
        _open.cache_clear()


def add_to_file(source: Source) -> Opened:
    """Import a model file to stay, or find a shape in its open .blend."""
    if source.object is None:
        model = import_model(source.path, source.name)
        return Opened(model.shape, model)
    if (shape := _open(source.path).get(source.object)) is None:
        raise CosegError(f"{source.path.name} changed while Coseg was reading it. Run it again.")
    return Opened(shape)


def shapes_in_blend(path: Path, name: str | None, is_snapshot: bool) -> list[Source]:
    """A source for each shape. One that is alone in a file with a `name` takes that name.

    A snapshot of the open scene is a new file every time, so its shapes are told by their content.
    """
    _open.cache_clear()
    shapes = _open(path)
    if not shapes:
        raise CosegError("it has no mesh objects in its scene.")
    files = digest(stamp(path), _stamps(_linked_files()))
    sources = []
    for shape in shapes.values():
        own, stem, stored = shape.name, safe_stem(shape.name), shape_state(shape)
        if name is not None:
            own, stem = (name, name) if len(shapes) == 1 else (f"{name}/{own}", f"{name}/{stem}")
        try:
            annotation, state = Annotation(), files
            if stored.has_data or is_snapshot:
                with reading(shape) as read:
                    annotation = read.annotation
                    if is_snapshot:
                        state = digest(
                            read.fingerprint, sha256(pickle.dumps(annotation)).hexdigest()
                        )
        except CosegError as error:  # reading the shape reports it, and costs only that shape
            annotation, state = Annotation(), str(error)
        sources.append(
            Source(
                own,
                stem,
                path,
                state,
                object=shape.name,
                parts=annotation.parts,
                example=annotation.labels is not None,
                colours=tuple(stored.colours.items()),
            )
        )
    return sources


def files_used(model: Opened) -> dict[str, str]:
    """The stamps of the files that an opened model refers to: textures, materials, buffers."""
    if model.model is None:
        return {}  # its state has them
    return _stamps([*_linked_files(), *model.model.files])


@lru_cache(maxsize=1)
def _open(path: Path | None) -> dict[str, SceneShape]:
    """Open a .blend, or an empty file, unless it is open already."""
    _open.cache_clear()  # if this fails, what was open may be gone all the same
    if path is not None:
        return {shape.name: shape for shape in open_blend(path)}
    clear_scene()
    return {}


def _linked_files() -> list[Path]:
    paths = []
    for path in map(Path, bpy.utils.blend_paths(absolute=True, packed=False)):
        tiles = re.sub("<UDIM>|<UVTILE>", "*", escape(path.name))
        paths += sorted(path.parent.glob(tiles)) if "<U" in path.name else [path]
    return paths


def _stamps(paths: list[Path]) -> dict[str, str]:
    return {str(path): stamp(path) for path in paths}
