"""The jobs that need labels finer than faces: exporting files and cutting faces."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from ..errors import CosegError
from ..scene import export
from ..scene.modes import object_mode
from ..scene.results import read_result
from ..scene.shapes import SceneShape, find_shape
from ..wording import counted
from .jobs import segmented_names
from .run import Run, unchanged
from .worker import Progress, Steps


def write_files(
    names: Sequence[str], folder: Path, formats: set[str], *, cut: bool, size: int, overwrite: bool
) -> Steps[str]:
    stems = dict(zip(names, export.safe_names(names), strict=True))
    paths: list[Path] = []
    notes: list[str] = []

    def write(shape: SceneShape, detail: export.Detail | None) -> None:
        stem = folder / stems[shape.name]
        try:
            written = export.write_files(
                shape, stem, formats, detail, cut=cut, size=size or None, overwrite=overwrite
            )
        except export.WouldOverwrite as error:
            raise CosegError(f"{error} Or turn on Overwrite.") from error
        paths.extend(written.paths)
        notes.extend(f"{shape.name}: {note}" for note in written.notes)

    yield from _with_details(names, "Exporting", write, cut or bool(formats & {"idmap", "masks"}))
    return "\n".join([f"Wrote {counted(len(paths), 'file')} to {folder}", *notes])


def cut_faces(names: Sequence[str]) -> Steps[str]:
    """All meshes change in the last step, like the results of `segment`."""
    details: dict[str, export.Detail | None] = {}
    run = yield from _with_details(
        names, "Finding borders", lambda shape, detail: details.update({shape.name: detail}), True
    )
    ready = [
        (unchanged(name, run.fingerprints[name]), detail)
        for name, detail in details.items()
        if run and detail
    ]
    if not ready:
        raise CosegError("The parts differ from what the seeds give now. Segment, then cut.")
    with object_mode([shape for shape, _ in ready]):
        added = sum(export.cut_faces(shape, detail) for shape, detail in ready)
    skipped = [f"{name}: not cut. Segment, then cut." for name in details if not details[name]]
    return "\n".join(
        [f"Added {counted(added, 'face')} to {counted(len(ready), 'shape')}", *skipped]
    )


def _with_details(
    names: Sequence[str],
    verb: str,
    use: Callable[[SceneShape, export.Detail | None], None],
    fine: bool,
) -> Steps[Run | None]:
    """Hand over each shape; if `fine`, with the labels within faces, which a file does not keep."""
    run = None
    if fine:
        try:
            run = Run({*segmented_names(), *names})
            yield from run.learn(0, 0.3)
        except CosegError:  # the seeds or the model are gone, which leaves the parts per face
            run = None
    for done, name in enumerate(names):
        yield Progress(f"{verb} {done + 1} of {len(names)}", 0.3 + 0.7 * done / len(names))
        detail = (yield from _detail(run, name)) if run else None
        if shape := find_shape(name):
            use(shape, detail)
    return run


def _detail(run: Run, name: str) -> Steps[export.Detail | None]:
    """None unless the model gives just the parts that the shape shows."""
    answer = yield from run.label_at_once(name)
    if answer is None:
        return None
    analysed = yield from run.worker.call("shape", name)
    shown = read_result(unchanged(name, run.fingerprints[name]))
    run.release(name)
    found = np.array(answer.parts)[answer.result.faces]
    if shown is None or not np.array_equal(np.array(shown.parts)[shown.faces], found):
        return None
    return export.Detail(analysed, answer.result, answer.parts)
