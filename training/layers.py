"""The networks' operations on PyTorch, which makes each weight when it is first asked for."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch
from scipy import sparse
from torch.nn import functional

from coseg_addon.engine.layers import Array, Layers, Operator

_DROPOUT = 0.2


class FittedLayers(Layers):
    xp = torch

    def __init__(self, constants: dict[str, np.ndarray], seed: int) -> None:
        super().__init__(constants)
        self.parameters: dict[str, torch.Tensor] = {}
        self._seed = seed

    def load(self, weights: dict[str, np.ndarray]) -> None:
        self.weights = {name: own for name, own in weights.items() if name.startswith("input.")}
        for name in self.parameters.keys() & weights.keys():
            self.parameters[name] = self.array(weights[name].copy()).requires_grad_()

    def save(self, path: Path) -> None:
        np.savez(path, **self.weights, **{n: self.numbers(w) for n, w in self.parameters.items()})

    def slope(self, loss: torch.Tensor) -> torch.Tensor:
        """The gradient of all weights, as one vector."""
        found = torch.autograd.grad(loss, list(self.parameters.values()), materialize_grads=True)
        return torch.cat([each.reshape(-1) for each in found]).nan_to_num_(0, 0, 0)

    def array(self, values: np.ndarray) -> Array:
        return torch.from_numpy(np.ascontiguousarray(values, np.float32))

    def numbers(self, values: Array) -> np.ndarray:
        return values.detach().numpy()

    def weight(self, name: str, first: Callable[[], np.ndarray]) -> Array:
        if name not in self.parameters:
            self.parameters[name] = self.array(first()).requires_grad_()
        return self.parameters[name]

    def times(self, left: Array, right: Array) -> Array:
        return left @ right

    def dense(self, name: str, inputs: Array, width: int, gain: float = 1) -> Array:
        matrix, bias = self._affine(name, inputs.shape[-1], width, gain)
        return functional.linear(inputs, matrix.T, bias)

    def convolution(self, name: str, images: Array, gain: float = 1) -> Array:
        width = images.shape[-1]
        matrix, bias = self._affine(name, 9 * width, width, gain)
        kernel = matrix.reshape(3, 3, width, width).permute(3, 2, 0, 1)
        return functional.conv2d(images.permute(0, 3, 1, 2), kernel, bias, 1, 1).permute(0, 2, 3, 1)

    def _affine(self, name: str, inputs: int, width: int, gain: float) -> tuple[Array, Array]:
        def first() -> np.ndarray:
            random = np.random.default_rng([self._seed, zlib.crc32(name.encode())])
            return random.normal(size=(inputs, width)) * gain / inputs**0.5

        return self.weight(name, first), self.weight(f"{name}.bias", lambda: np.zeros(width))

    def split(self, values: Array, sizes: list[int]) -> list[Array]:
        return list(values.split(sizes))

    def dropout(self, values: Array) -> Array:
        """Of whole columns, so that the patches of one question stay comparable."""
        return values * ((torch.rand(values.shape[-1]) > _DROPOUT) / (1 - _DROPOUT))

    def relu(self, values: Array) -> Array:
        return torch.relu(values)

    def normalised(self, values: Array) -> Array:
        return functional.rms_norm(values, values.shape[-1:], eps=1e-5)

    def softmax(self, scores: Array) -> Array:
        return torch.softmax(scores, -1)

    def falloff(self, spread: Array) -> Array:
        return _Falloff.apply(spread)

    def solve(self, matrix: Array, targets: Array) -> Array:
        return _Solve.apply(matrix, targets)

    def product(self, matrix: sparse.spmatrix) -> Operator:
        transposed = matrix.T
        return lambda values: _Product.apply(values, matrix, transposed)

    def diffusion(self, links: np.ndarray, conductance: Array, leak: np.ndarray) -> Operator:
        solve = super().diffusion(links, conductance.detach().numpy(), leak)
        return lambda sources: _Diffusion.apply(sources, conductance, solve, links)


class _Falloff(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, spread: torch.Tensor) -> torch.Tensor:
        likeness = spread.reciprocal().square_().square_().square_()
        context.save_for_backward(spread, likeness)
        return likeness

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> torch.Tensor:
        spread, likeness = context.saved_tensors
        return (slope * likeness).div_(spread).mul_(-8)


class _Solve(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, matrix: torch.Tensor, targets: torch.Tensor) -> torch.Tensor:
        factor = torch.linalg.cholesky(matrix)
        solution = torch.cholesky_solve(targets, factor)
        context.save_for_backward(factor, solution)
        return solution

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        factor, solution = context.saved_tensors
        adjoint = torch.cholesky_solve(slope, factor)
        return -adjoint @ solution.T, adjoint


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, values: torch.Tensor, matrix: Any, transposed: Any) -> torch.Tensor:
        context.transposed = transposed
        return torch.from_numpy(matrix @ values.detach().numpy())

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[Any, ...]:
        return torch.from_numpy(context.transposed @ slope.numpy()), None, None


class _Diffusion(torch.autograd.Function):
    """The system is symmetric, so its factors also give the adjoint."""

    @staticmethod
    def forward(
        context: Any, sources: torch.Tensor, conductance: torch.Tensor, solve: Operator, links: Any
    ) -> torch.Tensor:
        heat = np.ascontiguousarray(solve(sources.detach().numpy()))
        context.given = solve, links.T, heat
        return torch.from_numpy(heat)

    @staticmethod
    def backward(context: Any, slope: torch.Tensor) -> tuple[Any, ...]:
        solve, (a, b), heat = context.given
        adjoint = np.ascontiguousarray(solve(slope.numpy()))
        along = np.einsum("en,en->e", adjoint[a] - adjoint[b], heat[b] - heat[a])
        return torch.from_numpy(adjoint), torch.from_numpy(along), None, None
