"""Finding the files that a model names, although it was saved on another computer."""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path, PureWindowsPath

import bpy

from ..colour.images import image_file

_USUAL_FOLDERS = ("textures", "texture", "tex", "maps", "images", "materials")


def find_file(named: str, folders: Iterable[Path]) -> Path | None:
    """By its path from one of the folders; or else by its name, in them or where textures are kept.

    Letter case is ignored, and a backslash separates folders.
    """
    path, folders = PureWindowsPath(named.strip().strip('"')), list(dict.fromkeys(folders))
    routes = [] if path.anchor else [path.parts]
    routes += [(path.name,), path.parts[-2:]]
    routes += [(*up, folder, path.name) for up in ((), ("..",)) for folder in _USUAL_FOLDERS]
    found = (_followed(folder, route) for route in routes for folder in folders)
    return next((file for file in found if file and file.is_file()), None)


def relink_images(images: Iterable[bpy.types.Image], folders: list[Path]) -> None:
    for image in images:
        if image.source != "FILE" or image.packed_file or image_file(image).is_file():
            continue
        named = image.filepath
        with suppress(ValueError):
            named = str(image_file(image).relative_to(folders[-1]))
        if file := find_file(named, folders):
            image.filepath = str(file)
            image.reload()


def _followed(folder: Path, route: tuple[str, ...]) -> Path | None:
    for name in route:
        try:
            if not (folder / name).exists():
                name = min(p.name for p in folder.iterdir() if p.name.casefold() == name.casefold())  # noqa: PLW2901
        except (OSError, ValueError):
            return None
        folder /= name
    return folder
