"""Analyses on disk."""

import numpy as np
import pytest

from coseg_addon.engine import Settings
from coseg_addon.engine.packing import pack
from coseg_addon.runner import cache, held
from figures import poster


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("COSEG_CACHE", str(tmp_path))
    return tmp_path


def analysed(content):
    return held.analysed(content, lambda: poster(0)[0], Settings())


def test_a_shape_comes_back_whole_and_only_for_its_content_and_method():
    first, again = pack(analysed("a"), ""), pack(cache.recall("a", Settings()), "")
    assert first.keys() == again.keys()
    assert all(np.array_equal(first[name], again[name]) for name in first)
    assert not cache.recall("b", Settings()) and not cache.recall("a", Settings("lv2012"))


def test_a_damaged_file_is_analysed_again(folder):
    analysed("a")
    (file,) = folder.iterdir()
    file.write_bytes(file.read_bytes()[:5000])
    assert cache.recall("a", Settings()) is None
    analysed("a")
    assert cache.recall("a", Settings())


def test_the_limit_drops_what_was_used_longest_ago_and_nothing_foreign(folder, monkeypatch):
    shape = analysed("a")
    monkeypatch.setattr(cache, "MOST_BYTES", 2.5 * next(folder.iterdir()).stat().st_size)
    (folder / "mine.txt").write_text("mine")
    cache.keep("b", Settings(), shape)
    cache.recall("a", Settings())
    cache.keep("c", Settings(), shape)
    assert [cache.has(content, Settings()) for content in "abc"] == [True, False, True]
    assert (folder / "mine.txt").exists()


def test_a_folder_that_cannot_be_made_is_no_error(folder, monkeypatch):
    (folder / "file").touch()
    monkeypatch.setenv("COSEG_CACHE", str(folder / "file" / "below"))
    assert len(analysed("a").patches)
