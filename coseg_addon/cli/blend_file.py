"""In a worker: result.blend."""

import math
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from .. import register, unregister
from ..engine import label
from ..errors import CosegError
from ..parts import COVERAGES
from ..scene import export
from ..scene.examples import set_example
from ..scene.looks import show
from ..scene.read import read_shape
from ..scene.results import write_result
from ..scene.seeds import add_seed
from ..scene.shapes import SceneShape, group_shapes
from ..workers import report_progress
from .loading import annotation_of, load
from .opening import Opened, add_to_file, scratch_file
from .options import BLEND_EXPORTS, ModelFacts, Options
from .output import Staged
from .sources import Source
from .tasks import current_model

_SPACING = 1.25  # of the grid, in widths of the widest shape
# The file is a copy, and naming one of these after --export is asking to replace what is there.
_MAKERS: dict[str, Callable[[list[SceneShape]], object]] = {
    "groups": export.make_vertex_groups,
    "facesets": partial(export.make_face_sets, replace=True),
    "materials": partial(export.make_materials, replace=True),
    "objects": export.separate,
}


def write_blend(
    results: list[tuple[Source, bytes]], facts: ModelFacts, options: Options, path: Path
) -> tuple[Staged, dict[str, list[str]]]:
    """A copy of the shapes' own .blend, or their model files side by side, with the results on.

    Also gives each shape's notes for the user.
    """
    from_files = results[0][0].object is None
    shapes, notes = [], {}
    with scratch_file(results[0][0]):
        for source, packed in results:
            model = add_to_file(source)
            notes[source.name] = _add_result(source, model, packed, facts, options)
            shapes.append(model.shape)
            report_progress(len(shapes) / (len(results) + 1))
        if from_files:
            _look_at(_arrange(shapes))
            bpy.ops.object.select_all(action="SELECT")  # which makes them the sidebar's shapes
        show(shapes, "PARTS")
        for (source, _), shape in zip(results, shapes, strict=True):
            notes[source.name] += _use_parts(shape, options)
        _prepare_interface(options)
        path.parent.mkdir(parents=True)
        if bpy.data.filepath:  # the file is yet to be moved, so relative paths would break
            bpy.ops.file.make_paths_absolute()
        bpy.ops.wm.save_as_mainfile(
            filepath=str(path), copy=True, compress=True, relative_remap=False
        )
    return Staged.of(path.parent), notes


def _add_result(
    source: Source, model: Opened, packed: bytes, facts: ModelFacts, options: Options
) -> list[str]:
    # Cutting needs labels finer than faces, which are too bulky to keep: find them again.
    loaded = load(source, model, options) if "cut" in options.exports else None
    notes = _store_annotation(source, model) if source.spots or source.labels else []
    faces, confidence = np.frombuffer(zlib.decompress(packed), np.uint8).reshape(2, -1)
    notes += write_result(
        model.shape, faces.astype(int), confidence / 255, facts.parts, facts.colours
    )
    if loaded:
        result = label(current_model(), source.name, loaded.shape, loaded.annotation)
        try:
            export.cut_faces(model.shape, export.Detail(loaded.shape, result, facts.parts))
        except CosegError as error:
            notes.append(str(error))
    return notes


def _store_annotation(source: Source, model: Opened) -> list[str]:
    """So that the work can go on in the sidebar."""
    mesh = read_shape(model.shape, colour=False).mesh
    annotation = annotation_of(source, model, mesh)
    try:
        for seed in annotation.seeds[len(annotation.seeds) - len(source.spots) :]:
            corners = mesh.vertices[mesh.triangles[seed.triangles]]
            add_seed(model.shape, seed.part, np.einsum("nc,ncd->nd", seed.barycentric, corners))
        if source.labels and annotation.labels is not None:
            set_example(model.shape, annotation.labels, annotation.names)
    except CosegError as error:
        return [f"its seeds or labels are not in the .blend: {error}"]
    return []


def _use_parts(shape: SceneShape, options: Options) -> list[str]:
    notes = []
    for word in filter(options.exports.__contains__, BLEND_EXPORTS):
        try:
            _MAKERS[word]([shape])
        except CosegError as error:
            notes.append(str(error))
    return notes


def _arrange(shapes: list[SceneShape]) -> np.ndarray:
    """Move the shapes into a grid, since most stand on the origin. Gives the box around it."""
    bpy.context.view_layer.update()
    boxes = [_box(shape) for shape in shapes]
    step = _SPACING * max(np.ptp(box, axis=0)[:2].max() for box in boxes)
    columns = math.ceil(math.sqrt(len(shapes)))
    for index, (shape, box) in enumerate(zip(shapes, boxes, strict=True)):
        row, column = divmod(index, columns)
        shift = (boxes[0] - box).mean(axis=0)[:2] + step * np.array([column, row])
        root = _one_root(shape)
        root.location[:2] = root.location[:2] + shift
        box[:, :2] += shift
    return np.stack([np.min(boxes, axis=(0, 1)), np.max(boxes, axis=(0, 1))])


def _one_root(shape: SceneShape) -> bpy.types.Object:
    """An object of the shape's name that moves all of it. In the sidebar, that is one shape."""
    roots = [bpy.data.objects[family.name] for family in group_shapes(shape.objects)]
    if len(roots) == 1 and roots[0].name == shape.name and not roots[0].animation_data:
        return roots[0]
    for root in roots:
        if root.name == shape.name:
            root.name = f"{shape.name}.model"
    parent = bpy.data.objects.new(shape.name, None)
    bpy.context.scene.collection.objects.link(parent)
    for root in roots:
        root.parent = parent
    return parent


def _box(shape: SceneShape) -> np.ndarray:
    """The lowest and the highest corner (2, 3) in the world."""
    corners = np.vstack(
        [np.c_[obj.bound_box, np.ones(8)] @ np.array(obj.matrix_world).T for obj in shape.objects]
    )
    return np.stack([corners.min(axis=0), corners.max(axis=0)])[:, :3]


def _prepare_interface(options: Options) -> None:
    """The file opens showing its parts, and the sidebar goes on with this run's settings."""
    register()
    try:
        settings = bpy.context.scene.coseg
        settings.method, settings.vision = options.method, bool(options.vision)
        settings.coverage = next(k for k, v in COVERAGES.items() if v is options.background)
        settings.look = "PARTS"
    finally:
        unregister()
    for viewport in _viewports():
        viewport.shading.color_type = "VERTEX"


def _look_at(box: np.ndarray) -> None:
    distance = 1.5 * np.linalg.norm(box[1] - box[0])
    for viewport in _viewports():
        viewport.clip_start, viewport.clip_end = distance / 1000, distance * 100
        viewport.region_3d.view_location = box.mean(axis=0)
        viewport.region_3d.view_distance = distance


def _viewports() -> list[bpy.types.SpaceView3D]:
    areas = (area for screen in bpy.data.screens for area in screen.areas)
    return [area.spaces[0] for area in areas if area.type == "VIEW_3D"]
