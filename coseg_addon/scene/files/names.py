"""Users' names, made fit for file names and for formats without quoting."""

import re
import sys
import unicodedata
from collections.abc import Iterable

_DEVICE = re.compile(r"con|prn|aux|nul|com\d|lpt\d", re.IGNORECASE)
_MOST_BYTES = 60  # two of them and a shape's name still fit a file name's 255


def safe_names(names: Iterable[str]) -> list[str]:
    """Letters of any script, digits, "-" and "_". They differ even where case is ignored."""
    safe: dict[str, str] = {}
    for name in names:
        letters = (
            letter if unicodedata.category(letter)[0] in "LMN" or letter == "-" else "_"
            for letter in unicodedata.normalize("NFC", name)
        )
        stem = "".join(letters).encode()[:_MOST_BYTES].decode(errors="ignore") or "_"
        stem += "_" * (sys.platform == "win32" and bool(_DEVICE.fullmatch(stem)))
        chosen, number = stem, 1
        while chosen.casefold() in safe:
            number += 1
            chosen = f"{stem}-{number}"
        safe[chosen.casefold()] = chosen
    return list(safe.values())
