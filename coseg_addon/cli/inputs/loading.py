"""In a worker: a source as the engine's mesh and annotation."""

from dataclasses import dataclass

import numpy as np

from ...engine import UNKNOWN, Annotation, Mesh, Seed, Settings
from ...errors import CosegError
from ...runner import held
from ...scene.read.reading import Reading, reading
from .label_files import read_labels
from .opening import Opened, files_used, opened
from .sources import Source


@dataclass(frozen=True, eq=False, kw_only=True)
class Loaded(held.Held):
    first_faces: tuple[tuple[str, int], ...]  # of each object
    warnings: tuple[str, ...]
    uses: dict[str, str]  # the stamps of other files that it came from


def hold(source: Source, settings: Settings) -> dict[str, str]:
    with opened(source) as model:
        loaded = held.shapes[source.name] = load(source, model, settings, cached=True)
    return loaded.uses


def take_held(source: Source) -> Loaded | None:
    """A borrowed copy will not do."""
    found = held.shapes.pop(source.name, None)
    return found if isinstance(found, Loaded) and found.version == source.signature else None


def load(source: Source, model: Opened, settings: Settings, cached: bool = False) -> Loaded:
    """Only shapes to learn from are `cached`: a large library would only churn the cache."""
    with reading(model.shape) as read:
        annotation = annotation_of(source, model, read)
        shape = held.analysed(read.fingerprint if cached else "", read.coloured, settings)
        return Loaded(
            source.signature,
            shape,
            annotation,
            first_faces=read.first_faces,
            warnings=(*model.warnings, *read.warnings),
            uses=files_used(model),
        )


def annotation_of(source: Source, model: Opened, read: Reading) -> Annotation:
    """What a .blend stores, with the seeds file and the label file on top."""
    mesh, stored = read.geometry, Annotation() if source.object is None else read.annotation
    seeds = tuple(
        Seed.on_faces(mesh, spot.part, [spot.face])
        if spot.face is not None
        else _seed_at(mesh, spot.part, np.array(spot.point), model)
        for spot in source.spots
    )
    labels, names = stored.labels, stored.names
    if source.labels:
        file = read_labels(source.labels)
        per_face = file.on(mesh)
        if (per_face != UNKNOWN).any():
            labels, names = per_face, file.names
    return Annotation(stored.seeds + seeds, labels, names)


def _seed_at(mesh: Mesh, part: str, point: np.ndarray, model: Opened) -> Seed:
    try:
        return Seed.at_points(mesh, part, model.to_world(point[None]))
    except CosegError:  # its message has Blender's axes, which the user would not recognise
        raise CosegError(
            f"the seed for {part!r} at {point.tolist()} is far off the surface. "
            "Give points in the model file's own axes and units."
        ) from None
