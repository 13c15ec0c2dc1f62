"""Universal Scene Description."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import bpy
import numpy as np

from ...engine.arrays import spread
from ...errors import CosegError
from ...folders import scratch_folder
from ..attributes import positions
from .faces import Faces, restore_faces
from .outcome import Notes


def load_usd(path: Path, notes: Notes) -> None:
    before = set(bpy.data.meshes)
    with _openable(path) as file:
        bpy.ops.wm.usd_import(
            filepath=file,
            set_frame_range=False,
            create_world_material=False,
            support_scene_instancing=False,
        )
        if _has_usd_module():
            _restore_dropped(set(bpy.data.meshes) - before, file)


def usd_axes(path: Path) -> tuple[bool, float]:
    """Whether Y is up, and the scale that Blender applies."""
    if not _has_usd_module():
        raise CosegError("this Blender cannot tell a USD file's axes. Give seeds by face.")
    from pxr import Usd, UsdGeom

    options = bpy.ops.wm.usd_import.get_rna_type().properties
    converts_units = "apply_unit_conversion_scale" in options  # since Blender 4.4
    with _openable(path) as file:
        stage = Usd.Stage.Open(file, Usd.Stage.LoadNone)
        scale = UsdGeom.GetStageMetersPerUnit(stage) if converts_units else 1
        return UsdGeom.GetStageUpAxis(stage) == "Y", scale


@contextmanager
def _openable(path: Path) -> Iterator[str]:
    """USD opens a package only if its extension is in lower case."""
    if path.suffix.lower() != ".usdz" or path.suffix.islower():
        yield str(path)
        return
    with scratch_folder() as folder:
        yield str(shutil.copyfile(path, Path(folder, "package.usdz")))


def _has_usd_module() -> bool:
    """Blender has it, and so has the bpy package from 4.4 on, once asked."""
    with suppress(AttributeError):
        bpy.utils.expose_bundled_modules()
    return find_spec("pxr") is not None


def _restore_dropped(meshes: set[bpy.types.Mesh], file: str) -> None:
    """Blender does not say which prim a mesh is from, so they are matched by their vertices."""
    from pxr import Usd, UsdGeom

    stage = Usd.Stage.Open(file)
    prims = [
        prim for prim in stage.Traverse(Usd.TraverseInstanceProxies()) if prim.IsA(UsdGeom.Mesh)
    ]
    in_file: dict[bytes, list[Faces]] = {}
    for source in map(UsdGeom.Mesh, prims):
        points = np.array(source.GetPointsAttr().Get() or [], np.float32)
        in_file.setdefault(points.tobytes(), []).append(_faces(source))
    for mesh in meshes:
        candidates = in_file.get(positions(mesh).tobytes(), [])
        counts = {len(faces.sizes) for faces in candidates}
        if len(counts) == 1 and counts.pop() > len(mesh.polygons):
            restore_faces(mesh, candidates[0], {})


def _faces(source: Any) -> Faces:
    corners = np.array(source.GetFaceVertexIndicesAttr().Get() or [], int)
    sizes = np.array(source.GetFaceVertexCountsAttr().Get() or [], int)
    if source.GetOrientationAttr().Get() == "leftHanded":
        face, place = spread(sizes)
        corners = corners[np.cumsum(sizes)[face] - 1 - place]
    return Faces(corners, sizes)
