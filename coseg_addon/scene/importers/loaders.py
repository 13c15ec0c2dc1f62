"""For each type of file: how to load it, and where its coordinates end up."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import bpy
import numpy as np

from .fbx import fbx_axes, load_fbx
from .gltf import load_gltf
from .obj import load_obj
from .off import load_off
from .outcome import Notes
from .ply import load_ply
from .stl import load_stl
from .usd import load_usd, usd_axes

_Y_UP = np.array([[1.0, 0, 0, 0], [0, 0, -1, 0], [0, 1, 0, 0], [0, 0, 0, 1]])


@dataclass(frozen=True)
class Format:
    load: Callable[[Path, Notes], None]
    to_world: Callable[[Path], np.ndarray]
    has_units: bool = False


def _scaled(matrix: np.ndarray, scale: float) -> np.ndarray:
    return np.diag([scale, scale, scale, 1]) @ matrix


def _scene_unit() -> float:
    """Metres in one Blender unit."""
    units = bpy.context.scene.unit_settings
    return 1.0 if units.system == "NONE" else units.scale_length


def _fbx_to_world(path: Path) -> np.ndarray:
    turn, metres = fbx_axes(path)
    return _scaled(turn, metres / _scene_unit())


def _usd_to_world(path: Path) -> np.ndarray:
    y_up, scale = usd_axes(path)
    return _scaled(_Y_UP if y_up else np.eye(4), scale)


_GLTF = Format(load_gltf, lambda _: _scaled(_Y_UP, 1 / _scene_unit()), True)
_USD = Format(load_usd, _usd_to_world, True)
FORMATS = {
    ".obj": Format(load_obj, lambda _: _Y_UP),
    ".gltf": _GLTF,
    ".glb": _GLTF,
    ".fbx": Format(load_fbx, _fbx_to_world, True),
    ".ply": Format(load_ply, lambda _: np.eye(4)),
    ".stl": Format(load_stl, lambda _: np.eye(4)),
    ".off": Format(load_off, lambda _: np.eye(4)),
    ".usd": _USD,
    ".usda": _USD,
    ".usdc": _USD,
    ".usdz": _USD,
}
