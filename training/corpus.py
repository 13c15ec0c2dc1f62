"""The analysed collections that the scorer is fitted on."""

import pickle
import zlib
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from coseg_addon.engine import Settings, Shape, analyse
from coseg_addon.engine.arrays import group_sum, rows_to_one, tally
from coseg_addon.engine.features.fields import MOTIFS
from coseg_addon.engine.geometry.cells import texel_cells

from .generated.figures import animal, person
from .generated.furniture import furniture
from .generated.kind import Kind
from .generated.machines import appliance, machine
from .models import Labelled, collections_in, read_model
from .printing.liveries import liveried
from .printing.packages import package
from .variants import cut_up, deformed, remeshed, repainted, unpainted

# Each generator's number of collections, as a share of `--generated`.
GENERATORS = {
    person: 0.2,
    animal: 0.25,
    machine: 0.35,
    appliance: 0.16,
    furniture: 0.11,
    package: 0.42,
    liveried: 0.12,
}
_VISION_PRINTED, _VISION_OTHER = 0.4, 0.04  # the shares of the collections with image features
_MOST_SHAPES = 120  # of one real collection
_COLLECTIONS_PER_KIT = 20
_VARIANTS_PLAIN, _VARIANTS_COLOURED = 5, 16  # coloured models are rarer, and more like users' own


@dataclass(frozen=True, eq=False)
class Sample:
    shape: Shape  # without its mesh, cells and distances
    truth: np.ndarray  # (P, parts) the share of each patch that each part has
    motifs: np.ndarray | None = None  # (P, columns) the true values of that family

    @property
    def printed(self) -> bool:
        """Then its first part is the bare material."""
        return self.motifs is not None and bool(self.motifs[:, 0].mean() < 0.9)


@dataclass(frozen=True)
class Recipe:
    """How to make one collection."""

    source: str  # "set/folder", or "generated/generator"
    seed: int
    paths: tuple[Path, ...] = ()
    varied: bool = True

    @property
    def printed(self) -> bool:
        return self.source.endswith(package.__name__)

    @property
    def liveried(self) -> bool:
        return self.source.endswith(liveried.__name__)

    @property
    def wants_vision(self) -> bool:
        share = _VISION_PRINTED if self.printed else _VISION_OTHER
        return self.varied and not self.liveried and Kind(self.seed).usual("vision") < share

    def file_in(self, cache: Path) -> Path:
        return cache / f"{self.source.replace('/', '-')}-{self.seed}.pickle"


def recipes(sets: list[Path], generated: int, seed: int) -> Iterator[Recipe]:
    for generator, share in GENERATORS.items():
        for number in range(round(share * generated)):
            source = f"generated/{generator.__name__}"
            yield Recipe(source, zlib.crc32(f"{seed} {source} {number}".encode()))
    for folder in sorted({path.parent for root in sets for path in root.glob("*/*.npz")}):
        source = f"{folder.parent.name}/{folder.name}"
        random = np.random.default_rng([seed, zlib.crc32(source.encode())])
        collections = collections_in(folder)

        def some(paths: list[Path], count: int, random: np.random.Generator = random) -> tuple:
            return tuple(paths[i] for i in random.permutation(len(paths))[:count])

        if len(collections) > 1:
            for index in random.permutation(len(collections))[:_COLLECTIONS_PER_KIT]:
                few = some(collections[index] * (1 + (random.random() < 0.5)), 3)
                yield Recipe(source, int(random.integers(2**31)), few)
            continue
        paths = collections[0]
        yield Recipe(source, seed, some(paths, _MOST_SHAPES), varied=False)
        plain = read_model(paths[0]).mesh.colours is None
        for _ in range(_VARIANTS_PLAIN if plain else _VARIANTS_COLOURED):
            yield Recipe(source, int(random.integers(2**31)), some(paths, 4))


def prepare(wanted: list[Recipe], cache: Path, jobs: int, vision: Path | None) -> None:
    """Analyse what the cache lacks. `vision` holds the weights of the image features."""
    cache.mkdir(parents=True, exist_ok=True)
    missing = [recipe for recipe in wanted if not recipe.file_in(cache).exists()]
    with ProcessPoolExecutor(jobs) as pool:
        for done, _ in enumerate(pool.map(partial(_store, cache, vision), missing), 1):
            if done % 50 == 0:
                print(f"Analysed {done} of {len(missing)} collections", flush=True)


def load(recipe: Recipe, cache: Path) -> list[Sample]:
    return pickle.loads(recipe.file_in(cache).read_bytes())


def sample_of(model: Labelled, parts: int, vision: Path | None = None) -> Sample:
    shape = analyse(model.mesh, Settings(vision=vision))
    cells, patches, motifs = shape.cells, shape.patches, None
    size = len(patches), parts
    areas = tally(patches.of_cell, model.labels[cells.source], cells.areas, size)
    if (
        model.texels is not None
    ):  # print lies within triangles, so they count only where it has none
        under = texel_cells(model.mesh, cells.grids)
        owners = patches.of_cell[under[under >= 0]]
        own, kinds, on_label = model.texels[:, under >= 0]
        areas = tally(owners, own, None, size) + 0.01 * rows_to_one(areas)
        motifs = group_sum(owners, np.c_[np.eye(len(MOTIFS))[kinds], on_label], len(patches))
        motifs = (motifs / np.maximum(np.bincount(owners, None, len(patches)), 1)[:, None]).astype(
            np.float32
        )
    light = replace(patches, of_cell=None, geodesics=None)  # type: ignore[arg-type]
    shape = replace(shape, mesh=None, cells=None, patches=light)  # type: ignore[arg-type]
    return Sample(shape, rows_to_one(areas).astype(np.float32), motifs)


def _store(cache: Path, vision: Path | None, recipe: Recipe) -> None:
    models = list(_models(recipe))
    parts = 1 + int(max((m.labels if m.texels is None else m.texels[0]).max() for m in models))
    parts = max(parts, *(model.labels.max() + 1 for model in models))
    if not recipe.wants_vision:
        vision = None
    draft = recipe.file_in(cache).with_suffix(".partial")
    draft.write_bytes(pickle.dumps([sample_of(model, parts, vision) for model in models]))
    draft.replace(recipe.file_in(cache))


def _models(recipe: Recipe) -> Iterator[Labelled]:
    kind = Kind(recipe.seed)
    if not recipe.paths:
        generator = next(g for g in GENERATORS if recipe.source.endswith(g.__name__))
        for _ in range(3 + (kind.usual("shapes") < 0.25)):
            model = generator(kind)
            yield model if model.mesh.texture else _varied(kind, model)
    for path in recipe.paths:
        model = read_model(path)
        if recipe.varied and model.mesh.colours is None and kind.has("remeshed", 0.7):
            model = remeshed(kind, model)
        if len(set(recipe.paths)) == 1 and kind.usual("twins") < 0.8:
            model = _twins_joined(model)
        yield _varied(kind, deformed(kind, model)) if recipe.varied else model


def _varied(kind: Kind, model: Labelled) -> Labelled:
    if model.mesh.colours is None or not kind.has("own paint", 0.45, 0):
        bare = kind.has("bare", 0.18, 0.1)
        model = unpainted(model) if bare else repainted(kind, model, kind.has("textured", 0.4, 0.3))
    return cut_up(kind, model) if kind.has("cut up", 0.15) else model


def _twins_joined(model: Labelled) -> Labelled:
    """Files often name each wheel apart, where users would have one part."""
    areas = np.bincount(model.labels, model.mesh.triangle_areas())
    first_alike = np.isclose(areas[:, None], areas, rtol=0.005, atol=0).argmax(axis=1)
    return replace(model, labels=first_alike[model.labels])
