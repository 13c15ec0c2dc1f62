"""The Python API: what the package exports, and the plan of a run carried out in this process."""

# ruff: noqa: F401
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal

from ..errors import CosegError, naming_errors
from .features.shape import Shape
from .geometry.mesh import Mesh, Texture
from .labelling.annotation import UNKNOWN, Annotation, Seed
from .labelling.results import Model, Result
from .labelling.texels import label_points
from .methods import METHODS
from .model_file import load_model, save_model
from .plan import Annotated, Run, Steps, learning_set
from .settings import DEFAULTS, Settings
from .stages import NOTHING, analyse, label, learn
from .suggestion import suggest, summarise


@dataclass(frozen=True, eq=False)
class Segmentation:
    model: Model
    results: dict[str, Result]


def segment(
    meshes: Mapping[str, Mesh], annotations: Mapping[str, Annotation], settings: Settings = DEFAULTS
) -> Segmentation:
    """Label a whole collection."""
    for name in annotations:
        if name not in meshes:
            raise CosegError(f"{name}: there is no such shape. Annotate shapes by their names.")
    run = _RunHere(meshes, {name: annotations.get(name, NOTHING) for name in meshes}, settings)
    for _ in (*run.learn(), *run.label(list(meshes), run.label_shape)):
        pass
    return Segmentation(run.model, run.results)


def find_parts(
    meshes: Mapping[str, Mesh], parts: int | Literal["auto"] = "auto", settings: Settings = DEFAULTS
) -> Segmentation:
    """With no annotation: at most so many parts, or as many as suit."""
    return segment(meshes, {}, replace(settings, parts=parts))


class _RunHere(Run):
    model: Model

    def __init__(
        self, meshes: Mapping[str, Mesh], annotations: dict[str, Annotation], settings: Settings
    ) -> None:
        annotated = {n: Annotated(a.parts, a.labels is not None) for n, a in annotations.items()}
        super().__init__(annotated, settings)
        self._meshes, self._annotations = meshes, annotations
        self._shapes: dict[str, Shape] = {}
        self.results: dict[str, Result] = {}

    def analyse_shape(self, name: str) -> Steps[None]:
        if name not in self._shapes:
            self._shapes[name] = analyse(self._meshes[name], self.settings)
        yield None

    def learn_from(self, names: list[str]) -> Steps[None]:
        shapes = {name: self._shapes[name] for name in names}
        self.model = learn(shapes, self._annotations, self.settings)
        yield None

    def label_shape(self, name: str) -> Steps[None]:
        yield from self.analyse_shape(name)
        self.results[name] = label(
            self.model, name, self._shapes.pop(name), self._annotations[name]
        )

    def fail(self, name: str, error: CosegError) -> None:
        with naming_errors(name):
            raise error
