"""Gradient descent on many episodes side by side, in several processes that stay in step."""

import multiprocessing
import time
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch.nn import functional

from coseg_addon.engine.auto.cues import Cues, embedded_columns, gather_cues
from coseg_addon.engine.auto.network import Scores, score
from coseg_addon.engine.auto.scorer import answer_of
from coseg_addon.engine.auto.table import NO_VISION, table_columns, table_rows
from coseg_addon.engine.fields import find_columns

from .corpus import Sample
from .episodes import Episode, Exercise, episode
from .layers import FittedLayers

_PATCHES_PER_STEP = 3600  # in each process; counting patches keeps the processes equally busy
_DECAY = 0.1
_EASY = 0.25  # an exercise with less loss than this is learned from only now and then
_REFERENCES = 448  # half as many as the add-on takes, for speed
_REPORT_STEPS = 200


@dataclass(frozen=True)
class Corpus:
    collections: list[list[Sample]]
    odds: np.ndarray  # of drawing each

    def draw(self, random: np.random.Generator) -> list[Sample]:
        return self.collections[random.choice(len(self.odds), p=self.odds)]


@dataclass(frozen=True)
class Stage:
    corpus: Corpus
    steps: int
    rate: float
    episodes: int  # open in each process; with few, a shape returns soon and is known by heart
    start: Path | None = None  # weights to go on from


def fit(stage: Stage, jobs: int, seed: int, out: Path) -> None:
    """Writes the weights to `out`, also along the way."""
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    torch.manual_seed(seed)
    net = FittedLayers(_input_scaling(stage.corpus, np.random.default_rng(seed)), seed)
    # The first exercise makes the weights.
    next(_practice(net, stage, np.random.default_rng(seed), defaultdict(list)))
    if stage.start:
        net.load(dict(np.load(stage.start)))
    size = sum(weight.numel() for weight in net.parameters.values())
    slopes = torch.zeros(jobs, size).share_memory_()
    forking = multiprocessing.get_context("fork")
    barrier = forking.Barrier(jobs, timeout=120)
    shared = (net, stage, seed, slopes, barrier, out)
    helpers = [
        forking.Process(target=_work, args=(i, *shared), daemon=True) for i in range(1, jobs)
    ]
    for helper in helpers:
        helper.start()
    _work(0, *shared)
    for helper in helpers:
        helper.join()


def _work(
    rank: int,
    net: FittedLayers,
    stage: Stage,
    seed: int,
    slopes: torch.Tensor,
    barrier: Any,
    out: Path,
) -> None:
    steps = stage.steps
    weights = list(net.parameters.values())
    matrices = [w for name, w in net.parameters.items() if w.dim() == 2 and min(w.shape) >= 8]
    others = [w for w in weights if not any(w is matrix for matrix in matrices)]
    optimisers = [
        torch.optim.Muon(matrices, stage.rate, _DECAY, 0.9, adjust_lr_fn="match_rms_adamw"),
        torch.optim.AdamW(others, stage.rate, (0.9, 0.98), weight_decay=0),
    ]
    record: dict[str, list[float]] = defaultdict(list)
    random = np.random.default_rng([seed, rank])
    practice = _practice(net, stage, random, record)
    start, patches, usual = time.monotonic(), 0.0, 8.0
    for step in range(1, steps + 1):
        slopes[rank] = 0
        while patches < step * _PATCHES_PER_STEP:
            loss, count = next(practice)
            chance = np.clip(loss.item() / _EASY, 0.2, 1)
            learns = random.random() < chance
            patches += count * (1 if learns else 0.5)
            if learns:
                found = torch.autograd.grad(loss / chance, weights, materialize_grads=True)
                slope = torch.cat([each.reshape(-1) for each in found]).nan_to_num_(0, 0, 0)
                # Clipped one by one, so that an impossible exercise cannot outweigh the others.
                size = float(slope.norm())
                slopes[rank] += slope / max(size / (3 * usual), 1)
                usual += 0.01 * (min(size, 3 * usual) - usual)
        barrier.wait()
        total = slopes.sum(0).split([weight.numel() for weight in weights])
        barrier.wait()
        for weight, slope in zip(weights, total, strict=True):
            weight.grad = slope.view_as(weight)
        for optimiser in optimisers:
            pace = min(step / 100, 1, 1.25 * (1.01 - step / steps))
            optimiser.param_groups[0]["lr"] = stage.rate * pace
            optimiser.step()
        if rank == 0 and (step % _REPORT_STEPS == 0 or step == steps):
            figures = "  ".join(
                f"{name} {100 * np.mean(v):.0f}" for name, v in sorted(record.items())
            )
            print(f"{step} ({time.monotonic() - start:.0f} s)  {figures}", flush=True)
            record.clear()
            fitted = {name: weight.detach().numpy() for name, weight in net.parameters.items()}
            np.savez(out, **net.weights, **fitted)


def _practice(
    net: FittedLayers, stage: Stage, random: np.random.Generator, record: dict[str, list[float]]
) -> Iterator[tuple[torch.Tensor, int]]:
    """The loss and the number of patches of one exercise after another."""
    waiting: list[tuple[Episode[None], Exercise]] = []
    while True:
        for _ in range(min(stage.episodes - len(waiting), 8)):
            fresh = episode(stage.corpus.draw(random), stage.corpus.draw(random)[0], random)
            if exercise := next(fresh, None):
                waiting.append((fresh, exercise))
        running, exercise = waiting.pop(random.integers(len(waiting)))
        cues = gather_cues(exercise.question, _REFERENCES)
        scores = score(net, cues)
        yield _loss(exercise, cues, scores, record), len(cues.shares)
        plain = (each.detach().numpy() for each in (scores.confidence, scores.background))
        found = Scores([scores.rounds[-1].detach().numpy()], *plain)
        try:
            waiting.append((running, running.send(answer_of(exercise.question, cues, found))))
        except StopIteration:
            continue


def _loss(
    exercise: Exercise, cues: Cues, scores: Scores, record: dict[str, list[float]]
) -> torch.Tensor:
    """Cross-entropy, with small parts counted up, and IoU; then confidence and background."""
    truth = torch.from_numpy(exercise.truth[:, cues.parts].astype(np.float32))
    shares = torch.from_numpy(cues.shares)
    areas = shares @ truth
    counted = shares[:, None] * truth * (areas + 2e-3) ** -0.4
    if exercise.was_right is not None:  # spoiling what was right annoys more than what stays wrong
        counted = counted * torch.from_numpy(
            1 + exercise.was_right[:, None].astype(np.float32) ** 4
        )
    logs = torch.log_softmax(torch.stack(scores.rounds), -1)
    entropies = -(logs * counted).sum((1, 2)) / (counted.sum() + 1e-9)
    present = areas > 2e-4

    def iou(chances: torch.Tensor) -> torch.Tensor:
        shared = shares @ (chances * truth)
        return (shared / (areas + shares @ chances - shared + 1e-6)) @ (
            present / (present.sum() + 1e-9)
        )

    best = functional.one_hot(logs[-1].argmax(1), len(areas)).float()
    right = (best * truth).sum(1).clamp(0, 1)
    # Less what even a perfect answer costs, so that the loss says how much is left to learn.
    entropies = entropies + (torch.log(truth + 1e-9) * counted).sum() / (counted.sum() + 1e-9)
    loss = entropies[-1] + 0.1 * entropies[:-1].sum() + present.any() * 1.0 - iou(logs[-1].exp())
    loss += 0.3 * functional.binary_cross_entropy_with_logits(
        scores.confidence, right, shares, reduction="sum"
    )
    if exercise.question.undecided:
        leaves = torch.tensor(float(exercise.leaves_background))
        loss += functional.binary_cross_entropy_with_logits(scores.background, leaves)
        record["background"].append(float((scores.background > 0) == leaves))
    elif exercise.task[-1] in "!+" or exercise.task == "alone":
        record[exercise.task].append(float(iou(best)))
        record["overconfidence"].append(
            float(shares @ (scores.confidence.detach().sigmoid() - right))
        )
    return loss


def _input_scaling(corpus: Corpus, random: np.random.Generator) -> dict[str, np.ndarray]:
    names = embedded_columns()
    shapes = (corpus.draw(random)[0].shape for _ in range(400))
    rows = np.vstack([table_rows(shape, None, NO_VISION)[::5] for shape in shapes])
    rows = rows[:, find_columns(names, table_columns(False))]
    return {"input.columns": names, "input.mean": rows.mean(0), "input.scale": rows.std(0) + 0.02}
