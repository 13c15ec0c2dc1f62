"""Save a model from some shapes of a collection, and label the rest with it in a separate run."""

import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from labelled import collections, pairs, set_parser

COSEG = [sys.executable, "-c", "from coseg_addon.cli import main; raise SystemExit(main())"]


def coseg(*arguments: object) -> None:
    subprocess.run([*COSEG, *map(str, arguments)], check=True)


def save_and_reuse(folder: Path, work: Path, examples: int, method: str) -> None:
    """The models must be single files: textures are not copied."""
    seen, rest, truth, model = (work / name for name in ("seen", "rest", "truth", "saved.coseg"))
    for made in (seen, rest, truth):
        made.mkdir()
    shapes = list(pairs(folder).values())
    chosen = {index * len(shapes) // examples for index in range(examples)}
    for index, (path, labels) in enumerate(shapes):
        shutil.copy(path, seen if index in chosen else rest)
        for file in filter(None, (labels.path, labels.parts)):
            shutil.copy(file, seen if index in chosen else truth)
    common = ("--export", "seg", "--method", method)
    coseg("segment", seen, "--out", work / "first", "--save-model", model, *common)
    coseg("segment", rest, "--out", work / "second", "--model", model, *common)
    coseg("evaluate", work / "second", truth)
    print(f"{len(chosen)} examples, a model of {model.stat().st_size / 1000:.0f} kB")


def main() -> None:
    parser = set_parser(__doc__)
    parser.add_argument("--examples", type=int, default=12, help="evenly spaced (default: 12)")
    parser.add_argument("--method", default="lv2012")
    arguments = parser.parse_args()
    for folder in collections(arguments):
        with tempfile.TemporaryDirectory() as work:
            save_and_reuse(folder, Path(work), arguments.examples, arguments.method)


if __name__ == "__main__":
    main()
