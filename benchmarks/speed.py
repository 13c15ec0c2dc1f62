"""Time every stage and interface, with peak memory, beside CGAL's SDF segmentation.

    uv run benchmarks/speed.py [SECTION ...] [--meshes DIR [--seeds FILE] [--no-background]]

It prints Markdown tables. It needs Linux, and for CGAL, g++ and libcgal-dev.
"""

import argparse
import compileall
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
from timing.commands import COSEG, cgal, model_files, run, segment
from timing.meter import HEADING, Row, rows_of
from timing.targets import Targets

from coseg_addon.runner.workers.pool import Pool, core_count
from coseg_addon.runner.workers.task import TaskError

ROOT = Path(__file__).resolve().parent.parent
SIZES = {"small": (20, 2_000), "usual": (20, 20_000), "ten-times": (4, 200_000)}
SECTIONS = ("command", "stages", "interfaces", "methods", "textured", "scan", "library", "targets")


@dataclass(frozen=True)
class Benchmark:
    work: Path
    sizes: Sequence[str]
    own: Inputs | None
    compared: Targets

    def command(self) -> None:
        for inputs in self._each_size("The command beside CGAL"):
            ours = _segment("`coseg segment --export seg`", inputs)
            _segment("… with one job", inputs, "--jobs", "1")
            _segment("… with the default exports", inputs, "--export", "seg,blend,html")
            run("`coseg suggest`", [*COSEG, "suggest", inputs.models], ours.count).show()
            peer = cgal(self.work, inputs)
            if peer.seconds and ours.seconds:
                peer.note = f"{peer.seconds / ours.seconds:.1f} times Coseg's"
            peer.show()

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
        run("`coseg --help`", [*COSEG, "--help"]).show()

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
            row = run("2,000 shapes", command, 2000)
            row.note = row.note or f"{row.seconds / first.seconds:.1f} times as long"
            row.show()
            run("… again, with nothing changed", command, 2000).show()

    def targets(self) -> None:
        self.compared.show()

    def _each_size(self, title: str) -> Iterator[Inputs]:
        for inputs in (
            [self.own] if self.own else (bottles(self.work, *SIZES[s]) for s in self.sizes)
        ):
            _heading(f"{title}: {_describe(inputs)}")
            yield inputs


def _segment(work: str, inputs: Inputs, *options: str, program: Sequence[object] = COSEG) -> Row:
    row = segment(work, inputs, *options, program=program)
    row.show()
    return row


def _examples(inputs: Inputs, folder: Path) -> Inputs:
    """The same models, three of them with Coseg's own result as their labels."""
    models, out = folder / "models", folder / "out"
    shutil.copytree(inputs.models, models)
    run("", [*COSEG, "segment", *inputs.arguments, "--out", out, "--export", "seg"])
    for path in [out / "parts.txt", *sorted(out.rglob("*.seg"))[:3]]:
        shutil.copy(path, models / path.relative_to(out))
    return Inputs(models, None, True)


def _describe(inputs: Inputs) -> str:
    generated = re.fullmatch(r"\d+x(\d+)x0", inputs.models.parent.name)
    kind = f"{int(generated[1]):,} faces" if generated else inputs.models.as_posix()
    return f"{len(model_files(inputs))} shapes of {kind}"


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
    add("--baseline", type=Path, metavar="DIR", help="for targets: a checkout to compare with")
    for kind in ("plain", "textured"):
        text = f"for targets: {kind} shapes in models/, and seeds.json (default: bottles)"
        add(f"--{kind}", type=Path, metavar="DIR", help=text)
    add("--no-blas", type=Path, metavar="DIR", help="for targets: holds a NumPy with no BLAS")
    add("--rows", nargs="+", choices=Targets.ROWS, default=Targets.ROWS, help="of targets")
    arguments = parser.parse_args()
    if unknown := set(arguments.sections) - set(SECTIONS):
        parser.error(f"there is no section {unknown.pop()!r}")
    own = arguments.meshes and Inputs(arguments.meshes, arguments.seeds, arguments.background)
    arguments.work.mkdir(parents=True, exist_ok=True)
    work = arguments.work.resolve()
    folders = arguments.baseline, arguments.plain, arguments.textured, arguments.no_blas
    baseline, plain, textured, no_blas = (folder and folder.resolve() for folder in folders)
    for checkout in filter(None, (ROOT, baseline)):  # as an installed add-on is
        compileall.compile_dir(checkout / "coseg_addon", quiet=1)
    targets = Targets(work, arguments.rows, baseline, plain, textured, no_blas)
    benchmark = Benchmark(work, arguments.sizes, own, targets)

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
