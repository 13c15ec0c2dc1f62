"""Fixtures for every test folder."""

import sys

import pytest


@pytest.fixture(scope="session", autouse=True)
def own_cache(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("COSEG_CACHE", str(tmp_path_factory.mktemp("analyses")))
        yield


@pytest.fixture
def blender():
    """Real Blender with an empty file open."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy


def pytest_unconfigure():
    """Tests call Blender's glTF exporter directly, after which bpy 4 may not exit cleanly."""
    if "bpy" in sys.modules:
        from coseg_addon.scene.files.glb import _forget_exporter_types

        _forget_exporter_types()
