"""Fit the scorer, on many episodes side by side."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from coseg_addon.engine.auto.cues import Cues, embedded_columns, gather_cues
from coseg_addon.engine.auto.network import Scores, score
from coseg_addon.engine.auto.scorer import answer_of
from coseg_addon.engine.auto.table import NO_VISION, table_columns, table_rows
from coseg_addon.engine.features.fields import find_columns

from .corpus import Sample
from .descent import Weights, descend
from .episodes import Episode, Exercise, episode
from .layers import FittedLayers

_PATCHES_PER_STEP = 3600  # in each process; counting patches keeps the processes equally busy
_EASY = 0.25  # an exercise with less loss than this is learned from only now and then
_REFERENCES = 448  # half as many as the add-on takes, for speed
_EPISODES = 300  # open in each process; with few, a shape returns soon and is known by heart
_PLACE_GAIN = 1.3  # as fitted, form can just outweigh place, and a padded back becomes a seat


@dataclass(frozen=True)
class Corpus:
    collections: list[list[Sample]]
    odds: np.ndarray  # of drawing each

    def draw(self, random: np.random.Generator) -> list[Sample]:
        return self.collections[random.choice(len(self.odds), p=self.odds)]


def fit_scorer(
    corpus: Corpus, steps: int, seed: int, jobs: int, out: Path, start: Path | None
) -> None:
    net = FittedLayers(_input_scaling(corpus, np.random.default_rng(seed)), seed)

    def slopes(random: np.random.Generator) -> Iterator[tuple[torch.Tensor, dict[str, float]]]:
        record: dict[str, list[float]] = defaultdict(list)
        patches, usual, total = 0.0, 8.0, torch.zeros(1)
        for loss, count in _practice(net, corpus, random, record):
            chance = np.clip(loss.item() / _EASY, 0.2, 1)
            learns = random.random() < chance or len(total) == 1
            patches += count * (1 if learns else 0.5)
            if learns:
                slope = net.slope(loss / chance)
                # Clipped one by one, so that an impossible exercise cannot outweigh the others.
                size = float(slope.norm())
                total = total + slope / max(size / (3 * usual), 1)
                usual += 0.01 * (min(size, 3 * usual) - usual)
            if patches >= _PATCHES_PER_STEP:
                yield total, {name: float(np.mean(values)) for name, values in record.items()}
                patches, total = patches - _PATCHES_PER_STEP, torch.zeros_like(total)
                record.clear()

    first = start and dict(np.load(start))  # `out` may be the same file
    written = descend(net, slopes, steps, 8e-4 if start else 2e-3, seed, jobs, out, start)
    if first:
        np.savez(out, **steadied([first, *written]))


def steadied(stages: list[Weights]) -> Weights:
    """The mean of the weights along a fit. Each alone wins on some sets and loses on others."""
    mean = dict(stages[-1])
    for name in (name for name in mean if not name.startswith("input.")):
        mean[name] = np.mean([own[name] for own in stages if name in own], axis=0)
    return mean | {"place.scales": mean["place.scales"] + np.float32(np.log(_PLACE_GAIN))}


def _practice(
    net: FittedLayers, corpus: Corpus, random: np.random.Generator, record: dict[str, list[float]]
) -> Iterator[tuple[torch.Tensor, int]]:
    """The loss and the number of patches of one exercise after another."""
    waiting: list[tuple[Episode[None], Exercise]] = []
    while True:
        for _ in range(min(_EPISODES - len(waiting), 8)):
            fresh = episode(corpus.draw(random), corpus.draw(random)[0], random)
            if exercise := next(fresh, None):
                waiting.append((fresh, exercise))
        running, exercise = waiting.pop(random.integers(len(waiting)))
        cues = gather_cues(exercise.question, _REFERENCES)
        scores = score(net, cues)
        yield _loss(exercise, cues, scores, record), len(cues.own.shares)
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
    shares = torch.from_numpy(cues.own.shares)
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
    loss += 0.5 * functional.binary_cross_entropy_with_logits(
        scores.confidence, right, shares, reduction="sum"
    )
    if exercise.question.undecided:
        leaves = torch.tensor(float(exercise.leaves_background))
        loss += functional.binary_cross_entropy_with_logits(scores.background, leaves)
        record["background"].append(float((scores.background > 0) == leaves))
    elif exercise.task[-1] in "!+" or exercise.task.endswith("alone"):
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
