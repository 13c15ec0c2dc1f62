"""Labelled collections for the papers' benchmarks, and the tables that they print.

A set is a folder with one folder for each collection. Anywhere inside that lie the models and,
under the same names, their `NAME_labels.txt` or `NAME.seg` files.
"""

import argparse
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from coseg_addon.cli.label_files import read_labels
from coseg_addon.cli.opening import opened
from coseg_addon.cli.sources import LabelFile, LabelFinder, Source, find_models, label_stem, walk
from coseg_addon.engine import UNKNOWN, Settings, Shape, analyse
from coseg_addon.parts import BACKGROUND
from coseg_addon.scene.read import read_shape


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
    labels = {label_stem(path.name): path for path in walk(folder, skip_outputs=True)}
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
        with opened(Source(name, name, path, state="")) as model:
            mesh = read_shape(model.shape).mesh
        labels = read_labels(label_file)
        names = [BACKGROUND if part in background else part for part in labels.names]
        renumbered = [numbers.setdefault(part, len(numbers)) for part in names]
        truths[name] = np.array([*renumbered, UNKNOWN])[labels.per_face(mesh.face_count)]
        shapes[name] = analyse(mesh, settings)
    areas = {name: shape.mesh.face_areas() for name, shape in shapes.items()}
    return Labelled(tuple(numbers), shapes, truths, areas)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in (header, ["---"] * len(header), *rows):
        print(f"| {' | '.join(row)} |")


def joined(figures: Iterable[float]) -> str:
    return " / ".join(f"{figure:.1f}" for figure in figures)
