"""The table of methods, which every interface reads. This module loads no NumPy."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from ..errors import CosegError

if TYPE_CHECKING:
    import numpy as np

    from .features.shape import Shape
    from .geometry.cells import Cells
    from .geometry.mesh import Mesh
    from .labelling.annotation import Annotation
    from .labelling.marks import Learned, Marks, Problem
    from .labelling.results import Belief, Model


class Stages(Protocol):
    """What a method's module has."""

    DESCRIBED: tuple[str, ...]  # its own families of descriptors

    def assign(self, mesh: "Mesh", cells: "Cells") -> "np.ndarray":
        """The patch of each cell."""

    def describe(self, shape: "Shape") -> "dict[str, np.ndarray]": ...

    def mark(self, shape: "Shape", annotation: "Annotation", parts: Sequence[str]) -> "Marks": ...

    def learn(self, problem: "Problem") -> "Learned": ...

    def infer(self, model: "Model", name: str, shape: "Shape", marks: "Marks") -> "Belief": ...


@dataclass(frozen=True)
class Method:
    title: str
    description: str
    load: Callable[[], Stages]
    vision: bool = False  # it can use image features
    joint: bool = False  # it solves all shapes at once, from seeds on each, and leaves no model


def _auto() -> Stages:
    from .auto import method

    return method


def _yumer2014() -> Stages:
    from .papers.yumer2014 import method

    return method


def _lv2012() -> Stages:
    from .papers.lv2012 import method

    return method


# Scenes store a method by its place here, so a new one goes last.
METHODS = {
    "auto": Method(
        "Automatic", "The most accurate; takes any mix of seeds and examples", _auto, vision=True
    ),
    "yumer2014": Method(
        "Yumer 2014", "As in Yumer et al. 2014; needs seeds on every shape", _yumer2014, joint=True
    ),
    "lv2012": Method("Lv 2012", "As in Lv et al. 2012; needs examples", _lv2012),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise CosegError(f"There is no method {name!r}. Choose one of {', '.join(METHODS)}.")
    return METHODS[name]
