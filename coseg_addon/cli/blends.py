"""Sharing the shapes among result.blend and the files after it."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from ..errors import CosegError
from ..runner.messages import ModelFacts
from ..runner.workers.pool import Pool
from . import tasks
from .console import as_done, warn
from .inputs.sources import Source, digest, stamp
from .options import BLEND_EXPORTS
from .outputs.folder import Unit
from .outputs.pages import numbered
from .outputs.results import ShapeResults
from .survey import Survey

SHAPES_PER_BLEND, FACES_PER_BLEND = 100, 4_000_000


def write_blends(
    pool: Pool, survey: Survey, results: ShapeResults, entries: dict[str, Any], facts: ModelFacts
) -> None:
    """Each shape's entry gets the name of its file, and any notes."""
    output, options, saving = results.output, results.options, {}
    groups = _groups(survey.working(), entries)
    for name in output.names("blend"):
        if name.removeprefix("blend ") not in groups:
            output.withdraw(name)
    extras = sorted(options.exports.intersection(BLEND_EXPORTS))
    for file, sources in groups.items():
        keys = [unit and unit.key for unit in map(results.current, sources)]
        key, unit = digest(keys, stamp(sources[0].path), extras), output.unit(f"blend {file}")
        if not (unit and unit.key == key and output.is_intact(unit)):
            packed = [(source, results.packed(source)) for source in sources]
            path = output.staging() / file
            saving[pool.submit(tasks.write_blend, packed, facts, options, path)] = file, key
    for (file, key), task in as_done(pool, saving, "Saving", percent=True):
        try:
            staged, notes = task.result()
            output.publish(f"blend {file}", Unit(key, {"notes": notes}), staged)
        except CosegError as error:
            output.set_aside(f"blend {file}")
            survey.fail(replace(groups[file][0], name=file), error)
            continue
        for name, own in notes.items():
            warn(survey.prefix + name, own)
    for file, sources in groups.items():
        if unit := output.unit(f"blend {file}"):
            for source in sources:
                entries[source.name]["blend"] = file
                entries[source.name]["warnings"] += unit.facts["notes"][source.name]


def _groups(sources: list[Source], entries: dict[str, Any]) -> dict[str, list[Source]]:
    """The shapes of each result file: those of one input .blend, or as many as open easily."""
    of_files: list[list[Source]] = []
    of_blends: dict[Path, list[Source]] = {}
    faces = 0
    for source in sources:
        if source.object is not None:
            of_blends.setdefault(source.path, []).append(source)
            continue
        faces += entries[source.name]["faces"]
        if not of_files or len(of_files[-1]) == SHAPES_PER_BLEND or faces > FACES_PER_BLEND:
            of_files.append([])
            faces = entries[source.name]["faces"]
        of_files[-1].append(source)
    groups = [*of_files, *of_blends.values()]
    return {numbered("result.blend", index): group for index, group in enumerate(groups)}
