"""Tables 1 to 3 of Lv et al. 2012 and its wrongly labelled example, beside the paper's figures."""

import itertools
import sys
from collections.abc import Mapping, Sequence

import numpy as np
from labelled import Labelled, collections, joined, load, print_table, set_parser

from coseg_addon.engine import UNKNOWN, Annotation, Settings, label, learn
from coseg_addon.engine.labelling.metrics import score

SETTINGS = Settings("lv2012", background=False)
NOISE = 0.05
Figures = Mapping[str, Sequence[float]]

# Three examples, with 0, 7 and 17 unlabelled shapes.
TABLE_1 = {
    "airplane": (91.1, 94.2, 95.9),
    "ant": (93.8, 97.1, 98.7),
    "armadillo": (84.1, 86.6, 87.3),
    "bearing": (76.2, 79.2, 82.4),
    "bird": (81.6, 82.1, 77.5),
    "bust": (55.6, 58.2, 63.4),
    "chair": (97.6, 97.9, 98.3),
    "cup": (91.4, 93.8, 95.3),
    "fish": (92.3, 94.8, 95.7),
    "fourleg": (83.8, 87.2, 88.1),
    "glasses": (93.5, 96.3, 97.1),
    "hand": (91.0, 95.4, 94.7),
    "human": (84.1, 86.7, 87.3),
    "mech": (81.2, 81.9, 85.6),
    "octopus": (98.8, 98.6, 98.7),
    "plier": (82.1, 94.7, 94.2),
    "table": (98.3, 93.2, 89.1),
    "teddy": (79.1, 92.1, 97.9),
    "vase": (77.4, 79.8, 81.2),
}
# 3, 6, 9 and 12 examples, each supervised and then semi-supervised.
TABLE_2 = {
    "airplane": (91.1, 95.9, 94.6, 96.4, 95.3, 96.3, 95.3, 96.1),
    "ant": (93.8, 98.7, 97.9, 98.8, 98.3, 98.4, 98.0, 98.8),
    "bearing": (76.2, 82.4, 78.3, 87.3, 84.7, 88.1, 84.9, 88.3),
    "fish": (92.3, 95.7, 93.6, 95.1, 94.1, 95.6, 94.7, 95.5),
    "hand": (91.0, 94.7, 93.1, 94.9, 94.0, 95.1, 93.9, 94.8),
    "vase": (77.4, 81.2, 78.4, 82.3, 79.7, 84.6, 82.2, 86.1),
}
# Three noisy examples, supervised and then semi-supervised.
TABLE_3 = {
    "airplane": (87.6, 94.5),
    "ant": (93.4, 97.8),
    "bearing": (54.1, 75.3),
    "chair": (83.2, 90.4),
    "fish": (85.7, 90.2),
    "fourleg": (78.4, 81.4),
    "hand": (81.2, 89.5),
    "human": (55.0, 76.7),
    "table": (76.7, 92.6),
    "teddy": (87.2, 91.1),
}


def choose_examples(collection: Labelled, count: int) -> dict[str, np.ndarray]:
    """The first three shapes that together show the most parts, then the others in order."""
    shown = {name: set(np.unique(truth)) for name, truth in collection.truths.items()}
    triples = itertools.combinations(list(shown)[:20], 3)
    three = max(triples, key=lambda names: len(set().union(*(shown[name] for name in names))))
    return {name: collection.truths[name] for name in list(dict.fromkeys([*three, *shown]))[:count]}


def accuracy(
    collection: Labelled, examples: Mapping[str, np.ndarray], unlabelled: int | None
) -> float:
    """On all shapes but the examples. The first `unlabelled` of them (None: all) join training."""
    others = [name for name in collection.shapes if name not in examples]
    training = {*examples, *others[:unlabelled]}
    model = learn(
        {name: shape for name, shape in collection.shapes.items() if name in training},
        {name: Annotation((), labels, collection.parts) for name, labels in examples.items()},
        SETTINGS,
        collection.parts,
    )
    found = {name: label(model, name, collection.shapes[name]).faces for name in others}
    scores = [score(found[n], collection.truths[n], collection.areas[n]).accuracy for n in others]
    return 100 * float(np.mean(scores))


def without_and_with(collection: Labelled, examples: Mapping[str, np.ndarray]) -> list[float]:
    return [accuracy(collection, examples, unlabelled) for unlabelled in (0, None)]


def with_noise(labels: np.ndarray, parts: int, random: np.random.Generator) -> np.ndarray:
    wrong = (random.random(len(labels)) < NOISE) & (labels != UNKNOWN)
    return np.where(wrong, (labels + random.integers(1, parts, len(labels))) % parts, labels)


def with_swap(labels: np.ndarray, areas: np.ndarray) -> np.ndarray:
    """The two largest parts change names."""
    known = labels != UNKNOWN
    a, b = np.argsort(np.bincount(labels[known], areas[known], 2))[-2:]
    return np.select([labels == a, labels == b], [b, a], labels)


def report(title: str, columns: Sequence[str], ours: Figures, paper: Figures) -> None:
    """Each column has an equal share of a row's figures. The paper's follow in brackets."""
    if not ours:
        return
    rows = {name: (figures, paper.get(name.lower())) for name, figures in ours.items()}
    printed = [theirs for _, theirs in rows.values() if theirs]
    rows["**Mean**"] = (
        np.mean(list(ours.values()), axis=0),
        np.mean(printed, axis=0) if len(printed) == len(ours) else None,
    )

    def cells(own: Sequence[float], theirs: Sequence[float] | None) -> list[str]:
        texts = [joined(group) for group in np.reshape(own, (len(columns), -1))]
        if theirs is None:
            return texts
        groups = np.reshape(theirs, (len(columns), -1))
        return [f"{text} ({joined(group)})" for text, group in zip(texts, groups, strict=True)]

    print_table(title, ["Category", *columns], [[name, *cells(*row)] for name, row in rows.items()])


def main() -> None:
    first, second, third, swapped = {}, {}, {}, {}
    for folder in collections(set_parser(__doc__).parse_args()):
        name, collection = folder.name, load(folder, SETTINGS)
        three = choose_examples(collection, 3)
        first[name] = [accuracy(collection, three, unlabelled) for unlabelled in (0, 7, None)]
        if name.lower() in TABLE_2:
            second[name] = first[name][::2]
            for count in (6, 9, 12):
                second[name] += without_and_with(collection, choose_examples(collection, count))
        if name.lower() in TABLE_3:
            random, parts = np.random.default_rng(0), len(collection.parts)
            noisy = {shape: with_noise(labels, parts, random) for shape, labels in three.items()}
            third[name] = without_and_with(collection, noisy)
        wrong = next(iter(three))
        mistaken = {**three, wrong: with_swap(three[wrong], collection.areas[wrong])}
        swapped[name] = without_and_with(collection, mistaken)
        print(name, joined(first[name]), file=sys.stderr)

    both = ["Supervised", "Semi-supervised"]
    report("Table 1: three examples", [both[0], "7 unlabelled", "17 unlabelled"], first, TABLE_1)
    report("Table 2: supervised / semi-supervised", ["3 examples", "6", "9", "12"], second, TABLE_2)
    report("Table 3: 5% of the examples' faces wrong", both, third, TABLE_3)
    report("Two parts swapped on one of the three examples", both, swapped, {})


if __name__ == "__main__":
    main()
