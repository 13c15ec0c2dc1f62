"""report.json, and the pages that show it."""

import json
from pathlib import Path
from typing import Any

from ...errors import CosegError
from ...runner.messages import ModelFacts
from ..options import Options, version
from .folder import Output
from .pages import collection_pages, library_page

FORMAT = 1
Entry = dict[str, Any]


def write_report(
    output: Output,
    done: list[Entry],
    failed: list[Entry],
    model: ModelFacts | None,
    options: Options,
) -> None:
    """The shapes that need a look come first: failed, then out of place, then by doubt."""
    colours = dict(zip(model.parts, model.colours, strict=True)) if model else {}
    report = {
        "method": options.settings.method,
        "vision": bool(options.settings.vision),
        "parts": [
            {"name": part, "colour": "#" + bytes(round(255 * value) for value in colour).hex()}
            for part, colour in colours.items()
        ],
        "shapes": [
            *sorted(failed, key=lambda entry: entry["name"]),
            *sorted(done, key=lambda entry: (not entry["outlier"], -entry["doubt"], entry["name"])),
        ],
    }
    if "html" in options.exports:
        pages = collection_pages(report, lambda name: output.blob(f"shape {name}", "html"))
        output.publish_text("html", "", pages)
    _publish(output, report)


def write_library_report(output: Output, collections: list[Entry], options: Options) -> None:
    if "html" in options.exports:
        output.publish_text("html", "", [("index.html", library_page(collections))])
    _publish(output, {"collections": collections})


def read_done_shapes(folder: Path) -> list[Entry]:
    """The done shapes of a result, also of each of its collections, named from this folder."""
    path = folder / "report.json"
    try:
        report = json.loads(path.read_bytes())
        if report["format"] > FORMAT:
            raise CosegError(f"{path}: a newer Coseg wrote it. Update Coseg to read it.")
        shapes = [entry for entry in report.get("shapes", ()) if entry["status"] == "done"]
        for name in (entry["name"] for entry in report.get("collections", ()) if entry["done"]):
            shapes += [
                entry | {key: f"{name}/{entry[key]}" for key in ("name", "stem")}
                for entry in read_done_shapes(folder / name)
            ]
    except OSError as error:
        raise CosegError(f"{path}: {error.strerror}. Give the --out of a finished run.") from error
    except (ValueError, KeyError, TypeError) as error:
        raise CosegError(f"{path} is not a report of Coseg's. Run `segment` again.") from error
    return shapes


def _publish(output: Output, report: dict[str, Any]) -> None:
    text = json.dumps({"format": FORMAT, "coseg": version(), **report}, indent=1) + "\n"
    output.publish_text("report", "", [("report.json", text)])
