"""A correction repeats little, and gives what a run from nothing would."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from coseg_addon.engine import Annotation, Seed, Settings, analyse, label, learn
from coseg_addon.engine.auto import scorer
from figures import PARTS, lamp, seeds_on

LAMPS = {f"lamp{i}": lamp(i) for i in range(5)}


@pytest.fixture(scope="module")
def shapes():
    return {name: analyse(mesh) for name, (mesh, _) in LAMPS.items()}


@pytest.fixture
def scored(monkeypatch):
    calls, score = [], scorer.score
    monkeypatch.setattr(scorer, "score", lambda *given: calls.append(None) or score(*given))
    return calls


def results(shapes, given, settings):
    model = learn(shapes, given, settings)
    return [label(model, name, own, given.get(name, Annotation())) for name, own in shapes.items()]


def with_click(given, name, part, face):
    seeds = given.get(name, Annotation()).seeds
    return given | {name: Annotation((*seeds, Seed.on_faces(LAMPS[name][0], part, [face])))}


def test_no_result_depends_on_earlier_runs(shapes):
    random, given = np.random.default_rng(0), {"lamp0": seeds_on(*LAMPS["lamp0"])}
    results(shapes, given, Settings())
    for name, background in (("lamp2", None), ("lamp0", None), ("lamp2", True)):
        given = with_click(given, name, random.choice(PARTS), random.integers(200))
        strangers = {name: replace(shape) for name, shape in shapes.items()}
        both = (results(own, given, Settings(background=background)) for own in (shapes, strangers))
        for again, anew in zip(*both, strict=True):
            assert np.array_equal(again.faces, anew.faces)
            assert again.doubt == pytest.approx(anew.doubt, abs=1e-5)  # BLAS threads round apart


def test_learning_from_one_more_click_scores_only_that_shape(shapes, scored):
    given = {"lamp0": seeds_on(*LAMPS["lamp0"])}
    learn(shapes, given)
    scored.clear()
    learn(shapes, with_click(given, "lamp3", PARTS[LAMPS["lamp3"][1][0]], 0))
    assert 1 <= len(scored) <= 3  # in up to three turns


def test_what_is_remembered_keeps_no_shape_alive(shapes):
    own = {name: replace(shape) for name, shape in shapes.items()}
    results(own, {"lamp0": seeds_on(*LAMPS["lamp0"])}, Settings())
    references = [weakref.ref(shape) for shape in own.values()]
    del own
    gc.collect()
    assert not any(reference() for reference in references)
