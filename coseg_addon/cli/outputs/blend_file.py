"""In a worker: result.blend."""

import math
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from ...engine import label
from ...engine.settings import Settings
from ...errors import CosegError
from ...parts import COVERAGES
from ...runner import held
from ...runner.messages import ModelFacts
from ...runner.workers.task import report_progress
from ...scene import settings as stored
from ...scene.annotations.examples import set_example
from ...scene.annotations.seeds import add_seeds
from ...scene.export.assign import make_face_sets, make_materials, make_vertex_groups
from ...scene.export.cutting import cut_faces
from ...scene.export.labels import Detail
from ...scene.export.separating import separate
from ...scene.export.units import Request, edit_instances
from ...scene.importers.outcome import own_origin
from ...scene.read.reading import reading
from ...scene.results.display import show_without_overlay
from ...scene.results.faces import write_result
from ...scene.shapes import SceneShape, group_shapes
from ..inputs.loading import annotation_of, load
from ..inputs.opening import Opened, add_to_file, scratch_file
from ..inputs.sources import Source
from ..options import Options
from .folder import Staged

_SPACING = 1.25  # of the grid, in widths of the widest shape
# The file is a copy, and naming one of these after --export is asking to replace what is there.
_MAKERS: dict[str, Callable[[list[SceneShape]], object]] = {
    "groups": make_vertex_groups,
    "facesets": partial(make_face_sets, replace=True),
    "materials": partial(make_materials, replace=True),
}
_TURN_BYTES = 72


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
        for (source, packed), shape in zip(results, shapes, strict=True):
            turn = np.frombuffer(zlib.decompress(packed), "<f8", 9).reshape(3, 3)
            notes[source.name] += _use_parts(shape, options, turn if turn.any() else None)
        show_without_overlay(group_shapes(bpy.context.scene.objects))
        _prepare_interface(options.settings)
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
    loaded = load(source, model, options.settings) if "cut" in options.exports else None
    notes = _store_annotation(source, model) if source.spots or source.labels else []
    faces, confidence = np.frombuffer(
        zlib.decompress(packed), np.uint8, offset=_TURN_BYTES
    ).reshape(2, -1)
    notes += write_result(
        model.shape, faces.astype(int), confidence / 255, facts.parts, facts.colours
    )
    if loaded:
        result = label(held.model(), source.name, loaded.shape, loaded.annotation)
        try:
            cut_faces(model.shape, Detail(loaded.shape, result, facts.parts))
        except CosegError as error:
            notes.append(str(error))
    return notes


def _store_annotation(source: Source, model: Opened) -> list[str]:
    """So that the work can go on in the sidebar."""
    with reading(model.shape) as read:
        annotation = annotation_of(source, model, read)
    try:
        add_seeds(model.shape, annotation.seeds[len(annotation.seeds) - len(source.spots) :])
        if source.labels and annotation.labels is not None:
            set_example(model.shape, annotation.labels, annotation.names)
    except CosegError as error:
        return [f"its seeds or labels are not in the .blend: {error}"]
    return []


def _use_parts(shape: SceneShape, options: Options, turn: np.ndarray | None) -> list[str]:
    notes: list[str] = []
    request = Request(options.splitting, turn)
    steps: list[Callable[[], object]] = [
        partial(make, [shape]) for word, make in _MAKERS.items() if word in options.exports
    ]
    if options.splitting.instances:
        steps.append(partial(edit_instances, shape, request, "FIND"))
    if "objects" in options.exports:
        steps.append(lambda: notes.extend(separate([(shape, request)]).notes))
    for step in steps:
        try:
            step()
        except CosegError as error:
            notes.append(str(error))
    return notes


def _arrange(shapes: list[SceneShape]) -> np.ndarray:
    """Move the shapes into a grid, since most stand on the origin. Gives the box around it."""
    bpy.context.view_layer.update()
    boxes = [_box(shape) for shape in shapes]
    step = _SPACING * max(np.ptp(box, axis=0)[:2].max() for box in boxes)
    centre = boxes[0].mean(axis=0) * (not own_origin(boxes[0]).any())
    columns = math.ceil(math.sqrt(len(shapes)))
    for index, (shape, box) in enumerate(zip(shapes, boxes, strict=True)):
        row, column = divmod(index, columns)
        shift = (centre - box.mean(axis=0))[:2] + step * np.array([column, row])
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


def _prepare_interface(run: Settings) -> None:
    """The file opens showing its parts, and the sidebar goes on with this run's settings."""
    stored.register()
    try:
        settings = bpy.context.scene.coseg
        stored.upgrade(settings)
        settings.method, settings.vision = run.method, bool(run.vision)
        settings.coverage = next(k for k, v in COVERAGES.items() if v is run.background)
        settings.look, settings.own_shading = "PARTS", "SOLID TEXTURE"
    finally:
        stored.unregister()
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
