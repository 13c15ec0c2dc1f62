"""Fixtures for every test folder. Being here, it also lets them import `builders`."""

import pytest


@pytest.fixture
def blender():
    """Real Blender with an empty file open."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True, use_factory_startup=True)
    return bpy
