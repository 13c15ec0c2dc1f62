"""`coseg segment`: checking what was asked, and dividing it into collections."""

from argparse import Namespace
from collections import defaultdict
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from ..engine.methods import METHODS
from ..engine.settings import Settings
from ..errors import CosegError
from ..runner import tasks
from ..runner.crew import Crew
from ..runner.messages import SharedModel
from ..runner.workers.pool import Pool
from ..scene.formats import MAP_EXPORTS, MAX_MAP_SIZE, MESH_EXPORTS, Splitting
from ..wording import counted
from .collection import Collection
from .console import say
from .inputs.sources import absolute, stamp
from .options import Options, asks_for_vision, weights_folder
from .outputs.folder import Output
from .outputs.report import write_library_report
from .status import DONE, NOTHING_DONE, SOME_FAILED
from .survey import Survey, read_examples, start_pool, surveyed


def run(arguments: Namespace) -> int:
    _check_usage(arguments)
    with start_pool(arguments) as pool, surveyed(pool, arguments) as survey:
        out = absolute(arguments.out)
        _check_apart(out, survey, arguments.inputs)
        saved = _saved_model(pool, arguments)
        crew, save_as = Crew(pool), arguments.save_model and absolute(arguments.save_model)
        if saved:
            crew.use(saved, stamp(absolute(arguments.model)))
        if save_as:
            _check_model_path(arguments.save_model)
        vision = saved.facts.vision if saved else asks_for_vision(arguments)
        settings = Settings(
            saved.facts.method if saved else arguments.method or "auto",
            arguments.background,
            weights_folder(arguments) if vision else None,
            arguments.jobs,
            arguments.parts,
        )
        closed = arguments.closed or bool(arguments.inlay)
        splitting = Splitting(arguments.instances, arguments.front, closed, arguments.inlay or 0)
        options = Options(settings, arguments.export, arguments.map_size, splitting)
        inputs = survey.files() | set(filter(None, (arguments.seeds, arguments.model)))
        if arguments.shard:
            share, shares = arguments.shard
            survey.sources = survey.sources[share - 1 :: shares]
            survey.failures = survey.failures if share == 1 else {}
            if not survey.sources and not survey.failures:
                say(f"Share {share} of {shares} has no shapes.")
                return DONE
        read_examples(pool, survey)

        def segment(survey: Survey, folder: Path) -> tuple[int, int]:
            with closing(Output(folder, arguments.overwrite)) as output:
                output.protect(inputs)
                return Collection(crew, survey, options, output).segment(not saved, save_as)

        if arguments.per_folder:
            done, failed = _segment_library(survey, out, options, arguments.overwrite, segment)
        else:
            done, failed = segment(survey, out)
    page = arguments.out / ("index.html" if "html" in options.exports else "report.json")
    failures = f" {failed:,} failed." * bool(failed)
    say(f"Labelled {counted(done, 'shape')}.{failures} See {page}")
    return NOTHING_DONE if not done else SOME_FAILED if failed else DONE


def _segment_library(
    survey: Survey,
    out: Path,
    options: Options,
    overwrite: bool,
    segment: Callable[[Survey, Path], tuple[int, int]],
) -> tuple[int, int]:
    collections = _by_folder(survey)
    entries: list[dict[str, Any]] = []
    with closing(Output(out, overwrite)) as output:
        output.check_free(["report.json", *["index.html"] * ("html" in options.exports)])
        for name, own in collections.items():
            own.prefix = f"{name}/"
            say(own.prefix)
            try:
                done, failed = segment(own, out / name)
                entries.append({"name": name, "done": done, "failed": failed})
            except CosegError as error:
                say(f"{name}: {error}")
                count = len({source.name for source in own.sources} | own.failures.keys())
                entries.append({"name": name, "done": 0, "failed": count, "error": str(error)})
        write_library_report(output, entries, options)
    return sum(entry["done"] for entry in entries), sum(entry["failed"] for entry in entries)


def _by_folder(survey: Survey) -> dict[str, Survey]:
    collections: defaultdict[str, Survey] = defaultdict(Survey)
    for source in survey.sources:
        folder, _, stem = source.stem.partition("/")
        if not stem:
            raise CosegError(
                f"--per-folder needs every model in a subfolder, and {source.name} is in none. "
                "Move it into one."
            )
        name = source.name.partition("/")[2]
        collections[folder].sources.append(replace(source, name=name, stem=stem))
        collections[folder].listed[name] = survey.listed.get(source.name, ())
    for full_name, entry in survey.failures.items():
        folder, _, name = full_name.partition("/")
        collections[folder].failures[name] = entry | {"name": name}
    return dict(sorted(collections.items()))


def _check_usage(arguments: Namespace) -> None:
    model, saving, method = arguments.model, arguments.save_model, arguments.method
    for wrong, message in (
        (model and saving, "--model learns nothing, so --save-model has nothing new to save."),
        (
            model and arguments.background is not None,
            "A saved model has its parts already. Give --no-background or --keep-background "
            "when you save it.",
        ),
        (
            method and METHODS[method].joint and (model or saving),
            f"{method} needs seeds on every shape, so it has no saved models. Use --method auto.",
        ),
        (
            method and not METHODS[method].vision and asks_for_vision(arguments),
            f"{method} does not use image features. Use --method auto, or leave out --vision.",
        ),
        (
            arguments.per_folder and saving,
            "--per-folder learns a model for each folder. Save each in a run on that folder.",
        ),
        (model and arguments.parts, "A saved model has its parts already. Leave out --parts."),
        (
            arguments.parts and arguments.background is not None,
            "--parts leaves no background. Leave out the option for it.",
        ),
        (
            (arguments.closed or arguments.inlay)
            and arguments.export.isdisjoint(("objects", *MESH_EXPORTS)),
            f"--closed is for meshes. Add objects, {', '.join(MESH_EXPORTS)} to --export.",
        ),
        (
            arguments.shard and not model,
            "--shard needs --model, so that all shares agree. Make one with --save-model.",
        ),
        (
            arguments.map_size and arguments.export.isdisjoint(MAP_EXPORTS),
            "--map-size is for ID maps and masks. Add idmap or masks to --export.",
        ),
        (
            (arguments.map_size or 0) > MAX_MAP_SIZE,
            f"--map-size can be {MAX_MAP_SIZE} at the most. Give a smaller one.",
        ),
    ):
        if wrong:
            raise CosegError(message)


def _check_apart(out: Path, survey: Survey, inputs: list[Path]) -> None:
    """Results beside the models would be taken for examples."""
    real = out.resolve()
    searched = any(real.is_relative_to(path.resolve()) for path in inputs)
    for folder in {source.path.parent for source in survey.sources}:
        if folder.resolve() == real or (searched and folder.resolve().is_relative_to(real)):
            raise CosegError(
                f"{out} holds input models. Give --out a folder of its own, such as {out / 'parts'}"
            )


def _saved_model(pool: Pool, arguments: Namespace) -> SharedModel | None:
    if not arguments.model:
        return None
    path = absolute(arguments.model)
    saved = pool.wait(pool.submit(tasks.load_model, path))
    if arguments.method not in (None, saved.facts.method):
        raise CosegError(
            f"{arguments.model} is a model of {saved.facts.method}. Leave out --method."
        )
    if asks_for_vision(arguments) and not saved.facts.vision:
        raise CosegError(
            f"{arguments.model} was learned without image features. Leave out --vision, "
            "or learn it again with --vision."
        )
    return saved


def _check_model_path(path: Path) -> None:
    if path.is_dir():
        raise CosegError(
            f"{path} is a folder. Give --save-model a file, such as {path / 'model.coseg'}"
        )
    if not (above := next(p for p in absolute(path).parents if p.exists())).is_dir():
        raise CosegError(f"{above} is no folder. Give --save-model another path.")
