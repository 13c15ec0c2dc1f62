"""Seeds files, label files and the search for models. None of this needs a worker."""

import json
from contextlib import closing

import numpy as np
import pytest

from coseg_addon.cli.inputs.label_files import read_labels, seg_bytes
from coseg_addon.cli.inputs.seeds_file import match_names, read_seeds
from coseg_addon.cli.inputs.sources import GivenSeed, LabelFinder, find_models, safe_stem
from coseg_addon.cli.outputs.folder import Output
from coseg_addon.errors import CosegError


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())


def named_faces(folder, count):
    labels = read_labels(LabelFinder().beside(folder, "a"))
    return [None if label < 0 else labels.names[label] for label in labels.per_face(count)]


@pytest.mark.parametrize(
    "files",
    [
        {"a.seg": "1\n0\n-1\n1\n", "parts.txt": "leg\nseat back\n"},
        {"a.SEG": "\ufeff 1 \r\n\r\n0\r\n\u22121\r\n1", "Parts.TXT": "\ufeffleg \r\n\r\nseat back"},
        {"a.seg": "seat back\nleg\n-1\nseat back\n"},
        {
            "a.seg": "seat back\n0\n-1.0\n1.000000000000000000e+00\n",
            "../parts.txt": "leg\nseat back",
        },
        {"a_labels.txt": "seat back\n1 4\nleg\n2\n"},
        {"a_Labels.TXT": "\ufeffarm\r\n\r\nseat back \r\n 4  1 \r\n\r\nleg\r\n2"},
    ],
)
def test_every_form_of_label_file_reads_alike(tmp_path, files):
    write(tmp_path / "models", files)
    assert named_faces(tmp_path / "models", 4) == ["seat back", "leg", None, "seat back"]


def test_without_parts_the_number_is_the_name(tmp_path):
    write(tmp_path, {"a.seg": "10\n2\n"})
    assert named_faces(tmp_path, 2) == ["10", "2"]
    assert read_labels(LabelFinder().beside(tmp_path, "a")).names == ("2", "10")


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.seg": "0\n0\n0\n"}, "3 labels, but the model has 4 faces"),
        ({"a.seg": "0\n2\n0\n0", "parts.txt": "leg\nseat"}, "label 2, but parts.txt has 2"),
        ({"a.seg": "0\n-2\n0\n0"}, "-2 is no label"),
        ({"a.seg": "leg\n".encode("utf-16")}, "not UTF-8"),
        ({"a.seg": "\n".join(map(str, range(256)))}, "limit is 255"),
        ({"a_labels.txt": "leg\n1 5\n"}, "face 5, but the model has 4"),
        ({"a_labels.txt": ""}, "lists no faces"),
        ({"a_labels.txt": "leg\n0 1\n"}, "count faces from 1"),
        ({"a_labels.txt": "leg\n1 2\n3 4\n"}, "is no name"),
    ],
)
def test_bad_label_files_say_why(tmp_path, files, message):
    write(tmp_path, files)
    with pytest.raises(CosegError, match=message):
        named_faces(tmp_path, 4)


def test_seg_is_one_number_a_line():
    labels = np.random.default_rng(0).integers(0, 255, 500)
    assert seg_bytes(labels).decode() == "".join(f"{label}\n" for label in labels)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_seeds_as_people_save_them(tmp_path, encoding):
    text = '\r\n{"sub\\\\cafe\u0301 ": [{"Part": " 蓋 ", "Face": 3.0},\r\n\r\n'
    text += '{"part": "a/b", "point": [1, 2, 3]}]}\r\n'
    write(tmp_path, {"seeds.json": text.encode(encoding)})
    assert match_names(read_seeds(tmp_path / "seeds.json"), ["sub/caf\u00e9"]) == {
        "sub/caf\u00e9": (GivenSeed("蓋", face=3), GivenSeed("a/b", point=(1, 2, 3)))
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"a": [', "not JSON"),
        ("[]", "must have the form"),
        ('{"a": [], "a": []}', "'a' is given twice"),
        ('{"a": {"part": "cap", "face": 1}}', "must be a list"),
        ('{"a": [{"face": 1}]}', "seed 1 of 'a' needs a \"part\""),
        ('{"a": [{"part": "x\\ny", "face": 1}]}', "on one line"),
        ('{"a": [{"part": "cap"}]}', "either"),
        ('{"a": [{"part": "cap", "face": 1.5}]}', "whole number"),
        ('{"a": [{"part": "cap", "face": true}]}', "whole number"),
        ('{"a": [{"part": "cap", "point": [0, NaN, 0]}]}', "three numbers"),
        ('{"a": [{"part": "cap", "face": 1}, {"part": "lid", "face": 1}]}', "spot that 'cap' has"),
        (json.dumps({"a": [{"part": f"p{i}", "face": i} for i in range(256)]}), "limit is 255"),
    ],
)
def test_bad_seeds_say_why(tmp_path, text, message):
    write(tmp_path, {"seeds.json": text})
    with pytest.raises(CosegError, match=message):
        read_seeds(tmp_path / "seeds.json")


def test_the_search_names_by_path_and_skips_results(tmp_path):
    names = ["x/model.obj", "y/model.OBJ", "椅子 v1.2.Glb", "x/model.mtl", "._hidden.obj"]
    write(tmp_path, dict.fromkeys([*names, "out/a.obj", "out/.coseg/ledger.sqlite"], ""))
    (tmp_path / "x" / "loop").symlink_to(tmp_path)
    assert [name for name, _ in find_models([tmp_path])] == ["x/model", "y/model", "椅子 v1.2"]


def test_a_result_is_never_an_example(tmp_path):
    write(tmp_path, {"models/a.seg": "0", "mine.seg": "0"})
    with closing(Output(tmp_path)) as output:
        output.publish_text("shape a", "", [("a.seg", "0"), ("parts.txt", "leg")])
    assert LabelFinder().beside(tmp_path, "mine")
    assert LabelFinder().beside(tmp_path, "a") is None
    assert LabelFinder().beside(tmp_path / "models", "a").parts is None


def test_object_names_stay_inside_the_folder_and_apart():
    stems = [safe_stem(name) for name in ("../up", "a/b", "a%2Fb", "C:\\x", "Chair.001")]
    assert stems == ["%2E.%2Fup", "a%2Fb", "a%252Fb", "C%3A%5Cx", "Chair.001"]
