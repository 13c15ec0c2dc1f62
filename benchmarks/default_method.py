"""The default method on labelled collections: ablation, confidence and corrective clicks."""

import dataclasses
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from ablation import REMOVALS, without
from labelled import (
    Labelled,
    collections,
    draw_seeds,
    joined,
    load,
    print_table,
    regions,
    set_parser,
)
from scipy.stats import spearmanr

from coseg_addon.engine import Annotation, Result, Seed, Settings, label, learn
from coseg_addon.engine.labelling.metrics import score
from coseg_addon.engine.suggestion import suggest, summarise

CLICKS = 5
SETTINGS = Settings()
Given = Mapping[str, Annotation]


def one_seed_per_part(collection: Labelled) -> Given:
    """On the shape with the most parts, and then on others for the parts that it lacks."""
    offers = {
        n: {s.part: s for s in a.seeds[::-1]} for n, a in draw_seeds(collection, 0.5, 0).items()
    }
    given, taken = {}, set[str]()
    for name in sorted(offers, key=lambda name: -len(offers[name])):
        if seeds := tuple(seed for part, seed in offers[name].items() if part not in taken):
            given[name] = Annotation(seeds)
            taken.update(offers[name])
    return given


def run(collection: Labelled, given: Given) -> dict[str, Result]:
    """Results for the shapes that are not examples, with parts numbered as in the truth."""
    model = learn(collection.shapes, given, SETTINGS, collection.parts)
    return {
        name: label(model, name, shape, given.get(name, Annotation()))
        for name, shape in collection.shapes.items()
        if not given.get(name, Annotation()).complete
    }


def figures(collection: Labelled, results: Mapping[str, Result]) -> np.ndarray:
    """Each shape's accuracy, IoU and claimed certainty."""
    scores = [score(r.faces, collection.truths[n], collection.areas[n]) for n, r in results.items()]
    claims = [1 - result.doubt for result in results.values()]
    return 100 * np.c_[[(one.accuracy, one.iou) for one in scores], claims]


def corrective_seed(collection: Labelled, name: str, result: Result) -> tuple[Seed, ...]:
    """A click in the middle of the largest wrong region, if there is one."""
    mesh, cells = collection.shapes[name].mesh, collection.shapes[name].cells
    faces = mesh.face_of_triangle[cells.source]
    truth = collection.truths[name][faces]
    wrong = result.faces[faces] != truth
    if not wrong.any():
        return ()
    region, depth = regions(cells, np.where(wrong, truth, -1))
    cell = np.where(region == np.bincount(region, cells.areas * wrong).argmax(), depth, -1).argmax()
    return (Seed.on_faces(mesh, collection.parts[truth[cell]], [faces[cell]]),)


def clicks(collection: Labelled, given: Given) -> Iterator[np.ndarray]:
    """Accuracy and IoU after 0, 1, 2… clicks on every shape. Each round learns again."""
    given = dict(given)
    for _ in range(CLICKS + 1):
        results = run(collection, given)
        yield figures(collection, results).mean(axis=0)[:2]
        for name, result in results.items():
            before = given.get(name, Annotation())
            seeds = before.seeds + corrective_seed(collection, name, result)
            given[name] = dataclasses.replace(before, seeds=seeds)


def main() -> None:
    parser = set_parser(__doc__)
    parser.add_argument("--background", nargs="*", default=[], help="parts that get no seeds")
    parser.add_argument("--table", choices=("ablation", "clicks", "confidence"), default="ablation")
    arguments = parser.parse_args()
    rows: dict[str, list] = defaultdict(list)
    for folder in collections(arguments):
        collection = load(folder, SETTINGS, arguments.background)
        examples = suggest({name: summarise(s) for name, s in collection.shapes.items()}, 3)
        starts = {
            "One seed per part": one_seed_per_part(collection),
            "Seeds": draw_seeds(collection, 0.5, 0),
            "Examples": {
                n: Annotation((), collection.truths[n], collection.parts) for n in examples
            },
        }
        if arguments.table == "ablation":
            for cue in REMOVALS:
                with without(cue):
                    runs = [run(collection, given) for given in starts.values()]
                rows[cue].append([figures(collection, own).mean(axis=0)[:2] for own in runs])
            continue
        for start, given in starts.items():
            if arguments.table == "clicks":
                rows[start].append(list(clicks(collection, given)))
            else:
                rows[start].extend(figures(collection, run(collection, given)))

    if arguments.table == "confidence":
        cells = []
        for start, own in rows.items():
            right, _, claimed = np.transpose(own)
            gap, rank = np.abs(right - claimed).mean(), spearmanr(right, claimed).statistic
            cells.append([start, f"{gap:.1f}", f"{rank:.2f}"])
        print_table("Confidence against accuracy", ["", "Mean gap", "Rank correlation"], cells)
        return
    header = (
        ["Clicks", *map(str, range(CLICKS + 1))]
        if arguments.table == "clicks"
        else ["Without", *starts]
    )
    means = ([name, *map(joined, np.mean(row, axis=0))] for name, row in rows.items())
    print_table("Accuracy / IoU", header, means)


if __name__ == "__main__":
    main()
