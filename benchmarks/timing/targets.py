"""Coseg's times as ratios to CGAL's, to another checkout's and to its own, in one run."""

import json
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

from .bottles import Inputs, bottles
from .commands import cgal, run, segment
from .meter import Row

ROOT = Path(__file__).resolve().parents[2]
Pair = tuple[str, Row, Row]  # the work, Coseg's time, and the time that it is compared with
_WINDOW = "xvfb-run -a blender -p 0 0 640 480 --enable-event-simulate"
_WINDOW_ROWS = {
    "first": "The first run on 20 shapes",
    "one": "A seed, until its shape is drawn",
    "all": "A seed, until all 20 are drawn",
    "hover": "The preview follows the pointer",
}


@dataclass(frozen=True)
class Targets:
    ROWS: ClassVar = ("peer", "window", "vision", "scan", "blas", "library", "scene", "instances")

    work: Path
    rows: Sequence[str]
    baseline: Path | None
    plain: Path | None
    textured: Path | None
    no_blas: Path | None

    def show(self) -> None:
        print("\n| Work | Seconds | Compared with | Seconds | Ratio | Peak MB |")
        print("|---|---:|---|---:|---:|---:|")
        for work, ours, other in (pair for row in self.rows for pair in getattr(self, row)()):
            own, their = (row.seconds / row.count for row in (ours, other))
            cells = [work, ours.note or f"{own:.3f}", other.work, other.note or f"{their:.3f}"]
            cells += [f"{their / own:.2f}" if own and their else "", f"{ours.megabytes or 0:.0f}"]
            print(f"| {' | '.join(cell if cell != '0' else '' for cell in cells)} |", flush=True)

    def peer(self) -> Iterator[Pair]:
        collections = [_own(own.parent) for own in self._seeds(self.plain)] or [self._plain()]
        peer = _together([cgal(self.work, inputs) for inputs in collections])
        yield (
            "The command, a plain shape",
            _together([segment("", own) for own in collections]),
            peer,
        )
        yield "The command, a textured shape", segment("", self._textured()), peer

    def window(self) -> Iterator[Pair]:
        plain = self._plain()
        for kind, own in (("plain", [plain.models, plain.seeds]), ("the demo's cameras", [])):
            ours, theirs = (self._in_a_window(checkout, own) for checkout in (ROOT, self.baseline))
            for key, work in _WINDOW_ROWS.items():
                yield f"{work}: {kind}", _row(ours, key), _row(theirs, key)

    def vision(self) -> Iterator[Pair]:
        inputs = self._textured()
        yield "`--vision`, a shape", segment("", inputs, "--vision"), segment("Without", inputs)

    def scan(self) -> Iterator[Pair]:
        inputs, other = bottles(self.work, 1, 2_000_000, 4096), _row({}, "")
        if self.baseline:
            other = segment(
                "Baseline", replace(inputs, background=None), program=_coseg(self.baseline)
            )
        yield "2 million faces, 4096 px", segment("", inputs), other

    def blas(self) -> Iterator[Pair]:
        for options in ((), ("--vision",)) if self.no_blas else ():
            bare = segment("", self._textured(), *options, program=_coseg(ROOT, self.no_blas))
            usual = segment("NumPy's wheel", self._textured(), *options)
            yield " ".join(["A shape, with no BLAS in NumPy", *options]), bare, usual

    def library(self) -> Iterator[Pair]:
        few, many = (segment("One of 200", bottles(self.work, n, 20_000)) for n in (200, 2000))
        yield "One shape of 2,000 files", many, few

    def scene(self) -> Iterator[Pair]:
        inputs = bottles(self.work, 20, 2_000)
        many, few = (_script("scene.py", n, inputs.models, inputs.seeds) for n in (2000, 200))
        yield "One shape of 2,000 objects in a scene", many, few

    def instances(self) -> Iterator[Pair]:
        many, few = (_script("instances.py", n) for n in (6400, 400))
        yield "GLB export, one of a shape's 6,400 linked objects", many, few

    @staticmethod
    def _seeds(folder: Path | None) -> list[Path]:
        """One file for each collection in or below the folder."""
        return sorted(folder.rglob("seeds.json")) if folder else []

    def _plain(self) -> Inputs:
        return (
            _own(self._seeds(self.plain)[0].parent)
            if self.plain
            else bottles(self.work, 20, 20_000)
        )

    def _textured(self) -> Inputs:
        return _own(self.textured) if self.textured else bottles(self.work, 27, 20_000, 1024)

    def _in_a_window(self, checkout: Path | None, own: Sequence[object]) -> dict[str, float]:
        """That Blender must have Coseg's libraries, as it does once the extension is installed."""
        script = Path(__file__).with_name("window.py")
        command = [*_WINDOW.split(), "--python", script]
        return _printed(run("", [*command, "--", checkout, *own])) if checkout else {}


def _script(name: str, count: int, *paths: Path | None) -> Row:
    """With the time that the script prints, which leaves out its setting up."""
    command = [sys.executable, Path(__file__).with_name(name), *paths, count]
    row = run(f"One of {count}", command, count)
    return replace(row, seconds=sum(_printed(row).values()))


def _printed(row: Row) -> dict[str, float]:
    return next((json.loads(line) for line in row.output.splitlines() if line.startswith("{")), {})


def _together(rows: list[Row]) -> Row:
    seconds, count = sum(row.seconds for row in rows), sum(row.count for row in rows)
    return replace(max(rows, key=lambda row: bool(row.note)), seconds=seconds, count=count)


def _row(seconds: dict[str, float], key: str) -> Row:
    return Row("Baseline", seconds=seconds.get(key, 0), note="not run" * (key not in seconds))


def _own(folder: Path) -> Inputs:
    return Inputs(folder / "models", folder / "seeds.json", None)


def _coseg(*folders: Path | None) -> list[str]:
    """The command, with these folders first on its path."""
    first = f"import sys; sys.path[:0] = {list(map(str, folders))}"
    return [sys.executable, "-P", "-c", f"{first}; import coseg_addon.cli as c; sys.exit(c.main())"]
