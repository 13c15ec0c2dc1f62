"""STL and 3MF, with every part in its assembled place. Blender writes no 3MF."""

import io
import re
import zipfile
from pathlib import Path
from xml.sax.saxutils import quoteattr

import bpy
import numpy as np

from ...engine.arrays import crossed, unit
from ...engine.colour import to_bytes
from ..attributes import corner_vertices, positions, triangle_corners
from ..importers.stl import RECORD
from .model import Model
from .names import safe_names

_PACKAGES = "http://schemas.openxmlformats.org/package/2006"
_SPACE = "http://schemas.microsoft.com/3dmanufacturing"
_XML = '<?xml version="1.0" encoding="UTF-8"?>'
_TYPES = f"""{_XML}<Types xmlns="{_PACKAGES}/content-types">
<Default Extension="rels" ContentType="application/vnd.openxmlformats-package.relationships+xml"/>
<Default Extension="model" ContentType="application/vnd.ms-package.3dmanufacturing-3dmodel+xml"/>
</Types>"""
_LINKS = f"""{_XML}<Relationships xmlns="{_PACKAGES}/relationships">
<Relationship Id="model" Target="/3D/3dmodel.model" Type="{_SPACE}/2013/01/3dmodel"/>
</Relationships>"""
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def write_stls(model: Model, stem: Path, scale: float) -> list[str]:
    """`scale` leads to the model's own units. Returns notes for the user."""
    names = safe_names(model.assembly.names)
    for group, mesh in model.meshes.items():
        corners = positions(mesh)[_triangles(mesh)] * scale
        rows = np.zeros(len(corners), RECORD)
        rows["corners"] = corners
        rows["normal"] = unit(crossed(corners))
        head = b"Coseg".ljust(80) + len(rows).to_bytes(4, "little")
        stem.with_name(f"{stem.name}.{names[group]}.stl").write_bytes(head + rows.tobytes())
    moved = f"STL cannot hold large coordinates, so {(model.offset * scale).tolist()} is taken off."
    return [moved] * bool(model.offset.any())


def write_3mf(model: Model, path: Path, millimetres: float) -> None:
    """`millimetres` are in one of Blender's units."""
    text, assembly = io.StringIO(), model.assembly
    text.write(f'{_XML}<model unit="millimeter" xmlns="{_SPACE}/core/2015/02">')
    text.write('<resources><basematerials id="1">')
    for part, colour in zip(model.parts, to_bytes(np.array(model.colours)), strict=True):
        text.write(f'<base name={_quoted(part)} displaycolor="#{colour.tobytes().hex().upper()}"/>')
    text.write("</basematerials>")
    for group, mesh in model.meshes.items():
        name, part = _quoted(assembly.names[group]), assembly.parts[group]
        text.write(f'<object id="{group + 2}" type="model" name={name} pid="1" pindex="{part}">')
        text.write("<mesh><vertices>")
        points = (positions(mesh).astype(float) * millimetres).ravel().tolist()
        text.write('<vertex x="%.8g" y="%.8g" z="%.8g"/>' * (len(points) // 3) % tuple(points))
        triangles = _triangles(mesh).ravel().tolist()
        text.write("</vertices><triangles>")
        text.write('<triangle v1="%d" v2="%d" v3="%d"/>' * (len(triangles) // 3) % tuple(triangles))
        text.write("</triangles></mesh></object>")
    # As the components of one object, slicers keep the parts together.
    components = "".join(f'<component objectid="{group + 2}"/>' for group in model.meshes)
    whole = len(assembly.names) + 2
    place = " ".join(map(repr, (model.offset * millimetres).tolist()))
    text.write(
        f'<object id="{whole}" type="model" name={_quoted(model.name)}>'
        f"<components>{components}</components></object></resources>"
        f'<build><item objectid="{whole}" transform="1 0 0 0 1 0 0 0 1 {place}"/></build></model>'
    )
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in (
            ("[Content_Types].xml", _TYPES),
            ("_rels/.rels", _LINKS),
            ("3D/3dmodel.model", text.getvalue()),
        ):
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED, 1)


def _triangles(mesh: bpy.types.Mesh) -> np.ndarray:
    return corner_vertices(mesh)[triangle_corners(mesh)]


def _quoted(name: str) -> str:
    return quoteattr(_NOT_XML.sub("_", name))
