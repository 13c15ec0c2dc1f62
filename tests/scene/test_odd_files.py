"""Files as scanners and Windows save them give the colours of a clean one."""

import codecs
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from coseg_addon.scene.importers import import_model
from mushrooms import mushroom
from reads import read_shape

pytestmark = pytest.mark.usefixtures("blender")
RED, BLUE = (200, 30, 30), (30, 30, 200)
# Two triangles with corners of their own: a red one on the left, and a blue one.
POINTS = ["0 0 0", "1 0 0", "0 1 0", "2 0 0", "3 0 0", "2 1 0"]
UVS = ["0.1 0.1", "0.4 0.1", "0.1 0.9", "0.6 0.1", "0.9 0.1", "0.6 0.9"]
COLOURS = [" ".join(map(str, colour)) for colour in (RED, BLUE)]
MTL = "newmtl skin\nKd 1 1 1\nmap_Kd texture.png\n"
PLAIN = "newmtl plain\nKd 0.3 0.45 0.8\n"


def obj(library="skin.mtl", use="usemtl skin\n", extras=("",) * 6):
    vertices = "".join(f"v {p} {extra}\n" for p, extra in zip(POINTS, extras, strict=True))
    uvs = "".join(f"vt {uv}\n" for uv in UVS)
    return f"mtllib {library}\n{vertices}{uvs}{use}f 1/1 2/2 3/3\nf 4/4 5/5 6/6\n"


def ply(vertex="", on_vertices=("",) * 6, face="", on_faces=("", "")):
    def properties(names):
        return [f"property {name}" for name in filter(None, names.split(","))]

    lines = ["ply", "format ascii 1.0", "comment TextureFile texture.png", "element vertex 6"]
    lines += [*properties(f"float x,float y,float z,{vertex}"), "element face 2"]
    lines += [*properties(f"list uchar int vertex_indices,{face}"), "end_header"]
    lines += map("{} {}".format, [*POINTS, "3 0 1 2", "3 3 4 5"], [*on_vertices, *on_faces])
    return "\n".join(line.strip() for line in lines) + "\n"


BYTES = np.repeat(COLOURS, 3)
FILES = {
    "clean": {},
    "BOM": {"a.obj": codecs.BOM_UTF8.decode() + obj()},
    "no usemtl": {"a.obj": obj(use="")},
    "two libraries": {"a.obj": obj("plain.mtl skin.mtl"), "plain.mtl": PLAIN},
    "library in another case": {"a.obj": obj("Skin.MTL")},
    "CR alone": {"skin.mtl": MTL.replace("\n", "\r")},
    "texture in another case": {"skin.mtl": MTL.replace("texture.png", "Texture.PNG")},
    "Windows path": {"skin.mtl": MTL.replace("texture.png", r"C:\Users\x\deep.png")},
    "colours to 255 on a tinted material": {
        "a.obj": obj(use="usemtl plain\n", extras=BYTES),
        "skin.mtl": PLAIN,
    },
    "PLY with coordinates on faces": {
        "a.ply": ply(
            face="list uchar float texcoord",
            on_faces=[f"6 {' '.join(own)}" for own in (UVS[:3], UVS[3:])],
        )
    },
    "PLY with coordinates on vertices": {"a.ply": ply("float texture_u,float texture_v", UVS)},
    "PLY with colours on faces": {
        "a.ply": ply(face="uchar red,uchar green,uchar blue", on_faces=COLOURS).replace(
            "comment TextureFile texture.png\n", ""
        )
    },
}


def read(folder, files):
    (folder / "textures").mkdir()
    pixels = np.array([[RED, BLUE]], np.uint8).repeat(32, axis=0).repeat(32, axis=1)
    for name in ("texture.png", "textures/deep.png"):
        Image.fromarray(pixels).save(folder / name)
    for name, text in ({"a.obj": obj(), "skin.mtl": MTL} | files).items():
        (folder / name).write_bytes(text.encode())
    model = import_model(folder / ("a.ply" if "a.ply" in files else "a.obj"), "a")
    found = read_shape(model.shape)
    return found.mesh, [*model.warnings, *found.warnings]


@pytest.mark.parametrize("case", FILES)
def test_the_colours_are_read(tmp_path, case):
    mesh, warnings = read(tmp_path, FILES[case])
    colours = mesh.colours_at(np.arange(2), np.full((2, 3), 1 / 3))
    np.testing.assert_allclose(255 * colours, [RED, BLUE], atol=3)
    assert not warnings


@pytest.mark.parametrize("model", ["skin.mtl", "a.ply"])
def test_a_texture_that_is_nowhere_is_named(tmp_path, model):
    text = MTL if model == "skin.mtl" else FILES["PLY with coordinates on faces"]["a.ply"]
    _, warnings = read(tmp_path, {model: text.replace("texture.png", "lost.png")})
    assert "lost.png" in warnings[0]


def test_a_text_stl_in_upper_case(tmp_path):
    corners = "".join(f"VERTEX {point}\n" for point in POINTS[:3])
    text = f"SOLID A\nFACET NORMAL 0 0 1\nOUTER LOOP\n{corners}ENDLOOP\nENDFACET\nENDSOLID A\n"
    (tmp_path / "a.stl").write_text(text)
    mesh = read_shape(import_model(tmp_path / "a.stl", "a").shape).mesh
    assert mesh.face_areas().tolist() == [0.5]


@pytest.mark.parametrize("name", ["mushroom-c.glb", "mushroom-cc.glb"])
def test_compressed_gltf(name):
    """Made by gltfpack 0.22 from `mushrooms.write_obj`, with -c and with -cc -vpf."""
    mesh = read_shape(import_model(Path(__file__).parent / "models" / name, "a").shape).mesh
    vertices, quads = mushroom()
    corners = mesh.vertices[mesh.triangles][..., [0, 2, 1]] * (1, 1, -1)
    gaps = np.abs(corners[:, :, None] - vertices).max(axis=3)
    assert len(corners) == 2 * len(quads) and gaps.min(axis=2).max() < 1e-3
    assert all(np.isin(quads, own).sum(axis=1).max() == 3 for own in gaps.argmin(axis=2))
