"""The benchmark scripts, on a small set in the Princeton benchmark's public format."""

import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from mushrooms import PARTS, TRUTH, mushroom

BENCHMARKS = Path(__file__).parents[1] / "benchmarks"


@pytest.fixture(scope="module")
def labelled_set(tmp_path_factory):
    root = tmp_path_factory.mktemp("set")
    (root / "Teddy").mkdir()  # a name that the paper has figures for
    for number in range(4):
        vertices, quads = mushroom(number)
        lines = ["OFF", f"{len(vertices)} {len(quads)} 0"]
        lines += [" ".join(map(str, row)) for row in (*vertices, *([4, *quad] for quad in quads))]
        (root / "Teddy" / f"{number}.off").write_text("\n".join(lines))
        lists = [" ".join(map(str, np.flatnonzero(part == TRUTH) + 1)) for part in range(2)]
        text = "".join(f"{name}\n{faces}\n" for name, faces in zip(PARTS, lists, strict=True))
        (root / "Teddy" / f"{number}_labels.txt").write_text(text)
    return root


def run(script, *arguments):
    command = [sys.executable, BENCHMARKS / script, *arguments]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    return subprocess.run(
        command, capture_output=True, text=True, check=True, env=environment
    ).stdout


def test_lv_tables(labelled_set):
    rows = re.findall(r"^\| Teddy \| ([\d.]+)(.*)", run("lv2012.py", labelled_set), re.MULTILINE)
    plain, noisy, _swapped = rows
    assert float(plain[0]) > 95 and "(97.9)" in plain[1]
    assert float(noisy[0]) > 90 and "(91.1)" in noisy[1]


def test_yumer_tables(labelled_set):
    text = run("yumer2014.py", labelled_set, "--trials", "1", "--background", "stem")
    rows = dict(re.findall(r"^\| (.+?) \| [\d.]+ / ([\d.]+)", text, re.MULTILINE))
    assert {"Growing only", "No cross-shape links", "1", "16", "5%", "75%"} < set(rows)
    assert rows["Full"] == rows["8"] == rows["50%"] != rows["Growing only"]
    assert float(rows["Full"]) > 50


def test_saved_model(labelled_set):
    text = run("saved_model.py", labelled_set, "--examples", "2")
    assert float(re.search(r"^mean\s+([\d.]+)", text, re.MULTILINE | re.IGNORECASE)[1]) > 95


def test_default_method_tables(labelled_set):
    text = run("default_method.py", labelled_set, "--table", "clicks")
    first, *_, last = re.findall(r"([\d.]+) /", re.search(r"^\| Seeds .*", text, re.MULTILINE)[0])
    assert float(last) >= float(first) > 90
    text = run("default_method.py", labelled_set)
    assert float(re.search(r"^\| Nothing \| ([\d.]+)", text, re.MULTILINE)[1]) > 90
    text = run("default_method.py", labelled_set, "--table", "confidence")
    assert float(re.search(r"^\| Seeds \| ([\d.]+)", text, re.MULTILINE)[1]) < 8
