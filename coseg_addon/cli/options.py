"""What the user asked for, in a form that workers can take."""

import sys
import tomllib
from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from .. import weights
from ..engine.settings import Settings
from ..errors import CosegError
from ..scene.formats import FILE_EXPORTS, WHOLE_PARTS, Splitting
from .console import Bar

DEFAULT_EXPORTS = ("seg", "blend", "html")
BLEND_EXPORTS = ("groups", "facesets", "materials", "objects")  # in the order that they are made
EXPORTS = (*DEFAULT_EXPORTS, *FILE_EXPORTS, *BLEND_EXPORTS, "cut")


@dataclass(frozen=True)
class Options:
    settings: Settings
    exports: frozenset[str] = frozenset()
    map_size: int | None = None  # None: the texture's own
    splitting: Splitting = WHOLE_PARTS


def version() -> str:
    manifest = Path(__file__).parents[1] / "blender_manifest.toml"
    return tomllib.loads(manifest.read_text("utf-8"))["version"]


def asks_for_vision(arguments: Namespace) -> bool:
    return bool(arguments.vision or arguments.weights or arguments.download_weights)


def weights_folder(arguments: Namespace) -> Path:
    """The folder that holds the pretrained weights, after downloading them if that was asked."""
    folder = (arguments.weights or weights.default_folder()).absolute()
    if weights.present(folder):
        return folder
    if not arguments.download_weights:
        raise CosegError(
            f"Image features need the DINOv2-small weights, and {folder} does not have them. Add "
            f"--download-weights to fetch them once ({weights.SIZE // 10**6} MB), or name a "
            f"folder with --weights that holds {weights.URL}"
        )
    blender = sys.modules.get("bpy")
    if blender and blender.app.binary_path and not blender.app.online_access:
        raise CosegError("Blender's online access is off. Start Blender with --online-mode.")
    progress = Bar("Fetching")
    weights.download(folder, weights.URL, progress.show)
    progress.finish()
    return folder
