"""In a worker: getting a source's shape into this process's Blender."""

import mmap
import pickle
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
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

_MATERIAL_LIBRARY = re.compile(rb'mtllib[ \t]+"?([^\r\n"]*[^\s"])')
_GLTF_LINK = re.compile(rb'"uri"\s*:\s*"(?!data:)([^"]+)"')
_UNKNOWN, _EMPTY = Path("unknown"), Path("empty")

_open_file = _UNKNOWN


@dataclass(frozen=True)
class Opened:
    shape: SceneShape
    to_world: Callable[[np.ndarray], np.ndarray] = np.asarray  # points in the file's axes and units


@contextmanager
def opened(source: Source) -> Iterator[Opened]:
    """The shape in Blender. A .blend stays open for its next shape; an import is removed."""
    if source.object is None:
        _switch_to(_EMPTY)
        with imported(source.path, source.name) as model:
            yield Opened(model.shape, model.points_to_world)
    else:
        _switch_to(source.path)
        yield add_to_file(source)


@contextmanager
def scratch_file(source: Source) -> Iterator[None]:
    """The source's .blend, or else an empty file, to change at will."""
    global _open_file  # noqa: PLW0603
    _open_file = _UNKNOWN
    try:
        _switch_to(_EMPTY if source.object is None else source.path)
        yield
    finally:
        _open_file = _UNKNOWN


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
    global _open_file  # noqa: PLW0603
    _open_file = _UNKNOWN
    shapes = open_blend(path)
    _open_file = path
    if not shapes:
        raise CosegError("it has no mesh objects in its scene.")
    files = digest(stamp(path), _stamps(_linked_files()))
    sources = []
    for shape in shapes:
        state = shape_state(shape)
        names = [shape.name, safe_stem(shape.name)]
        if name is not None:
            names = [name if len(shapes) == 1 else f"{name}/{own}" for own in names]
        sources.append(
            Source(
                names[0],
                names[1],
                path,
                _content(shape) if is_snapshot else files,
                object=shape.name,
                parts=annotated_parts(shape),
                example=bool(state.example_parts),
                colours=tuple(state.colours.items()),
            )
        )
    return sources


def files_used(source: Source) -> dict[str, str]:
    """The stamps of the files that an opened model refers to: textures, materials, buffers."""
    if source.object is not None:
        return {}  # its state has them
    paths, suffix = _linked_files(), source.path.suffix.lower()
    if suffix in (".obj", ".gltf", ".glb"):
        with (
            source.path.open("rb") as file,
            mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as text,
        ):
            links = (_MATERIAL_LIBRARY if suffix == ".obj" else _GLTF_LINK).findall(text)
        names = [link.decode(errors="replace") for link in links]
        # Blender also reads a material library that only shares the model's name.
        names = (
            [*names, f"{source.path.stem}.mtl"] if suffix == ".obj" else list(map(unquote, names))
        )
        paths += [source.path.parent / name for name in names]
    return _stamps(paths)


def _switch_to(path: Path) -> None:
    global _open_file  # noqa: PLW0603
    if _open_file != path:
        _open_file = _UNKNOWN
        if path == _EMPTY:
            clear_scene()
        else:
            open_blend(path)
        _open_file = path


def _linked_files() -> list[Path]:
    paths = []
    for path in map(Path, bpy.utils.blend_paths(absolute=True, packed=False)):
        tiles = re.sub("<UDIM>|<UVTILE>", "*", escape(path.name))
        paths += sorted(path.parent.glob(tiles)) if "<U" in path.name else [path]
    return paths


def _stamps(paths: list[Path]) -> dict[str, str]:
    return {str(path): stamp(path) for path in paths}


def _content(shape: SceneShape) -> str:
    try:
        return digest(fingerprint(shape), sha256(pickle.dumps(read_annotation(shape))).hexdigest())
    except CosegError as error:  # reading the shape reports it, and costs only that shape
        return str(error)
