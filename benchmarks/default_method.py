"""The default method on labelled collections: ablation, confidence and corrective clicks."""

import dataclasses
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext
from unittest.mock import patch

import numpy as np
from labelled import Labelled, collections, draw_seeds, joined, load, print_table, set_parser
from scipy.sparse.csgraph import dijkstra

from coseg_addon.engine import Annotation, Model, Result, Seed, Settings, borders, label, learn
from coseg_addon.engine.arrays import components, graph, norm, weighted_quantile
from coseg_addon.engine.auto import cues, judge, table, teacher, training
from coseg_addon.engine.metrics import score
from coseg_addon.engine.suggestion import suggest, summarise

CLICKS = 5
Given = Mapping[str, Annotation]
Removal = Callable[[], AbstractContextManager]


def _own_seeds_only() -> AbstractContextManager:
    stack = ExitStack()
    for weights, kept in ((cues.SEED_WEIGHTS, "own walk"), (cues.CONSENSUS_WEIGHTS, "first")):
        stack.enter_context(patch.dict(weights, dict.fromkeys(weights, (0, 0)) | {kept: (3, 3)}))
    return stack


REMOVALS: dict[str, Removal] = {
    "Everything": nullcontext,
    "No learned metric": lambda: patch.object(teacher, "learn_weights", lambda *a: a[-1].copy()),
    "No alignment or place": lambda: patch.object(
        table, "place", lambda p, _: p.areas[:, None] * 0
    ),
    "No kernel fit": lambda: patch.object(teacher.KernelFit, "scores", lambda *_: 0),
    "No matching from labelled patches to the shape": lambda: patch.object(
        teacher.Match, "landings", lambda match, shares: np.outer(shares, match.votes.any(axis=0))
    ),
    "No pull to usual areas": lambda: patch.object(judge, "_AREA_PULL", 0),
    "No price for strange borders": lambda: patch.object(training, "_STRANGE_BORDER", 0),
    "No consensus of seeded shapes": lambda: patch.dict(
        cues.CONSENSUS_WEIGHTS, dict.fromkeys(cues.CONSENSUS_WEIGHTS, (0, 0)) | {"first": (1, 1)}
    ),
    "A walk from own seeds only": _own_seeds_only,
    "No cut on cells": lambda: patch.object(
        borders, "_cut_borders", lambda shape, belief, _: belief.labels[shape.patches.of_cell]
    ),
}


def run(collection: Labelled, given: Given, settings: Settings) -> tuple[Model, dict[str, Result]]:
    """The model, and results for the shapes that are not examples."""
    model = learn(collection.shapes, given, settings, collection.parts)
    return model, {
        name: label(model, name, shape, given.get(name, Annotation()))
        for name, shape in collection.shapes.items()
        if not given.get(name, Annotation()).complete
    }


def figures(collection: Labelled, results: Mapping[str, Result]) -> np.ndarray:
    scores = [score(r.faces, collection.truths[n], collection.areas[n]) for n, r in results.items()]
    return 100 * np.mean([(one.accuracy, one.iou) for one in scores], axis=0)


def errors_in_doubt(collection: Labelled, results: Mapping[str, Result]) -> float:
    """The share of the wrong area that lies in the collection's least confident fifth."""
    areas = np.concatenate([collection.areas[n] / collection.areas[n].sum() for n in results])
    wrong = np.concatenate([result.faces != collection.truths[n] for n, result in results.items()])
    confidence = np.concatenate([result.confidence for result in results.values()])
    doubtful = confidence <= weighted_quantile(confidence, areas, 0.2)
    return 100 * areas[wrong & doubtful].sum() / areas[wrong].sum() if wrong.any() else 100.0


def corrective_seed(collection: Labelled, name: str, result: Result) -> tuple[Seed, ...]:
    """A click in the middle of the largest wrong region, if there is one."""
    mesh, cells = collection.shapes[name].mesh, collection.shapes[name].cells
    faces = mesh.face_of_triangle[cells.source]
    truth = collection.truths[name][faces]
    wrong = result.faces[faces] != truth
    if not wrong.any():
        return ()
    inside = wrong[cells.links].all(axis=1) & np.equal(*truth[cells.links].T)
    links = cells.links[inside]
    regions = components(links, len(cells))
    steps = graph(links, norm(np.subtract(*cells.centres[links.T])) + 1e-9, len(cells))
    depth = dijkstra(steps, indices=np.unique(cells.links[~inside]), min_only=True)
    cell = np.where(
        regions == np.bincount(regions, cells.areas * wrong).argmax(), depth, -1
    ).argmax()
    return (Seed.on_faces(mesh, collection.parts[truth[cell]], [faces[cell]]),)


def clicks(collection: Labelled, given: Given, settings: Settings) -> Iterator[float]:
    """Accuracy after 0, 1, 2… clicks on every shape. Each round learns again."""
    given = dict(given)
    for _ in range(CLICKS + 1):
        results = run(collection, given, settings)[1]
        yield figures(collection, results)[0]
        for name, result in results.items():
            before = given.get(name, Annotation())
            seeds = before.seeds + corrective_seed(collection, name, result)
            given[name] = dataclasses.replace(before, seeds=seeds)


def main() -> None:
    parser = set_parser(__doc__)
    parser.add_argument("--background", nargs="*", default=[], help="parts that get no seeds")
    parser.add_argument("--table", choices=("ablation", "clicks"), default="ablation")
    arguments = parser.parse_args()
    settings = Settings(background=bool(arguments.background))
    rows: dict[str, list] = defaultdict(list)
    for folder in collections(arguments):
        collection = load(folder, settings, arguments.background)
        examples = suggest({name: summarise(s) for name, s in collection.shapes.items()}, 3)
        starts = {
            "Seeds": draw_seeds(collection, 0.5, 0),
            "Examples": {
                n: Annotation((), collection.truths[n], collection.parts) for n in examples
            },
        }
        if arguments.table == "clicks":
            for start, given in starts.items():
                caught = errors_in_doubt(collection, run(collection, given, settings)[1])
                rows[start].append([*([x] for x in clicks(collection, given, settings)), [caught]])
            continue
        for name, removal in REMOVALS.items():
            with removal():
                runs = [run(collection, given, settings)[1] for given in starts.values()]
            rows[name].append([figures(collection, results) for results in runs])

    title, header = "Accuracy / IoU", list(starts)
    if arguments.table == "clicks":
        title = "Accuracy by corrective clicks a shape"
        header = [*map(str, range(CLICKS + 1)), "Errors in the least confident fifth"]
    means = ([name, *map(joined, np.mean(row, axis=0))] for name, row in rows.items())
    print_table(title, ["", *header], means)


if __name__ == "__main__":
    main()
