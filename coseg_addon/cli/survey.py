"""From the command's inputs to a list of shapes, each with what its annotation names."""

import re
import sys
from argparse import Namespace
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ..errors import CosegError
from ..folders import scratch_folder
from ..parts import MAX_PARTS, check_part_limit
from ..runner.workers.pool import Pool
from ..runner.workers.task import TaskError
from ..scene.quiet import quiet
from ..wording import cause_of
from . import tasks
from .console import as_done, say
from .inputs.seeds_file import match_names, read_seeds
from .inputs.sources import (
    SUFFIXES,
    LabelFinder,
    Source,
    absolute,
    find_models,
    stamp,
    unread_models,
)

_UNUSABLE_IN_PATHS = re.compile(r"[\r\n\ud800-\udfff]")  # Python keeps stray bytes as surrogates


@dataclass
class Survey:
    sources: list[Source] = field(default_factory=list)  # in order of name
    failures: dict[str, dict[str, Any]] = field(default_factory=dict)  # entries for report.json
    listed: dict[str, tuple[str, ...]] = field(default_factory=dict)  # each example's parts.txt
    prefix: str = ""  # of names in messages: the collection's folder in a library

    def fail(self, source: Source, error: Exception) -> None:
        name, path = source.name, source.origin or source.path
        message = cause_of(error, name)
        say(f"{self.prefix}{name}: {message}")
        self.failures[name] = {
            "name": name,
            "status": "failed",
            "source": str(path),
            "error": message,
        }
        if isinstance(error, TaskError):
            self.failures[name]["details"] = error.details

    def working(self) -> list[Source]:
        return [source for source in self.sources if source.name not in self.failures]

    def files(self) -> set[Path]:
        """The models and label files."""
        labels = [source.labels for source in self.sources if source.labels]
        paths = [s.origin or s.path for s in self.sources] + [
            p for f in labels for p in (f.path, f.parts)
        ]
        return {*filter(None, paths), *(Path(entry["source"]) for entry in self.failures.values())}

    def parts(self) -> list[str]:
        """Every part, numbered as in the examples' parts.txt where there is one."""
        sources = self.working()
        used = dict.fromkeys(part for source in sources for part in source.parts)
        listed = dict.fromkeys(part for s in sources for part in self.listed.get(s.name, ()))
        if len(listed | used) > MAX_PARTS:
            listed = {part: None for part in listed if part in used}
        check_part_limit(len(parts := list(listed | used)))
        return sorted(parts, key=int) if all(map(str.isdecimal, parts)) else parts


def start_pool(arguments: Namespace) -> Pool:
    return Pool(arguments.jobs, blender=True, warm_up=tasks.warm_up, timeout=arguments.timeout)


@contextmanager
def surveyed(pool: Pool, arguments: Namespace) -> Iterator[Survey]:
    """The shapes of the inputs, or of a snapshot of the open scene that lasts for the block."""
    seeds = read_seeds(arguments.seeds) if arguments.seeds else {}
    with scratch_folder() as scratch:
        survey = find_shapes(pool, arguments.inputs or [_snapshot(scratch)], not arguments.inputs)
        origin = None if arguments.inputs else Path(sys.modules["bpy"].data.filepath or "unsaved")
        names = dict.fromkeys(source.name for source in survey.sources) | survey.failures
        # The shapes of a .blend that could not be opened are unknown, not absent.
        unread = tuple(f"{name}/" for name in survey.failures)
        spots = match_names({n: s for n, s in seeds.items() if not n.startswith(unread)}, names)
        for index, source in enumerate(survey.sources):
            own = spots.get(source.name, ())
            parts = tuple(dict.fromkeys([*source.parts, *(spot.part for spot in own)]))
            survey.sources[index] = replace(source, spots=own, parts=parts, origin=origin)
        yield survey


def find_shapes(pool: Pool, inputs: list[Path], is_snapshot: bool = False) -> Survey:
    models = find_models(inputs)
    if others := unread_models(inputs):
        listed = ", ".join(path.name for path in others[:8]) + ", ..." * (len(others) > 8)
        say(f"Coseg cannot read {listed}. Convert {'them' if others[1:] else 'it'} to glTF or OBJ.")
    if not models:
        raise CosegError(
            f"There are no models in {', '.join(map(str, inputs))}. "
            f"Coseg reads {', '.join(SUFFIXES)}."
        )
    pool.start(len(models))
    survey, finder, blends = Survey(), LabelFinder(), {}
    for name, path in models:
        if _UNUSABLE_IN_PATHS.search(str(path)):
            error = CosegError("its path has a line break, or is not Unicode text. Rename it.")
            survey.fail(Source(name or path.stem, "", path, ""), error)
        elif name is None or path.suffix.lower() == ".blend":
            task = pool.submit(tasks.shapes_in_blend, path, name, is_snapshot)
            blends[task] = name or path.stem, path
        else:
            labels = finder.beside(path.parent, path.stem)
            survey.sources.append(Source(name, name, path, stamp(path), labels=labels))
    for (name, path), task in as_done(pool, blends, "Opening"):
        try:
            for source in task.result():
                stem = path.stem if source.stem == name else source.stem.rpartition("/")[2]
                survey.sources.append(replace(source, labels=finder.beside(path.parent, stem)))
        except CosegError as error:
            survey.fail(Source(name, name, path, ""), error)
    _mention_strays(finder, inputs, [path for _, path in models])
    survey.sources.sort(key=lambda source: (source.name, source.path))
    for first, second in zip(survey.sources, survey.sources[1:], strict=False):
        if first.name == second.name:
            raise CosegError(
                f"Two inputs have the name {first.name!r}: {first.path} and {second.path}. "
                "Rename one, or give a folder that has both in different subfolders."
            )
    return survey


def read_examples(pool: Pool, survey: Survey) -> None:
    """Add the parts that each shape's label file uses."""
    reading = {
        pool.submit(tasks.parts_in, source.labels): index
        for index, source in enumerate(survey.sources)
        if source.labels
    }
    for index, task in as_done(pool, reading):
        source = survey.sources[index]
        try:
            used, survey.listed[source.name] = task.result()
        except CosegError as error:
            survey.fail(source, error)
            continue
        parts = tuple(dict.fromkeys([*used, *source.parts]))
        survey.sources[index] = replace(source, parts=parts, example=source.example or bool(used))


def _mention_strays(finder: LabelFinder, inputs: list[Path], models: list[Path]) -> None:
    """A misnamed example would be passed over in silence."""
    beside = defaultdict(list)
    for path in models:
        beside[path.parent].append(path)
    searched = [absolute(path) for path in inputs if path.is_dir()]
    strays = [
        stray
        for folder, paths in beside.items()
        if any(map(folder.is_relative_to, searched))
        and not any(path.suffix.lower() == ".blend" for path in paths)  # those go by object
        for stray in finder.strays(folder, {path.stem for path in paths})
    ]
    if strays:
        others = f" (and {len(strays) - 1} more)" * (len(strays) > 1)
        say(f"{strays[0]}{others} has no model of its name beside it, so it is no example.")


def _snapshot(folder: Path) -> Path:
    """Workers read a copy, so the open scene is never touched."""
    if "bpy" not in sys.modules:
        raise CosegError("Name the models: files, folders of them, or a .blend.")
    path = folder / "scene.blend"
    with quiet():
        sys.modules["bpy"].ops.wm.save_as_mainfile(filepath=str(path), copy=True, compress=False)
    return path
