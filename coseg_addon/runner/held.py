"""In a worker: the analysed shapes and the model that it holds from one task to the next."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from ..engine.api import Annotation, Mesh, Model, Settings, Shape, analyse
from ..engine.methods import METHODS
from . import cache
from .messages import NotHeld, Ref


@dataclass(frozen=True, eq=False)
class Held:
    version: str
    shape: Shape
    annotation: Annotation = field(default_factory=Annotation)


shapes: dict[str, Held] = {}
_models: list[Model] = []


def get(ref: Ref) -> tuple[Shape, Annotation]:
    if not has(ref):
        raise NotHeld(ref.name)
    return shapes[ref.name].shape, ref.annotation or shapes[ref.name].annotation


def has(ref: Ref) -> bool:
    return ref.name in shapes and shapes[ref.name].version == ref.version


def model() -> Model:
    return _models[0]


def use(model: Model) -> None:
    _models[:] = [model]


def analysed(content: str, read: Callable[[], Mesh], settings: Settings) -> Shape:
    """From the cache, if it has a mesh of this content. With no content, nothing is cached."""
    shape = cache.recall(content, settings) if content else None
    if shape is None:
        shape = _slimmed(analyse(read(), settings), settings)
        if content:
            cache.keep(content, settings, shape)
    return shape


def _slimmed(shape: Shape, settings: Settings) -> Shape:
    """Without the large arrays that only the analysis needs."""
    if texture := shape.mesh.texture:
        unused = {name: getattr(texture, name)[:0].copy() for name in ("triangle", "barycentric")}
        shape = replace(shape, mesh=replace(shape.mesh, texture=replace(texture, **unused)))
    if METHODS[settings.method].joint:
        return shape
    return replace(
        shape, patches=replace(shape.patches, geodesics=shape.patches.geodesics[:0].copy())
    )
