"""Fixtures for every test folder. Being here, it also lets them import `builders`."""

import sys

import pytest


@pytest.fixture
def blender():
    """Real Blender with an empty file open."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy


def pytest_unconfigure():
    """Tests call Blender's glTF exporter directly, after which bpy 4 may not exit cleanly."""
    if "bpy" in sys.modules:
        from coseg_addon.scene.export.glb import _forget_exporter_types

        _forget_exporter_types()
