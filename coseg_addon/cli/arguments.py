"""The commands and their options."""

import math
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path

from ..engine.methods import METHODS
from ..engine.settings import FRONTS
from ..runner.workers.pool import core_count
from ..scene.formats import MESH_EXPORTS
from .options import BLEND_EXPORTS, DEFAULT_EXPORTS, EXPORTS, version

TIMEOUT = 900  # seconds; it is for an importer that hangs
_STATUSES = (
    "Exit status: 0 all done, 1 some shapes failed and the rest are written, "
    "2 bad usage or nothing to do."
)


def parse(argv: Sequence[str]) -> Namespace:
    parser = ArgumentParser(
        "coseg",
        description="Split a collection of 3D models into the same named parts.",
        epilog="Try `coseg demo`. " + _STATUSES,
    )
    parser.add_argument("--version", action="version", version=f"coseg {version()}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_arguments in (
        ("segment", "label every shape from seeds, examples or a saved model", _segment),
        ("suggest", "print the names of the shapes that are most worth labelling", _suggest),
        ("evaluate", "score a result against true labels, by area", _evaluate),
        ("demo", "segment a generated collection of textured cameras", _demo),
    ):
        command = commands.add_parser(name, help=summary, description=summary, epilog=_STATUSES)
        add_arguments(command)
        command.add_argument(
            "--jobs",
            type=_positive,
            default=core_count(),
            metavar="N",
            help="worker processes (default: one for each core)",
        )
        command.add_argument(
            "--timeout",
            type=_positive,
            default=TIMEOUT,
            metavar="SECONDS",
            help="give up on a shape after this long (default: %(default)s)",
        )
    return parser.parse_args(argv)


def _segment(parser: ArgumentParser) -> None:
    _inputs(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="the folder for the results")
    rest = parser.add_mutually_exclusive_group()
    for option, keeps, effect in (
        ("--keep-background", True, "leave what no part claims as background"),
        ("--no-background", False, "share the whole surface among the seeded parts"),
    ):
        text = f"{effect} (default: judged from the seeds)"
        rest.add_argument(option, dest="background", action="store_const", const=keeps, help=text)
    add(
        "--parts",
        type=_parts,
        metavar="N|auto",
        help="with no seeds or examples: find at most N parts, or as many as suit",
    )
    add(
        "--instances",
        action="store_true",
        help="tell each wheel or leg from the others, in NAME.instances and in all exports",
    )
    add(
        "--front",
        choices=FRONTS,
        default="-Y",
        metavar="AXIS",
        help="in Blender's axes, for instances' names (default: --front=-Y)",
    )
    add("--closed", action="store_true", help="cap the cuts, so that each exported part is a solid")
    add(
        "--inlay",
        type=_length,
        metavar="DEPTH",
        help="--closed, and printed parts become inlays this deep, in the model's units",
    )
    add("--method", choices=METHODS, help="default: auto")
    add("--model", type=Path, metavar="FILE", help="label with a saved model; learn nothing")
    add("--save-model", type=Path, metavar="FILE", help="save what was learned")
    add(
        "--export",
        type=_exports,
        default=",".join(DEFAULT_EXPORTS),
        metavar="LIST",
        help=f"any of {', '.join(EXPORTS)} (default: %(default)s)",
    )
    add(
        "--map-size",
        type=_positive,
        metavar="PX",
        help="of idmap and masks (default: the texture's)",
    )
    add("--per-folder", action="store_true", help="treat each subfolder as its own collection")
    add("--shard", type=_shard, metavar="K/N", help="with --model: do the Kth of N shares")
    add("--overwrite", action="store_true", help="replace files that Coseg did not write")


def _suggest(parser: ArgumentParser) -> None:
    _inputs(parser)
    add = parser.add_argument
    add("--count", type=_positive, default=3, metavar="N", help="how many (default: 3)")
    add("--result", type=Path, metavar="DIR", help="an earlier run: prefer the shapes it doubted")


def _evaluate(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("result", type=Path, metavar="RESULT", help="a folder of .seg files, or one")
    add("truth", type=Path, metavar="TRUTH", help="a folder of .seg or _labels.txt files, or one")
    add("--models", type=Path, metavar="DIR", help="the models, if the result's report lacks them")
    add("--background", metavar="PART", help="the true part that `background` stands for")
    add("--json", action="store_true", help="print JSON, not tables")


def _demo(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--out", type=Path, default="coseg-demo", metavar="DIR", help="default: %(default)s"
    )


def _inputs(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        type=Path,
        metavar="INPUT",
        help="model files, folders of them, or a .blend (default, in Blender: the open scene)",
    )
    add(
        "--seeds",
        type=Path,
        metavar="FILE",
        help='JSON: {"shape": [{"part": "cap", "point": [x, y, z]}, {"part": "lid", "face": 8}]}',
    )
    add("--vision", action="store_true", help="add pretrained image features")
    add("--weights", type=Path, metavar="DIR", help="--vision, with the weights in this folder")
    add("--download-weights", action="store_true", help="--vision, fetching missing weights")


def _positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)


def _parts(text: str) -> int | str:
    return "auto" if text.lower() == "auto" else _positive(text)


def _length(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise ArgumentTypeError(f"{text!r} is not a length above 0")
    return float(text)


def _shard(text: str) -> tuple[int, int]:
    share, _, shares = text.partition("/")
    if not (share.isdecimal() and shares.isdecimal() and 1 <= int(share) <= int(shares)):
        raise ArgumentTypeError(f"{text!r} is not K/N with K from 1 to N, such as 3/16")
    return int(share), int(shares)


def _exports(text: str) -> frozenset[str]:
    words = set(text.lower().replace(",", " ").split())
    if unknown := sorted(words - set(EXPORTS)):
        raise ArgumentTypeError(f"there is no {unknown[0]!r}. Choose among {', '.join(EXPORTS)}")
    if words & set(BLEND_EXPORTS):
        words.add("blend")
    if "cut" in words and not words & {"blend", *MESH_EXPORTS}:
        raise ArgumentTypeError(
            f"cut changes the meshes in blend, {', '.join(MESH_EXPORTS)}. Add one of them"
        )
    return frozenset(words)
