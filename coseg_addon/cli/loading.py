"""In a worker: a source as the engine's mesh and annotation."""

from dataclasses import dataclass, replace

import numpy as np

from ..engine import UNKNOWN, Annotation, Mesh, Seed, Settings, Shape, analyse
from ..errors import CosegError
from ..scene.annotation import read_annotation
from ..scene.read import read_shape
from .label_files import read_labels
from .opening import Opened, files_used, missing_materials
from .options import Options
from .sources import Source


@dataclass(frozen=True, eq=False)
class Loaded:
    shape: Shape
    annotation: Annotation
    first_faces: tuple[tuple[str, int], ...]  # of each object
    warnings: tuple[str, ...]
    uses: dict[str, str]  # the stamps of other files that it came from
    lacks_texture: bool = False

    @property
    def texture_bytes(self) -> int:
        texture = self.shape.mesh.texture
        arrays = (texture.colour, texture.triangle, texture.barycentric) if texture else ()
        return sum(array.nbytes for array in arrays)

    def without_texture(self) -> "Loaded":
        """Learning and labelling need none, and it is most of a textured shape's memory."""
        if not self.texture_bytes:
            return self
        shape = replace(self.shape, mesh=replace(self.shape.mesh, texture=None))
        return replace(self, shape=shape, lacks_texture=True)

    def with_texture(self, model: Opened) -> "Loaded":
        if not self.lacks_texture:
            return self
        shape = replace(self.shape, mesh=read_shape(model.shape).mesh)
        return replace(self, shape=shape, lacks_texture=False)


def settings(options: Options) -> Settings:
    return Settings(options.method, options.background, options.vision, options.jobs)


def load(source: Source, model: Opened, options: Options) -> Loaded:
    reading = read_shape(model.shape)
    annotation = annotation_of(source, model, reading.mesh)
    shape = analyse(reading.mesh, settings(options))
    warnings = (*missing_materials(source.path), *reading.warnings)
    return Loaded(shape, annotation, reading.first_faces, warnings, files_used(source))


def annotation_of(source: Source, model: Opened, mesh: Mesh) -> Annotation:
    """What a .blend stores, with the seeds file and the label file on top."""
    stored = Annotation() if source.object is None else read_annotation(model.shape)
    seeds = tuple(
        Seed.on_faces(mesh, spot.part, [spot.face])
        if spot.face is not None
        else _seed_at(mesh, spot.part, np.array(spot.point), model)
        for spot in source.spots
    )
    labels, names = stored.labels, stored.names
    if source.labels:
        file = read_labels(source.labels)
        per_face = file.per_face(mesh.face_count)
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
