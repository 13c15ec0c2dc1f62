"""`coseg evaluate`: accuracy and IoU by area, per part and per shape."""

import json
from argparse import Namespace
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path
from statistics import fmean
from typing import Any

from ..errors import CosegError
from ..runner.workers.pool import Pool
from ..wording import cause_of, counted
from . import tasks
from .console import answer, as_done, say
from .inputs.sources import (
    LabelFile,
    LabelFinder,
    Source,
    absolute,
    find_models,
    is_output,
    label_stem,
    walk,
)
from .outputs.report import read_done_shapes
from .status import DONE, NOTHING_DONE, SOME_FAILED
from .survey import find_shapes, start_pool

Scores = dict[str, Any]


def run(arguments: Namespace) -> int:
    results, truths = _label_files(arguments.result), _label_files(arguments.truth)
    if arguments.result.is_file() and arguments.truth.is_file():
        truths = dict(zip(results, truths.values(), strict=True))
    names = [name for name in results if name in truths]
    if not names:
        raise CosegError(
            f"No shape has both a result and a truth: the first are {next(iter(results))!r} and "
            f"{next(iter(truths))!r}. Give folders whose files have the same names."
        )
    shapes, failed = {}, False
    if arguments.result.is_dir() and (missing := [name for name in truths if name not in results]):
        failed = True
        say(f"No result for {counted(len(missing), 'shape')} of the truth, such as {missing[0]}.")
    with start_pool(arguments) as pool:
        models = _models(pool, arguments)
        if bare := [name for name in names if name not in models]:
            say(
                f"Found no model for {counted(len(bare), 'shape')}, such as {bare[0]}, so there "
                "every face counts alike. Give --models to score by area."
            )
        scoring = {}
        for name in names:
            given = results[name], truths[name], models.get(name), arguments.background
            scoring[pool.submit(tasks.score_shape, *given)] = name
        for name, task in as_done(pool, scoring, "Scoring"):
            try:
                shapes[name] = task.result()
            except CosegError as error:
                failed = True
                say(f"{name}: {cause_of(error, name)}")
    if not shapes:
        return NOTHING_DONE
    if not sum(shape.pop("names_match") for shape in shapes.values()):
        raise CosegError(
            "The result and the truth have no part name in common. Put a parts.txt that names "
            "the numbers beside each."
        )
    scores = _summary(dict(sorted(shapes.items())))
    if arguments.background not in (None, *scores["parts"]):
        raise CosegError(
            f"The truth has no part {arguments.background!r}. Give --background one of "
            f"{', '.join(scores['parts'])}."
        )
    answer(json.dumps(scores, indent=1) if arguments.json else _tables(scores))
    return SOME_FAILED if failed else DONE


def _label_files(given: Path) -> dict[str, LabelFile]:
    path, finder = absolute(given), LabelFinder()
    files: dict[str, LabelFile] = {}
    if not path.exists():
        raise CosegError(f"{given}: there is no such file or folder.")
    folder = path if path.is_dir() else path.parent
    # The results in a folder of models are no truth, but a library's results have subfolders.
    for file in walk(path, skip_results=not is_output(path)) if path.is_dir() else [path]:
        if stem := label_stem(file.relative_to(folder).as_posix()):
            files.setdefault(stem, finder.describe(file))
    if not files:
        raise CosegError(f"{given} has no .seg or _labels.txt files.")
    return files


def _models(pool: Pool, arguments: Namespace) -> dict[str, Source]:
    """By stem: from --models, or else from the result's report, or else beside the truth."""
    if arguments.models:
        return {source.stem: source for source in find_shapes(pool, [arguments.models]).sources}
    result, truth = (p if p.is_dir() else p.parent for p in (arguments.result, arguments.truth))
    models = {}
    if (result / "report.json").exists():
        for entry in read_done_shapes(result):
            if (path := Path(entry["source"])).is_file():
                models[entry["stem"]] = Source(entry["stem"], "", path, "", entry["object"])
    if models or is_output(truth):
        return models
    beside = ((name, path) for name, path in find_models([truth]) if path.suffix != ".blend")
    return {name: Source(name, name, path, "") for name, path in beside if name}


def _summary(shapes: dict[str, Scores]) -> Scores:
    """Every mean is over shapes; a part's is over those whose truth has it."""
    of_part = defaultdict(list)
    for shape in shapes.values():
        for part, scores in shape["parts"].items():
            of_part[part].append(scores)
    parts = {part: _mean(scores) | {"shapes": len(scores)} for part, scores in of_part.items()}
    return _mean(shapes.values()) | {"parts": parts, "shapes": shapes}


def _mean(scores: Collection[Scores]) -> Scores:
    return {measure: fmean(own[measure] for own in scores) for measure in ("accuracy", "iou")}


def _tables(scores: Scores) -> str:
    width = max(map(len, ["shape", *scores["shapes"], *scores["parts"]]))

    def row(name: str, own: Scores) -> str:
        return f"{name:<{width}}  {own['accuracy']:8.1f}  {own['iou']:5.1f}"

    lines = []
    for title in ("shape", "part"):
        lines.append(f"{title:<{width}}  accuracy    IoU")
        lines += [*(row(name, own) for name, own in scores[f"{title}s"].items()), ""]
    return "\n".join([*lines, row("mean", scores)])
