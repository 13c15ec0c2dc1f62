"""Fit the scorer on folders of labelled models and on generated ones, and write its weights."""

import argparse
import os
from collections import Counter
from pathlib import Path

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # before NumPy loads: there is a process for each core

import numpy as np

from coseg_addon.engine.auto.scorer import WEIGHTS

from . import corpus
from .fit import Corpus, Stage, fit

_LABEL_ODDS = 0.25  # of printed labels against all else, in the closing stage
_GENERATED_SHARE = 0.5  # of the episodes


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
    add("--steps", type=int, default=3200)
    add("--seed", type=int, default=0)
    add("--jobs", type=int, default=2, help="processes; the weights depend on their number")
    add("--cache", type=Path, default=Path("build/corpus"), help="keeps the analysed models")
    add("--out", type=Path, default=WEIGHTS)
    arguments = parser.parse_args()

    recipes = list(corpus.recipes(arguments.sets, arguments.generated, arguments.seed))
    recipes = [r for r in recipes if r.source.partition("/")[2] not in arguments.leave_out]
    labels = corpus.label_recipes(arguments.generated, arguments.seed)
    corpus.prepare(recipes + labels, arguments.cache, arguments.jobs)
    collections = [corpus.load(recipe, arguments.cache) for recipe in recipes + labels]
    odds = _odds(recipes, collections[: len(recipes)])
    closing_odds = np.r_[odds, np.full(len(labels), _LABEL_ODDS) / len(labels)]
    closing = Corpus(collections, closing_odds / closing_odds.sum())
    for stage in (
        Stage(Corpus(collections[: len(recipes)], odds), arguments.steps, 2e-3, 400),
        Stage(closing, max(arguments.steps // 10, 1), 5e-4, 80, arguments.out),
    ):
        fit(stage, arguments.jobs, arguments.seed, arguments.out)


def _odds(recipes: list[corpus.Recipe], collections: list[list[corpus.Sample]]) -> np.ndarray:
    """A real folder counts by a root of its size, and twice if it is one collection."""
    generated = np.array([not recipe.paths for recipe in recipes])
    shapes = Counter(r.source for r, own in zip(recipes, collections, strict=True) for _ in own)
    alike = Counter((recipe.source, recipe.varied) for recipe in recipes)
    odds = np.array([shapes[r.source] ** 0.75 / alike[r.source, r.varied] for r in recipes])
    odds *= (1 - _GENERATED_SHARE) / (odds[~generated].sum() + 1e-9)
    odds[generated] = _GENERATED_SHARE / max(generated.sum(), 1)
    return odds / odds.sum()


if __name__ == "__main__":
    main()
