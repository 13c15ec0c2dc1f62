"""In a worker: labelling one shape, and writing its files."""

import zlib
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from ... import engine
from ...engine import Model, Result
from ...runner import held
from ...scene.export.units import Request, assembly_of
from ...scene.formats import FILE_EXPORTS
from ..inputs.label_files import seg_bytes
from ..inputs.loading import Loaded, load, take_held
from ..inputs.opening import opened
from ..inputs.sources import Source
from ..options import Options
from .folder import Outcome, Staged


def label_and_write(source: Source, options: Options, staging: Path) -> Outcome:
    """The files go below `staging`."""
    model, loaded, exports = held.model(), take_held(source), options.exports
    formats = [word for word in FILE_EXPORTS if word in exports]
    stem, notes = staging / source.stem, []
    stem.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        if formats or not loaded:
            own = stack.enter_context(opened(source))
        loaded = loaded or load(source, own, options.settings)
        result = engine.label(model, source.name, loaded.shape, loaded.annotation)
        if formats:
            from ...scene.export.labels import Detail
            from ...scene.files.writing import FileOptions, Units, write_files
            from ...scene.results.faces import write_result

            write_result(own.shape, result.faces, result.confidence, model.parts, model.colours)
            detail = Detail(loaded.shape, result, model.parts)
            wanted = FileOptions(formats, cut="cut" in exports, size=options.map_size)
            size = np.ptp(loaded.shape.mesh.vertices, axis=0).max()
            units = Units(*own.model.units(size)) if own.model else None
            request = Request(options.splitting, result.turn)
            notes = write_files(own.shape, stem, wanted, detail, request, units).notes
    entry = _entry(loaded, result, model, notes)
    if options.splitting.instances:
        request = Request(replace(options.splitting, closed=False), result.turn)
        assembly = assembly_of(loaded.shape.mesh, result.faces, model.parts, request)[1]
        stem.with_name(f"{stem.name}.instances").write_bytes(seg_bytes(assembly.of_face))
        named = zip(assembly.names, assembly.parts, strict=True)
        entry["instances"] = [{"name": name, "part": model.parts[part]} for name, part in named]
    if "seg" in exports:
        stem.with_name(f"{stem.name}.seg").write_bytes(seg_bytes(result.faces))
    blobs = {"blend": _packed(result)} if "blend" in exports else {}
    if "html" in exports:
        from .pictures import picture_sheet

        blobs["html"] = picture_sheet(loaded.shape, result, model.colours)
    return Outcome(entry, loaded.uses, Staged.of(staging), blobs)


def _packed(result: Result) -> bytes:
    """Two bytes a face, for `blend_file`: after its turn, every part and then every confidence."""
    rows = np.stack([result.faces, np.rint(result.confidence * 255)])
    turn = np.zeros(9) if result.turn is None else result.turn
    return zlib.compress(turn.astype("<f8").tobytes() + rows.astype(np.uint8).tobytes(), 1)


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
