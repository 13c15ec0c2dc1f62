"""Fitting the scorer. These need PyTorch: `uv run --group training pytest`."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from coseg_addon.engine.auto.cues import gather_cues
from coseg_addon.engine.auto.network import score
from coseg_addon.engine.auto.scorer import WEIGHTS
from coseg_addon.engine.auto.table import NO_VISION, table_rows
from coseg_addon.engine.layers import fitted
from training.corpus import GENERATORS, sample_of
from training.episodes import episode
from training.generated.furniture import furniture
from training.generated.kind import Kind


@pytest.fixture(scope="module")
def cues():
    kind = Kind(1)
    samples = [sample_of(furniture(kind), 12) for _ in range(2)]
    question = next(episode(samples, samples[0], np.random.default_rng(0))).question
    rows = table_rows(question.shape, np.eye(3), NO_VISION)
    return gather_cues(replace(question, rows=rows, placed=True))


@pytest.fixture
def net(monkeypatch, cues):
    """The shipped weights on PyTorch, with nothing dropped."""
    pytest.importorskip("torch")
    from training.layers import FittedLayers

    layers = FittedLayers({}, 0)
    layers.load(dict(fitted(WEIGHTS).weights))
    score(layers, cues)  # this makes the parameters
    layers.load(dict(fitted(WEIGHTS).weights))
    monkeypatch.setattr(layers, "dropout", lambda values: values)
    return layers


def test_the_weights_are_small_plain_arrays():
    assert WEIGHTS.stat().st_size < 5e6
    assert {array.dtype.kind for array in fitted(WEIGHTS).weights.values()} == {"f", "U"}


@pytest.mark.parametrize("generator", GENERATORS)
def test_a_generator_follows_its_seed(generator):
    first, again, other = (generator(Kind(seed)) for seed in (3, 3, 4))
    assert np.array_equal(first.mesh.vertices, again.mesh.vertices)
    assert not np.array_equal(first.mesh.vertices, other.mesh.vertices)
    assert len(first.labels) == first.mesh.face_count
    assert len(np.unique(first.labels)) > 1


def test_the_add_on_computes_what_was_fitted(net, cues):
    ours, theirs = score(fitted(WEIGHTS), cues), score(net, cues)
    assert ours.rounds[-1] == pytest.approx(net.numbers(theirs.rounds[-1]), abs=0.02)
    assert ours.confidence == pytest.approx(net.numbers(theirs.confidence), abs=0.02)


@pytest.mark.parametrize("name", ["links.out.bias", "metric.scale", "place.scales", "twin"])
def test_gradients_through_diffusion_solving_and_matching_are_right(net, cues, name):
    weight = net.parameters[name]
    score(net, cues).rounds[1].sin().mean().backward()
    step = 0.01 * weight.grad / weight.grad.norm()
    ends = []
    for change in (step, -2 * step):
        weight.data += change
        ends.append(score(net, cues).rounds[1].sin().mean().item())
    assert (ends[0] - ends[1]) / 0.02 == pytest.approx(weight.grad.norm().item(), rel=0.1, abs=1e-4)


def test_a_fit_that_goes_on_gives_the_mean_of_its_stages():
    pytest.importorskip("torch")
    from training.fit import steadied

    last = dict(fitted(WEIGHTS).weights)
    mean = steadied([last | {"twin": last["twin"] + 2}, last])
    assert mean["twin"] == pytest.approx(last["twin"] + 1, abs=1e-5)
    assert np.array_equal(mean["input.columns"], last["input.columns"])
    assert (mean["place.scales"] > last["place.scales"]).all()


def test_the_command_writes_the_same_weights_twice(tmp_path):
    pytest.importorskip("torch")
    (tmp_path / "set" / "Seats").mkdir(parents=True)
    model = furniture(Kind(1))
    arrays = {
        "vertices": model.mesh.vertices,
        "faces": model.mesh.triangles,
        "labels": model.labels,
    }
    for name, parts in (("one", "abcdefghijkl"), ("other", "mnopqrstuvwx")):
        np.savez(tmp_path / "set" / "Seats" / name, **arrays, label_names=list(parts))
    for name in ("first.npz", "second.npz"):
        options = (
            "--generated",
            2,
            "--steps",
            1,
            "--cache",
            tmp_path / "cache",
            "--out",
            tmp_path / name,
        )
        command = [sys.executable, "-m", "training", tmp_path / "set", *options]
        subprocess.run(list(map(str, command)), check=True, cwd=Path(__file__).parents[1])
    first, second = (np.load(tmp_path / name) for name in ("first.npz", "second.npz"))
    assert {k: v.shape for k, v in first.items()} == {
        k: v.shape for k, v in fitted(WEIGHTS).weights.items()
    }
    assert all(np.array_equal(first[name], second[name]) for name in first)
