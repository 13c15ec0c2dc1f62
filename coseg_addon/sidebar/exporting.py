"""The jobs that need labels finer than faces: exporting files and cutting faces."""

from collections.abc import Callable, Sequence
from pathlib import Path

import bpy
import numpy as np

from ..engine.plan import Progress, Steps
from ..errors import CosegError
from ..scene.export import cutting
from ..scene.export.labels import Detail, WouldOverwrite
from ..scene.export.units import Request
from ..scene.files import writing
from ..scene.files.names import safe_names
from ..scene.files.writing import FileOptions
from ..scene.formats import Splitting
from ..scene.read.reading import reading
from ..scene.results.faces import StoredResult, gather_result
from ..scene.shapes import SceneShape
from ..scene.storage.modes import object_mode
from ..wording import counted
from . import overview, surveys, tasks
from .jobs import segmented_names
from .run import SceneRun, check_unchanged

_AGREEING = 0.9  # of the faces


def request_for(shape: SceneShape, splitting: Splitting) -> Request:
    outcome = bpy.context.scene.coseg.outcomes.get(shape.name)
    turn = np.reshape(outcome.turn, (3, 3)) if outcome else np.eye(3)
    return Request(splitting, turn if turn.any() else None)


def write_files(
    names: Sequence[str], folder: Path, options: FileOptions, splitting: Splitting
) -> Steps[str]:
    stems = dict(zip(names, safe_names(names), strict=True))
    paths: list[Path] = []
    notes: list[str] = []

    def write(shape: SceneShape, detail: Detail | None) -> None:
        stem = folder / stems[shape.name]
        try:
            written = writing.write_files(
                shape, stem, options, detail, request_for(shape, splitting)
            )
        except WouldOverwrite as error:
            raise CosegError(f"{error} Or turn on Overwrite.") from error
        paths.extend(written.paths)
        notes.extend(f"{shape.name}: {note}" for note in written.notes)

    yield from _with_details(
        names, "Exporting", write, options.cut or not {"idmap", "masks"}.isdisjoint(options.formats)
    )
    return "\n".join([f"Wrote {counted(len(paths), 'file')} to {folder}", *notes])


def cut_faces(names: Sequence[str]) -> Steps[str]:
    """All meshes change in the last step, like the results of `segment`."""
    details: dict[str, Detail | None] = {}
    run = yield from _with_details(
        names, "Finding borders", lambda shape, detail: details.update({shape.name: detail}), True
    )
    ready = [
        (_unchanged(run, name)[0], detail) for name, detail in details.items() if run and detail
    ]
    if not ready:
        raise CosegError("The parts differ from what the seeds give now. Segment, then cut.")
    with object_mode([shape for shape, _ in ready]):
        added = sum(cutting.cut_faces(shape, detail) for shape, detail in ready)
    skipped = [f"{name}: not cut. Segment, then cut." for name in details if not details[name]]
    return "\n".join(
        [f"Added {counted(added, 'face')} to {counted(len(ready), 'shape')}", *skipped]
    )


def _with_details(
    names: Sequence[str],
    verb: str,
    use: Callable[[SceneShape, Detail | None], None],
    fine: bool,
) -> Steps[SceneRun | None]:
    """Hand over each shape; if `fine`, with the labels within faces, which a file does not keep."""
    surveys.forget()
    run, shapes = None, {shape.name: shape.recall() for shape in overview.shapes_named(set(names))}
    if fine:
        try:
            run = SceneRun({*segmented_names(), *names})
            yield from run.get_model()
        except CosegError:  # the seeds or the model are gone, which leaves the parts per face
            run = None
    for done, (name, recall) in enumerate(shapes.items()):
        yield Progress(verb, done / len(shapes), len(shapes))
        detail = (yield from _detail(run, name)) if run else None
        if shape := recall():
            use(shape, detail)
    return run


def _detail(run: SceneRun, name: str) -> Steps[Detail | None]:
    """It holds for the faces whose parts the model still gives; None if those are few."""
    try:
        answer = yield from run.on_shape(name, tasks.label)
        analysed = yield from run.on_shape(name, tasks.analysis)
    except CosegError:
        return None
    run.release(name)
    shown, found = _unchanged(run, name)[1], np.array(answer.parts)[answer.result.faces]
    if shown is None or np.mean(np.array(shown.parts)[shown.faces] == found) < _AGREEING:
        return None
    return Detail(analysed, answer.result, answer.parts)


def _unchanged(run: SceneRun, name: str) -> tuple[SceneShape, StoredResult | None]:
    with reading(run.shape(name)) as read:
        check_unchanged(read.fingerprint, run.survey(name).fingerprint)
        return read.shape, gather_result(read.pieces)
