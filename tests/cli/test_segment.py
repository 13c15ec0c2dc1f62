"""What `coseg segment` writes, and what it refuses."""

import base64
import io
import json
import re
import sys
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageColor

from builders import add_mesh
from coseg_addon.cli import blends
from coseg_addon.cli.outputs import pages
from coseg_addon.engine.model_file import FORMAT
from mushrooms import (
    CAP_FACE,
    SEEDS,
    STEM_FACE,
    TRUTH,
    agreement,
    mushroom,
    report,
    write_example,
    write_obj,
    write_seeds,
)

OUT = Path("out")
SEEDED = "segment models --seeds seeds.json --no-background --out out"
pytestmark = pytest.mark.usefixtures("models")


def pictures(page):
    encoded = re.findall('src="data:image/webp;base64,(.*?)"', page)
    return [np.array(Image.open(io.BytesIO(base64.b64decode(text))), float) for text in encoded]


def test_seeds_to_every_default_file(coseg, blender):
    assert coseg(SEEDED).status == 0
    assert sorted(path.name for path in OUT.glob("[!.]*")) == [
        *["a.seg", "b.seg", "c.seg", "index.html", "parts.txt", "report.json", "result.blend"]
    ]
    assert (OUT / "parts.txt").read_text() == "stem\ncap\n"
    assert min(agreement(OUT / f"{name}.seg") for name in "abc") > 0.9
    doubts = [shape["doubt"] for shape in report(OUT).values()]
    assert doubts == sorted(doubts, reverse=True)
    assert report(OUT)["b"]["objects"] == [{"name": "b", "first_face": 0}]

    blender.ops.wm.open_mainfile(filepath=str((OUT / "result.blend").absolute()))
    objects = [blender.data.objects[name] for name in "abc"]
    for obj in objects:
        stored = [face.value for face in obj.data.attributes["coseg_part"].data]
        assert stored == np.loadtxt(OUT / f"{obj.name}.seg", int).tolist()
        assert sorted(obj.vertex_groups.keys()) == ["seed:cap", "seed:stem"]
    places = [obj.matrix_world.translation for obj in objects]
    assert min((places[i] - places[i - 1]).length for i in range(3)) > 1.6  # a cap's width


def test_the_page_stands_alone_and_keeps_names_as_text(coseg, models, monkeypatch):
    monkeypatch.setattr(pages, "SHAPES_PER_PAGE", 2)
    hostile = "&lt;b onclick='x'" if sys.platform == "win32" else "<b onclick='x'>"  # no < there
    (models / "c.obj").rename(models / f"{hostile}.obj")
    (models / "z.obj").write_text("")
    cap = {"part": "<script>/蓋", "face": CAP_FACE}
    write_seeds(Path("seeds.json"), {"a": [SEEDS[0], cap], "b": [SEEDS[0], cap]})
    assert coseg(SEEDED, "--export", "html").status == 1
    first, second = ((OUT / name).read_text("utf-8") for name in ("index.html", "index-2.html"))
    assert re.search("<h2><bdi>(.*?)<", first)[1] == "z"
    assert "&lt;script&gt;/蓋" in first
    assert not re.search("<script|<b onclick|http", first + second)
    assert 'href="index-2.html"' in first

    pixels, _, _ = pictures(first + second)
    side = len(pixels) // 2
    colours = [part["colour"] for part in json.loads((OUT / "report.json").read_text())["parts"]]
    for colour, height in zip(colours, (0.85, 0.3), strict=True):
        shown, wanted = pixels[int(side * height), side * 3 // 2, :3], ImageColor.getrgb(colour)
        assert shown / shown.max() == pytest.approx(np.divide(wanted, max(wanted)), abs=0.1)


def test_points_are_in_the_files_own_axes(coseg):
    seeds = [
        {"part": "stem", "point": [0.19, 0.4, 0.05]},
        {"part": "cap", "point": [0.72, 1.1, 0.2]},
    ]
    write_seeds(Path("seeds.json"), {"a": seeds, "b": [{"part": "cap", "point": [0, 0, 9]}]})
    run = coseg(SEEDED, "--export", "seg")
    assert run.status == 1
    assert "b: the seed for 'cap' at [0.0, 0.0, 9.0] is far off the surface" in run.err
    assert np.loadtxt(OUT / "a.seg")[[STEM_FACE, CAP_FACE]].tolist() == [0, 1]
    assert not (OUT / "b.seg").exists()


def test_seeds_alone_leave_a_background(coseg):
    write_seeds(Path("seeds.json"), dict.fromkeys("abc", SEEDS[1:]))
    assert coseg("segment models --seeds seeds.json --out out --export seg").status == 0
    assert (OUT / "parts.txt").read_text() == "cap\nbackground\n"


@pytest.mark.parametrize("method", ["auto", "lv2012"])
def test_an_example_labels_the_rest_and_its_model_labels_more(coseg, models, method):
    odd = TRUTH.copy()
    odd[5] = 1
    write_example(models / "a.obj", odd)
    run = coseg(f"segment models --out out --export seg --method {method} --save-model m/x.coseg")
    assert run.status == 0
    assert np.array_equal(np.loadtxt(OUT / "a.seg"), odd)
    assert agreement(OUT / "c.seg") > 0.9

    for variant in range(3):
        write_obj(Path(f"new/{variant}.obj"), variant)
    for share, names in ((1, ["0", "2"]), (2, ["1"])):
        out = Path(f"share{share}")
        command = f"segment new --model m/x.coseg --export seg --shard {share}/2 --out {out}"
        assert coseg(command).status == 0
        assert sorted(report(out)) == names
        assert agreement(out / f"{names[0]}.seg") > 0.9


def test_a_label_file_of_the_wrong_length_costs_its_shape(coseg, models):
    write_example(models / "a.obj")
    write_example(models / "b.obj", TRUTH[:-1])
    assert coseg("segment models --out out --export seg").status == 1
    assert "155 labels, but the model has 156 faces" in report(OUT)["b"]["error"]
    assert agreement(OUT / "c.seg") > 0.9


def test_other_exports(coseg, blender, monkeypatch):
    monkeypatch.setattr(blends, "SHAPES_PER_BLEND", 2)
    assert coseg(SEEDED, "--export", "GLB, obj,ply,objects,groups,cut").status == 0
    assert not list(OUT.glob("*.seg"))
    assert re.findall("^g (.*)", (OUT / "a.obj").read_text(), re.MULTILINE) == ["stem", "cap"]
    assert (OUT / "b.glb").read_bytes().startswith(b"glTF")
    assert (OUT / "c.ply").read_bytes().startswith(b"ply")
    assert report(OUT)["c"]["blend"] == "result-2.blend"
    blender.ops.wm.open_mainfile(filepath=str((OUT / "result-2.blend").absolute()))
    assert sorted(blender.data.objects.keys()) == ["c", "c.cap", "c.parts", "c.stem"]
    assert "cap" in blender.data.objects["c"].vertex_groups


def test_a_file_of_several_objects_is_one_shape(coseg, blender):
    import coseg_addon
    from coseg_addon.scene.shapes import group_shapes

    for name in ("Left", "Right"):
        add_mesh(name, *mushroom()).location.x = 2 * (name == "Right")
    blender.ops.export_scene.fbx(filepath=str(Path("models/pair.fbx").absolute()))
    assert coseg(SEEDED, "--export", "blend").status == 0
    assert [own["first_face"] for own in report(OUT)["pair"]["objects"]] == [0, len(TRUTH)]

    blender.ops.wm.open_mainfile(filepath=str((OUT / "result.blend").absolute()))
    shapes = group_shapes(blender.context.view_layer.objects.selected)
    assert [shape.name for shape in shapes] == ["a", "b", "c", "pair"]
    left, right = (obj.matrix_world.translation for obj in shapes[-1].objects)
    assert tuple(right - left) == pytest.approx((2, 0, 0), abs=1e-5)
    coseg_addon.register()
    try:
        assert blender.context.scene.coseg.coverage == "EVERYTHING"
    finally:
        coseg_addon.unregister()


def test_textured_shapes_get_what_the_python_api_gives(coseg, blender):
    from coseg_addon import engine
    from coseg_addon.scene.demo import write_demo
    from coseg_addon.scene.importers import import_model
    from reads import read_shape

    write_demo(Path("demo"), 2)
    meshes, annotations = {}, {}
    for name, seeds in json.loads(Path("demo/seeds.json").read_text()).items():
        model = import_model(Path(f"demo/models/{name}.obj"), name)
        mesh = meshes[name] = read_shape(model.shape).mesh
        spots = [(seed["part"], model.points_to_world([seed["point"]])) for seed in seeds]
        annotations[name] = engine.Annotation(tuple(engine.Seed.at_points(mesh, *s) for s in spots))
    wanted = engine.segment(dict(sorted(meshes.items())), annotations)

    exports = ["--export", "seg,html,idmap", "--map-size", 64]
    run = coseg("segment demo/models --seeds demo/seeds.json --out out", *exports)
    assert run.status == 0
    parts = np.array((OUT / "parts.txt").read_text().splitlines())
    for name, result in wanted.results.items():
        found = parts[np.loadtxt(OUT / f"{name}.seg", int)]
        assert np.array_equal(found, np.array(wanted.model.parts)[result.faces])
    assert [max(Image.open(path).size) for path in OUT.glob("*.id.png")] == [64, 64]
    for sheet in pictures((OUT / "index.html").read_text("utf-8")):
        original = sheet[:, : len(sheet) // 2]
        assert np.ptp(original[original[..., 3] == 255, :3], axis=1).max() > 80  # not grey clay


@pytest.mark.parametrize(
    ("seeds", "option", "keeps", "told"),
    [
        (SEEDS, "", False, "Nothing is left as background. Add --keep-background"),
        (SEEDS[:1], "", True, "% of the surface is left as background. Add --no-background"),
        (SEEDS, "--keep-background", True, ""),
        (SEEDS, "--method yumer2014", True, ""),
    ],
)
def test_the_background_is_judged_and_told(coseg, models, seeds, option, keeps, told):
    write_obj(Path("lone/a.obj"))
    write_seeds(Path("seeds.json"), {"a": seeds})
    run = coseg(f"segment lone --seeds seeds.json --out out --export seg {option}")
    assert ("background" in (OUT / "parts.txt").read_text().split()) == keeps
    assert run.status == 0 and told in run.err


def test_one_collection_for_each_folder(coseg, models):
    for name in ("lib/fungi/a", "lib/fungi/deep/b", "lib/lamps/a", "lib/bare/a"):
        write_obj(Path(f"{name}.obj"))
    write_example(Path("lib/fungi/a.obj"))
    lamp = [seed | {"part": part} for seed, part in zip(SEEDS, ("pole", "shade"), strict=True)]
    write_seeds(Path("seeds.json"), {"lamps/a": lamp})
    run = coseg("segment lib --per-folder --seeds seeds.json --out out --export seg,html")
    assert run.status == 1
    assert "bare: There are no seeds" in run.err
    assert agreement(OUT / "fungi/deep/b.seg", OUT / "fungi/parts.txt") > 0.9
    assert (OUT / "lamps/parts.txt").read_text() == "pole\nshade\n"
    assert 'href="lamps/index.html"' in (OUT / "index.html").read_text()


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("models", "no seeds and no examples"),
        ("nowhere", "no such file or folder"),
        ("seeds.json", "Coseg reads .*obj"),
        ("models seeds.json", "goes after --seeds"),
        ("models --seeds file.json", "for 'a.obj'.*such as 'a'"),
        ("models --seeds rest.json", "Only 'background'"),
        ("models --map-size 64", "Add idmap or masks"),
        ("models --export idmap --map-size 9000", "8192 at the most"),
        ("models --seeds seeds.json --save-model seeds.json/m", "is no folder"),
        ("empty", "no models in empty"),
        ("models models/a.obj", "Two inputs have the name 'a'"),
        ("models/a.obj --seeds seeds.json", "for 'b', but there is no such shape"),
        ("models --seeds absent.json", "Check the path"),
        ("models --export dae", "no 'dae'"),
        ("models --export seg,cut", "Add one of them"),
        ("models --jobs 0", "whole number"),
        ("models --shard 1/2", "needs --model"),
        ("models --shard 3/2", "K from 1 to N"),
        ("models --per-folder", "every model in a subfolder"),
        ("models --model seeds.json", "no Coseg model"),
        ("models --seeds seeds.json --save-model seeds.json", "is an input"),
        ("models --method yumer2014 --save-model m", "needs seeds on every shape"),
        ("models --method yumer2014 --seeds one.json", "every shape, and b has none"),
        ("models --seeds seeds.json --weights empty", "--download-weights"),
        ("models --seeds seeds.json --out models", "holds input models"),
    ],
)
def test_bad_usage_says_why_and_writes_nothing(coseg, command, message):
    Path("empty").mkdir()
    write_seeds(Path("one.json"), {"a": SEEDS})
    write_seeds(Path("file.json"), {"a.obj": SEEDS})
    write_seeds(Path("rest.json"), {"a": [{"part": "background", "face": 0}]})
    before = {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}
    run = coseg(f"segment --out out {command}")
    assert run.status == 2
    assert re.search(message, run.err)
    assert {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")} == before


def test_a_model_that_needs_vision_asks_for_the_weights(coseg, monkeypatch):
    from coseg_addon import engine

    model = engine.Model("auto", ("cap",), ((1, 0, 0),), True, {"weights": np.zeros(1)})
    engine.save_model(model, "vision.coseg")
    monkeypatch.setenv("COSEG_WEIGHTS", "nowhere")
    run = coseg("segment models --model vision.coseg --out out")
    assert run.status == 2
    assert "--download-weights" in run.err


@pytest.mark.parametrize("method", ["auto", "lv2012"])
def test_a_model_that_lacks_arrays_is_called_damaged(coseg, models, method):
    header = {"format": FORMAT, "method": method, "vision": False, "arrays": []}
    with zipfile.ZipFile("hollow", "w") as archive:
        archive.writestr(
            "coseg.json", json.dumps(header | {"parts": ["a", "b"], "colours": [[0, 0, 0]] * 2})
        )
    run = coseg("segment models/a.obj --model hollow --out out")
    assert run.status == 2
    assert "damaged" in run.err


def test_a_missing_material_file_is_reported(coseg, models):
    write_obj(models / "a.obj", header="mtllib gone.mtl\nusemtl red\n")
    write_obj(models / "b.obj", header="# mtllib old.mtl\nmtllib paint.mtl\nusemtl red\n")
    write_obj(models / "c.obj", header="mtllib renamed.mtl\nusemtl red\n")
    for name in ("paint.mtl", "c.mtl"):
        (models / name).write_text("newmtl red\nKd 1 0 0\n")
    run = coseg("segment models --seeds seeds.json --out out --export seg")
    assert run.status == 0
    assert "a: its material file 'gone.mtl' is missing" in run.err
    assert [name for name, shape in report(OUT).items() if shape["warnings"]] == ["a"]


def test_examples_that_cannot_be_used_are_explained(coseg, models):
    write_example(models / "a.obj", TRUTH[:-1])
    np.savetxt(models / "b.obj.seg", TRUTH)
    run = coseg("segment models --out out --export seg")
    assert run.status == 2
    assert "b.obj.seg has no model of its name" in run.err
    assert "left to label 2 more shapes" in run.err
    assert "no model of its name" not in coseg("segment models/a.obj --out one").err
