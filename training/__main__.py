"""Fit the networks on folders of labelled models and on generated ones, and write their weights."""

import argparse
import os
from collections import Counter
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads: there is a process for each core

import numpy as np

from coseg_addon.engine.auto import background, scorer
from coseg_addon.engine.features import motifs, vision
from coseg_addon.engine.finding import network as finder

from . import corpus
from .finder import fit_finder
from .fit import Corpus, fit_scorer
from .judge import fit_judge
from .reader import fit_probe, fit_reader

_GENERATED_SHARE, _PRINTED_SHARE = 0.38, 0.27  # of the episodes
_LIVERIED_SHARE = 0.2  # on top, for the judge: a click on a busy body is easily taken for print


def main() -> None:
    parser = argparse.ArgumentParser("python -m training", description=__doc__)
    add = parser.add_argument
    add(
        "sets",
        nargs="*",
        type=Path,
        help="folders with a folder of .npz models for each collection",
    )
    add(
        "--leave-out",
        nargs="+",
        default=[],
        metavar="COLLECTION",
        help="to test on them afterwards",
    )
    add("--generated", type=int, default=900, metavar="N", help="how many collections to generate")
    add("--steps", type=int, default=5000, help="of the scorer")
    add("--reader", type=int, default=0, metavar="STEPS", help="first fit the reader of motifs")
    add("--judge", type=int, default=0, metavar="CASES", help="then fit the judge of background")
    add("--finder", type=int, default=0, metavar="STEPS", help="afterwards fit Find Parts")
    add("--start", type=Path, metavar="FILE", help="the scorer's weights to go on from")
    add("--vision", type=Path, metavar="DIR", help="the weights of the image features")
    add("--seed", type=int, default=0)
    add("--jobs", type=int, default=2, help="processes; the weights depend on their number")
    add("--cache", type=Path, default=Path("build/corpus"), help="keeps the analysed models")
    add("--out", type=Path, default=scorer.WEIGHTS)
    arguments = parser.parse_args()

    seed, jobs, cache = arguments.seed, arguments.jobs, arguments.cache
    if arguments.reader:
        fit_reader(
            max(arguments.reader * 8 // 25, 2), arguments.reader, seed, jobs, cache, motifs.WEIGHTS
        )
    recipes = list(corpus.recipes(arguments.sets, arguments.generated, seed))
    recipes = [r for r in recipes if r.source.partition("/")[2] not in arguments.leave_out]
    corpus.prepare(recipes, cache, jobs, arguments.vision)
    collections = [corpus.load(recipe, cache) for recipe in recipes]
    plain, with_liveries = (_odds(recipes, collections, share) for share in (0, _LIVERIED_SHARE))
    drawn = Corpus(collections, plain)
    if arguments.steps:
        fit_scorer(drawn, arguments.steps, seed, jobs, arguments.out, arguments.start)
    if arguments.judge:
        scorer.WEIGHTS = arguments.out
        judged = Corpus(collections, with_liveries)
        fit_judge(judged, arguments.judge, seed, jobs, cache, background.WEIGHTS)
    if arguments.vision:
        fit_probe(collections, seed, vision.WEIGHTS)
    if arguments.finder:
        fit_finder(drawn, arguments.finder, seed, jobs, arguments.out, finder.WEIGHTS)


def _odds(
    recipes: list[corpus.Recipe], collections: list[list[corpus.Sample]], liveried: float
) -> np.ndarray:
    """A real folder counts by a root of its size, and twice if it is one collection."""
    shapes = Counter(r.source for r, own in zip(recipes, collections, strict=True) for _ in own)
    alike = Counter((recipe.source, recipe.varied) for recipe in recipes)
    odds = np.array(
        [shapes[r.source] ** 0.75 / alike[r.source, r.varied] if r.paths else 1 for r in recipes]
    )
    odds = odds * [1 + _is_in_pieces(own[0]) for own in collections]
    kinds = np.array([3 if r.liveried else 2 if r.printed else int(not r.paths) for r in recipes])
    shares = np.array(
        [1 - _GENERATED_SHARE - _PRINTED_SHARE, _GENERATED_SHARE, _PRINTED_SHARE, liveried]
    )
    odds = odds * shares[kinds] / np.bincount(kinds, odds)[kinds]
    return odds / odds.sum()


def _is_in_pieces(sample: corpus.Sample) -> bool:
    """Users' models often have a body of many pieces, and labelled ones seldom."""
    patches = sample.shape.patches
    body = patches.shares * sample.truth[:, (patches.shares @ sample.truth).argmax()]
    return bool(np.bincount(patches.pieces, body).max() < 0.6 * body.sum())


if __name__ == "__main__":
    main()
