"""Fit what reads motifs, from views and from image features, on generated print."""

import pickle
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import torch
from scipy.spatial.transform import Rotation
from torch.nn import functional

from coseg_addon.engine.features.fields import MOTIFS
from coseg_addon.engine.features.motifs import read
from coseg_addon.engine.features.views import BLOCK, flat_views
from coseg_addon.engine.features.vision import probe
from coseg_addon.engine.geometry.surface import clean_surface

from .corpus import Sample
from .descent import descend
from .generated.figures import animal, person
from .generated.kind import Kind
from .generated.machines import machine
from .layers import FittedLayers
from .printing.packages import package
from .variants import repainted

_CROP, _CROPS = 64, 6  # blocks along a side; crops for each step in each process
_PROBE_STEPS, _PROBE_PATCHES = 1500, 512
_WORTH = torch.tensor([0.6, 0.8, 0.8, 1, 1.5, 1.5, 2.5])  # of a block of each motif
Picture = tuple[np.ndarray, np.ndarray, np.ndarray]  # a view's pixels, facing, and (R, C, 2) truth


def fit_reader(shapes: int, steps: int, seed: int, jobs: int, cache: Path, out: Path) -> None:
    stored = cache / f"views-{seed}-{shapes}.pickle"
    if not stored.exists():
        cache.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(jobs) as pool:
            found = pool.map(
                _pictures, np.random.default_rng(seed).integers(2**31, size=shapes).tolist()
            )
            stored.write_bytes(pickle.dumps([picture for own in found for picture in own]))
    pictures = pickle.loads(stored.read_bytes())
    # Views that are mostly print, and seen from the front, teach the most.
    odds = np.array(
        [(facing * (0.25 + (truth[..., 0] > 0))).sum() for _, facing, truth in pictures], float
    )
    net = FittedLayers({}, seed)

    def slopes(random: np.random.Generator) -> Iterator[tuple[torch.Tensor, dict[str, float]]]:
        while True:
            chosen = random.choice(len(odds), _CROPS, p=odds / odds.sum())
            crops = [_cropped(pictures[i], random) for i in chosen]
            loss = _loss(net, *map(np.stack, zip(*crops, strict=True)))
            yield net.slope(loss), {"loss": loss.item()}

    descend(net, slopes, steps, 4e-3, seed, jobs, out)


def fit_probe(collections: list[list[Sample]], seed: int, out: Path) -> None:
    """The layer that reads motifs from image features, on the printed shapes that have those."""
    pairs = [
        (own.shape.features["vision"], own.motifs)
        for samples in collections
        for own in samples
        if own.printed and "vision" in own.shape.features
    ]
    features, truth = (np.vstack(column) for column in zip(*pairs, strict=True))
    net = FittedLayers({}, seed)

    def slopes(random: np.random.Generator) -> Iterator[tuple[torch.Tensor, dict[str, float]]]:
        while True:
            chosen = random.integers(len(truth), size=_PROBE_PATCHES)
            logits, true = probe(net, features[chosen]), torch.from_numpy(truth[chosen])
            which = functional.cross_entropy(logits[:, :-1], true[:, :-1], _WORTH)
            loss = which + functional.binary_cross_entropy_with_logits(
                logits[:, -1], true[:, -1].clamp(0), (true[:, -1] >= 0).float()
            )
            yield net.slope(loss), {"loss": loss.item()}

    descend(net, slopes, _PROBE_STEPS, 4e-3, seed, 1, out)


def _pictures(seed: int) -> list[Picture]:
    kind = Kind(seed)
    if kind.usual("printed") < 0.88:
        mesh = (model := package(kind)).mesh
    else:
        mesh = (model := repainted(kind, (person, animal, machine)[seed % 3](kind), True)).mesh
    assert mesh.texture is not None and model.texels is not None
    tilt = kind.random.normal(size=3) * kind.random.choice([0.01, 0.01, 0.08, 0.5])
    pictures = []
    for view in flat_views(
        mesh.texture, clean_surface(mesh), Rotation.from_rotvec(tilt).as_matrix()
    ):
        truth = np.full((view.facing.size, 2), -1, np.int8)
        columns, rows = (view.uv.clip(0, 0.9999) * model.texels.shape[:0:-1]).astype(int).T
        truth[view.hit] = model.texels[1:, rows, columns].T
        pictures.append((view.pixels, view.facing, truth.reshape(*view.facing.shape, 2)))
    return pictures


def _cropped(picture: Picture, random: np.random.Generator) -> Picture:
    """Turned, mirrored and recoloured at random."""
    starts = [random.integers(min(n - _CROP, 0), max(n - _CROP, 0) + 1) for n in picture[1].shape]
    window = tuple(slice(max(start, 0), start + _CROP) for start in starts)
    crops = []
    for image, beside in zip(picture, (128, 0, -1), strict=True):
        part, crop = image[window], np.full((_CROP, _CROP, *image.shape[2:]), beside, image.dtype)
        top, left = (max(-start, 0) for start in starts)
        crop[top : top + part.shape[0], left : left + part.shape[1]] = part
        crops.append(crop)
    pixels, facing, truth = crops
    pixels = pixels.reshape(_CROP, _CROP, BLOCK, BLOCK, 3)
    for axis in np.flatnonzero(random.random(2) < 0.5):
        pixels = np.flip(pixels, (axis, axis + 2))
        facing = np.flip(facing, axis)
        truth = np.flip(truth, axis)
    if random.random() < 0.5:
        pixels, facing, truth = pixels.transpose(1, 0, 3, 2, 4), facing.T, truth.swapaxes(0, 1)
    mixing = np.eye(3)[random.permutation(3) if random.random() < 0.5 else range(3)]
    grey = random.uniform(-0.15, 0.3)
    mixing = ((1 - grey) * mixing + grey / 3) * random.uniform(0.7, 1.2)
    pixels = (pixels.reshape(-1, 3) @ mixing.astype(np.float32)).reshape(_CROP, _CROP, -1)
    pixels = (pixels + np.float32(random.uniform(-10, 20))).clip(0, 255)
    pixels[facing == 0] = 128
    return pixels, facing, truth


def _loss(
    net: FittedLayers, pixels: np.ndarray, facing: np.ndarray, truth: np.ndarray
) -> torch.Tensor:
    logits = read(net, pixels, facing).reshape(facing.size, -1)
    kinds, labels = torch.from_numpy(truth.reshape(-1, 2).astype(np.int64)).T
    weights = torch.from_numpy(facing.ravel())
    which = functional.cross_entropy(
        logits[:, : len(MOTIFS)], kinds, _WORTH, ignore_index=-1, reduction="none"
    )
    within = functional.binary_cross_entropy_with_logits(
        logits[:, -1], labels.float(), reduction="none"
    )
    return (which + 0.7 * within * (labels >= 0)) @ weights / (weights.sum() + 1)
