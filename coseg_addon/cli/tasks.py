"""What workers do for the commands.

A shape that is learned from stays in the worker that analysed it until it is labelled, so it is
read once. That store is only a cache: after a crash, whatever is missing is read again.
"""

import pickle
import zlib
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from .. import engine
from ..engine import Annotation, Model, Result, Shape
from ..scene.formats import FILE_EXPORTS
from ..workers import report_progress
from .label_files import read_labels, seg_bytes
from .loading import Loaded, load, settings
from .opening import opened
from .options import ModelFacts, Options
from .output import Outcome, Staged
from .sources import LabelFile, Source

MOST_TEXTURE_BYTES = 400_000_000  # kept in one worker; past that, a picture costs a second bake


@dataclass
class _Memory:
    held: dict[str, Loaded] = field(default_factory=dict)
    lent: dict[str, tuple[Shape, Annotation]] = field(default_factory=dict)  # by other workers
    learns: bool = False
    model: Model | None = None


_memory = _Memory()


def parts_in(file: LabelFile) -> tuple[tuple[str, ...], tuple[str, ...]]:
    """The parts that a label file uses, and all that it could."""
    labels = read_labels(file)
    return labels.used, labels.names


def choose_learners(sources: list[Source], options: Options) -> list[str]:
    """The shapes to learn from. The worker that runs this is the one that will learn."""
    _memory.learns = True
    examples = {source.name for source in sources if source.example}
    annotated = {source.name: source.parts for source in sources}
    return engine.learning_set(annotated, examples, settings(options))


def hold(source: Source, options: Options) -> tuple[dict[str, str], bytes | None]:
    """Analyse a shape and keep it. Gives the files that it uses, and a copy for `borrow`."""
    loaded = _load(source, options)
    bare = loaded.without_texture()
    wanted = options.exports.intersection(["html", *FILE_EXPORTS])
    kept = sum(other.texture_bytes for other in (*_memory.held.values(), loaded))
    _memory.held[source.name] = loaded if wanted and kept <= MOST_TEXTURE_BYTES else bare
    copy = (bare.shape, bare.annotation)
    return loaded.uses, None if _memory.learns else pickle.dumps(copy, pickle.HIGHEST_PROTOCOL)


def borrow(name: str, copy: bytes) -> None:
    _memory.lent[name] = pickle.loads(copy)


def learn(sources: list[Source], options: Options, parts: list[str]) -> tuple[ModelFacts, bytes]:
    shapes, annotations = {}, {}
    for source in sources:
        if source.name not in _memory.lent:
            loaded = (_memory.held.get(source.name) or _load(source, options)).without_texture()
            _memory.lent[source.name] = loaded.shape, loaded.annotation
        shapes[source.name], annotations[source.name] = _memory.lent.pop(source.name)
    model = engine.learn(shapes, annotations, settings(options), parts, report_progress)
    chosen = dict(pair for source in sources for pair in source.colours)
    return _shared(replace(model, colours=tuple(map(chosen.get, model.parts, model.colours))))


def load_model(path: Path) -> tuple[ModelFacts, bytes]:
    return _shared(engine.load_model(path))


def save_model(model: bytes, path: Path) -> None:
    engine.save_model(pickle.loads(model), path)


def use_model(model: bytes) -> None:
    _memory.model = pickle.loads(model)


def forget() -> None:
    """Drop what an earlier collection left, whose shapes may have the same names."""
    _memory.held.clear()
    _memory.lent.clear()


def current_model() -> Model:
    assert _memory.model
    return _memory.model


def finish(source: Source, options: Options, staging: Path) -> Outcome:
    """Label a shape and write its files below `staging`."""
    model, loaded, exports = current_model(), _memory.held.pop(source.name, None), options.exports
    formats = [word for word in FILE_EXPORTS if word in exports]
    stem, notes = staging / source.stem, []
    stem.parent.mkdir(parents=True, exist_ok=True)
    if loaded and not formats and not (loaded.lacks_texture and "html" in exports):
        result = engine.label(model, source.name, loaded.shape, loaded.annotation)
    else:
        with opened(source) as own:
            loaded = loaded.with_texture(own) if loaded else load(source, own, options)
            result = engine.label(model, source.name, loaded.shape, loaded.annotation)
            if formats:
                from ..scene import export
                from ..scene.results import write_result

                write_result(own.shape, result.faces, result.confidence, model.parts, model.colours)
                detail, cut = export.Detail(loaded.shape, result, model.parts), "cut" in exports
                notes = export.write_files(
                    own.shape, stem, formats, detail, cut=cut, size=options.map_size
                ).notes
    if "seg" in exports:
        stem.with_name(f"{stem.name}.seg").write_bytes(seg_bytes(result.faces))
    blobs = {"blend": _packed(result)} if "blend" in exports else {}
    if "html" in exports:
        from .pictures import picture_sheet

        blobs["html"] = picture_sheet(loaded.shape, result, model.colours)
    return Outcome(_entry(loaded, result, model, notes), loaded.uses, Staged.of(staging), blobs)


def summarise(source: Source, options: Options) -> bytes:
    return pickle.dumps(engine.summarise(_load(source, options).shape))


def suggest(
    summaries: dict[str, bytes], count: int, labelled: set[str], doubts: dict[str, float]
) -> list[str]:
    vectors = {name: pickle.loads(summary) for name, summary in summaries.items()}
    return engine.suggest(vectors, count, labelled, doubts)


def _load(source: Source, options: Options) -> Loaded:
    with opened(source) as imported:
        return load(source, imported, options)


def _shared(model: Model) -> tuple[ModelFacts, bytes]:
    """The model stays pickled on its way through the parent, which has no NumPy loaded."""
    facts = ModelFacts(model.method, model.vision, model.parts, model.colours)
    return facts, pickle.dumps(model, pickle.HIGHEST_PROTOCOL)


def _packed(result: Result) -> bytes:
    """Two bytes a face, for `blend_file`: every part, then every confidence."""
    rows = np.stack([result.faces, np.rint(result.confidence * 255)])
    return zlib.compress(rows.astype(np.uint8).tobytes(), 1)


def _entry(loaded: Loaded, result: Result, model: Model, notes: list[str]) -> dict[str, Any]:
    """The shape's lines in report.json."""
    areas = loaded.shape.mesh.face_areas()
    shares = np.bincount(result.faces, areas) / areas.sum()
    annotation = loaded.annotation
    return {
        "faces": len(result.faces),
        "objects": [{"name": n, "first_face": int(f)} for n, f in loaded.first_faces],
        "seeds": len(annotation.seeds),
        "example": annotation.labels is not None,
        "doubt": round(float(result.doubt), 4),
        "outlier": bool(result.outlier),
        "areas": {model.parts[i]: round(float(shares[i]), 6) for i in np.unique(result.faces)},
        "warnings": [*loaded.warnings, *notes],
    }
