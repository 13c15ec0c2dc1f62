"""Saved models: the same labels afterwards, and a clear refusal of anything else."""

import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from figures import PARTS, accuracy, lamp, named, seeds_on

from coseg_addon.engine import Settings, analyse, label, load_model, save_model, segment
from coseg_addon.errors import CosegError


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
def test_a_model_of_format_1_still_labels_lamps(method):
    """Never write these files again: a change to the descriptors needs a migration instead."""
    model = load_model(Path(__file__).parent / "formats" / f"1-{method}.coseg")
    mesh, truth = lamp(8)
    result = label(model, "new", analyse(mesh, Settings(method)))
    assert accuracy(mesh, named(result, model), np.array(PARTS)[truth]) > 0.95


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
