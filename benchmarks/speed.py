"""Time every stage and interface, with peak memory, beside CGAL's SDF segmentation.

    uv run benchmarks/speed.py [SECTION ...] [--meshes DIR [--seeds FILE] [--no-background]]

It prints Markdown tables. It needs Linux, and for CGAL, g++ and libcgal-dev.
"""

import argparse
import json
import os
import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from timing.bottles import Inputs, bottles
from timing.meter import HEADING, Row, measured, rows_of

from coseg_addon.cli.inputs.sources import find_models
from coseg_addon.runner.workers.pool import Pool, core_count
from coseg_addon.runner.workers.task import TaskError

ROOT = Path(__file__).resolve().parent.parent
COSEG = (str(Path(sys.executable).with_name("coseg")),)
SIZES = {"small": (20, 2_000), "usual": (20, 20_000), "ten-times": (4, 200_000)}
SECTIONS = ("command", "stages", "interfaces", "methods", "textured", "scan", "library")


@dataclass(frozen=True)
class Benchmark:
    work: Path
    sizes: Sequence[str]
    own: Inputs | None

    def command(self) -> None:
        for inputs in self._each_size("The command beside CGAL"):
            ours = _segment("`coseg segment --export seg`", inputs)
            _segment("… with one job", inputs, "--jobs", "1")
            _segment("… with the default exports", inputs, "--export", "seg,blend,html")
            _run("`coseg suggest`", [*COSEG, "suggest", inputs.models], ours.count).show()
            self._cgal(inputs, ours)

    def stages(self) -> None:
        for inputs in self._each_size("Stages"):
            _inside("stages", inputs)
        if not self.own:
            _heading("Stages: 8 shapes of 20,000 faces with 1024 px textures")
            _inside("stages", bottles(self.work, 8, 20_000, 1024))

    def interfaces(self) -> None:
        for inputs in self._each_size("Interfaces"):
            _inside("python_api", inputs)
            _inside("sidebar", inputs)
            if shutil.which("blender"):
                batch = ("blender", "-b", "--python", ROOT / "coseg_addon" / "batch.py", "--")
                _segment("`blender -b --python batch.py`", inputs, program=batch)
                _segment("`blender --command coseg`", inputs, program=("blender", "-c", "coseg"))
        _heading("Start-up, and the sidebar on the demo's textured cameras")
        script = [sys.executable, str(Path(__file__).with_name("sidebar.py")), "--json"]
        for work, seconds in json.loads(subprocess.check_output(script).splitlines()[-1]).items():
            Row(work.capitalize(), seconds=seconds).show()
        _run("`coseg --help`", [*COSEG, "--help"]).show()

    def methods(self) -> None:
        inputs = self.own or bottles(self.work, *SIZES["usual"])
        _heading(f"Methods: {_describe(inputs)}")
        _segment("`auto`", inputs)
        _segment("`--vision`", inputs, "--vision")
        _segment("`yumer2014`", inputs, "--method", "yumer2014")
        with tempfile.TemporaryDirectory() as scratch:
            _segment(
                "`lv2012`, from 3 examples", _examples(inputs, Path(scratch)), "--method", "lv2012"
            )

    def textured(self) -> None:
        _heading("91 shapes of 20,000 faces with 1024 px textures")
        inputs = bottles(self.work, 91, 20_000, 1024)
        _segment("`auto`", inputs)
        _segment("`yumer2014`", inputs, "--method", "yumer2014")

    def scan(self) -> None:
        _heading("One shape of 2,000,000 faces with a 4096 px texture")
        inputs = bottles(self.work, 1, 2_000_000, 4096)
        _segment("`--export seg`", inputs)
        _segment("The default exports", inputs, "--export", "seg,blend,html")

    def library(self) -> None:
        _heading("Libraries of shapes of 20,000 faces")
        few, many = (bottles(self.work, count, 20_000) for count in (200, 2000))
        first = _segment("200 shapes", few)
        with tempfile.TemporaryDirectory() as out:
            command = [*COSEG, "segment", *many.arguments, "--export", "seg", "--out", out]
            row = _run("2,000 shapes", command, 2000)
            row.note = row.note or f"{row.seconds / first.seconds:.1f} times as long"
            row.show()
            _run("… again, with nothing changed", command, 2000).show()

    def _each_size(self, title: str) -> Iterator[Inputs]:
        for inputs in (
            [self.own] if self.own else (bottles(self.work, *SIZES[s]) for s in self.sizes)
        ):
            _heading(f"{title}: {_describe(inputs)}")
            yield inputs

    def _cgal(self, inputs: Inputs, ours: Row) -> None:
        work, program = "CGAL's SDF segmentation, one core", self.work / "cgal_sdf"
        if not program.exists():
            source = Path(__file__).with_name("timing") / "cgal_sdf.cpp"
            flags = ["-O3", "-DNDEBUG", "-std=c++17", "-lgmp", "-lmpfr"]
            if _run(work, ["g++", source, "-o", program, *flags]).note:
                Row(work, note="not run: it needs g++ and libcgal-dev").show()
                return
        paths = _model_files(inputs)
        with measured(work, len(paths), own=False, show=False) as row:
            done = subprocess.run([program, *paths], capture_output=True, text=True, check=False)
        if done.returncode:
            row = Row(work, note=f"not run: {done.stderr.strip()}")
        else:
            row.seconds = sum(map(float, done.stdout.split()))
            row.note = f"{row.seconds / ours.seconds:.1f} times Coseg's" if ours.seconds else ""
        row.show()


def _run(work: str, command: Sequence[object], count: int = 1) -> Row:
    """A command that fails has no figures, only a note."""
    try:
        with measured(work, count, own=False, show=False) as row:
            subprocess.run(list(map(str, command)), capture_output=True, text=True, check=True)
    except subprocess.CalledProcessError as error:
        cause = re.search(r"error: (.*?)(?:[.,] |\.?\n)", error.stderr)
        return Row(work, note=f"not run: {cause[1] if cause else f'status {error.returncode}'}")
    except FileNotFoundError:
        return Row(work, note=f"not run: there is no {command[0]}")
    return row


def _segment(work: str, inputs: Inputs, *options: str, program: Sequence[object] = COSEG) -> Row:
    with tempfile.TemporaryDirectory() as out:
        command = [*program, "segment", *inputs.arguments, "--out", out, "--export", "seg"]
        row = _run(work, [*command, *options], len(_model_files(inputs)))
    row.show()
    return row


def _examples(inputs: Inputs, folder: Path) -> Inputs:
    """The same models, three of them with Coseg's own result as their labels."""
    models, out = folder / "models", folder / "out"
    shutil.copytree(inputs.models, models)
    _run("", [*COSEG, "segment", *inputs.arguments, "--out", out, "--export", "seg"])
    for path in [out / "parts.txt", *sorted(out.rglob("*.seg"))[:3]]:
        shutil.copy(path, models / path.relative_to(out))
    return Inputs(models, None, True)


def _model_files(inputs: Inputs) -> list[Path]:
    return [path for _, path in find_models([inputs.models])]


def _describe(inputs: Inputs) -> str:
    generated = re.fullmatch(r"\d+x(\d+)x0", inputs.models.parent.name)
    kind = f"{int(generated[1]):,} faces" if generated else inputs.models.as_posix()
    return f"{len(_model_files(inputs))} shapes of {kind}"


def _heading(title: str) -> None:
    print(f"\n### {title}\n\n{HEADING}", flush=True)


def _inside(function: str, *arguments: object) -> None:
    """In a fresh worker, so that no timing inherits another's imports or memory."""
    with Pool(blender=True) as pool:
        try:
            print(
                pool.wait(pool.submit(rows_of, f"inside:{function}", *arguments)),
                end="",
                flush=True,
            )
        except TaskError as error:
            sys.exit(f"{error}\n{error.details}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add(
        "sections",
        nargs="*",
        metavar="SECTION",
        help=f"any of {', '.join(SECTIONS)} (default: all)",
    )
    add("--sizes", nargs="+", choices=SIZES, default=list(SIZES))
    add("--meshes", type=Path, metavar="DIR", help="use these models for the first four sections")
    add("--seeds", type=Path, metavar="FILE", help="their seeds, unless they have examples")
    add("--no-background", dest="background", action="store_false")
    add("--work", type=Path, default=ROOT / "build" / "speed", help="keeps generated inputs")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")
    own = arguments.meshes and Inputs(arguments.meshes, arguments.seeds, arguments.background)
    arguments.work.mkdir(parents=True, exist_ok=True)
    benchmark = Benchmark(arguments.work.resolve(), arguments.sizes, own)

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(
        f"{core_count()} cores of {processor[1] if processor else platform.machine()}"
        f", Python {platform.python_version()}, bpy {version('bpy')}, "
        f"load {os.getloadavg()[0]:.1f} at the start."
    )
    for section in arguments.sections or SECTIONS[: 4 if own else None]:
        getattr(benchmark, section)()


if __name__ == "__main__":
    main()
