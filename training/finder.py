"""Fit the network of Find Parts: are two patches, of one shape or of two alike, of one part?"""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from torch.nn import functional

from coseg_addon.engine.arrays import rows_to_one
from coseg_addon.engine.finding.network import place_patches, same_part_odds

from .corpus import Sample
from .descent import descend
from .episodes import misread
from .fit import Corpus
from .layers import FittedLayers

_PAIRS_OF_SHAPES, _PATCHES = 3, 256  # for each step in each process; drawn from each shape


def fit_finder(corpus: Corpus, steps: int, seed: int, jobs: int, scorer: Path, out: Path) -> None:
    """The layers that it shares with the scorer start from that one's weights."""
    inputs = {name: own for name, own in np.load(scorer).items() if name.startswith("input.")}
    net = FittedLayers(inputs, seed)

    def slopes(random: np.random.Generator) -> Iterator[tuple[torch.Tensor, dict[str, float]]]:
        while True:
            loss = sum(_loss(net, corpus.draw(random), random) for _ in range(_PAIRS_OF_SHAPES))
            assert isinstance(loss, torch.Tensor)
            yield net.slope(loss), {"loss": loss.item() / _PAIRS_OF_SHAPES}

    descend(net, slopes, steps, 2.5e-3, seed, jobs, out, scorer)


def _loss(net: FittedLayers, samples: list[Sample], random: np.random.Generator) -> torch.Tensor:
    drawn = []
    for sample in (samples[i] for i in random.permutation(len(samples))[:2]):
        shares, truth = sample.shape.patches.shares.astype(float), sample.truth
        # Small parts count up, as they do in the IoU.
        odds = rows_to_one(shares * (truth @ (shares @ truth + 2e-3) ** -0.5))
        chosen = random.choice(len(odds), _PATCHES, p=odds)
        drawn.append(
            (
                place_patches(net, misread(sample.shape, random))[chosen],
                torch.from_numpy(truth[chosen]),
            )
        )

    def entropy(one: tuple, other: tuple) -> torch.Tensor:
        odds = same_part_odds(net, one[0], other[0], one is other)
        return functional.binary_cross_entropy_with_logits(odds, (one[1] @ other[1].T).clamp(0, 1))

    return (
        entropy(drawn[0], drawn[0]) + entropy(drawn[-1], drawn[-1]) + entropy(drawn[0], drawn[-1])
    )
