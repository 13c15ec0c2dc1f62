"""Labelled collections for the accuracy benchmarks, and the tables that they print.

A set is a folder with one folder for each collection. Anywhere inside that lie the models and,
under the same names, their `NAME_labels.txt` or `NAME.seg` files.
"""

import argparse
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.sparse.csgraph import dijkstra

from coseg_addon.cli.inputs.label_files import read_labels
from coseg_addon.cli.inputs.opening import opened
from coseg_addon.cli.inputs.sources import (
    LabelFile,
    LabelFinder,
    Source,
    find_models,
    label_stem,
    walk,
)
from coseg_addon.engine import UNKNOWN, Annotation, Seed, Settings, Shape, analyse
from coseg_addon.engine.arrays import components, graph, norm
from coseg_addon.engine.geometry.cells import Cells
from coseg_addon.parts import BACKGROUND
from coseg_addon.scene.read.reading import reading

SMALLEST_INSTANCE = 0.002  # of the area; a part's largest instance is always seeded
MOST_INSTANCES = 8


@dataclass(frozen=True, eq=False)
class Labelled:
    """An analysed collection. The dictionaries are by shape name, in natural order."""

    parts: tuple[str, ...]
    shapes: dict[str, Shape]
    truths: dict[str, np.ndarray]  # (F,) index into the parts
    areas: dict[str, np.ndarray]  # (F,)


def set_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("set", type=Path, help="a folder of labelled collections")
    parser.add_argument("--only", nargs="+", metavar="COLLECTION")
    return parser


def collections(arguments: argparse.Namespace) -> list[Path]:
    folders = [
        folder
        for folder in sorted(arguments.set.glob("*"))
        if folder.is_dir() and folder.name in (arguments.only or [folder.name]) and pairs(folder)
    ]
    if not folders:
        raise SystemExit(f"{arguments.set} has no such folders of models with label files.")
    return folders


def pairs(folder: Path) -> dict[str, tuple[Path, LabelFile]]:
    """Each model that has a label file, with that file."""
    finder = LabelFinder()
    labels = {label_stem(path.name): path for path in walk(folder, skip_results=True)}
    models = sorted((path for _, path in find_models([folder])), key=lambda p: p.stem.zfill(12))
    return {
        path.stem: (path, finder.describe(labels[path.stem].absolute()))
        for path in models
        if path.stem in labels
    }


def load(folder: Path, settings: Settings, background: Collection[str] = ()) -> Labelled:
    """The parts named in `background` become the background."""
    numbers: dict[str, int] = {}
    shapes, truths = {}, {}
    for name, (path, label_file) in pairs(folder).items():
        with opened(Source(name, name, path, state="")) as model, reading(model.shape) as read:
            mesh = read.coloured()
        labels = read_labels(label_file)
        names = [BACKGROUND if part in background else part for part in labels.names]
        renumbered = [numbers.setdefault(part, len(numbers)) for part in names]
        truths[name] = np.array([*renumbered, UNKNOWN])[labels.per_face(mesh.face_count)]
        shapes[name] = analyse(mesh, settings)
    areas = {name: shape.mesh.face_areas() for name, shape in shapes.items()}
    return Labelled(tuple(numbers), shapes, truths, areas)


def regions(cells: Cells, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's connected region of one label, and its distance from that region's border."""
    inside = np.equal(*labels[cells.links].T)
    links = cells.links[inside]
    steps = norm(np.subtract(*cells.centres[links.T])).astype(float) + 1e-9
    border = np.unique(cells.links[~inside])
    depth = dijkstra(graph(links, steps, len(cells)), indices=border, min_only=True)
    return components(links, len(cells)), depth


def instances(collection: Labelled, name: str) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """Each instance of a part: its faces from the innermost out, and the area's share so far."""
    mesh, cells = collection.shapes[name].mesh, collection.shapes[name].cells
    faces = mesh.face_of_triangle[cells.source]
    truth = collection.truths[name][faces]
    instance, depth = regions(cells, truth)
    for part in np.unique(truth[truth != UNKNOWN]):
        if collection.parts[part] == BACKGROUND:
            continue
        shares = np.bincount(instance, cells.areas * (truth == part)) / cells.areas.sum()
        count = np.clip(np.count_nonzero(shares >= SMALLEST_INSTANCE), 1, MOST_INSTANCES)
        for chosen in np.argsort(-shares)[:count]:
            members = np.flatnonzero(instance == chosen)
            members = members[np.argsort(-depth[members], kind="stable")]
            reach = np.cumsum(cells.areas[members], dtype=float)
            yield collection.parts[part], faces[members], reach / reach[-1]


def draw_seeds(collection: Labelled, centrality: float, trial: int) -> dict[str, Annotation]:
    """One seed for each instance, drawn by area from its innermost `centrality`."""
    random = np.random.default_rng(trial)
    return {
        name: Annotation(
            tuple(
                Seed.on_faces(
                    shape.mesh, part, [faces[reach.searchsorted(centrality * random.random())]]
                )
                for part, faces, reach in instances(collection, name)
            )
        )
        for name, shape in collection.shapes.items()
    }


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


def joined(figures: Iterable[float]) -> str:
    return " / ".join(f"{figure:.1f}" for figure in figures)
