"""The three stages: analyse a mesh, learn from some shapes, and label one."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from ..errors import CosegError, naming_errors
from ..parts import BACKGROUND, check_part_limit, part_colours
from .features.families import describe
from .features.shape import Shape
from .geometry.cells import divide
from .geometry.mesh import Mesh
from .geometry.patches import gather_patches
from .geometry.repeats import find_repeats
from .geometry.surface import clean_surface
from .labelling.annotation import Annotation
from .labelling.borders import finish
from .labelling.marks import Problem, mark
from .labelling.results import Belief, Model, Result
from .methods import Stages, method_named
from .packing import pack, unpack
from .plan import check_annotated, check_part_count
from .settings import DEFAULTS, Reporter, Settings

NOTHING = Annotation()


def analyse(mesh: Mesh, settings: Settings = DEFAULTS) -> Shape:
    """Divide a mesh into patches and describe them."""
    method = method_named(settings.method).load()
    if settings.vision and not method_named(settings.method).vision:
        raise CosegError(f"{settings.method} does not use image features. Choose the method auto.")
    surface = clean_surface(mesh)
    cells = divide(mesh, surface)
    patches = gather_patches(cells, method.assign(mesh, cells))
    features = describe(mesh, cells, patches, surface)
    shape = _described(Shape(mesh, cells, patches, features, find_repeats(cells, patches)), method)
    if settings.vision:
        from .features.vision import image_features, reread_motifs

        shape.features["vision"] = image_features(shape, surface, settings.vision)
        shape.features["motif"] = reread_motifs(shape)
    return replace(shape, cells=replace(cells, of_texel=None))


def learn(
    shapes: Mapping[str, Shape],
    annotations: Mapping[str, Annotation],
    settings: Settings = DEFAULTS,
    parts: Sequence[str] = (),
    progress: Reporter | None = None,
) -> Model:
    """Learn what the parts look like. `parts` fixes their order, and may name more of them."""
    if settings.parts:
        return _learn_unaided(shapes, settings, progress)
    given = [annotations.get(name, NOTHING) for name in shapes]
    used = [part for annotation in given for part in annotation.parts]
    check_annotated(used)
    wanted = settings.background is not False and not any(each.complete for each in given)
    names = tuple(dict.fromkeys([*parts, *used, *[BACKGROUND] * wanted]))
    check_part_limit(len(names))
    method, marks = method_named(settings.method).load(), []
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
    method = method_named(model.method).load()
    shape = _described(shape, method)
    note = model.notes.get(name, {})
    is_example = "found.labels" in note and np.array_equal(note["centres"], shape.patches.centres)
    if is_example and not annotation.parts:
        found = unpack(Belief, note, "found")
        turn = note["turn"] if model.arrays["template.upright"] else None
        return _as_found(shape, replace(found, turn=turn), model.parts)
    marks = method.mark(shape, annotation, model.parts)
    return finish(shape, method.infer(model, name, shape, marks), marks, annotation)


def _learn_unaided(
    shapes: Mapping[str, Shape], settings: Settings, progress: Reporter | None
) -> Model:
    """Find parts on a few shapes, and learn from those as from examples."""
    from .finding.parts import find_parts

    check_part_count(settings)
    shapes = {
        name: _described(shape, method_named("auto").load()) for name, shape in shapes.items()
    }
    finding = find_parts(shapes, settings.parts if isinstance(settings.parts, int) else None)
    examples = {
        name: Annotation((), _as_found(shapes[name], belief, finding.parts).faces, finding.parts)
        for name, belief in finding.beliefs.items()
    }
    model = learn(shapes, examples, replace(settings, parts=None), finding.parts, progress)
    for name, belief in finding.beliefs.items():
        model.notes[name] |= pack(belief, "found")
    return replace(model, found=finding.found)


def _as_found(shape: Shape, belief: Belief, parts: Sequence[str]) -> Result:
    return finish(shape, belief, mark(shape, NOTHING, parts), NOTHING)


def _described(shape: Shape, method: Stages) -> Shape:
    """With the method's own descriptors, which a shape that was analysed for another one lacks."""
    if shape.features.keys() >= set(method.DESCRIBED):
        return shape
    return replace(shape, features=shape.features | method.describe(shape))
