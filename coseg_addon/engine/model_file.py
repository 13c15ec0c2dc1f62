"""Saved models: a NumPy archive of plain arrays, one of which is a JSON header."""

import hashlib
import json
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np

from ..errors import CosegError
from .labelling.results import Model
from .methods import METHODS
from .migration import from_format_1

FORMAT = 2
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
        "sha256": _digest(model),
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
            arrays = {
                name: np.lib.format.read_array(archive.open(f"{name}.npy"), allow_pickle=False)
                for name in header["arrays"]
            }
        named = list(zip(header["parts"], header["colours"], strict=True))
        parts = tuple(str(part) for part, _ in named)
        colours = tuple((float(r), float(g), float(b)) for _, (r, g, b) in named)
        model = Model(header["method"], parts, colours, bool(header["vision"]), arrays)
        if header["sha256"] != _digest(model):
            raise ValueError("wrong checksum")
        if header["format"] == 1:
            return replace(model, arrays=from_format_1(model.method, arrays))
        return model
    except OSError as error:
        raise CosegError(f"{path}: {error.strerror}. Check the model's path.") from error
    except (
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        MemoryError,
        KeyError,
        RuntimeError,
        TypeError,
        ValueError,
    ) as error:
        raise CosegError(
            f"{path}: this is no Coseg model, or it is damaged. Save it again."
        ) from error


def _digest(model: Model) -> str:
    """Of all that must fit together. Parts may be renamed and recoloured."""
    digest = hashlib.sha256(json.dumps([model.method, len(model.parts), model.vision]).encode())
    for name, array in model.arrays.items():
        digest.update(json.dumps([name, array.shape, array.dtype.str]).encode())
        digest.update(array.tobytes())
    return digest.hexdigest()
