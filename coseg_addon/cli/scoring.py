"""In a worker: one shape's result against its truth."""

from typing import Any

import numpy as np

from ..engine import UNKNOWN
from ..engine.metrics import score
from ..errors import CosegError
from ..parts import BACKGROUND
from ..scene.read import read_shape
from .label_files import read_labels
from .opening import opened
from .sources import LabelFile, Source


def score_shape(
    result: LabelFile, truth: LabelFile, model: Source | None, background: str | None
) -> dict[str, Any]:
    """Parts are matched by name. Without a model, every face counts alike."""
    found, true = read_labels(result), read_labels(truth)
    if not true.used:
        raise CosegError(f"{truth.path.name} labels no face. Label some, or remove the file.")
    if model:
        with opened(model) as own:
            areas = read_shape(own.shape, colour=False).mesh.face_areas()
    else:
        areas = np.ones(len(found.labels))
    number = {part: index for index, part in enumerate(true.names)}
    if background in number:
        number[BACKGROUND] = number[background]
    renumbered = np.array([*(number.get(part, UNKNOWN) for part in found.names), UNKNOWN])
    scored = score(renumbered[found.per_face(len(areas))], true.per_face(len(areas)), areas)
    parts = {
        true.names[part]: {"accuracy": 100 * scored.part_accuracies[part], "iou": 100 * iou}
        for part, iou in scored.part_ious.items()
    }
    return {
        "accuracy": 100 * scored.accuracy,
        "iou": 100 * scored.iou,
        "parts": parts,
        "names_match": any(part in number for part in found.names),
    }
