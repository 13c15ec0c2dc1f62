"""sRGB, as Coseg and image files keep colours, and linear light, as Blender's shaders do."""

import numpy as np


def to_linear(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Clips to 0-1, since shaders and float images can hold any number."""
    linear = np.clip(np.nan_to_num(linear), 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_bytes(srgb: np.ndarray) -> np.ndarray:
    return (srgb * 255 + 0.5).astype(np.uint8)
