"""Timing whole commands, Coseg's and CGAL's."""

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path

from coseg_addon.cli.inputs.sources import find_models

from .bottles import Inputs
from .meter import Row, measured

COSEG = (str(Path(sys.executable).with_name("coseg")),)


def run(work: str, command: Sequence[object], count: int = 1) -> Row:
    """With an empty cache. A command that fails has no figures, only a note."""
    try:
        with tempfile.TemporaryDirectory() as cache:
            environment: Mapping[str, str] = os.environ | {"COSEG_CACHE": cache}
            with measured(work, count, own=False, show=False) as row:
                words = list(map(str, command))
                row.output = subprocess.run(
                    words, capture_output=True, text=True, check=True, env=environment
                ).stdout
    except subprocess.CalledProcessError as error:
        cause = re.search(r"error: (.*?)(?:[.,] |\.?\n)", error.stderr)
        return Row(work, note=f"not run: {cause[1] if cause else f'status {error.returncode}'}")
    except FileNotFoundError:
        return Row(work, note=f"not run: there is no {command[0]}")
    return row


def segment(work: str, inputs: Inputs, *options: str, program: Sequence[object] = COSEG) -> Row:
    with tempfile.TemporaryDirectory() as out:
        command = [*program, "segment", *inputs.arguments, "--out", out, "--export", "seg"]
        return run(work, [*command, *options], len(model_files(inputs)))


def cgal(folder: Path, inputs: Inputs) -> Row:
    """Without the time that it takes to read the files. `folder` keeps the program."""
    work, program = "CGAL's SDF segmentation, one core", folder / "cgal_sdf"
    source, flags = Path(__file__).with_name("cgal_sdf.cpp"), "-O3 -DNDEBUG -std=c++17 -lgmp -lmpfr"
    if not program.exists() and run(work, ["g++", source, "-o", program, *flags.split()]).note:
        return Row(work, note="not run: it needs g++ and libcgal-dev")
    paths = model_files(inputs)
    row = run(work, [program, *paths], len(paths))
    row.seconds = sum(map(float, row.output.split()))
    return row


def model_files(inputs: Inputs) -> list[Path]:
    return [path for _, path in find_models([inputs.models])]
