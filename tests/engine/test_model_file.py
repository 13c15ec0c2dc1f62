"""Saved models: the same labels afterwards, and a clear refusal of anything else."""

import json
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from coseg_addon.engine import Annotation, Settings, analyse, label, load_model, save_model, segment
from coseg_addon.engine.auto import table
from coseg_addon.engine.features.fields import FIELDS
from coseg_addon.errors import CosegError
from figures import PARTS, accuracy, lamp, named, poster, seeds_on


@pytest.fixture(scope="module")
def model():
    lamps = {str(number): lamp(number) for number in range(3)}
    meshes = {name: mesh for name, (mesh, _) in lamps.items()}
    return segment(meshes, {"0": seeds_on(*lamps["0"])}, Settings(background=False)).model


@pytest.fixture
def saved(model, tmp_path):
    save_model(model, tmp_path / "lamps.coseg")
    return tmp_path / "lamps.coseg"


def rewrite(path, change):
    with zipfile.ZipFile(path) as archive:
        entries = {name: archive.read(name) for name in archive.namelist()}
    header = json.loads(entries["coseg.json"])
    change(header, entries)
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in (entries | {"coseg.json": json.dumps(header)}).items():
            archive.writestr(name, data)


def test_a_loaded_model_gives_the_same_labels(model, saved):
    loaded, shape = load_model(saved), analyse(lamp(8)[0])
    assert (loaded.parts, loaded.colours) == (model.parts, model.colours)
    assert np.array_equal(label(loaded, "new", shape).faces, label(model, "new", shape).faces)


@pytest.mark.parametrize("method", ["auto", "lv2012"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_model_of_every_format_still_labels_lamps(version, method):
    """Never write these files again: a change to the descriptors needs a migration instead."""
    model = load_model(Path(__file__).parent / "formats" / f"{version}-{method}.coseg")
    mesh, truth = lamp(8)
    result = label(model, "new", analyse(mesh, Settings(method)))
    assert accuracy(mesh, named(result, model), np.array(PARTS)[truth]) > 0.95


@pytest.mark.parametrize("method", ["auto", "lv2012"])
def test_a_model_finds_its_descriptors_after_a_column_is_added(method, monkeypatch, tmp_path):
    meshes, truths = zip(*map(lamp, range(2)), strict=True)
    given = {"0": Annotation(labels=truths[0], names=PARTS)}
    save_model(segment({"0": meshes[0]}, given, Settings(method)).model, tmp_path / "model")
    model, shape = load_model(tmp_path / "model"), analyse(meshes[1], Settings(method))
    before = label(model, "new", shape).faces

    monkeypatch.setitem(FIELDS, "spin", ("added", *FIELDS["spin"]))
    wider = np.c_[np.ones(len(shape.patches)), shape.features["spin"]]
    shape = replace(shape, features=shape.features | {"spin": wider})
    for cached in (table.table_columns, table.among):
        cached.cache_clear()
    try:
        assert accuracy(meshes[1], label(model, "new", shape).faces, before) > 0.995
    finally:
        table.table_columns.cache_clear()
        table.among.cache_clear()


def test_a_descriptor_that_this_version_lacks_is_named(model):
    columns = np.array(["future.field", *model.arrays["columns"][1:]])
    with pytest.raises(CosegError, match=r"future\.field.*Update"):
        label(
            replace(model, arrays=model.arrays | {"columns": columns}), "new", analyse(lamp(8)[0])
        )


def test_every_descriptor_has_one_name():
    mesh = poster(0)[0]
    features = analyse(mesh).features | analyse(mesh, Settings("lv2012")).features
    assert {name: own.shape[1] for name, own in features.items()} == {
        name: len(set(fields)) for name, fields in FIELDS.items() if name not in ("place", "vision")
    }


@pytest.mark.parametrize(("method", "other"), [("auto", "lv2012"), ("lv2012", "auto")])
def test_a_model_labels_a_shape_that_was_analysed_for_another_method(method, other):
    model, mesh = load_model(Path(__file__).parent / "formats" / f"1-{method}.coseg"), lamp(8)[0]
    own, foreign = (label(model, "new", analyse(mesh, Settings(m))).faces for m in (method, other))
    assert np.array_equal(own, foreign)


@pytest.mark.parametrize("place", [0.001, 0.3, 0.7])
def test_a_changed_byte_is_refused(saved, place):
    data = bytearray(saved.read_bytes())
    data[int(place * len(data))] ^= 0xFF
    saved.write_bytes(data)
    with pytest.raises(CosegError, match="damaged"):
        load_model(saved)


def test_a_cut_off_file_is_refused(saved):
    saved.write_bytes(saved.read_bytes()[:-100])
    with pytest.raises(CosegError, match="damaged"):
        load_model(saved)


def test_a_missing_array_is_refused(saved):
    rewrite(saved, lambda header, entries: header["arrays"].pop())
    with pytest.raises(CosegError, match="damaged"):
        load_model(saved)


def test_a_newer_model_is_refused(saved):
    rewrite(saved, lambda header, entries: header.update(format=header["format"] + 1))
    with pytest.raises(CosegError, match="newer"):
        load_model(saved)


def test_a_pickle_is_refused(saved, tmp_path):
    np.save(tmp_path / "objects.npy", np.array([{}]), allow_pickle=True)
    pickled = (tmp_path / "objects.npy").read_bytes()
    rewrite(saved, lambda header, entries: entries.update({f"{header['arrays'][0]}.npy": pickled}))
    with pytest.raises(CosegError, match="damaged"):
        load_model(saved)
