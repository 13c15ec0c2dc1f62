"""glTF, also with the compression that Blender's importer refuses."""

import base64
import json
import struct
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

import bpy

from ...folders import scratch_folder
from .faces import keeping_faces
from .meshopt import decode
from .outcome import Notes

_MESHOPT, _KTX2 = ("EXT_meshopt_compression", "KHR_meshopt_compression"), "KHR_texture_basisu"
_GLB = struct.Struct("<4s8xI4x")  # the magic word, and the length of the JSON


def load_gltf(path: Path, notes: Notes) -> None:
    document, start = _document(path)
    links = [
        entry
        for entry in (*document.get("buffers", ()), *document.get("images", ()))
        if _is_file(entry)
    ]
    notes.files += [path.parent / unquote(entry["uri"]) for entry in links]
    if {*_MESHOPT, _KTX2}.isdisjoint(document.get("extensionsUsed", ())):
        _import(path)
        return
    for entry in links:
        entry["uri"] = quote((path.parent / unquote(entry["uri"])).as_posix())
    if any(
        "source" not in t and _KTX2 in t.get("extensions", ()) for t in document.get("textures", ())
    ):
        notes.warnings.append(
            "its textures are KTX2 (Basis Universal), which Blender cannot read, so plain colours "
            "are used. Export it with PNG or JPEG textures for a better result."
        )
    for key in {"extensionsUsed", "extensionsRequired"} & document.keys():
        document[key] = [name for name in document[key] if name not in (*_MESHOPT, _KTX2)]
    with scratch_folder() as folder:
        (folder / "views.bin").write_bytes(_decoded_views(document, path, start))
        (folder / "plain.gltf").write_text(json.dumps(document), "utf-8")
        _import(folder / "plain.gltf")


def _import(path: Path) -> None:
    with keeping_faces():
        bpy.ops.import_scene.gltf(filepath=str(path), import_pack_images=False)


def _document(path: Path) -> tuple[dict[str, Any], int]:
    """And where a GLB's own buffer starts."""
    with path.open("rb") as file:
        magic, length = _GLB.unpack(head := file.read(_GLB.size))
        text = file.read(length) if magic == b"glTF" else head + file.read()
    return json.loads(text), _GLB.size + length + 8


def _is_file(entry: dict[str, Any]) -> bool:
    return not entry.get("uri", "data:").startswith("data:")


def _decoded_views(document: dict[str, Any], path: Path, start: int) -> bytes:
    """One buffer with all views, to which the document is made to refer."""
    buffers, joined = document["buffers"], bytearray()

    @cache
    def buffer(number: int) -> bytes:
        entry = buffers[number]
        if _is_file(entry):
            return Path(unquote(entry["uri"])).read_bytes()
        return (
            base64.b64decode(entry["uri"].partition(",")[2])
            if "uri" in entry
            else path.read_bytes()[start:]
        )

    for view in document["bufferViews"]:
        extensions = view.pop("extensions", {})
        packed = next((extensions[name] for name in _MESHOPT if name in extensions), None)
        stored = packed or view
        offset = stored.get("byteOffset", 0)
        data = buffer(stored["buffer"])[offset : offset + stored["byteLength"]]
        if packed:
            data = decode(
                data,
                packed["count"],
                packed["byteStride"],
                packed["mode"],
                packed.get("filter", "NONE"),
            )
        view.update(buffer=0, byteOffset=len(joined), byteLength=len(data))
        joined += data + bytes(-len(data) % 4)
    document["buffers"] = [{"uri": "views.bin", "byteLength": len(joined)}]
    return bytes(joined)
