"""Matrix products and Cholesky factors by SciPy's BLAS, since Blender's NumPy may have none.

SciPy's Python wrappers hold the GIL, so threads would take turns. Its interface for compiled code,
called through ctypes, does not.
"""

import ctypes
from collections.abc import Callable
from functools import cache

import numpy as np
from scipy import LowLevelCallable
from scipy.linalg import cython_blas, cython_lapack

_address_in = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


def times(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Of two matrices, or of two stacks of them."""
    if left.ndim > 2:
        return np.stack([times(*pair) for pair in zip(left, right, strict=True)])
    (rows, inner), (others, columns) = left.shape, right.shape
    if inner != others or not (left.size and right.size):
        return left @ right
    kind = np.float32 if np.result_type(left, right, np.float32) == np.float32 else np.float64
    product, factors = np.empty((rows, columns), kind), np.array([1, 0], kind)
    # BLAS reads columns, so it gets the transposed product, and is told what lies the other way.
    (flip_a, a, step_a), (flip_b, b, step_b) = _operand(right, kind), _operand(left, kind)
    _call(
        "sgemm" if kind is np.float32 else "dgemm",
        *(flip_a, flip_b, columns, rows, inner),
        *(factors, a, step_a, b, step_b, factors[1:], product, columns),
    )
    return product


def solve_definite(matrix: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """In single precision, for a symmetric positive definite matrix (n, n) and targets (n, m)."""
    factor, found = np.array(matrix, np.float32), np.array(targets, np.float32, order="F")
    count, failed = len(targets), np.zeros(1, np.intc)
    if factor.shape == (count, count):
        _call("sposv", b"L", count, found.shape[1], factor, count, found, count, failed)
        if not failed[0]:
            return found
    raise np.linalg.LinAlgError("the matrix is not positive definite")


def _operand(matrix: np.ndarray, kind: type) -> tuple[bytes, np.ndarray, int]:
    if matrix.flags.f_contiguous:
        return b"T", np.ascontiguousarray(matrix.T, kind), len(matrix)
    return b"N", np.ascontiguousarray(matrix, kind), matrix.shape[1]


def _call(name: str, *arguments: bytes | int | np.ndarray) -> None:
    _routine(name)(*map(_by_reference, arguments))


def _by_reference(value: bytes | int | np.ndarray) -> object:
    if isinstance(value, np.ndarray):
        return ctypes.c_void_p(value.ctypes.data)
    return value if isinstance(value, bytes) else ctypes.byref(ctypes.c_int(value))


@cache
def _routine(name: str) -> Callable[..., None]:
    found = LowLevelCallable.from_cython(cython_blas if "gemm" in name else cython_lapack, name)
    return ctypes.CFUNCTYPE(None)(_address_in(found.function, found.signature.encode()))
