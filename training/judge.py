"""Fit the judge of background, on what the finished scorer answers in many episodes."""

import multiprocessing
import pickle
import zlib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from coseg_addon.engine.auto import scorer
from coseg_addon.engine.auto.background import background_odds

from .descent import descend
from .episodes import episode
from .fit import Corpus
from .layers import FittedLayers
from .user import MOST_PARTS

_STEPS_PER_CASE, _BATCH = 0.1, 128
Case = tuple[np.ndarray, bool]  # the evidence, and whether there is a background
_corpus: list[Corpus] = []  # forked processes share it


def fit_judge(corpus: Corpus, count: int, seed: int, jobs: int, cache: Path, out: Path) -> None:
    """On about so many cases, with the scorer that `scorer.WEIGHTS` names."""
    stored = cache / f"cases-{seed}-{count}-{zlib.crc32(scorer.WEIGHTS.read_bytes())}.pickle"
    if not stored.exists():
        _corpus[:] = [corpus]
        with multiprocessing.get_context("fork").Pool(jobs) as pool:
            found = pool.starmap(_cases, [([seed, rank], count / jobs) for rank in range(jobs)])
        stored.write_bytes(pickle.dumps([case for own in found for case in own]))
    cases: list[Case] = pickle.loads(stored.read_bytes())
    evidence = np.array([own[np.arange(MOST_PARTS + 2) % len(own)] for own, _ in cases])
    truth = torch.tensor([float(leaves) for _, leaves in cases])
    scaling = {"input.mean": evidence.mean(axis=(0, 1)), "input.scale": evidence.std(axis=(0, 1))}
    scaling["input.scale"] += 0.02
    net = FittedLayers(scaling, seed)

    def slopes(random: np.random.Generator) -> Iterator[tuple[torch.Tensor, dict[str, float]]]:
        while True:
            chosen = random.integers(len(cases), size=_BATCH)
            odds = background_odds(net, evidence[chosen])
            loss = functional.binary_cross_entropy_with_logits(odds, truth[chosen])
            yield net.slope(loss), {"right": ((odds > 0) == truth[chosen]).float().mean().item()}

    descend(net, slopes, max(int(_STEPS_PER_CASE * count), 1), 2e-3, seed, 1, out)


def _cases(seed: list[int], count: float) -> list[Case]:
    (corpus,), random = _corpus, np.random.default_rng(seed)
    cases: list[Case] = []
    while len(cases) < count:
        running = episode(corpus.draw(random), corpus.draw(random)[0], random)
        with suppress(StopIteration):
            exercise = next(running)
            # Only a lone shape is followed through its corrections: more cost much and add little.
            while exercise.question.undecided or "alone" in exercise.task:
                if exercise.question.undecided:
                    found, evidence = scorer.weigh_background(exercise.question)
                    cases.append((evidence, exercise.leaves_background))
                else:
                    found = scorer.answer(exercise.question)
                exercise = running.send(found)
    return cases
