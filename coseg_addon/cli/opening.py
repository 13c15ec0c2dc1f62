"""In a worker: getting a source's shape into this process's Blender."""

import mmap
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from glob import escape
from hashlib import sha256
from pathlib import Path
from urllib.parse import unquote

import bpy
import numpy as np

from ..errors import CosegError
from ..scene.annotation import annotated_parts, read_annotation
from ..scene.fingerprint import fingerprint
from ..scene.importers import clear_scene, import_model, imported, open_blend
from ..scene.shapes import SceneShape, find_shape
from ..scene.state import shape_state
from .sources import Source, digest, safe_stem, stamp

_MATERIAL_LIBRARY = re.compile(rb'mtllib(?<!#mtllib)(?<!# mtllib)[ \t]+"?([^\r\n"]*[^\s"])')
_GLTF_LINK = re.compile(rb'"uri"\s*:\s*"(?!data:)([^"]+)"')


@dataclass(frozen=True)
class Opened:
    shape: SceneShape
    to_world: Callable[[np.ndarray], np.ndarray] = np.asarray  # points in the file's axes and units


@contextmanager
def opened(source: Source) -> Iterator[Opened]:
    """The shape in Blender. A .blend stays open for its next shape; an import is removed."""
    if source.object is None:
        _open(None)
        with imported(source.path, source.name) as model:
            yield Opened(model.shape, model.points_to_world)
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
        return Opened(model.shape, model.points_to_world)
    if (shape := find_shape(source.object)) is None:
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
    for shape in shapes:
        own, stem, stored = shape.name, safe_stem(shape.name), shape_state(shape)
        if name is not None:
            own, stem = (name, name) if len(shapes) == 1 else (f"{name}/{own}", f"{name}/{stem}")
        try:
            parts, state = annotated_parts(shape), _content(shape) if is_snapshot else files
        except CosegError as error:  # reading the shape reports it, and costs only that shape
            parts, state = (), str(error)
        sources.append(
            Source(
                own,
                stem,
                path,
                state,
                object=shape.name,
                parts=parts,
                example=bool(stored.example_parts),
                colours=tuple(stored.colours.items()),
            )
        )
    return sources


def files_used(source: Source) -> dict[str, str]:
    """The stamps of the files that an opened model refers to: textures, materials, buffers."""
    if source.object is not None:
        return {}  # its state has them
    path, names = source.path, []
    if path.suffix.lower() == ".obj":  # Blender also reads a library that only shares its name
        names = [*_find_in(path, _MATERIAL_LIBRARY), f"{path.stem}.mtl"]
    elif path.suffix.lower() in (".gltf", ".glb"):
        names = [unquote(link) for link in _find_in(path, _GLTF_LINK)]
    return _stamps([*_linked_files(), *(path.parent / name for name in names)])


def missing_materials(path: Path) -> list[str]:
    """Warnings for an OBJ's material libraries, which Blender does without in silence."""
    if path.suffix.lower() != ".obj" or path.with_suffix(".mtl").is_file():
        return []
    return [
        f"its material file {name!r} is missing, so grey is used. Put it back."
        for name in dict.fromkeys(_find_in(path, _MATERIAL_LIBRARY))
        if not (path.parent / name).is_file()
    ]


def _find_in(path: Path, pattern: re.Pattern[bytes]) -> list[str]:
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text:
        return [found.decode(errors="replace") for found in pattern.findall(text)]


@lru_cache(maxsize=1)
def _open(path: Path | None) -> list[SceneShape]:
    """Open a .blend, or an empty file, unless it is open already."""
    _open.cache_clear()  # if this fails, what was open may be gone all the same
    if path is not None:
        return open_blend(path)
    clear_scene()
    return []


def _linked_files() -> list[Path]:
    paths = []
    for path in map(Path, bpy.utils.blend_paths(absolute=True, packed=False)):
        tiles = re.sub("<UDIM>|<UVTILE>", "*", escape(path.name))
        paths += sorted(path.parent.glob(tiles)) if "<U" in path.name else [path]
    return paths


def _stamps(paths: list[Path]) -> dict[str, str]:
    return {str(path): stamp(path) for path in paths}


def _content(shape: SceneShape) -> str:
    return digest(fingerprint(shape), sha256(pickle.dumps(read_annotation(shape))).hexdigest())
