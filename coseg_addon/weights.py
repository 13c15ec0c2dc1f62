"""The pretrained weights behind the image features: where they are, and how to get them."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from .errors import CosegError
from .folders import own_folder, scratch_folder, user_cache

FILE = "model.safetensors"
REVISION = "ed25f3a31f01632728cabb09d1542f84ab7b0056"
URL = f"https://huggingface.co/facebook/dinov2-small/resolve/{REVISION}/{FILE}"
SIZE = 88_249_960
SHA256 = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1"


def default_folder() -> Path:
    """The folder named by COSEG_WEIGHTS; or the user's cache, if it has them; or Coseg's own."""
    if chosen := os.environ.get("COSEG_WEIGHTS"):
        return Path(chosen)
    shared = user_cache() / "dinov2-small"
    return shared if present(shared) else own_folder() / "dinov2-small"


def present(folder: Path) -> bool:
    return (folder / FILE).is_file() and (folder / FILE).stat().st_size == SIZE


def download(folder: Path, url: str, progress: Callable[[float], None] | None = None) -> None:
    """Fetch the weights. The file gets its name only once its checksum is right."""
    import ssl
    from http.client import HTTPException
    from urllib.request import urlopen

    import certifi

    # Blender's own Python knows no system certificates on macOS, so add certifi's to them.
    context = ssl.create_default_context()
    context.load_verify_locations(certifi.where())
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with scratch_folder(folder) as scratch:
            draft, digest = scratch / FILE, hashlib.sha256()
            with urlopen(url, timeout=60, context=context) as reply, draft.open("wb") as file:
                while file.tell() <= SIZE and (block := reply.read(2**20)):
                    file.write(block)
                    digest.update(block)
                    if progress:
                        progress(min(file.tell() / SIZE, 1))
            if digest.hexdigest() != SHA256:
                raise CosegError("The downloaded weights are incomplete or changed. Try again.")
            draft.replace(folder / FILE)
    except (OSError, HTTPException) as error:
        raise CosegError(
            f"The weights could not be downloaded ({error}). Try again, or save {url} in {folder}."
        ) from error
