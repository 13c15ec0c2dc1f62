"""The pixels of the user's images."""

import io
from contextlib import suppress
from pathlib import Path

import bpy
import numpy as np

from ...engine.colour import to_bytes, to_srgb
from ...errors import CosegError
from ..temporary import temporary_data

MAX_IMAGE_SIDE = 16384
_LARGEST_READ = 4096**2  # Blender hands pixels over as floats, 16 bytes each
_LINEAR_SPACES = ("Non-Color", "Linear Rec.709")


def image_file(image: bpy.types.Image) -> Path:
    """As Blender finds it: a backslash separates folders on every system."""
    return Path(bpy.path.native_pathsep(bpy.path.abspath(image.filepath, library=image.library)))


def is_missing(image: bpy.types.Image) -> bool:
    """Also true of a file that Blender cannot decode. Asking loads the image."""
    return not all(image.size)


def check_size(image: bpy.types.Image) -> None:
    width, height = _size_in_header(image) or image.size
    if max(width, height) > MAX_IMAGE_SIDE:
        raise CosegError(
            f"its image {image.name!r} is {width} x {height} pixels and the limit is "
            f"{MAX_IMAGE_SIDE} a side. Scale the image down."
        )


def _size_in_header(image: bpy.types.Image) -> tuple[int, int] | None:
    """Blender tells the size only after decoding, and a small PNG can decode to gigabytes."""
    from PIL.JpegImagePlugin import JpegImageFile
    from PIL.PngImagePlugin import PngImageFile

    if image.has_data:
        return None
    for reader in (PngImageFile, JpegImageFile):
        file = io.BytesIO(image.packed_file.data) if image.packed_file else image_file(image)
        with suppress(OSError, SyntaxError, ValueError), reader(file) as header:
            return header.size
    return None


def release(images: list[bpy.types.Image]) -> None:
    """Free decoded pixels, or a batch over a large file would hold them all.

    With a window open they are left, since the viewport needs them too.
    """
    for image in images:
        if bpy.app.background and not image.is_dirty:
            image.buffers_free()


def can_read(image: bpy.types.Image) -> bool:
    """Whether `read_pixels` gives the colours that a render would."""
    known_space = image.colorspace_settings.name in ("sRGB", *_LINEAR_SPACES)
    return image.source in ("FILE", "GENERATED") and (known_space or image.is_float)


def reduced_size(image: bpy.types.Image, longest: int) -> tuple[int, int]:
    """Width and height, halved until neither is above `longest`."""
    width, height = image.size
    while max(width, height) > longest:
        width, height = (width + 1) // 2, (height + 1) // 2
    return width, height


def float_pixels(image: bpy.types.Image) -> np.ndarray:
    """(H, W, channels), as Blender holds them."""
    pixels = np.empty((image.size[1], image.size[0], image.channels), np.float32)
    image.pixels.foreach_get(pixels.ravel())
    return pixels


def read_pixels(image: bpy.types.Image, longest: int) -> np.ndarray:
    """sRGB bytes (H, W, 3) at `reduced_size`. Row 0 is v = 0."""
    width, height = reduced_size(image, longest)
    with temporary_data() as keep:
        large = image.size[0] * image.size[1] > _LARGEST_READ
        if large and width < image.size[0] and not image.is_dirty:  # a copy loses unsaved paint
            image = keep(image.copy())
            image.scale(width, height)
        pixels = float_pixels(image)
        linear = image.is_float or image.colorspace_settings.name in _LINEAR_SPACES
    halvings = round(np.log2(max(pixels.shape[:2]) / max(height, width)))
    # Alpha goes last, since arithmetic on a slice of the channels is slow.
    channels = [0, 1, 2] if pixels.shape[2] >= 3 else [0, 0, 0]

    def reduced(rows: np.ndarray) -> np.ndarray:
        for _ in range(halvings):
            rows = _halve(_halve(rows).swapaxes(0, 1)).swapaxes(0, 1)
        return to_bytes(to_srgb(rows) if linear else rows).take(channels, axis=2)

    step = 32 << halvings  # rows at a time, which stay in the cache
    return np.concatenate([reduced(pixels[at : at + step]) for at in range(0, len(pixels), step)])


def _halve(rows: np.ndarray) -> np.ndarray:
    halved = rows[::2].copy(order="K")
    pairs = halved[: len(rows) // 2]
    pairs += rows[1::2]
    pairs /= 2
    return halved


def sample(pixels: np.ndarray, uv: np.ndarray, extension: str, smooth: bool) -> np.ndarray:
    """sRGB (n, 3) in 0-1 at (n, 2), as an Image Texture node reads it."""
    height, width, _ = pixels.shape
    flat = pixels.reshape(-1, 3)

    def texels(columns: np.ndarray, rows: np.ndarray) -> np.ndarray:
        index = _wrap(rows, height, extension) * width + _wrap(columns, width, extension)
        return flat.take(index, axis=0).astype(np.float32)

    place = uv.T * np.array([[width], [height]], np.float32) - (0.5 if smooth else 0)
    floor = np.floor(place).clip(-1e9, 1e9)
    x, y = floor.astype(np.intp)
    colour = texels(x, y)
    if smooth:
        across, up = (place - floor).clip(0, 1)[:, :, None]
        above = texels(x, y + 1)
        colour += across * (texels(x + 1, y) - colour)
        above += across * (texels(x + 1, y + 1) - above)
        colour += up * (above - colour)
    if extension == "CLIP":
        colour[(np.abs(uv - 0.5) > 0.5001).any(axis=1)] = 0
    return colour / 255


def _wrap(index: np.ndarray, size: int, extension: str) -> np.ndarray:
    if extension == "REPEAT":
        return index % size
    if extension == "MIRROR":
        folded = index % (2 * size)
        return np.minimum(folded, 2 * size - 1 - folded)
    return index.clip(0, size - 1)
