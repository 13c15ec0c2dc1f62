"""One collection from its shapes to its files, doing only what earlier runs left undone."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from ..errors import CosegError
from ..parts import BACKGROUND
from ..scene.formats import MESH_EXPORTS
from ..wording import counted, percent
from ..workers import Pool
from .console import as_done, awaited, say, warn
from .options import BLEND_EXPORTS, ModelFacts, Options, version
from .output import Outcome, Output, Unit
from .pages import numbered
from .report import write_report
from .sources import PARTS_FILE, Source, absolute, digest, stamp
from .survey import Survey

SHAPES_PER_BLEND, FACES_PER_BLEND = 100, 4_000_000
_LEARNER = 0  # the worker that learns


@dataclass(frozen=True)
class SavedModel:
    key: str  # changes whenever the model does
    facts: ModelFacts
    pickled: bytes | None  # None: known only from the ledger


class Collection:
    def __init__(self, pool: Pool, survey: Survey, options: Options, output: Output) -> None:
        self._pool, self._survey, self._options, self._output = pool, survey, options, output
        self._holders: dict[str, int | None] = {}  # the worker that has each analysed shape
        self._version = version()

    def segment(self, model: SavedModel | None, save_as: Path | None) -> tuple[int, int]:
        """Gives how many shapes are done and how many failed."""
        self._output.check_free(self._planned_files())
        self._pool.prepare_all("cli.tasks:forget")
        learns = model is None
        model = model or self._learn(again=bool(save_as))
        entries = []
        if model:
            if save_as:
                save_as.parent.mkdir(parents=True, exist_ok=True)
                task = self._pool.submit("cli.tasks:save_model", model.pickled, absolute(save_as))
                self._pool.wait(task)
            self._label(model)
            entries = self._gather(model)
            if learns and entries:
                self._tell_background(entries)
        elif left := self._survey.working():
            say(f"No usable seed or example is left to label {counted(len(left), 'more shape')}.")
        for name in self._survey.failures:
            self._output.withdraw(f"shape {name}")
        if odd := [entry["name"] for entry in entries if entry["outlier"]]:
            say(f"Unlike the rest, so worth a look: {', '.join(odd[:5])}{', ...' * (len(odd) > 5)}")
        failures = list(self._survey.failures.values())
        write_report(self._output, entries, failures, model.facts if model else None, self._options)
        return len(entries), len(failures)

    def _tell_background(self, entries: list[dict[str, Any]]) -> None:
        if share := sum(entry["areas"].get(BACKGROUND, 0) for entry in entries) / len(entries):
            named = BACKGROUND in self._survey.parts()
            remedy = "" if named else " Add --no-background to share it among the parts."
            say(f"{percent(share)} of the surface is left as background.{remedy}")
        elif self._options.background is None and not any(entry["example"] for entry in entries):
            say("Nothing is left as background. Add --keep-background to leave what has no seed.")

    def _planned_files(self) -> list[str]:
        """Those whose names are known beforehand, so that a clash is found before the work."""
        exports = self._options.exports
        files = [PARTS_FILE, "report.json"]
        files += ["index.html"] * ("html" in exports) + ["result.blend"] * ("blend" in exports)
        suffixes = [word for word in ("seg", *MESH_EXPORTS) if word in exports]
        return files + [f"{s.stem}.{suffix}" for s in self._survey.sources for suffix in suffixes]

    def _learn(self, again: bool) -> SavedModel | None:
        """None if every annotated shape failed."""
        pool, survey, options = self._pool, self._survey, self._options
        if not self._check_annotated():
            return None
        task = pool.submit("cli.tasks:choose_learners", survey.working(), options, worker=_LEARNER)
        chosen = set(pool.wait(task))
        learners = [source for source in survey.sources if source.name in chosen]
        if not again and (known := self._remembered_model(learners)):
            return known

        uses: dict[str, str] = {}
        tasks = {pool.submit("cli.tasks:hold", source, options): source for source in learners}
        for source, task in as_done(pool, tasks, "Analysing"):
            try:
                own_uses, copy = task.result()
            except CosegError as error:
                survey.fail(source, error)
                continue
            uses |= own_uses
            self._holders[source.name] = task.worker
            if task.worker != _LEARNER:
                pool.submit("cli.tasks:borrow", source.name, copy, worker=_LEARNER)
        learners = [source for source in learners if source.name in self._holders]
        if not any(source.parts for source in learners):
            return None
        parts = survey.parts()
        task = pool.submit("cli.tasks:learn", learners, options, parts, worker=_LEARNER)
        facts, pickled = awaited(pool, task, "Learning")
        key = self._model_key(learners, uses)
        self._output.publish("model", Unit(key, {"uses": list(uses), "model": asdict(facts)}))
        return SavedModel(key, facts, pickled)

    def _check_annotated(self) -> bool:
        """Refuse before any analysis what learning would refuse after it."""
        sources = self._survey.working()
        if not self._survey.parts():
            if self._survey.failures:
                return False
            raise CosegError(
                "There are no seeds and no examples. Give --seeds, put a NAME.seg beside a model, "
                "add seed:<part> vertex groups in a .blend, or give a saved --model."
            )
        if self._survey.parts() == [BACKGROUND]:
            raise CosegError(f"Only {BACKGROUND!r} is annotated. Add a seed for each part.")
        spellings: dict[str, str] = {}
        for part in self._survey.parts():
            if (first := spellings.setdefault(part.casefold(), part)) != part:
                say(f"{first!r} and {part!r} are two parts. If they are one, spell them alike.")
        bare = [source.name for source in sources if not source.parts]
        if bare and self._options.method == "yumer2014":
            raise CosegError(
                f"yumer2014 needs seeds on every shape, and {bare[0]} has none"
                f"{f' (nor have {len(bare) - 1} more)' * (len(bare) > 1)}. "
                "Seed them, or use --method auto."
            )
        return True

    def _model_key(self, learners: list[Source], uses: dict[str, str]) -> str:
        options = self._options
        settings = self._version, options.method, options.background, bool(options.vision)
        return digest(settings, self._survey.parts(), [s.signature for s in learners], uses)

    def _remembered_model(self, learners: list[Source]) -> SavedModel | None:
        """The last run's model, if it is still right and no work is left that needs it."""
        unit = self._output.unit("model")
        if not unit or unit.key != self._model_key(learners, _stamps_now(unit)):
            return None
        model = SavedModel(unit.key, ModelFacts(**unit.facts["model"]), None)
        cutting = {"cut", "blend"} <= self._options.exports
        left = cutting or not all(self._is_done(s, model) for s in self._survey.working())
        return None if left else model

    def _shape_key(self, source: Source, model: SavedModel, uses: dict[str, str]) -> str:
        cut, size = "cut" in self._options.exports, self._options.map_size
        return digest(self._version, model.key, source.signature, uses, cut, size)

    def _current(self, source: Source, model: SavedModel) -> Unit | None:
        """The shape's unit, if nothing that it came from has changed."""
        unit = self._output.unit(f"shape {source.name}")
        if unit and unit.key == self._shape_key(source, model, _stamps_now(unit)):
            return unit
        return None

    def _is_done(self, source: Source, model: SavedModel) -> bool:
        unit = self._current(source, model)
        if unit is None or not self._output.is_intact(unit):
            return False
        return self._options.exports - set(BLEND_EXPORTS) <= set(unit.facts["exports"])

    def _label(self, model: SavedModel) -> None:
        pool, output, sources = self._pool, self._output, self._survey.working()
        left = [source for source in sources if not self._is_done(source, model)]
        if len(left) < len(sources):
            say(f"{counted(len(sources) - len(left), 'shape')} done by an earlier run.")
        if model.pickled:
            pool.prepare_all("cli.tasks:use_model", model.pickled)
        tasks = {}
        for source in sorted(left, key=lambda source: source.name not in self._holders):
            call = "cli.tasks:finish", source, self._options, output.staging()
            tasks[pool.submit(*call, worker=self._holders.get(source.name))] = source
        self._write_parts(model, left)
        for source, task in as_done(pool, tasks, "Labelling"):
            try:
                self._publish(source, model, task.result())
            except (CosegError, OSError) as error:
                self._survey.fail(source, error)

    def _write_parts(self, model: SavedModel, left: list[Source]) -> None:
        """Before any .seg, and without those that count in other parts: a kill leaves no mix."""
        output, key = self._output, digest(model.facts.parts)
        own = {f"shape {source.name}" for source in self._survey.sources}
        earlier = output.unit("parts")
        if earlier and earlier.key != key:
            others = [n for n in output.names() if n.startswith("shape ") and n not in own]
            if others:
                say(
                    f"{output.folder} still has files for {counted(len(others), 'shape')} that "
                    "this run lacks, and the new parts.txt does not fit them."
                )
            for name in own:
                output.withdraw(name)
        if not all(self._current(source, model) for source in left):
            for name in output.names():
                kind = name.split()[0]
                if kind in ("html", "blend") and kind not in self._options.exports:
                    output.withdraw(name)
        lines = "".join(" ".join(part.splitlines()) + "\n" for part in model.facts.parts)
        output.publish_text("parts", key, [(PARTS_FILE, lines)])

    def _publish(self, source: Source, model: SavedModel, outcome: Outcome) -> None:
        key = self._shape_key(source, model, outcome.uses)
        exports, kept = set(self._options.exports), {}
        earlier = self._output.unit(f"shape {source.name}")
        if earlier and earlier.key == key and self._output.is_intact(earlier):
            exports, kept = exports | set(earlier.facts["exports"]), earlier.files
        facts = {"entry": outcome.entry, "uses": list(outcome.uses), "exports": sorted(exports)}
        unit = Unit(key, facts, kept)
        self._output.publish(f"shape {source.name}", unit, outcome.staged, outcome.blobs)
        warn(self._survey.prefix + source.name, outcome.entry["warnings"])

    def _gather(self, model: SavedModel) -> list[dict[str, Any]]:
        """Every done shape's entry for the report, after writing result.blend."""
        entries, keys = {}, {}
        for source in self._survey.working():
            unit = self._output.unit(f"shape {source.name}")
            assert unit
            keys[source.name] = unit.key
            entries[source.name] = {
                "name": source.name,
                "status": "done",
                "source": str(source.origin or source.path),
                "object": source.object,
                "stem": source.stem,
                **unit.facts["entry"],
            }
        if "blend" in self._options.exports:
            groups = _blend_groups(self._survey.working(), entries)
            self._write_blends(groups, model, keys)
            for file, sources in groups.items():
                if unit := self._output.unit(f"blend {file}"):
                    for source in sources:
                        entries[source.name]["blend"] = file
                        entries[source.name]["warnings"] += unit.facts["notes"][source.name]
        return list(entries.values())

    def _write_blends(
        self, groups: dict[str, list[Source]], model: SavedModel, shape_keys: dict[str, str]
    ) -> None:
        pool, output, tasks = self._pool, self._output, {}
        for name in output.names():
            if name.startswith("blend ") and name.removeprefix("blend ") not in groups:
                output.withdraw(name)
        extras = sorted(self._options.exports.intersection(BLEND_EXPORTS))
        for file, sources in groups.items():
            key = digest([shape_keys[s.name] for s in sources], stamp(sources[0].path), extras)
            unit = output.unit(f"blend {file}")
            if not (unit and unit.key == key and output.is_intact(unit)):
                results = [(s, output.blob(f"shape {s.name}", "blend")) for s in sources]
                call = "cli.blend_file:write_blend", results, model.facts, self._options
                tasks[pool.submit(*call, output.staging() / file)] = file, key
        for (file, key), task in as_done(pool, tasks, "Saving", percent=True):
            try:
                staged, notes = task.result()
                output.publish(f"blend {file}", Unit(key, {"notes": notes}), staged)
            except (CosegError, OSError) as error:
                output.withdraw(f"blend {file}")
                self._survey.fail(replace(groups[file][0], name=file), error)
                continue
            for name, own in notes.items():
                warn(self._survey.prefix + name, own)


def _blend_groups(sources: list[Source], entries: dict[str, Any]) -> dict[str, list[Source]]:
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


def _stamps_now(unit: Unit) -> dict[str, str]:
    return {path: stamp(path) for path in unit.facts["uses"]}
