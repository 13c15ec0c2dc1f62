"""The stages in order. A method is a subpackage that supplies the evidence:

assign(mesh, cells) -> (C,)                     the patch of each cell
describe(shape) -> {family: (P, columns)}       the families in DESCRIBED, beyond the shared ones
mark(shape, annotation, parts) -> Marks
learn(problem) -> Learned
infer(model, name, shape, marks) -> Belief
"""

import zlib
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from itertools import chain, zip_longest
from types import ModuleType

from ..errors import CosegError, naming_errors
from ..parts import BACKGROUND, MAX_PARTS, part_colours
from .annotation import Annotation
from .borders import finish
from .cells import divide
from .descriptors import describe
from .marks import Problem
from .mesh import Mesh
from .patches import gather_patches
from .repeats import find_repeats
from .shape import Model, Progress, Result, Settings, Shape
from .surface import clean_surface

METHODS = {"auto": "auto", "yumer2014": "yumer", "lv2012": "lv"}
MOST_LEARNERS = 48  # shapes that one run learns from, so that its cost stops growing
_FEWEST_UNANNOTATED = 16
NOTHING = Annotation()
DEFAULTS = Settings()


@dataclass(frozen=True, eq=False)
class Segmentation:
    model: Model
    results: dict[str, Result]


def analyse(mesh: Mesh, settings: Settings = DEFAULTS) -> Shape:
    """Divide a mesh into patches and describe them."""
    method = _method(settings.method)
    if settings.vision and settings.method != "auto":
        raise CosegError(f"{settings.method} does not use image features. Choose the method auto.")
    surface = clean_surface(mesh)
    cells = divide(mesh, surface)
    patches = gather_patches(cells, method.assign(mesh, cells))
    features = describe(mesh, cells, patches, surface)
    shape = _described(Shape(mesh, cells, patches, features, find_repeats(cells, patches)), method)
    if settings.vision:
        from .vision import image_features

        shape.features["vision"] = image_features(shape, surface, settings.vision)
    return replace(shape, cells=replace(cells, of_texel=None))


def learning_set(
    annotated: Mapping[str, Sequence[str]], examples: Collection[str], settings: Settings = DEFAULTS
) -> list[str]:
    """The shapes that `learn` needs, given the parts that each shape's annotation names."""
    if settings.method == "yumer2014":
        return list(annotated)
    # In an order that only the names decide, so that one more seed swaps at most a shape or two.
    drawn = sorted(annotated, key=lambda name: zlib.crc32(name.encode(errors="surrogatepass")))
    # One shape for every part comes first, so that no rare part is left out.
    by_worth = sorted(drawn, key=lambda name: (name not in examples, -len(annotated[name])))
    chosen = set({part: name for name in by_worth[::-1] for part in annotated[name]}.values())
    labelled = [name for name in drawn if name in examples]
    seeded = [name for name in drawn if annotated[name] and name not in examples]
    for name in chain(*zip_longest(labelled, seeded)):  # in turns, so neither crowds the other out
        if name is not None and len(chosen) < MOST_LEARNERS:
            chosen.add(name)
    rest = [name for name in drawn if not annotated[name]]
    chosen.update(rest[: max(MOST_LEARNERS - len(chosen), _FEWEST_UNANNOTATED)])
    return [name for name in annotated if name in chosen]


def learn(
    shapes: Mapping[str, Shape],
    annotations: Mapping[str, Annotation],
    settings: Settings = DEFAULTS,
    parts: Sequence[str] = (),
    progress: Progress | None = None,
) -> Model:
    """Learn what the parts look like. `parts` fixes their order, and may name more of them."""
    given = [annotations.get(name, NOTHING) for name in shapes]
    used = [part for annotation in given for part in annotation.parts]
    if not set(used) - {BACKGROUND}:
        raise CosegError("There are no seeds or examples of any part. Add a seed for each part.")
    wanted = settings.background is not False and not any(each.complete for each in given)
    names = tuple(dict.fromkeys([*parts, *used, *[BACKGROUND] * wanted]))
    if len(names) > MAX_PARTS:
        raise CosegError(f"There are {len(names)} parts and the limit is {MAX_PARTS}. Merge some.")
    method, marks = _method(settings.method), []
    shapes = {name: _described(shape, method) for name, shape in shapes.items()}
    for (name, shape), annotation in zip(shapes.items(), given, strict=True):
        with naming_errors(name):
            marks.append(method.mark(shape, annotation, names))
    problem = Problem(
        list(shapes),
        list(shapes.values()),
        marks,
        names,
        names.index(BACKGROUND) if wanted or BACKGROUND in used else None,
        settings,
        progress or (lambda share: None),
    )
    learned = method.learn(problem)
    colours, vision = part_colours(learned.parts), bool(settings.vision)
    return Model(settings.method, learned.parts, colours, vision, learned.arrays, learned.notes)


def label(model: Model, name: str, shape: Shape, annotation: Annotation = NOTHING) -> Result:
    """Label one shape. The annotation may differ from the one that the model learned from."""
    if model.vision and "vision" not in shape.features:
        raise CosegError("the model needs image features. Turn vision on.")
    method = _method(model.method)
    shape = _described(shape, method)
    marks = method.mark(shape, annotation, model.parts)
    return finish(shape, method.infer(model, name, shape, marks), marks, annotation)


def segment(
    meshes: Mapping[str, Mesh], annotations: Mapping[str, Annotation], settings: Settings = DEFAULTS
) -> Segmentation:
    """Label a whole collection."""
    for name in annotations:
        if name not in meshes:
            raise CosegError(f"{name}: there is no such shape. Annotate shapes by their names.")

    def analysed(name: str) -> Shape:
        with naming_errors(name):
            return analyse(meshes[name], settings)

    given = {name: annotations.get(name, NOTHING) for name in meshes}
    examples = {name for name in meshes if given[name].labels is not None}
    learners = learning_set({name: given[name].parts for name in meshes}, examples, settings)
    shapes = {name: analysed(name) for name in learners}
    model, results = learn(shapes, given, settings), {}
    for name in meshes:
        shape = shapes.get(name) or analysed(name)
        with naming_errors(name):
            results[name] = label(model, name, shape, given[name])
    return Segmentation(model, results)


def _method(name: str) -> ModuleType:
    if name not in METHODS:
        raise CosegError(f"There is no method {name!r}. Choose one of {', '.join(METHODS)}.")
    return import_module(f".{METHODS[name]}", __package__)


def _described(shape: Shape, method: ModuleType) -> Shape:
    """With the method's own descriptors, which a shape that was analysed for another one lacks."""
    if shape.features.keys() >= set(method.DESCRIBED):
        return shape
    return replace(shape, features=shape.features | method.describe(shape))
