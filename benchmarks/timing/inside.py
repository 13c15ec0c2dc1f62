"""What is timed inside one Python with Blender loaded. Each function gets a fresh process."""

import cProfile
import pstats
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import coseg_addon
from coseg_addon import engine
from coseg_addon.cli.inputs.label_files import seg_bytes
from coseg_addon.cli.inputs.loading import annotation_of
from coseg_addon.cli.inputs.opening import Opened, add_to_file
from coseg_addon.cli.inputs.sources import Source
from coseg_addon.cli.outputs.pictures import picture_sheet
from coseg_addon.cli.survey import start_pool, surveyed
from coseg_addon.scene.annotations.examples import set_example
from coseg_addon.scene.annotations.seeds import add_seed
from coseg_addon.scene.export.assign import make_vertex_groups
from coseg_addon.scene.export.cutting import cut_faces
from coseg_addon.scene.export.labels import Detail
from coseg_addon.scene.export.separating import separate
from coseg_addon.scene.export.units import Request
from coseg_addon.scene.files.writing import FileOptions, write_files
from coseg_addon.scene.formats import Splitting
from coseg_addon.scene.read.reading import reading
from coseg_addon.scene.results.faces import write_result
from coseg_addon.scene.shapes import shape_of
from coseg_addon.sidebar import session

from .bottles import Inputs
from .meter import Row, measured

CORRECTIONS = 3


def stages(inputs: Inputs) -> None:
    """Every step from files to files through the Python API, on one core."""

    sources, settings = _sources(inputs), engine.Settings(background=inputs.background)

    def each(work: str, function: Callable[[str], Any]) -> dict[str, Any]:
        with measured(work, len(sources)):
            return {name: function(name) for name in sources}

    opened = each("Import", lambda name: add_to_file(sources[name]))
    read = each("Read, bake and seed", lambda name: _read(sources[name], opened[name]))
    meshes, given = ({name: own[i] for name, own in read.items()} for i in (0, 1))
    profile = cProfile.Profile(builtins=False)
    shapes = each("Analyse", lambda name: profile.runcall(engine.analyse, meshes[name], settings))
    _show_steps(profile, "analyse", len(sources))
    with measured("Learn", len(sources)):
        model = engine.learn(shapes, given, settings)
    results = each("Label", lambda name: engine.label(model, name, shapes[name], given[name]))
    each("Write `.seg`", lambda name: seg_bytes(results[name].faces))
    each("Report pictures", lambda n: picture_sheet(shapes[n], results[n], model.colours))

    def store(name: str) -> None:
        result = results[name]
        write_result(
            opened[name].shape, result.faces, result.confidence, model.parts, model.colours
        )

    def detail(name: str) -> Detail:
        return Detail(shapes[name], results[name], model.parts)

    def export(formats: str, splitting: Splitting, name: str) -> None:
        with tempfile.TemporaryDirectory() as folder:
            options, request = FileOptions(formats.split(",")), Request(splitting, np.eye(3))
            write_files(opened[name].shape, Path(folder, "a"), options, detail(name), request)

    each("Store the result in Blender", store)
    textured = any(mesh.texture for mesh in meshes.values())
    for formats in ["glb", "fbx", "obj", "ply", "stl", "3mf", *["idmap,masks"] * textured]:
        each(f"Export `{formats}`", partial(export, formats, Splitting()))
    each("… `stl --instances --closed`", partial(export, "stl", Splitting(True, closed=True)))
    each("Cut faces", lambda name: cut_faces(opened[name].shape, detail(name)))
    each("Make vertex groups", lambda name: make_vertex_groups([opened[name].shape]))
    request = Request(Splitting(instances=True), np.eye(3))
    each("Separate", lambda name: separate([(opened[name].shape, request)]))


def python_api(inputs: Inputs) -> None:
    _, meshes, annotations = _load(inputs)
    with measured("`engine.segment` on arrays, one core", len(meshes)):
        engine.segment(meshes, annotations, engine.Settings(background=inputs.background))


def sidebar(inputs: Inputs) -> None:
    """The operators as the panel calls them, without the viewport's own drawing."""

    shapes, meshes, annotations = _load(inputs)
    coseg_addon.register()
    for name, annotation in annotations.items():
        for seed in annotation.seeds:
            add_seed(shapes[name], seed.part, _centre(meshes[name], seed.triangles[0]))
        if annotation.labels is not None:
            set_example(shapes[name], annotation.labels, annotation.names)
    bpy.ops.object.select_all(action="SELECT")
    bpy.context.scene.coseg.coverage = "BACKGROUND" if inputs.background else "EVERYTHING"
    with measured("`bpy.ops.coseg.segment()`", len(shapes)):
        bpy.ops.coseg.segment()

    names, to_first = [*shapes] * CORRECTIONS, 0.0
    with measured("A new seed, until every shape is updated", CORRECTIONS):
        for index, name in enumerate(names[:CORRECTIONS]):
            point = _centre(meshes[name], len(meshes[name].triangles) * (index + 4) // 8)
            to_first += _add_seed(name, point)
            session.finish()
            assert not session.state.error, session.state.error
    Row("A new seed, until its shape is updated", CORRECTIONS, to_first).show()
    session.close()


def _add_seed(shape: str, point: np.ndarray) -> float:
    """Seconds until the shape has its new colours."""
    settings, start = bpy.context.scene.coseg, time.perf_counter()
    settings.outcomes[shape].doubt = -1
    points = [{"name": "", "location": point}]
    bpy.ops.coseg.add_seed(shape=shape, part=settings.parts[0].name, points=points)
    session.finish(until=lambda: settings.outcomes[shape].doubt >= 0)
    return time.perf_counter() - start


def _sources(inputs: Inputs) -> dict[str, Source]:
    arguments = Namespace(inputs=[inputs.models], seeds=inputs.seeds, jobs=1, timeout=600)
    bpy.ops.wm.read_homefile(use_empty=True)
    with start_pool(arguments) as pool, surveyed(pool, arguments) as survey:
        return {source.name: source for source in survey.sources if source.object is None}


def _load(inputs: Inputs) -> tuple[dict[str, Any], dict[str, Any], dict[str, Any]]:
    """The shapes in the scene, their meshes and their annotations."""

    shapes, meshes, annotations = {}, {}, {}
    for source in _sources(inputs).values():
        opened = add_to_file(source)
        shape = shape_of(opened.shape.objects[0])
        assert shape
        shapes[shape.name] = shape
        meshes[shape.name], annotations[shape.name] = _read(source, opened)
    return shapes, meshes, annotations


def _read(source: Source, opened: Opened) -> tuple[engine.Mesh, engine.Annotation]:
    with reading(opened.shape) as read:
        return read.coloured(), annotation_of(source, opened, read)


def _centre(mesh: engine.Mesh, triangle: int) -> np.ndarray:
    return mesh.vertices[mesh.triangles[triangle]].mean(axis=0)


def _show_steps(profile: cProfile.Profile, function: str, count: int) -> None:
    """A row for each step that the function calls, if it takes a hundredth of the time."""
    stats: Any = pstats.Stats(profile)  # its table of callers is not in the type stubs
    for (path, _, step), (*_, callers) in stats.stats.items():
        seconds = sum(cost[3] for caller, cost in callers.items() if caller[2] == function)
        if seconds > stats.total_tt / 100:
            module = Path(path).with_suffix("").as_posix().rpartition("engine/")[2]
            Row(f"· `{module.removesuffix('/__init__')}.{step}`", count, seconds).show()
