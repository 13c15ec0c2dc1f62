"""Curvature and principal components of geodesic neighbourhoods, from summed moments."""

import numpy as np

from ..arrays import tangents, unit
from ..blas import times
from ..geometry.patches import Patches

CURVATURE_RADII = (0.0, 0.12, 0.25, 0.5)  # 0 is the patch alone
PCA_RADII = (0.12, 0.25, 0.5, 1.0)


def curvature_and_pca(patches: Patches) -> dict[str, np.ndarray]:
    curvature, pca = [], []
    for radius in sorted({*CURVATURE_RADII, *PCA_RADII}):
        normal, positions, turning, normals = _covariances(patches, radius)
        if radius in CURVATURE_RADII:
            normal = unit(normal + 0.3 * patches.normals)
            high, low = np.arcsinh(principal_curvatures(normal, positions, turning) / 2).T
            curvature += [high, low, high + low, high - low, high * low, np.abs(low)]
        if radius in PCA_RADII:
            small, middle, large = np.sqrt(np.abs(np.linalg.eigvalsh(positions)) + 1e-12).T
            pca += [small / radius, middle / radius, large / radius, small / large, middle / large]
            pca += list(np.sqrt(np.abs(np.linalg.eigvalsh(normals))).T)
    return {"curvature": np.transpose(curvature), "pca": np.transpose(pca)}


def principal_curvatures(
    normals: np.ndarray, positions: np.ndarray, turning: np.ndarray
) -> np.ndarray:
    """(P, 2), larger first, positive where convex: how the normal turns with the position.

    `positions` (P, 3, 3) is the covariance of position, `turning` that of position with normal.
    """
    plane = np.stack(tangents(normals), axis=1)
    positions, turning = (
        plane @ matrix @ plane.transpose(0, 2, 1) for matrix in (positions, turning)
    )
    ridge = 1e-3 * np.trace(positions, axis1=1, axis2=2) + 1e-7
    (a, b), (c, d) = np.linalg.solve(positions + ridge[:, None, None] * np.eye(2), turning).T
    gap = np.hypot(a - d, b + c)
    return np.stack([a + d + gap, a + d - gap], axis=1) / 2


def _covariances(
    patches: Patches, radius: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The mean normal, and covariances of position, position with normal, and normal."""
    moments = patches.moments
    if radius:
        weights = np.clip(1.5 - patches.geodesics / radius, 0, 1)
        (rows, columns), moments = np.triu_indices(7), np.empty_like(moments)
        halves = times(weights, patches.moments[:, rows, columns])
        moments[:, rows, columns] = moments[:, columns, rows] = halves
    moments = moments / moments[:, :1, :1]
    covariance = moments - moments[:, 0, :, None] * moments[:, 0, None, :]
    return moments[:, 0, 4:], covariance[:, 1:4, 1:4], covariance[:, 1:4, 4:], covariance[:, 4:, 4:]
