"""The operations of the fitted networks, on NumPy. Fitting swaps in differentiable ones."""

from collections.abc import Callable, Mapping
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import splu

from .arrays import laplacian, softmax
from .blas import solve_definite, times

Array = Any  # NumPy's or PyTorch's
Operator = Callable[[Array], Array]


class Layers:
    xp: Any = np

    def __init__(self, weights: Mapping[str, np.ndarray]) -> None:
        self.weights = weights

    def array(self, values: np.ndarray) -> Array:
        return np.asarray(values, np.float32)

    def numbers(self, values: Array) -> np.ndarray:
        return values

    def weight(self, name: str, first: Callable[[], np.ndarray]) -> Array:
        """`first` gives the value from which a fit starts."""
        return self.weights[name]

    def times(self, left: Array, right: Array) -> Array:
        return times(self.array(left), self.array(right))

    def dense(self, name: str, inputs: Array, width: int, gain: float = 1) -> Array:
        flat = self.times(inputs.reshape(-1, inputs.shape[-1]), self.weights[name])
        flat += self.weights[f"{name}.bias"]
        return flat.reshape(*inputs.shape[:-1], width)

    def convolution(self, name: str, images: Array, gain: float = 1) -> Array:
        """Over 3 by 3 spots of images (n, rows, columns, width), keeping their size."""
        _, rows, columns, width = images.shape
        padded = np.pad(images, ((0, 0), (1, 1), (1, 1), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(padded, (1, 3, 3, width))
        return self.dense(name, windows.reshape(-1, rows, columns, 9 * width), width)

    def mlp(self, name: str, inputs: Array, hidden: int, width: int, gain: float = 1) -> Array:
        inner = self.relu(self.dense(f"{name}.in", inputs, hidden))
        return self.dense(f"{name}.out", inner, width, gain)

    def join(self, *arrays: Array) -> Array:
        """Side by side along the last axis, with the others broadcast."""
        leads = {tuple(array.shape[:-1]) for array in arrays}
        if len(leads) > 1:
            lead = np.broadcast_shapes(*leads)
            arrays = tuple(self.xp.broadcast_to(a, (*lead, a.shape[-1])) for a in arrays)
        return self.xp.concatenate(arrays, -1)

    def split(self, values: Array, sizes: list[int]) -> list[Array]:
        return np.split(values, np.cumsum(sizes)[:-1])

    def dropout(self, values: Array) -> Array:
        """Only a fit drops anything."""
        return values

    def relu(self, values: Array) -> Array:
        return np.maximum(values, 0)

    def normalised(self, values: Array) -> Array:
        squares = np.einsum("...d,...d->...", values, values)[..., None]
        return values * (squares / values.shape[-1] + 1e-5) ** -0.5

    def softmax(self, scores: Array) -> Array:
        return softmax(scores)

    def falloff(self, spread: Array) -> Array:
        """To the power of -8: near a Gaussian, but its tail still ranks what is far away."""
        for step in (np.reciprocal, np.square, np.square, np.square):
            step(spread, out=spread)
        return spread

    def solve(self, matrix: Array, targets: Array) -> Array:
        """For a positive definite matrix."""
        return solve_definite(matrix, targets)

    def product(self, matrix: sparse.spmatrix) -> Operator:
        return lambda values: matrix @ values

    def diffusion(self, links: np.ndarray, conductance: Array, leak: np.ndarray) -> Operator:
        """Gives the steady heat (P, n) from each column of sources."""
        system = laplacian(links, conductance, leak)
        factors = splu(system, "MMD_AT_PLUS_A", 0, options={"SymmetricMode": True})
        return lambda sources: factors.solve(sources.astype(float)).astype(np.float32)


@cache
def fitted(path: Path) -> Layers:
    with np.load(path) as arrays:
        return Layers(dict(arrays))
