"""What the default method promises, on generated lamps and posters."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from coseg_addon.engine import (
    UNKNOWN,
    Annotation,
    Mesh,
    Seed,
    Settings,
    analyse,
    label,
    label_points,
    learn,
    learning_set,
    segment,
    suggest,
    summarise,
)
from coseg_addon.errors import CosegError
from figures import PARTS, accuracy, centres, column, lamp, named, poster, seeds_on, solid

WHOLE = Settings(background=False)
LAMPS = {f"lamp{i}": lamp(i) for i in range(6)}
SEEDS = {name: seeds_on(*pair) for name, pair in LAMPS.items()}


def example(name, hidden=0.0):
    truth = LAMPS[name][1]
    unknown = np.random.default_rng(0).random(len(truth)) < hidden
    return Annotation(labels=np.where(unknown, UNKNOWN, truth), names=PARTS)


def score(model, name, result):
    mesh, truth = LAMPS[name]
    return accuracy(mesh, named(result, model), np.array(PARTS)[truth])


@pytest.fixture(scope="module")
def shapes():
    return {name: analyse(mesh) for name, (mesh, _) in LAMPS.items()}


@pytest.fixture(scope="module")
def model(shapes):
    return learn(shapes, {name: SEEDS[name] for name in list(LAMPS)[:4]}, WHOLE)


@pytest.mark.parametrize(
    "given",
    [
        SEEDS,
        {"lamp0": SEEDS["lamp0"]},
        {"lamp0": example("lamp0")},
        {"lamp0": example("lamp0", hidden=0.3)},
        {"lamp0": example("lamp0"), "lamp1": SEEDS["lamp1"]},
    ],
    ids=["all seeded", "one seeded", "example", "partial example", "mixed"],
)
def test_any_annotation_labels_every_shape(shapes, given):
    model = learn(shapes, given, WHOLE)
    for name, shape in shapes.items():
        assert score(model, name, label(model, name, shape, given.get(name, Annotation()))) > 0.93


def test_a_collection_of_one():
    found = segment({"lamp0": LAMPS["lamp0"][0]}, {"lamp0": SEEDS["lamp0"]}, WHOLE)
    assert score(found.model, "lamp0", found.results["lamp0"]) > 0.95


@pytest.mark.parametrize("part", range(3))
def test_what_no_seed_claims_is_background(shapes, part):
    given = {name: Annotation((own.seeds[part],)) for name, own in SEEDS.items()}
    model = learn(shapes, given)
    assert model.parts == (PARTS[part], "background")
    for name, (mesh, truth) in LAMPS.items():
        found = label(model, name, shapes[name], given[name]).faces
        assert accuracy(mesh, found, truth != part) > 0.93


def test_labelled_faces_keep_their_labels(shapes, model):
    labels = np.random.default_rng(0).integers(-1, 3, LAMPS["lamp5"][0].face_count)
    result = label(model, "lamp5", shapes["lamp5"], Annotation(labels=labels, names=model.parts))
    assert (result.faces == labels)[labels != UNKNOWN].all()


@pytest.mark.parametrize("number", range(4))
def test_every_seed_is_obeyed(shapes, model, number):
    random, mesh = np.random.default_rng(number), LAMPS["lamp5"][0]
    faces, parts = random.choice(mesh.face_count, 6, replace=False), random.integers(3, size=6)
    seeds = [Seed.on_faces(mesh, model.parts[p], [f]) for f, p in zip(faces, parts, strict=True)]
    result = label(model, "lamp5", shapes["lamp5"], Annotation(tuple(seeds)))
    assert (result.faces[faces] == parts).all()


@pytest.mark.parametrize("learns_again", [False, True])
def test_one_corrective_seed_takes_its_region_and_no_more(shapes, model, learns_again):
    mesh, truth = LAMPS["lamp5"]
    on_stem = SEEDS["lamp5"].seeds[1]
    given = Annotation((Seed("top", on_stem.triangles, on_stem.barycentric),))
    if learns_again:
        model = learn(shapes, {n: SEEDS[n] for n in list(LAMPS)[:4]} | {"lamp5": given}, WHOLE)
    found = named(label(model, "lamp5", shapes["lamp5"], given), model)
    near = np.linalg.norm(centres(mesh) - centres(mesh)[on_stem.triangles], axis=1) < 0.15
    assert (found[near] == "top").mean() > 0.9
    assert (found[truth == 2] == "base").mean() > 0.95


def test_a_shape_seeded_throughout_gets_no_other_part(shapes):
    mesh, truth = lamp(7, base=False)
    shape, given = analyse(mesh), seeds_on(mesh, truth)
    model = learn(shapes | {"bare": shape}, SEEDS | {"bare": given}, WHOLE)
    assert set(named(label(model, "bare", shape, given), model)) == {"top", "stem"}


def moved(mesh):
    return Mesh(mesh.vertices * 1e-3 + 40, mesh.triangles), np.arange(mesh.face_count)


def rotated(mesh):
    vertices = Rotation.from_rotvec((1, 2, -0.5)).apply(mesh.vertices)
    return Mesh(vertices, mesh.triangles), np.arange(mesh.face_count)


def reordered(mesh):
    order = np.random.default_rng(0).permutation(mesh.face_count)
    return Mesh(mesh.vertices, np.roll(mesh.triangles[order], 1, axis=1)), order


def split(mesh):
    corners = mesh.vertices[mesh.triangles].reshape(-1, 3)
    return Mesh(corners, np.arange(len(corners)).reshape(-1, 3)), np.arange(mesh.face_count)


def subdivided(mesh):
    corners = mesh.vertices[mesh.triangles]
    points = np.hstack([corners, (corners + np.roll(corners, -1, axis=1)) / 2])
    quarters = points[:, [0, 3, 5, 1, 4, 3, 2, 5, 4, 3, 4, 5]].reshape(-1, 3)
    origin = np.arange(mesh.face_count).repeat(4)
    return Mesh(quarters, np.arange(len(quarters)).reshape(-1, 3)), origin


def dense(mesh):
    origin = np.arange(mesh.face_count)
    while mesh.face_count < 150_000:
        mesh, parent = subdivided(mesh)
        origin = origin[parent]
    return mesh, origin


@pytest.mark.parametrize("change", [moved, rotated, reordered, split, subdivided, dense])
@pytest.mark.parametrize("name", ["lamp4", "lamp5"])
def test_the_same_surface_gets_the_same_parts(shapes, model, change, name):
    mesh, origin = change(LAMPS[name][0])
    before = label(model, "new", shapes[name]).faces
    assert accuracy(mesh, label(model, "new", analyse(mesh)).faces, before[origin]) > 0.98


def test_threads_do_not_change_the_model(shapes):
    given = {name: SEEDS[name] for name in list(LAMPS)[:3]}
    one, many = (learn(shapes, given, Settings(background=False, jobs=n)).arrays for n in (1, 3))
    assert all(np.array_equal(one[key], many[key]) for key in one)


def test_errors_lie_in_the_least_confident_fifth(shapes, model):
    results = {name: label(model, name, shapes[name]) for name in ("lamp4", "lamp5")}
    wrong = np.concatenate(
        [named(r, model) != np.array(PARTS)[LAMPS[n][1]] for n, r in results.items()]
    )
    confidence = np.concatenate([result.confidence for result in results.values()])
    assert (confidence[wrong] <= np.quantile(confidence, 0.2)).mean() > 0.7


def plank(width=0.5):
    return analyse(solid(lambda points: (np.abs(points) - (1.1, width, 0.1)).max(axis=-1)))


def test_a_stranger_is_flagged(shapes, model):
    stranger, member = (
        label(model, "plank", plank()),
        label(model, "new", analyse(lamp(9)[0])),
    )
    assert stranger.outlier and not member.outlier
    assert stranger.confidence.mean() < 0.5 < member.confidence.mean()


def test_strangers_of_one_kind_do_not_vouch_for_each_other(shapes):
    mixed = shapes | {f"plank{i}": plank(0.5 + 0.03 * i) for i in range(3)}
    model = learn(mixed, {"lamp0": SEEDS["lamp0"]})
    for name in mixed.keys() - {"lamp0"}:
        result = label(model, name, mixed[name])
        assert result.outlier == (result.doubt > 0.25) == name.startswith("plank")


def test_seeds_on_the_odd_shape_do_not_make_strangers_of_the_rest(shapes):
    mixed = shapes | {"plank": plank()}
    model = learn(mixed, {"plank": Annotation((Seed.on_faces(mixed["plank"].mesh, "end", [0]),))})
    assert not any(label(model, name, shape).outlier for name, shape in shapes.items())


def test_peers_add_little_confidence_to_a_shape_that_the_guides_did_not_explain(shapes, model):
    doubted = replace(model, arrays=model.arrays | {"bank.trust": 0.4 * model.arrays["bank.trust"]})
    assert label(model, "lamp5", shapes["lamp5"]).doubt < 0.1
    assert label(doubted, "lamp5", shapes["lamp5"]).doubt > 0.29


def test_a_label_of_many_colours_is_one_region_with_its_outline():
    posters = {str(number): poster(number) for number in range(4)}
    shapes = {name: analyse(mesh) for name, (mesh, _, _) in posters.items()}
    given = {n: Annotation((Seed.at_points(m, "label", p),)) for n, (m, _, p) in posters.items()}
    model = learn(shapes, given)
    for name, (mesh, printed, _) in posters.items():
        weights = mesh.texture.barycentric.reshape(-1, 2).astype(float)
        spots = mesh.texture.triangle.ravel(), np.c_[1 - weights.sum(axis=1), weights]
        found = (
            label_points(shapes[name], label(model, name, shapes[name], given[name]), *spots) == 0
        )
        assert (found & printed.ravel()).sum() / (found | printed.ravel()).sum() > 0.85


def test_suggestions_cover_both_kinds_and_skip_labelled_shapes(shapes):
    rods = {f"rod{r}": solid(lambda p, r=r: column(p, r / 10, -1, 1)) for r in (3, 4, 5)}
    summaries = {name: summarise(shape) for name, shape in shapes.items()}
    summaries |= {name: summarise(analyse(mesh)) for name, mesh in rods.items()}
    assert sorted(name[:3] for name in suggest(summaries, 2)) == ["lam", "rod"]
    assert suggest(summaries, 1, labelled=["lamp0"])[0] in rods
    assert suggest(summaries, 1, doubts=dict.fromkeys(shapes, 0.0))[0] in rods
    assert len(set(suggest(summaries, 99, labelled=["lamp0"]))) == len(summaries) - 1


def test_a_large_library_learns_from_few_shapes_but_from_every_part():
    annotated = {f"shape{i}": ["body"] * (i % 2) for i in range(5000)} | {"shape77": ["rare"]}
    chosen = learning_set(annotated, examples={"shape1001"})
    assert {"shape77", "shape1001"} <= set(chosen)
    assert len(chosen) <= 64
    assert any(not annotated[name] for name in chosen)


@pytest.mark.parametrize("seeded", [3, 47, 60, 300])
def test_one_more_seed_swaps_few_of_the_shapes_that_are_learned_from(seeded):
    annotated = {f"shape{i}": ["body"] * (i < seeded) for i in range(500)}
    before = set(learning_set(annotated, ()))
    for name in ("shape333", "shape400", "shape499"):
        assert len(before - set(learning_set(annotated | {name: ["body"]}, ()))) <= 2


def test_many_examples_do_not_crowd_out_the_seeded_shapes():
    annotated = {f"shape{i}": ["body"] for i in range(70)}
    examples = list(annotated)[:50]
    assert set(learning_set(annotated, examples)) >= annotated.keys() - examples


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({}, "no seeds"),
        ({"lamp9": SEEDS["lamp0"]}, "lamp9: there is no such shape"),
        (
            {"lamp0": Annotation(labels=np.zeros(5, int), names=PARTS)},
            r"lamp0: .* 5 labels for \d+",
        ),
    ],
)
def test_bad_annotation_is_explained(given, message):
    with pytest.raises(CosegError, match=message):
        segment({"lamp0": LAMPS["lamp0"][0]}, given)


@pytest.mark.parametrize("first", [example("lamp0"), SEEDS["lamp0"]], ids=["example", "seeds"])
def test_corrections_of_several_parts_do_not_remove_the_others(shapes, first):
    corrected = {name: Annotation(SEEDS[name].seeds[:2]) for name in list(LAMPS)[2:]}
    model = learn(shapes, {"lamp0": first, "lamp1": SEEDS["lamp1"]} | corrected, WHOLE)
    for name, given in corrected.items():
        assert score(model, name, label(model, name, shapes[name], given)) > 0.9
