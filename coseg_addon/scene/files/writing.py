"""Writing one shape's files: all of them or none."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

import bpy
import numpy as np

from ...engine.assembly.assembly import Assembly
from ...errors import CosegError
from ...folders import scratch_folder
from ..export.editing import release_normals
from ..export.flattening import flatten
from ..export.labels import Detail, Labels, WouldOverwrite
from ..export.solids import closed_meshes
from ..export.splitting import split
from ..export.units import Request, assembly_of, stored_instances
from ..formats import FILE_EXPORTS, MAP_EXPORTS, MAX_MAP_SIZE, MESH_EXPORTS, WHOLE_PARTS
from ..geometry import join_pieces
from ..importers.outcome import own_origin
from ..pieces import Piece, read_pieces, transform
from ..shapes import SceneShape, own_space
from ..temporary import temporary_data
from .fbx import write_fbx
from .glb import write_glb
from .maps import write_maps
from .model import Model
from .obj import write_obj
from .ply import write_ply
from .printers import write_3mf, write_stls


@dataclass(frozen=True)
class FileOptions:
    formats: Collection[str]
    cut: bool = False  # cut the exported faces along the borders inside them
    size: int | None = None  # the maps' longer side; by default the texture's
    overwrite: bool = False


@dataclass(frozen=True)
class Units:
    """Of the model file that a shape came from, whose space is then the shape's own."""

    own: float  # in one of Blender's
    millimetres: float


@dataclass(frozen=True)
class Written:
    paths: list[Path]
    notes: list[str]  # for the user, without the shape's name


AS_IT_STANDS = Request(WHOLE_PARTS, np.eye(3))


def write_files(
    shape: SceneShape,
    stem: Path,
    options: FileOptions,
    detail: Detail | None = None,
    request: Request = AS_IT_STANDS,
    units: Units | None = None,
) -> Written:
    """Write files whose paths start with `stem`. The scene stays as it is."""
    if unknown := sorted(set(options.formats) - set(FILE_EXPORTS)):
        raise CosegError(
            f"There is no format {unknown[0]!r}. Choose among {', '.join(FILE_EXPORTS)}."
        )
    if options.size is not None and not 1 <= options.size <= MAX_MAP_SIZE:
        raise CosegError(
            f"A map cannot be {options.size} px wide. Choose a size from 1 to {MAX_MAP_SIZE}."
        )
    try:
        stem.parent.mkdir(parents=True, exist_ok=True)
        with scratch_folder(stem.parent) as staging:
            with read_pieces(shape) as pieces:
                labels, staged, notes = Labels(pieces, detail), staging / stem.name, []
                if not set(options.formats).isdisjoint(MESH_EXPORTS):
                    notes += _write_meshes(shape, pieces, labels, staged, options, request, units)
                if not set(options.formats).isdisjoint(MAP_EXPORTS):
                    instances = (
                        _instances(pieces, labels, request) if "masks" in options.formats else None
                    )
                    notes += write_maps(
                        pieces, labels, staged, options.formats, options.size, instances
                    )
            moves = {file: stem.parent / file.name for file in sorted(staging.iterdir())}
            existing = [path for path in moves.values() if path.exists()]
            if existing and not options.overwrite:
                raise WouldOverwrite(f"This would replace the file {existing[0]}.")
            return Written([file.replace(path) for file, path in moves.items()], notes)
    except OSError as error:
        raise CosegError(
            f"{shape.name}: cannot write to {stem.parent}: {error.strerror}. Choose another folder."
        ) from error
    except RuntimeError as error:  # from one of Blender's exporters
        cause = str(error).strip().splitlines()[-1]
        raise CosegError(
            f"{shape.name}: cannot write to {stem.parent} ({cause}). Check the disk's free space."
        ) from error


def _instances(pieces: list[Piece], labels: Labels, request: Request) -> Assembly | None:
    if not request.splitting.instances:
        return None
    request = replace(request, splitting=replace(request.splitting, closed=False))
    return assembly_of(
        join_pieces(pieces), labels.faces, labels.parts, request, stored_instances(pieces)
    )[1]


def _write_meshes(
    shape: SceneShape,
    pieces: list[Piece],
    labels: Labels,
    stem: Path,
    options: FileOptions,
    request: Request,
    units: Units | None,
) -> list[str]:
    formats, notes = options.formats, []
    paths = {kind: stem.with_name(f"{stem.name}.{kind}") for kind in MESH_EXPORTS}
    if options.cut and labels.detail is None:
        notes.append("No faces were cut. Segment again to find the borders inside faces.")
    space = np.eye(4) if units else own_space(shape)
    offset = own_origin(transform(space, pieces[0].vertices()))
    space[:3, 3] -= offset
    if request.turn is not None:  # it aligns the shape as that stands in the world
        request = replace(request, turn=_in_own_space(request.turn, space[:3, :3]))
    scene = bpy.context.scene.unit_settings
    units = units or Units(1, 1000 * (1 if scene.system == "NONE" else scene.scale_length))
    with temporary_data() as keep:
        flat = flatten(pieces, labels, space, options.cut and labels.detail is not None, keep)
        if "ply" in formats:
            write_ply(flat, labels, offset, paths["ply"], keep)
        if set(formats).intersection(MESH_EXPORTS) == {"ply"}:
            return notes
        given = stored_instances(pieces)
        layout, assembly = assembly_of(
            flat.geometry,
            flat.parts,
            labels.parts,
            request,
            None if given is None else given[flat.origins],
        )
        if request.splitting.closed:
            meshes, problems = closed_meshes(
                flat.mesh, layout, assembly, request.splitting.inlay / units.own
            )
            notes += problems
        else:
            meshes = split(flat.mesh.copy(), assembly.of_face)
        for mesh in meshes.values():
            release_normals(keep(mesh))
        model = Model(shape.name, assembly, meshes, labels.parts, labels.colours, offset)
        if "glb" in formats:
            write_glb(model, paths["glb"])
        if "fbx" in formats:
            write_fbx(model, paths["fbx"])
        if "obj" in formats:
            notes += write_obj(model, paths["obj"])
        if "stl" in formats:
            notes += write_stls(model, stem, units.own)
        if "3mf" in formats:
            write_3mf(model, paths["3mf"], units.millimetres)
    return notes


def _in_own_space(turn: np.ndarray, space: np.ndarray) -> np.ndarray:
    """What is oblique only because the shape was laid out so gives way to its own axes."""
    own = turn @ space.T
    oblique = (np.abs(each).max(axis=1).min() < 0.99 for each in (own, space))
    return np.eye(3) if all(oblique) else own
