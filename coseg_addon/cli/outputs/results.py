"""Which shapes' files in the output folder are done, and which are out of date."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from ...errors import CosegError
from ...scene.formats import MESH_EXPORTS
from ..inputs.sources import PARTS_FILE, Source, digest, stamp
from ..options import BLEND_EXPORTS, Options, version
from .folder import Outcome, Output, Unit


class ShapeResults:
    def __init__(self, output: Output, options: Options) -> None:
        self.output, self.options = output, options
        self.model_key = ""  # of the model that results must be from; empty while there is none
        self._manner = digest(
            version(), "cut" in options.exports, {**asdict(options), "exports": 0, "settings": 0}
        )

    def check_free(self, sources: Sequence[Source]) -> None:
        """The files whose names are known beforehand, so that a clash is found before the work."""
        exports = self.options.exports
        files = [PARTS_FILE, "report.json"]
        files += ["index.html"] * ("html" in exports) + ["result.blend"] * ("blend" in exports)
        suffixes = [word for word in ("seg", *MESH_EXPORTS) if word in exports and word != "stl"]
        suffixes += ["instances"] * self.options.splitting.instances
        self.output.check_free(
            files + [f"{s.stem}.{suffix}" for s in sources for suffix in suffixes]
        )
        by_letters: dict[str, Source] = {}
        for source in sources if self.output.ignores_case() else ():
            if (other := by_letters.setdefault(source.stem.casefold(), source)) is not source:
                raise CosegError(
                    f"{other.name!r} and {source.name!r} would share their files, since "
                    f"{self.output.folder} ignores letter case. Rename one."
                )

    def current(self, source: Source) -> Unit | None:
        """The shape's unit, if nothing that it came from has changed."""
        unit = self.output.unit(_name(source))
        if unit is None:
            return None
        uses = {path: stamp(path) for path in unit.facts["uses"]}
        model_key = self.model_key or unit.facts.get("model", "")
        return unit if unit.key == self._key(source, uses, model_key) else None

    def is_done(self, source: Source) -> bool:
        unit = self.current(source)
        if unit is None or not self.output.is_intact(unit):
            return False
        return self.options.exports - set(BLEND_EXPORTS) <= set(unit.facts["exports"])

    def begin(self, left: Sequence[Source], parts: Sequence[str], intent: str) -> None:
        """Before any new .seg, so that not even a kill leaves files that contradict each other.

        `intent` changes with the seeds, the examples and the settings.
        """
        output, key = self.output, digest(parts, intent)
        if (earlier := output.unit("parts")) and earlier.key != key:
            for name in output.names("shape"):
                output.set_aside(name)
        if not all(map(self.current, left)):
            for kind in {"html", "blend"} - self.options.exports:
                for name in output.names(kind):
                    output.withdraw(name)
        lines = "".join(" ".join(part.splitlines()) + "\n" for part in parts)
        output.publish_text("parts", key, [(PARTS_FILE, lines)])

    def publish(self, source: Source, outcome: Outcome) -> None:
        key = self._key(source, outcome.uses, self.model_key)
        exports, kept = set(self.options.exports), {}
        earlier = self.output.unit(_name(source))
        if earlier and earlier.key == key and self.output.is_intact(earlier):
            exports, kept = exports | set(earlier.facts["exports"]), earlier.files
        facts = {"entry": outcome.entry, "uses": list(outcome.uses), "exports": sorted(exports)}
        unit = Unit(key, facts | {"model": self.model_key}, kept)
        self.output.protect(outcome.uses)
        self.output.publish(_name(source), unit, outcome.staged, outcome.blobs)

    def set_aside_outdated(self, failed: Sequence[Source]) -> None:
        """A shape that failed keeps its earlier files, if they are still right."""
        for source in failed:
            if not self.current(source):
                self.output.set_aside(_name(source))

    def entry(self, source: Source) -> dict[str, Any]:
        """A done shape's, for the report."""
        unit = self.output.unit(_name(source))
        assert unit
        return {
            "name": source.name,
            "status": "done",
            "source": str(source.origin or source.path),
            "object": source.object,
            "stem": source.stem,
            **unit.facts["entry"],
        }

    def packed(self, source: Source) -> bytes:
        return self.output.blob(_name(source), "blend")

    def _key(self, source: Source, uses: dict[str, str], model_key: str) -> str:
        return digest(self._manner, model_key, source.signature, uses)


def _name(source: Source) -> str:
    return f"shape {source.name}"
