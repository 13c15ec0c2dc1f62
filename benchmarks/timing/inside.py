"""What is timed inside one Python with Blender loaded. Each function gets a fresh process."""

import cProfile
import pstats
import tempfile
import time
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

import bpy
import numpy as np

import coseg_addon
from coseg_addon import engine
from coseg_addon.cli.label_files import seg_bytes
from coseg_addon.cli.loading import annotation_of
from coseg_addon.cli.opening import add_to_file
from coseg_addon.cli.pictures import picture_sheet
from coseg_addon.cli.sources import Source
from coseg_addon.cli.survey import start_pool, surveyed
from coseg_addon.live import session
from coseg_addon.scene import export
from coseg_addon.scene.examples import set_example
from coseg_addon.scene.read import read_shape
from coseg_addon.scene.results import write_result
from coseg_addon.scene.seeds import add_seed
from coseg_addon.scene.shapes import shape_of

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
    meshes = each("Read and bake", lambda name: read_shape(opened[name].shape).mesh)
    given = each("Place the seeds", lambda n: annotation_of(sources[n], opened[n], meshes[n]))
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

    def detail(name: str) -> export.Detail:
        return export.Detail(shapes[name], results[name], model.parts)

    each("Store the result in Blender", store)
    with tempfile.TemporaryDirectory() as folder:
        stems = {name: Path(folder, str(index)) for index, name in enumerate(sources)}
        textured = any(mesh.texture for mesh in meshes.values())
        for formats in [["glb"], ["obj"], ["ply"], *[["idmap", "masks"]] * textured]:
            with measured(f"Export `{','.join(formats)}`", len(sources)):
                for name, stem in stems.items():
                    export.write_files(opened[name].shape, stem, formats, detail(name))
    each("Cut faces", lambda name: export.cut_faces(opened[name].shape, detail(name)))
    each("Make vertex groups", lambda name: export.make_vertex_groups([opened[name].shape]))
    each("Separate", lambda name: export.separate([opened[name].shape]))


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
        mesh = read_shape(opened.shape).mesh
        shapes[shape.name], meshes[shape.name] = shape, mesh
        annotations[shape.name] = annotation_of(source, opened, mesh)
    return shapes, meshes, annotations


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
