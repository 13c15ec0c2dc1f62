"""index.html: every shape beside its parts, in a file that needs no other."""

from base64 import b64encode
from collections.abc import Callable, Iterator
from html import escape
from pathlib import Path
from typing import Any
from urllib.parse import quote

from ...wording import counted

SHAPES_PER_PAGE = 200


def numbered(file: str, index: int) -> str:
    """The first keeps the plain name; then come index-2.html and so on."""
    return file.replace(".", f"-{index + 1}.") if index else file


def collection_pages(
    report: dict[str, Any], picture_of: Callable[[str], bytes]
) -> Iterator[tuple[str, str]]:
    """Each page's file name and text, with the shapes in the report's order."""
    shapes = report["shapes"]
    colours = {part["name"]: part["colour"] for part in report["parts"]}
    failed = sum(shape["status"] == "failed" for shape in shapes)
    outliers = sum(bool(shape.get("outlier")) for shape in shapes)
    facts = [f"{counted(len(shapes) - failed, 'shape')} labelled"]
    facts += [f"{failed:,} failed"] * bool(failed) + [f"{outliers:,} out of place"] * bool(outliers)
    facts += [f"method {report['method']}" + " with image features" * report["vision"]]
    legend = "".join(
        f'<li><i style="background:{colour}"></i><bdi>{escape(part)}</bdi></li>'
        for part, colour in colours.items()
    )
    starts = range(0, len(shapes), SHAPES_PER_PAGE)
    for index, start in enumerate(starts):
        cards = "\n".join(
            _failure(shape) if shape["status"] == "failed" else _card(shape, colours, picture_of)
            for shape in shapes[start : start + SHAPES_PER_PAGE]
        )
        links = _page_links(index, len(starts))
        yield (
            numbered("index.html", index),
            _page(
                f"<p>{' · '.join(facts)}. The most doubtful come first. Each is shown as it was "
                "and in parts, from the front and from the back.</p>"
                f'{links}<ul class="legend">{legend}</ul><main>\n{cards}\n</main>{links}'
            ),
        )


def library_page(collections: list[dict[str, Any]]) -> str:
    rows = []
    for entry in collections:
        name = escape(entry["name"])
        if "error" not in entry:
            name = f'<a href="{quote(entry["name"], errors="replace")}/index.html">{name}</a>'
        rows.append(
            f"<tr><td>{name}<td>{entry['done']:,}<td>{entry['failed']:,}"
            f"<td>{escape(entry.get('error', ''))}"
        )
    return _page(f"<table><tr><th>Collection<th>Labelled<th>Failed<th>{''.join(rows)}</table>")


def _page(body: str) -> str:
    style = Path(__file__).with_name("pages.css").read_text("utf-8")
    return (
        '<!doctype html>\n<html lang="en"><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"<title>Coseg results</title>\n<style>\n{style}</style>\n"
        f"<h1>Coseg results</h1>\n{body}\n</html>\n"
    )


def _page_links(current: int, count: int) -> str:
    links = (
        f"<b>{i + 1}</b>" if i == current else f'<a href="{numbered("index.html", i)}">{i + 1}</a>'
        for i in range(count)
    )
    return f"<nav>Page {' '.join(links)}</nav>" if count > 1 else ""


def _card(
    shape: dict[str, Any], colours: dict[str, str], picture_of: Callable[[str], bytes]
) -> str:
    name = escape(shape["name"])
    tags = ['<b class="flag">does not belong</b>'] * shape["outlier"]
    tags += ["example"] * shape["example"] + [counted(shape["seeds"], "seed")] * bool(
        shape["seeds"]
    )
    tags += [counted(shape["faces"], "face")]
    areas = "".join(
        f'<i style="flex:{share};background:{colours[part]}" '
        f'title="{escape(part)}: {share:.1%}"></i>'
        for part, share in shape["areas"].items()
    )
    picture = b64encode(picture_of(shape["name"])).decode()
    warnings = "".join(f'<p class="warning">{escape(text)}</p>' for text in shape["warnings"])
    if len(shape["warnings"]) > 1:
        summary = f'<summary class="warning">{len(shape["warnings"])} warnings</summary>'
        warnings = f"<details>{summary}{warnings}</details>"
    return (
        f'<article class="{"outlier" * shape["outlier"]}"><h2><bdi>{name}</bdi>'
        f'<small title="The share of the area that is likely wrong">{shape["doubt"]:.0%} doubt'
        f'</small></h2><img alt="{name} beside its parts" src="data:image/webp;base64,{picture}">'
        f'<div class="areas">{areas}</div><p>{" · ".join(tags)}</p>{warnings}</article>'
    )


def _failure(shape: dict[str, Any]) -> str:
    return (
        f'<article class="failed"><h2><bdi>{escape(shape["name"])}</bdi><b class="flag">failed</b>'
        f"</h2><p>{escape(shape['error'])}</p></article>"
    )
