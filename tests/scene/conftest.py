import bpy  # noqa: F401  (bmesh and mathutils exist only once it is loaded)
import pytest


@pytest.fixture(autouse=True)
def _fresh_file(blender):
    pass
