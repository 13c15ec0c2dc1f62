"""DINOv2-small (Oquab et al. 2023), forward only, in NumPy."""

import json
from functools import lru_cache
from pathlib import Path

import numpy as np

from ... import weights
from ...errors import CosegError
from ..blas import times

TOKEN = 14  # pixels along a token's side
WIDTH, HEADS, DEPTH = 384, 6, 12
_MEAN = np.array([0.485, 0.456, 0.406], np.float32)
_DEVIATION = np.array([0.229, 0.224, 0.225], np.float32)

Tensors = dict[str, np.ndarray]


@lru_cache(maxsize=1)
def load_tensors(folder: Path) -> Tensors:
    """Map the safetensors file, so that all worker processes share one copy in memory."""
    if not weights.present(folder):
        raise CosegError(
            f"the image weights are not in {folder}. Download them, or save {weights.URL} there."
        )
    data = np.asarray(np.memmap(folder / weights.FILE, np.uint8, "r"))
    start = 8 + int(data[:8].view("<u8")[0])
    try:
        return {
            name: np.require(
                data[start:][slice(*entry["data_offsets"])].view("<f4").reshape(entry["shape"]),
                requirements="A",
            )
            for name, entry in json.loads(data[8:start].tobytes()).items()
            if name != "__metadata__"
        }
    except (ValueError, KeyError) as error:
        raise CosegError(f"{folder / weights.FILE} is damaged. Download it again.") from error


def encode(tensors: Tensors, image: np.ndarray) -> np.ndarray:
    """Tokens (rows, columns, WIDTH) of an sRGB image (rows * TOKEN, columns * TOKEN, 3)."""
    rows, columns = image.shape[0] // TOKEN, image.shape[1] // TOKEN
    tiles = ((image - _MEAN) / _DEVIATION).astype(np.float32)
    tiles = tiles.reshape(rows, TOKEN, columns, TOKEN, 3).transpose(0, 2, 4, 1, 3)
    tokens = _linear(
        tensors, "embeddings.patch_embeddings.projection", tiles.reshape(rows * columns, -1)
    )
    tokens = np.vstack([tensors["embeddings.cls_token"][0], tokens])
    tokens += _positions(tensors["embeddings.position_embeddings"][0], rows, columns)
    for index in range(DEPTH):
        layer = f"encoder.layer.{index}"
        attended = _attention(
            tensors, f"{layer}.attention", _normalise(tensors, f"{layer}.norm1", tokens)
        )
        tokens += attended * tensors[f"{layer}.layer_scale1.lambda1"]
        hidden = _linear(tensors, f"{layer}.mlp.fc1", _normalise(tensors, f"{layer}.norm2", tokens))
        tokens += (
            _linear(tensors, f"{layer}.mlp.fc2", _gelu(hidden))
            * tensors[f"{layer}.layer_scale2.lambda1"]
        )
    return _normalise(tensors, "layernorm", tokens)[1:].reshape(rows, columns, WIDTH)


def _linear(tensors: Tensors, name: str, tokens: np.ndarray) -> np.ndarray:
    matrix = tensors[f"{name}.weight"]
    result = times(tokens, matrix.reshape(len(matrix), -1).T)
    result += tensors[f"{name}.bias"]
    return result


def _normalise(tensors: Tensors, name: str, tokens: np.ndarray) -> np.ndarray:
    result = tokens - tokens.mean(axis=1, keepdims=True)
    result /= np.sqrt(np.einsum("nd,nd->n", result, result) / WIDTH + 1e-6)[:, None]
    result *= tensors[f"{name}.weight"]
    result += tensors[f"{name}.bias"]
    return result


def _attention(tensors: Tensors, name: str, tokens: np.ndarray) -> np.ndarray:
    query, key, value = (
        _linear(tensors, f"{name}.attention.{role}", tokens)
        .reshape(len(tokens), HEADS, -1)
        .swapaxes(0, 1)
        for role in ("query", "key", "value")
    )
    scores = times(query * (WIDTH // HEADS) ** -0.5, key.swapaxes(1, 2))
    scores -= scores.max(axis=2, keepdims=True)
    np.exp(np.maximum(scores, -40, out=scores), out=scores)  # subnormal numbers are slow
    mixed = times(scores, value) / scores.sum(axis=2, keepdims=True)
    return _linear(tensors, f"{name}.output.dense", mixed.swapaxes(0, 1).reshape(-1, WIDTH))


def _gelu(values: np.ndarray) -> np.ndarray:
    """By tanh, which is within 0.0005 of the error function and many times faster."""
    gate = values * values
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate


def _positions(table: np.ndarray, rows: int, columns: int) -> np.ndarray:
    """The learned square grid of positions, resampled to this image."""
    side = int(np.sqrt(len(table)))
    grid = times(_bicubic(side, rows), table[1:].reshape(side, -1)).reshape(rows, side, WIDTH)
    across = _bicubic(side, columns)
    return np.vstack([table[0], *(times(across, row) for row in grid)])


def _bicubic(old: int, new: int) -> np.ndarray:
    """The resampling matrix (new, old) of Keys' kernel with a = -0.75, as in training."""
    places = (np.arange(new)[:, None] + 0.5) * old / new - 0.5
    taps = np.floor(places) + np.arange(-1, 3)
    gap = np.abs(taps - places)
    kernel = np.where(gap < 1, (1.25 * gap - 2.25) * gap**2 + 1, -0.75 * (gap - 1) * (gap - 2) ** 2)
    sources = np.eye(old)[np.clip(taps, 0, old - 1).astype(int)]
    return np.einsum("nt,nto->no", kernel, sources).astype(np.float32)
