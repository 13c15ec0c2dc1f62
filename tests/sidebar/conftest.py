import pytest

import coseg_addon


@pytest.fixture
def settings(blender):
    """The add-on, registered in an empty file. Undo and loading make this reference stale."""
    coseg_addon.register()
    yield blender.context.scene.coseg
    coseg_addon.unregister()


@pytest.fixture
def flags(settings):
    """Three selected flags, the first two with a seed on each half."""
    from flags import add_flags

    return add_flags(3, seeded=2)
