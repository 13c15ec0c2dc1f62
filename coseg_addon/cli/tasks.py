"""The command line's calls to a worker.

Each imports what it needs when it runs, so that the parent loads neither NumPy nor Blender.
"""

from pathlib import Path
from typing import Any

from ..runner import tasks
from ..runner.messages import ModelFacts
from .inputs.sources import LabelFile, Source
from .options import Options
from .outputs.folder import Outcome, Staged


def warm_up() -> None:
    import bpy  # noqa: F401  # first, so that on Windows its embree4.dll is the one that is loaded

    tasks.warm_up()


def shapes_in_blend(path: Path, name: str | None, is_snapshot: bool) -> list[Source]:
    from .inputs import opening

    return opening.shapes_in_blend(path, name, is_snapshot)


def parts_in(file: LabelFile) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parts that a label file uses, and all that it could."""
    from .inputs.label_files import read_labels

    labels = read_labels(file)
    return labels.used, labels.names


def hold(source: Source, options: Options) -> dict[str, str]:
    """Analyse a shape and keep it. Gives the stamps of the other files that it uses."""
    from .inputs import loading

    return loading.hold(source, options.settings)


def finish(source: Source, options: Options, staging: Path) -> Outcome:
    from .outputs.shape_files import label_and_write

    return label_and_write(source, options, staging)


def write_blend(
    results: list[tuple[Source, bytes]], facts: ModelFacts, options: Options, path: Path
) -> tuple[Staged, dict[str, list[str]]]:
    from .outputs import blend_file

    return blend_file.write_blend(results, facts, options, path)


def score_shape(
    result: LabelFile, truth: LabelFile, model: Source | None, background: str | None
) -> dict[str, Any]:
    from . import scoring

    return scoring.score_shape(result, truth, model, background)


def write_demo(folder: Path) -> None:
    from ..scene import demo

    demo.write_demo(folder)
