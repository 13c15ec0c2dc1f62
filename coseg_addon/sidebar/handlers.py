"""Reacting to what the user does outside the sidebar: edits, undo, and opening a file."""

from contextlib import suppress
from typing import Any

import bpy
from bpy.app.handlers import persistent

from ..errors import CosegError
from ..scene.settings import upgrade, was_used
from . import history, overview, part_list, session, surveys, updates, viewport

_before: dict[str, Any] = {"edits": 0, "part": ""}


@persistent
def _on_change(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    if surveys.known.listening and depsgraph.scene.original == bpy.context.scene:
        surveys.note_changes(depsgraph)
        overview.invalidate()


@persistent
def _before_undo(*_: object) -> None:
    settings = bpy.context.scene.coseg
    _before.update(edits=settings.edits, part=getattr(part_list.active(settings), "name", ""))
    if not session.busy():
        session.abandon()


@persistent
def _after_undo(*_: object) -> None:
    """A seed's undo step is recorded before its parts arrive, so they are brought back."""
    settings = bpy.context.scene.coseg
    if was_used(settings):
        from ..scene.storage.copies import forget_copies

        forget_copies()
    if _before["part"] in settings.parts:  # who undoes a click wants to try again with that part
        settings.part_index = settings.parts.find(_before["part"])
    surveys.forget_all()
    overview.seeds_changed()
    if not settings.found and (settings.edits != _before["edits"] or updates.out_of_date(settings)):
        updates.update(undone=True)


@persistent
def _before_load(*_: object) -> None:
    session.close()
    history.clear()
    session.state.found.clear()
    session.state.has_print = False
    surveys.forget_all()
    overview.current = overview.Overview()


@persistent
def _upgrade_open_file(*_: object) -> None:
    """Scenes and meshes that Coseg never touched stay so."""
    if not hasattr(bpy.data, "scenes"):  # hidden while Blender starts or enables an add-on
        bpy.app.timers.register(_upgrade_open_file)
        return
    for settings in (scene.coseg for scene in bpy.data.scenes if scene.library is None):
        if was_used(settings):
            upgrade(settings)
            viewport.restore_shading(settings)
    if meshes := [mesh for mesh in bpy.data.meshes if "coseg" in mesh and mesh.library is None]:
        from ..scene.results.display import show_own_colours
        from ..scene.storage.copies import take_copies_out_of_scenes

        with suppress(CosegError):  # the list of shapes reports damaged data
            show_own_colours(meshes)
        take_copies_out_of_scenes()


_HANDLERS = (
    ("depsgraph_update_post", _on_change),
    ("frame_change_post", _on_change),
    ("undo_pre", _before_undo),
    ("redo_pre", _before_undo),
    ("undo_post", _after_undo),
    ("redo_post", _after_undo),
    ("load_pre", _before_load),
    ("load_post", _upgrade_open_file),
)


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    _upgrade_open_file()


def unregister() -> None:
    _before_load()
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
