"""The JSON file of `--seeds`."""

import difflib
import json
import unicodedata
from collections.abc import Collection
from pathlib import Path, PurePosixPath
from typing import Any

from ...errors import CosegError
from ...parts import check_part_limit
from .sources import GivenSeed

_FORM = '{"shape": [{"part": "cap", "point": [x, y, z]}, {"part": "label", "face": 812}]}'


def read_seeds(path: Path) -> dict[str, tuple[GivenSeed, ...]]:
    """The seeds of each shape, in the file's order."""
    try:
        shapes = json.loads(path.read_bytes(), object_pairs_hook=_without_repeats)
        if not isinstance(shapes, dict):
            raise CosegError(f"it must have the form {_FORM}")
        seeds = {name: _spots(name, listed) for name, listed in shapes.items()}
    except OSError as error:
        raise CosegError(f"{path}: {error.strerror}. Check the path after --seeds.") from error
    except (ValueError, RecursionError) as error:
        raise CosegError(f"{path}: this is not JSON ({error}). The form is {_FORM}") from error
    except CosegError as error:
        raise CosegError(f"{path}: {error}") from error
    named = {spot.part for spots in seeds.values() for spot in spots}
    check_part_limit(len(named), f"{path}: it has")
    return seeds


def match_names(
    seeds: dict[str, tuple[GivenSeed, ...]], names: Collection[str]
) -> dict[str, tuple[GivenSeed, ...]]:
    """The seeds under the shapes' exact names. An unknown name is an error."""
    exact = {_plain(name): name for name in names}
    matched: dict[str, tuple[GivenSeed, ...]] = {}
    for typed, spots in seeds.items():
        name = typed if typed in names else exact.get(_plain(typed))
        if name is None:
            stem = PurePosixPath(_plain(typed)).stem
            namesakes = [name for name in names if name.rpartition("/")[2] in (typed, stem)]
            alike = namesakes or difflib.get_close_matches(typed, names, 1, cutoff=0)
            raise CosegError(
                f"The seeds are for {typed!r}, but there is no such shape. A shape's name is its "
                "object's, or its path below the input folder without the extension, such as "
                f"{alike[0]!r}."
            )
        matched[name] = matched.get(name, ()) + spots
    return matched


def _plain(name: str) -> str:
    """macOS stores accents apart from their letters, and Windows users type backslashes."""
    return unicodedata.normalize("NFC", name).replace("\\", "/").strip()


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for key, value in pairs:
        if key in found:
            raise CosegError(f"{key!r} is given twice. Keep one, or join their lists.")
        found[key] = value
    return found


def _spots(name: str, listed: Any) -> tuple[GivenSeed, ...]:
    if not isinstance(listed, list):
        raise CosegError(f"the seeds of {name!r} must be a list, as in {_FORM}")
    spots = tuple(_spot(f"seed {i + 1} of {name!r}", seed) for i, seed in enumerate(listed))
    parts: dict[object, str] = {}
    for number, spot in enumerate(spots, 1):
        if (other := parts.setdefault((spot.face, spot.point), spot.part)) != spot.part:
            raise CosegError(
                f"seed {number} of {name!r} gives {spot.part!r} the very spot that {other!r} has. "
                "Move or remove one of the two."
            )
    return spots


def _spot(where: str, seed: Any) -> GivenSeed:
    if not isinstance(seed, dict):
        raise CosegError(f"{where} must have a part and a point or a face, as in {_FORM}")
    fields = {key.strip().lower(): value for key, value in seed.items()}
    part, face, point = str(fields.get("part")).strip(), fields.get("face"), fields.get("point")
    if type(fields.get("part")) not in (str, int) or len(part.splitlines()) != 1:
        raise CosegError(f'{where} needs a "part": a name on one line.')
    if part != part.encode(errors="ignore").decode():
        raise CosegError(f"{where} has a part whose name is not Unicode text. Type it again.")
    if (face is None) == (point is None):
        raise CosegError(f'{where} needs either a "point" or a "face".')
    if face is not None:
        if not _is_number(face) or face != int(face) or face < 0:
            raise CosegError(f"{where} has the face {face!r}. Give a whole number from 0.")
        return GivenSeed(part, face=int(face))
    if not isinstance(point, list) or len(point) != 3 or not all(map(_is_number, point)):
        raise CosegError(f"{where} has the point {point!r}. Give three numbers, [x, y, z].")
    return GivenSeed(part, point=tuple(map(float, point)))


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and abs(value) < 1e300
