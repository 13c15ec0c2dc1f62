"""Gradient descent in several processes that stay in step."""

import multiprocessing
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch

from .layers import FittedLayers

# One process's gradient for each step, with figures to report.
Slopes = Callable[[np.random.Generator], Iterator[tuple[torch.Tensor, dict[str, float]]]]
Weights = dict[str, np.ndarray]
_DECAY = 0.1
_REPORT_STEPS = 200


def descend(
    net: FittedLayers,
    slopes: Slopes,
    steps: int,
    rate: float,
    seed: int,
    jobs: int,
    out: Path,
    start: Path | None = None,
) -> list[Weights]:
    """Writes the weights to `out` at each report, and gives all of those.

    `start` holds weights to go on from.
    """
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    next(slopes(np.random.default_rng(seed)))  # this makes the weights
    if start:
        net.load(dict(np.load(start)))
    weights = list(net.parameters.values())
    sizes = [weight.numel() for weight in weights]
    shared = torch.zeros(jobs, sum(sizes)).share_memory_()
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(jobs, timeout=300)
    written: list[Weights] = []

    def work(rank: int) -> None:
        matrices = [w for w in weights if w.dim() == 2 and min(w.shape) >= 8]
        others = [w for w in weights if not any(w is matrix for matrix in matrices)]
        optimisers = [
            torch.optim.Muon(matrices, rate, _DECAY, 0.9, adjust_lr_fn="match_rms_adamw"),
            torch.optim.AdamW(others, rate, (0.9, 0.98), weight_decay=0),
        ]
        began, record = time.monotonic(), defaultdict(list)
        own = slopes(np.random.default_rng([seed, rank]))
        for step in range(1, steps + 1):
            shared[rank], figures = next(own)
            barrier.wait()
            total = shared.sum(0).split(sizes)
            barrier.wait()
            for weight, slope in zip(weights, total, strict=True):
                weight.grad = slope.view_as(weight)
            for optimiser in optimisers:
                pace = min(step / 100, 1, 1.25 * (1.01 - step / steps))
                optimiser.param_groups[0]["lr"] = rate * pace
                # Muon works in bfloat16, which many processors only emulate.
                with patch.object(torch.Tensor, "bfloat16", torch.Tensor.clone):
                    optimiser.step()
            for name, value in figures.items():
                record[name].append(value)
            if rank == 0 and (step % _REPORT_STEPS == 0 or step == steps):
                means = "  ".join(f"{n} {100 * np.mean(v):.0f}" for n, v in sorted(record.items()))
                print(f"{step} ({time.monotonic() - began:.0f} s)  {means}", flush=True)
                record.clear()
                net.save(out)
                written.append(dict(np.load(out)))

    helpers = [forking.Process(target=work, args=(i,), daemon=True) for i in range(1, jobs)]
    for helper in helpers:
        helper.start()
    work(0)
    for helper in helpers:
        helper.join()
    return written
