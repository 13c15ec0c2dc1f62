"""How a run is to go. This module loads no NumPy."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Reporter = Callable[[float], None]
FRONTS = ("-Y", "+X", "+Y", "-X")  # where shapes may face; each a quarter turn after the last


@dataclass(frozen=True)
class Settings:
    method: str = "auto"
    background: bool | None = None  # whether what no part claims is background; None: Coseg judges
    vision: Path | None = None  # the folder of the pretrained weights, to use them
    jobs: int = 1  # threads for learning
    parts: int | Literal["auto"] | None = None  # find at most so many, with no annotation


DEFAULTS = Settings()
