"""The ablation of Yumer et al. 2014, and its sweeps over components and the seeds' centrality."""

import dataclasses
import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np
from labelled import Labelled, collections, draw_seeds, joined, load, print_table, set_parser

from coseg_addon.engine import UNKNOWN, Annotation, Model, Settings, label
from coseg_addon.engine.labelling.marks import Problem, mark
from coseg_addon.engine.labelling.metrics import score
from coseg_addon.engine.papers.yumer2014 import method as yumer
from coseg_addon.engine.papers.yumer2014.collection import Variant
from coseg_addon.parts import BACKGROUND, part_colours

SETTINGS = Settings("yumer2014")
CENTRALITY = 0.5
CENTRALITIES = (0.05, 0.25, 0.5, 0.75)
COMPONENTS_PER_PART = (1, 2, 4, 8, 16)


def solve(collection: Labelled, seeds: Mapping[str, Annotation], variant: Variant) -> Model:
    parts, shapes = collection.parts, collection.shapes
    marks = [mark(shape, seeds[name], parts) for name, shape in shapes.items()]
    background = parts.index(BACKGROUND) if BACKGROUND in parts else None
    problem = Problem(
        list(shapes), list(shapes.values()), marks, parts, background, SETTINGS, lambda share: None
    )
    notes = yumer.learn(problem, variant).notes
    return Model(SETTINGS.method, parts, part_colours(parts), False, {}, notes)


def growing_only(model: Model) -> Model:
    notes = {name: {**note, "labels": note["grown"]} for name, note in model.notes.items()}
    for note in notes.values():
        note["probabilities"] = np.eye(len(model.parts))[note["grown"]]
    return dataclasses.replace(model, notes=notes)


def measure(collection: Labelled, seeds: Mapping[str, Annotation], model: Model) -> np.ndarray:
    """The paper's measure, accuracy and IoU, in percent."""
    is_part = np.array([part != BACKGROUND for part in collection.parts] + [False])
    rows = []
    for name, shape in collection.shapes.items():
        found = label(model, name, shape, seeds[name]).faces
        truth, areas = collection.truths[name], collection.areas[name]
        plain = score(found, truth, areas)
        foreground = np.where(is_part[found] & is_part[truth], truth, UNKNOWN)
        rows.append([score(found, foreground, areas).accuracy, plain.accuracy, plain.iou])
    return 100 * np.mean(rows, axis=0)


def experiments(collection: Labelled, trial: int) -> Iterator[tuple[str, str, np.ndarray]]:
    """Each table's title, a row's name, and its figures."""
    seeds = draw_seeds(collection, CENTRALITY, trial)
    model = solve(collection, seeds, yumer.PAPER)
    full = measure(collection, seeds, model)

    def varied(variant: Variant) -> np.ndarray:
        if variant == yumer.PAPER:
            return full
        return measure(collection, seeds, solve(collection, seeds, variant))

    if BACKGROUND in collection.parts:  # without one, growing leaves surface with no label
        yield "Stages", "Growing only", measure(collection, seeds, growing_only(model))
    yield "Stages", "No cross-shape links", varied(Variant(cross_links=False))
    yield "Stages", "Full", full
    for count in COMPONENTS_PER_PART:
        yield "Components per part", str(count), varied(Variant(components_per_part=count))
    for centrality in CENTRALITIES:
        figures = full
        if centrality != CENTRALITY:
            moved = draw_seeds(collection, centrality, trial)
            figures = measure(collection, moved, solve(collection, moved, yumer.PAPER))
        yield "Seeds from the innermost", f"{centrality:.0%}", figures


def main() -> None:
    parser = set_parser(__doc__)
    parser.add_argument("--background", nargs="+", default=[], metavar="PART", help="get no seeds")
    parser.add_argument("--trials", type=int, default=10, help="draws of the seeds (default: 10)")
    arguments = parser.parse_args()
    folders = collections(arguments)
    tables: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for folder in folders:
        collection = load(folder, SETTINGS, arguments.background)
        for trial in range(arguments.trials):
            for title, row, figures in experiments(collection, trial):
                tables[title][row].append(figures)
        print(folder.name, "done", file=sys.stderr)

    def cells(runs: list[np.ndarray]) -> list[str]:
        means = np.reshape(runs, (-1, arguments.trials, 3)).mean(axis=1)
        return [joined(figures) for figures in (*means, means.mean(axis=0))]

    for title, rows in tables.items():
        print_table(
            f"{title}: the paper's measure / accuracy / IoU",
            [title, *(folder.name for folder in folders), "Mean"],
            [
                [row, *cells(runs)]
                for row, runs in rows.items()
                if len(runs) == len(folders) * arguments.trials
            ],
        )


if __name__ == "__main__":
    main()
