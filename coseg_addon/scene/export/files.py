"""Writing one shape's files: all of them or none."""

import tempfile
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from ...errors import CosegError
from ..formats import FILE_EXPORTS, MAP_EXPORTS, MAX_MAP_SIZE, MESH_EXPORTS
from ..pieces import Piece, read_pieces
from ..shapes import SceneShape
from ..temporary import temporary_data
from .copies import copy_pieces
from .glb import write_glb
from .labels import Detail, Labels, WouldOverwrite
from .maps import write_maps
from .obj import write_obj
from .ply import write_ply


@dataclass(frozen=True)
class Written:
    paths: list[Path]
    notes: list[str]  # for the user, without the shape's name


def write_files(
    shape: SceneShape,
    stem: Path,
    formats: Collection[str],
    detail: Detail | None = None,
    *,
    cut: bool = False,
    size: int | None = None,
    overwrite: bool = False,
) -> Written:
    """Write files whose paths start with `stem`. The scene stays as it is.

    `cut` cuts the exported faces along the borders inside them. `size` is the maps' longer side,
    by default the texture's.
    """
    if unknown := sorted(set(formats) - set(FILE_EXPORTS)):
        raise CosegError(
            f"There is no format {unknown[0]!r}. Choose among {', '.join(FILE_EXPORTS)}."
        )
    if size is not None and not 1 <= size <= MAX_MAP_SIZE:
        raise CosegError(f"A map cannot be {size} px wide. Choose a size from 1 to {MAX_MAP_SIZE}.")
    try:
        stem.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".coseg-", dir=stem.parent.absolute()) as staging:
            with read_pieces(shape, trace=True) as pieces:
                labels, staged = Labels(pieces, detail), Path(staging, stem.name)
                notes = _write_meshes(pieces, labels, staged, formats, cut)
                if set(formats) & set(MAP_EXPORTS):
                    notes += write_maps(pieces, labels, staged, formats, size)
            moves = {file: stem.parent / file.name for file in sorted(Path(staging).iterdir())}
            if not overwrite and (existing := [path for path in moves.values() if path.exists()]):
                raise WouldOverwrite(f"This would replace the file {existing[0]}.")
            return Written([file.replace(path) for file, path in moves.items()], notes)
    except OSError as error:
        raise CosegError(
            f"{shape.name}: cannot write to {stem.parent}: {error.strerror}. Choose another folder."
        ) from error


def _write_meshes(
    pieces: list[Piece], labels: Labels, stem: Path, formats: Collection[str], cut: bool
) -> list[str]:
    paths = {
        kind: stem.with_name(f"{stem.name}.{kind}") for kind in MESH_EXPORTS if kind in formats
    }
    if not paths:
        return []
    notes = []
    if cut and labels.detail is None:
        notes.append("No faces were cut. Segment again to find the borders inside faces.")
    with temporary_data() as keep:
        copies = copy_pieces(pieces, labels, cut and labels.detail is not None, keep)
        if "glb" in paths:
            write_glb(copies, labels, paths["glb"])
        if "obj" in paths:
            notes += write_obj(copies, labels, paths["obj"])
        if "ply" in paths:
            write_ply(copies, labels, paths["ply"], keep)
    return notes
