"""Compare the NumPy network with the reference implementation of DINOv2.

uv run --with torch --with transformers benchmarks/vision_reference.py
"""

import argparse
import sys
from pathlib import Path

import numpy as np
import torch
from transformers import Dinov2Model
from transformers.image_utils import IMAGENET_DEFAULT_MEAN, IMAGENET_DEFAULT_STD

from coseg_addon import weights
from coseg_addon.engine.features.dinov2 import TOKEN, encode, load_tensors

TOLERANCE = 0.05  # tokens have a deviation near 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", type=Path, help="keep the smallest case, for the test suite")
    save = parser.parse_args().save
    folder = weights.default_folder()
    if not weights.present(folder):
        weights.download(folder, weights.URL)
    reference = Dinov2Model.from_pretrained("facebook/dinov2-small").eval()
    random, worst = np.random.default_rng(0), 0.0
    for rows, columns in ((16, 16), (24, 12), (3, 4)):
        blocks = random.integers(256, size=(2 * rows, 2 * columns, 3), dtype=np.uint8)
        image = blocks.repeat(TOKEN // 2, axis=0).repeat(TOKEN // 2, axis=1)
        pixels = (image / 255 - IMAGENET_DEFAULT_MEAN) / IMAGENET_DEFAULT_STD
        with torch.no_grad():
            states = reference(
                torch.tensor(pixels).float().permute(2, 0, 1)[None]
            ).last_hidden_state
        tokens = states[0, 1:].numpy().reshape(rows, columns, -1)
        error = float(np.abs(encode(load_tensors(folder), image / 255) - tokens).max())
        print(f"{rows} x {columns} tokens: largest difference {error:.4f}")
        worst = max(worst, error)
    if save:
        np.savez_compressed(save, image=image, tokens=tokens)
    sys.exit(worst > TOLERANCE)


if __name__ == "__main__":
    main()
