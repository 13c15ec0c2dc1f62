"""Both methods from meshes to labelled faces."""

import dataclasses

import numpy as np
import pytest

from coseg_addon import engine
from coseg_addon.engine import UNKNOWN, Annotation, Mesh, Seed, Settings, Texture
from coseg_addon.engine.arrays import components
from coseg_addon.engine.labelling.metrics import score
from coseg_addon.errors import CosegError
from mushrooms import CAP_FACE, PARTS, STEM_FACE, TRUTH, mushroom

LV, YUMER = Settings("lv2012"), Settings("yumer2014")
YUMER_PLAIN = Settings("yumer2014", background=False)
EXAMPLE = Annotation(labels=TRUTH, names=tuple(PARTS))
SIDE, TEXELS = 24, 240
RED, BLUE = (200, 30, 30), (30, 40, 190)


def triangulated(vertices, quads):
    triangles = quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
    return Mesh(vertices, triangles, np.arange(len(triangles)) // 2)


def poster(shift):
    """A flat sheet whose two parts exist only in the texture, and the truth on its faces."""
    here = np.arange((SIDE + 1) ** 2).reshape(SIDE + 1, -1)
    quads = np.stack([here[:-1, :-1], here[:-1, 1:], here[1:, 1:], here[1:, :-1]], 2).reshape(-1, 4)
    uv = np.argwhere(here >= 0)[:, ::-1] / SIDE
    mesh = triangulated(np.c_[uv, 0 * uv[:, 0]], quads)
    truth = np.full((SIDE, SIDE), 2)
    truth[3 + shift : 9 + shift, 3:11], truth[14:21, 12 + shift : 19 + shift] = 0, 1

    (row, column), (v, u) = np.divmod((np.indices((TEXELS, TEXELS)) + 0.5) * SIDE / TEXELS, 1)
    square = (row * SIDE + column).astype(np.int32)
    weights = np.where((v > u)[..., None], np.dstack([u, v - u]), np.dstack([u - v, v]))
    colour = np.array([RED, BLUE, (220, 220, 210)], np.uint8)[truth.ravel()[square]]
    texture = Texture(colour, 2 * square + (v > u), weights.astype(np.float16), uv[mesh.triangles])
    return dataclasses.replace(mesh, texture=texture), truth.ravel()


def seeded(mesh, **faces):
    return Annotation(tuple(Seed.on_faces(mesh, part, [face]) for part, face in faces.items()))


def stem_and_cap(shape):
    return seeded(shape.mesh, stem=STEM_FACE, cap=CAP_FACE)


def accuracy(result, shape):
    return score(result.faces, TRUTH, shape.mesh.face_areas()).accuracy


def mushrooms(settings):
    return {str(n): engine.analyse(triangulated(*mushroom(n)), settings) for n in range(4)}


@pytest.fixture(scope="module")
def lv_shapes():
    return mushrooms(LV)


@pytest.fixture(scope="module")
def lv_model(lv_shapes):
    return engine.learn(lv_shapes, {"1": EXAMPLE}, LV)


@pytest.fixture(scope="module")
def yumer_shapes():
    return mushrooms(YUMER_PLAIN)


@pytest.fixture(scope="module")
def yumer_model(yumer_shapes):
    seeds = {name: stem_and_cap(shape) for name, shape in yumer_shapes.items() if name != "3"}
    return engine.learn(yumer_shapes, seeds, YUMER_PLAIN)


def test_lv_labels_the_others_from_one_example(lv_shapes, lv_model):
    for name in "023":
        assert accuracy(engine.label(lv_model, name, lv_shapes[name]), lv_shapes[name]) > 0.95


def test_lv_learns_the_same_twice(lv_shapes, lv_model):
    again = engine.learn(lv_shapes, {"1": EXAMPLE}, LV)
    np.testing.assert_equal(again.arrays, lv_model.arrays)


def test_lv_learns_from_a_partial_example_and_keeps_its_labels(lv_shapes):
    labels = np.where(np.arange(len(TRUTH)) % 12 < 4, TRUTH, UNKNOWN)
    labels[0] = 1  # wrong, but the user's
    partial = Annotation(labels=labels, names=tuple(PARTS))
    model = engine.learn(lv_shapes, {"1": partial}, LV)
    own = engine.label(model, "1", lv_shapes["1"], partial)
    assert (own.faces == labels)[labels != UNKNOWN].all()
    assert accuracy(own, lv_shapes["1"]) > 0.95
    assert accuracy(engine.label(model, "2", lv_shapes["2"]), lv_shapes["2"]) > 0.95


def test_a_saved_lv_model_labels_a_new_shape_alike(lv_model, tmp_path):
    engine.save_model(lv_model, tmp_path / "model")
    new = engine.analyse(triangulated(*mushroom(4)), LV)
    result = engine.label(engine.load_model(tmp_path / "model"), "new", new)
    np.testing.assert_array_equal(result.faces, engine.label(lv_model, "new", new).faces)
    assert accuracy(result, new) > 0.95


def test_lv_obeys_a_seed(lv_shapes, lv_model):
    shape = lv_shapes["2"]
    result = engine.label(lv_model, "2", shape, seeded(shape.mesh, cap=STEM_FACE))
    assert result.faces[STEM_FACE] == 1
    assert accuracy(result, shape) > 0.85


def test_lv_refuses_seeds_alone(lv_shapes):
    with pytest.raises(CosegError, match="labelled faces"):
        engine.learn(lv_shapes, {"0": stem_and_cap(lv_shapes["0"])}, LV)


def test_yumer_shares_untextured_shapes_among_the_seeded_parts(yumer_shapes, yumer_model):
    assert yumer_model.parts == tuple(PARTS)
    for name in "012":
        shape = yumer_shapes[name]
        assert accuracy(engine.label(yumer_model, name, shape, stem_and_cap(shape)), shape) > 0.8


def test_yumer_says_that_it_needs_seeds_on_every_shape(yumer_shapes, yumer_model, tmp_path):
    shape = yumer_shapes["3"]
    with pytest.raises(CosegError, match="seeds on every shape"):
        engine.label(yumer_model, "3", shape)
    with pytest.raises(CosegError, match="Segment the collection again"):
        engine.label(yumer_model, "3", shape, stem_and_cap(shape))
    with pytest.raises(CosegError, match="seeds on every shape"):
        engine.save_model(yumer_model, tmp_path / "model")


def test_yumer_gives_a_shape_no_part_that_it_has_no_seed_for(yumer_shapes, yumer_model):
    shape = yumer_shapes["0"]
    assert not engine.label(yumer_model, "0", shape, seeded(shape.mesh, stem=STEM_FACE)).faces.any()


def test_yumer_takes_labelled_faces_for_seeds(yumer_shapes):
    given = {"0": EXAMPLE, "1": stem_and_cap(yumer_shapes["1"])}
    model = engine.learn(yumer_shapes, given, YUMER)
    assert accuracy(engine.label(model, "0", yumer_shapes["0"], EXAMPLE), yumer_shapes["0"]) == 1
    assert (
        accuracy(engine.label(model, "1", yumer_shapes["1"], given["1"]), yumer_shapes["1"]) > 0.9
    )


@pytest.fixture(scope="module")
def posters():
    made = {str(shift): poster(shift) for shift in range(3)}
    shapes = {name: engine.analyse(mesh, YUMER) for name, (mesh, _) in made.items()}
    return shapes, {name: truth for name, (_, truth) in made.items()}


def poster_seeds(shape):
    return seeded(shape.mesh, logo=7 * SIDE + 7, code=17 * SIDE + 16)


def test_yumer_finds_printed_parts_and_leaves_a_background(posters):
    shapes, truths = posters
    seeds = {name: poster_seeds(shape) for name, shape in shapes.items()}
    model = engine.learn(shapes, seeds, YUMER)
    assert model.parts == ("logo", "code", "background")
    for name, shape in shapes.items():
        found = engine.label(model, name, shape, seeds[name]).faces
        assert score(found, truths[name], shape.mesh.face_areas()).iou > 0.75


def test_a_new_seed_repairs_its_region_without_learning_again(posters):
    shapes, truths = posters
    seeds = {name: poster_seeds(shape) for name, shape in shapes.items()}
    model = engine.learn(shapes, seeds | {"0": Annotation(seeds["0"].seeds[:1])}, YUMER)
    result = engine.label(model, "0", shapes["0"], seeds["0"])
    assert min(score(result.faces, truths["0"], np.ones(SIDE**2)).part_ious.values()) > 0.6


def test_superpixels_are_connected_and_of_one_colour(posters):
    shapes, truths = posters
    cells, patches = shapes["0"].cells, shapes["0"].patches
    inside = cells.links[np.equal(*patches.of_cell[cells.links].T)]
    assert components(inside, len(cells)).max() + 1 == len(patches) > 500
    truth = truths["0"][cells.source // 2]
    assert len(set(zip(patches.of_cell, truth, strict=True))) == len(patches)


@pytest.mark.parametrize("covered", [0, 3])
def test_an_atlas_with_next_to_no_texels_still_gives_even_patches(covered):
    mesh = poster(0)[0]
    mesh.texture.triangle.ravel()[covered:] = -1
    assert engine.analyse(mesh, YUMER).patches.shares.max() < 0.05


@pytest.mark.parametrize("settings", [LV, YUMER, YUMER_PLAIN])
def test_one_shape_of_one_face_and_one_part(settings):
    mesh = Mesh(np.eye(3), np.array([[0, 1, 2]]))
    given = Annotation(labels=np.array([0]), names=("all",))
    if settings is not LV:
        given = seeded(mesh, all=0)
    assert engine.segment({"a": mesh}, {"a": given}, settings).results["a"].faces.tolist() == [0]
