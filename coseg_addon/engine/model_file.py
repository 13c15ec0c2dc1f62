"""Saved models: a NumPy archive of plain arrays, one of which is a JSON header."""

import json
import zipfile
import zlib
from pathlib import Path

import numpy as np

from ..errors import CosegError
from .pipeline import METHODS
from .shape import Model

FORMAT = 1
_HEADER = "coseg.json"
_LARGEST = 2**30  # bytes, unpacked


def save_model(model: Model, path: Path | str) -> None:
    """Write the model; the file appears whole or not at all."""
    if not model.arrays:
        raise CosegError(
            f"{model.method} needs seeds on every shape, so it has no model to save. "
            "Use the method auto."
        )
    header = {
        "format": FORMAT,
        "method": model.method,
        "parts": model.parts,
        "colours": model.colours,
        "vision": model.vision,
        "arrays": list(model.arrays),
    }
    draft = Path(f"{path}.partial")
    try:
        with zipfile.ZipFile(draft, "w") as archive:
            archive.writestr(zipfile.ZipInfo(_HEADER), json.dumps(header))
            for name, array in model.arrays.items():
                with archive.open(zipfile.ZipInfo(f"{name}.npy"), "w") as entry:
                    np.save(entry, array, allow_pickle=False)
        draft.replace(path)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise CosegError(f"{path}: {error.strerror}. Save the model somewhere else.") from error


def load_model(path: Path | str) -> Model:
    try:
        with zipfile.ZipFile(path) as archive:
            if sum(entry.file_size for entry in archive.infolist()) > _LARGEST:
                raise ValueError("too large")
            header = json.loads(archive.read(_HEADER))
            if header["format"] > FORMAT or header["method"] not in METHODS:
                raise CosegError(f"{path}: a newer Coseg saved this model. Update Coseg to use it.")
            if archive.testzip():
                raise ValueError("wrong checksum")
            arrays = {
                name: np.lib.format.read_array(archive.open(f"{name}.npy"), allow_pickle=False)
                for name in header["arrays"]
            }
        named = list(zip(header["parts"], header["colours"], strict=True))
        parts = tuple(str(part) for part, _ in named)
        colours = tuple((float(r), float(g), float(b)) for _, (r, g, b) in named)
        return Model(header["method"], parts, colours, bool(header["vision"]), arrays)
    except OSError as error:
        raise CosegError(f"{path}: {error.strerror}. Check the model's path.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise CosegError(
            f"{path}: this is no Coseg model, or it is damaged. Save it again."
        ) from error
