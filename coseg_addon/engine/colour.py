"""sRGB, as files keep colours; linear light, as shaders do; and Lab, as the eye judges them."""

import numpy as np

_SRGB_TO_XYZ = np.array(
    [[0.412453, 0.357580, 0.180423], [0.212671, 0.715160, 0.072169], [0.019334, 0.119193, 0.950227]]
)
_TO_WHITE_RELATIVE = (_SRGB_TO_XYZ / _SRGB_TO_XYZ.sum(axis=1, keepdims=True)).T.astype(np.float32)
_TO_LAB = np.array([[0, 500, 0], [116, -500, 200], [0, 0, -200]], np.float32)


def to_linear(srgb: np.ndarray) -> np.ndarray:
    return np.where(srgb <= 0.04045, srgb / 12.92, ((srgb + 0.055) / 1.055) ** 2.4)


def to_srgb(linear: np.ndarray) -> np.ndarray:
    """Clips to 0-1, since shaders and float images can hold any number."""
    linear = np.clip(np.nan_to_num(linear), 0, 1)
    return np.where(linear <= 0.0031308, linear * 12.92, 1.055 * linear ** (1 / 2.4) - 0.055)


def to_bytes(srgb: np.ndarray) -> np.ndarray:
    return (srgb * 255 + 0.5).astype(np.uint8)


def to_lab(srgb: np.ndarray) -> np.ndarray:
    """From sRGB (…, 3) in 0 to 1. Single precision, and no import of scikit-image's 0.3 s."""
    srgb = np.clip(srgb, 0, 1, dtype=np.float32)
    xyz = to_linear(srgb) @ _TO_WHITE_RELATIVE
    curved = np.where(xyz > 0.008856, np.cbrt(xyz), 7.787 * xyz + 16 / 116)
    return curved @ _TO_LAB - np.array([16, 0, 0], np.float32)
