"""Files: every format, every face in its place, and the file's axes."""

import base64
import json
import struct

import bpy
import numpy as np
import pytest

from builders import BLUE, GREEN, RED, add_cube, add_grid, add_mesh, image_material, snapshot
from coseg_addon.errors import CosegError
from coseg_addon.scene.formats import MODEL_SUFFIXES
from coseg_addon.scene.importers import import_model, imported, open_blend
from coseg_addon.scene.importers.loaders import FORMATS
from probes import assert_colours
from reads import read_shape

VERTICES = np.random.default_rng(0).uniform(1, 2, (9, 3)).astype(np.float32)
SOUND = [(0, 1, 2), (3, 4, 5), (2, 1, 6), (6, 7, 8)]
TRIANGLES = [(0, 0, 1), *SOUND[:2], (0, 1, 2), (5, 4, 3), (7, 7, 7), *SOUND[2:]]
POLYGONS = [(3, 4), (0, 1, 2, 2), *TRIANGLES, (8, 2, 99), (1, 3, 5, 7)]


def rows(values, prefix=""):
    return "".join(prefix + " ".join(map(str, row)) + "\n" for row in values)


def counted(faces):
    return [(len(face), *face) for face in faces]


def write_obj(faces):
    lines = [f"o {-i}\nf {' '.join(str(v + 1) for v in face)}\n" for i, face in enumerate(faces)]
    return (rows(VERTICES, "v ") + "".join(lines)).encode()


def write_obj_oddly(faces):
    lines = [
        "  f " + " \\\n".join(str(v - 9 if v < 9 else v) for v in face) + " # a\n" for face in faces
    ]
    return ("\ufeff" + rows(VERTICES, "v ") + "\n".join(lines)).replace("\n", "\r\n").encode()


def write_off(faces):
    return f"OFF9 {len(faces)} 0\n# a comment\n\n{rows(VERTICES)}{rows(counted(faces))}".encode()


def ply_header(encoding, faces):
    return (
        f"ply\nformat {encoding} 1.0\nelement vertex 9\n{rows('xyz', 'property float ')}"
        f"element face {len(faces)}\nproperty list uchar int vertex_indices\nend_header\n"
    ).encode()


def write_text_ply(faces):
    return ply_header("ascii", faces) + (rows(VERTICES) + rows(counted(faces))).encode()


def write_binary_ply(faces):
    records = b"".join(struct.pack(f">B{len(face)}i", len(face), *face) for face in faces)
    return ply_header("binary_big_endian", faces) + VERTICES.astype(">f4").tobytes() + records


def write_binary_stl(faces):
    records = [bytes(12) + VERTICES[list(face)].tobytes() + bytes(2) for face in faces]
    return b"solid".ljust(80) + struct.pack("<I", len(faces)) + b"".join(records)


def write_text_stl(faces):
    loops = [rows(VERTICES[list(face)], "vertex ") for face in faces]
    facets = [f"facet normal 0 0 0\nouter loop\n{loop}endloop\nendfacet\n" for loop in loops]
    return f"solid a\n{''.join(facets)}endsolid a\n".encode()


def write_gltf(faces):
    indices = np.array(faces, np.uint32)
    data = base64.b64encode(VERTICES.tobytes() + indices.tobytes()).decode()
    primitive = {
        "attributes": {"POSITION": 0, "NORMAL": 0},
        "indices": 1,
        "targets": [{"POSITION": 0}],
    }
    return json.dumps(
        {
            "asset": {"version": "2.0"},
            "scenes": [{"nodes": [0]}],
            "nodes": [{"mesh": 0}],
            "meshes": [{"primitives": [primitive], "weights": [0]}],
            "buffers": [{"uri": f"data:;base64,{data}", "byteLength": 108 + indices.nbytes}],
            "bufferViews": [{"buffer": 0, "byteLength": 108 + indices.nbytes}],
            "accessors": [
                {"bufferView": 0, "componentType": 5126, "count": 9, "type": "VEC3"},
                {
                    "bufferView": 0,
                    "byteOffset": 108,
                    "componentType": 5125,
                    "count": indices.size,
                    "type": "SCALAR",
                },
            ],
        }
    ).encode()


def write_usd(faces):
    return f"""#usda 1.0
        (upAxis = "Y"; metersPerUnit = 0.01)
        def Mesh "a" {{
            int[] faceVertexCounts = {[len(face) for face in faces]}
            int[] faceVertexIndices = {[vertex for face in faces for vertex in face]}
            point3f[] points = {list(map(tuple, VERTICES.tolist()))}
        }}""".encode()


def write_text_fbx(faces):
    indices = [str(index) for *others, last in faces for index in (*others, ~last)]
    return f"""; FBX 7.4.0 project file
        FBXHeaderExtension: {{ FBXVersion: 7400 }}
        GlobalSettings: {{ Properties70: {{
            P: "UpAxis", "int", "Integer", "",1
            P: "FrontAxis", "int", "Integer", "",2
            P: "CoordAxis", "int", "Integer", "",0
            P: "UnitScaleFactor", "double", "Number", "",2.54
        }} }}
        Objects: {{
            Geometry: 1, "Geometry::a", "Mesh" {{
                Vertices: *27 {{ a: {",".join(map(str, VERTICES.ravel()))} }}
                PolygonVertexIndex: *{len(indices)} {{ a: {",".join(indices)} }}
            }}
            Model: 2, "Model::a", "Mesh" {{ }}
        }}
        Connections: {{
            C: "OO",2,0
            C: "OO",1,2
        }}""".encode()


WRITERS = [
    (".obj", write_obj, POLYGONS),
    (".obj", write_obj, [(0, 1, 2, 2), *SOUND]),  # Blender keeps the count, but not the order
    (".obj", write_obj, [(0, 0, 1)]),
    (".obj", write_obj_oddly, POLYGONS),
    (".off", write_off, POLYGONS),
    (".ply", write_text_ply, POLYGONS),
    (".ply", write_binary_ply, POLYGONS),
    (".stl", write_binary_stl, TRIANGLES),
    (".stl", write_text_stl, TRIANGLES),
    (".gltf", write_gltf, TRIANGLES),
    (".usda", write_usd, TRIANGLES),
    (".fbx", write_text_fbx, TRIANGLES),
]


def assert_faces(model, faces):
    """Each face has the corners of the file's face, which also checks `to_world`."""
    mesh = read_shape(model.shape).mesh
    assert mesh.face_count == len(faces)
    for index, face in enumerate(faces):
        found = mesh.vertices[mesh.triangles[mesh.faces == index]].reshape(-1, 1, 3)
        wanted = model.points_to_world(VERTICES[[vertex for vertex in face if vertex < 9]])
        gaps = np.linalg.norm(found - wanted, axis=2) / np.abs(wanted).max()
        assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < 1e-5, f"face {index}"
    data = model.shape.objects[0].data
    assert all(len(set(face.vertices)) == len(face.vertices) for face in data.polygons)


@pytest.mark.parametrize("awkward", [False, True])
@pytest.mark.parametrize(("suffix", "write", "faces"), WRITERS)
def test_face_i_is_face_i_of_the_file(tmp_path, suffix, write, faces, awkward):
    if suffix == ".fbx" and bpy.app.version < (4, 5):
        pytest.skip("Blender reads FBX text from 4.5 on")
    if suffix == ".usda" and bpy.app.version < (4, 4):
        pytest.skip("the bpy package has USD's Python module from 4.4 on")
    faces = faces if awkward else SOUND
    path = tmp_path / f"模型 one{suffix.upper()}"
    path.write_bytes(write(faces))
    before = snapshot()
    with imported(path, "model") as model:
        assert_faces(model, faces)
    assert snapshot() == before


@pytest.mark.parametrize(("forward", "up"), [("-Z", "Y"), ("Y", "Z"), ("X", "-Y")])
def test_binary_fbx_keeps_duplicate_faces_and_tells_its_axes(tmp_path, forward, up):
    from io_scene_fbx import parse_fbx

    faces = [*SOUND[:2], (2, 1, 0), *SOUND[2:]]
    add_mesh("a", VERTICES, faces)
    path = tmp_path / "a.fbx"
    bpy.ops.export_scene.fbx(
        filepath=str(path), axis_forward=forward, axis_up=up, bake_space_transform=True
    )
    objects = next(e for e in parse_fbx.parse(str(path))[0].elems if e.id == b"Objects")
    in_file = next(e for e in objects.elems[0].elems if e.id == b"Vertices").props[0]
    with imported(path, "a") as model:
        world = model.points_to_world(np.reshape(in_file, (-1, 3)))
        mesh = read_shape(model.shape).mesh
    np.testing.assert_allclose(world, VERTICES, atol=1e-5)
    np.testing.assert_allclose(mesh.vertices[mesh.triangles], VERTICES[faces], atol=1e-5)


def test_a_mended_obj_keeps_its_materials(tmp_path):
    (tmp_path / "a.mtl").write_text("newmtl red\nKd 1 0 0\nnewmtl blue\nKd 0 0 1\n")
    faces = "usemtl blue\nf 1 1 2\nusemtl red\nf 1 2 3\nusemtl blue\nf 4 5 6\n"
    (tmp_path / "a.obj").write_text(f"mtllib a.mtl\n{rows(VERTICES, 'v ')}{faces}")
    mesh = read_shape(import_model(tmp_path / "a.obj", "a").shape).mesh
    np.testing.assert_allclose(mesh.colours, [(0, 0, 1), (1, 0, 0), (0, 0, 1)], atol=1e-6)
    assert (bpy.data.materials.keys(), bpy.data.objects.keys()) == (["blue", "red"], ["a"])


@pytest.mark.parametrize(
    "text",
    [
        "COFF\n3 1 0\n0 0 0 51 204 51 255\n1 0 0 51 204 51 255\n0 1 0 51 204 51 255\n3 0 1 2\n",
        "OFF\n3 1 0\n0 0 0\n1 0 0\n0 1 0\n3 0 1 2 0.2 0.8 0.2\n",
    ],
)
def test_off_colours(tmp_path, text):
    (tmp_path / "a.off").write_text(text)
    assert_colours(read_shape(import_model(tmp_path / "a.off", "a").shape).mesh, (0.2, 0.2), GREEN)


@pytest.mark.parametrize("suffix", [".glb", ".fbx", ".usdz", ".usdc"])
def test_a_file_with_several_objects_is_one_textured_shape(tmp_path, suffix):
    grid = add_grid("Zebra")
    grid.data.materials.append(image_material())
    bpy.data.images["Image"].save(filepath=str(tmp_path / "skin.png"))
    bpy.data.images["Image"].unpack(method="REMOVE")
    bpy.data.images["Image"].filepath = str(tmp_path / "skin.png")
    add_cube("Ant", (4, 0, 0)).parent = grid
    export = {".glb": bpy.ops.export_scene.gltf, ".fbx": bpy.ops.export_scene.fbx}
    export.get(suffix, bpy.ops.wm.usd_export)(filepath=str(tmp_path / f"a{suffix}"))
    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)

    path = (tmp_path / f"a{suffix}").rename(tmp_path / f"a{suffix.upper()}")
    reading = read_shape(import_model(path, "a").shape)
    (first, start), (second, middle) = reading.first_faces
    # The order is the file's: a USD export has the child's prim before the parent's own mesh.
    names, area = (("Ant", "Zeb"), 24) if "usd" in suffix else (("Zeb", "Ant"), 1)
    assert (first[:3], second[:3], start) == (*names, 0)
    assert reading.mesh.face_areas()[:middle].sum() == pytest.approx(area)
    assert_colours(reading.mesh, [(0.2, 0.2), (0.2, 0.8)], [RED, BLUE])


@pytest.mark.parametrize("content", [b"", b"\x00\xff not a model\n" * 20, None])
@pytest.mark.parametrize("suffix", MODEL_SUFFIXES)
def test_an_unreadable_file_is_an_error_that_names_it(tmp_path, suffix, content):
    if content is not None:
        (tmp_path / f"a{suffix}").write_bytes(content)
    before = snapshot()
    with (
        pytest.raises(CosegError, match=r"^bad: [^\n]*$"),
        imported(tmp_path / f"a{suffix}", "bad") as model,
    ):
        read_shape(model.shape)
    assert snapshot() == before


def test_every_listed_suffix_has_a_loader():
    assert set(MODEL_SUFFIXES) == set(FORMATS)


def test_opening_a_blend_file_runs_none_of_its_scripts(tmp_path):
    add_cube()
    script = bpy.data.texts.new("start.py")
    script.write(f"open({str(tmp_path / 'ran')!r}, 'w')")
    script.use_module = True
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "a.blend"))
    path = (tmp_path / "a.blend").rename(tmp_path / "A.BLEND")
    assert [shape.name for shape in open_blend(path)] == ["Cube"]
    assert not (tmp_path / "ran").exists()
    path.write_text("no")
    with pytest.raises(CosegError, match=r"A\.BLEND cannot be read"):
        open_blend(path)


@pytest.mark.parametrize("suffix", [".obj", ".gltf"])
def test_a_file_whose_image_is_missing_says_so(tmp_path, suffix):
    path = tmp_path / f"a{suffix}"
    if suffix == ".obj":
        (tmp_path / "a.mtl").write_text("newmtl skin\nmap_Kd gone.png\n")
        path.write_bytes(b"mtllib a.mtl\nusemtl skin\n" + write_obj(SOUND))
    else:
        gltf = json.loads(write_gltf(SOUND))
        gltf["meshes"][0]["primitives"][0]["material"] = 0
        gltf["materials"] = [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}]
        path.write_text(
            json.dumps(gltf | {"textures": [{"source": 0}], "images": [{"uri": "gone.png"}]})
        )
    reading = read_shape(import_model(path, "a").shape)
    assert "gone.png" in reading.warnings[0]
    assert np.ptp(reading.mesh.colours) < 0.01, "grey or white"


def test_restored_faces_keep_the_normals_and_shape_keys_of_the_file(tmp_path):
    normals = []
    for faces in (SOUND, TRIANGLES):
        (tmp_path / "a.gltf").write_bytes(write_gltf(faces))
        model = import_model(tmp_path / "a.gltf", "a")
        data = model.shape.objects[0].data
        normals.append([data.loops[corner].normal[:] for corner in data.polygons[-1].loop_indices])
    np.testing.assert_allclose(normals[1], normals[0], atol=1e-3)
    data.shape_keys.key_blocks[1].value = 1
    posed = read_shape(model.shape).mesh.vertices
    np.testing.assert_allclose(posed, [2 * vertex.co for vertex in data.vertices], atol=1e-5)


def test_gltf_nodes_are_in_depth_first_order_whatever_their_names(tmp_path):
    gltf = json.loads(write_gltf(SOUND))
    nodes = [("z", [3, 1]), ("m", []), ("a", []), ("x", [2])]
    gltf["nodes"] = [{"name": name, "mesh": 0, "children": below} for name, below in nodes]
    (tmp_path / "a.gltf").write_text(json.dumps(gltf))
    add_cube("x")
    reading = read_shape(import_model(tmp_path / "a.gltf", "a").shape)
    assert reading.first_faces == (("z", 0), ("x.001", 4), ("a", 8), ("m", 12))
