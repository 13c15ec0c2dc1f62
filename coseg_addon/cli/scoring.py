"""In a worker: one shape's result against its truth."""

from typing import Any

import numpy as np

from ..engine import UNKNOWN
from ..engine.labelling.metrics import score
from ..errors import CosegError
from ..parts import BACKGROUND
from ..scene.read.reading import reading
from .inputs.label_files import read_labels
from .inputs.opening import opened
from .inputs.sources import LabelFile, Source


def score_shape(
    result: LabelFile, truth: LabelFile, model: Source | None, background: str | None
) -> dict[str, Any]:
    """Parts are matched by name. Without a model, every face counts alike."""
    found, true = read_labels(result), read_labels(truth)
    if not true.used:
        raise CosegError(f"{truth.path.name} labels no face. Label some, or remove the file.")
    if model:
        with opened(model) as own, reading(own.shape) as read:
            mesh = read.geometry
        areas, given, wanted = mesh.face_areas(), found.on(mesh), true.on(mesh)
    else:
        areas = np.ones(len(found.labels))
        given, wanted = found.per_face(len(areas)), true.per_face(len(areas))
    number = {part: index for index, part in enumerate(true.names)}
    if background in number:
        number[BACKGROUND] = number[background]
    renumbered = np.array([*(number.get(part, UNKNOWN) for part in found.names), UNKNOWN])
    scored = score(renumbered[given], wanted, areas)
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
