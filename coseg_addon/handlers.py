"""Reacting to what the user does outside the sidebar: edits, undo, and opening a file."""

from dataclasses import dataclass

import bpy
from bpy.app.handlers import persistent

from .live import history, overview, session, viewport
from .live.upgrade import upgrade_open_file


@dataclass
class _BeforeUndo:
    edits: int = 0
    look: str = ""
    own_shading: str = ""


_before = _BeforeUndo()


@persistent
def _on_change(scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
    overview.invalidate()
    if overview.current.markers:
        for update in depsgraph.updates:
            if isinstance(update.id, bpy.types.Object):
                overview.object_changed(update.id.original)


@persistent
def _on_frame(*_: object) -> None:
    if overview.current.markers:
        overview.seeds_changed()


@persistent
def _before_undo(*_: object) -> None:
    settings = bpy.context.scene.coseg
    _before.edits, _before.look = settings.edits, settings.look
    _before.own_shading = settings.own_shading
    if not session.busy():
        session.abandon()


@persistent
def _after_undo(*_: object) -> None:
    """A seed's undo step is recorded before its parts arrive, so they are brought back."""
    settings = bpy.context.scene.coseg
    overview.seeds_changed()
    if settings.look != _before.look:  # undo leaves viewports alone
        settings.own_shading = settings.own_shading or _before.own_shading
        viewport.shade(settings)
    if settings.edits != _before.edits or session.out_of_date(settings):
        session.update(undone=True)


@persistent
def _before_load(*_: object) -> None:
    session.close()
    history.clear()
    overview.current = overview.Overview()


@persistent
def _after_load(*_: object) -> None:
    upgrade_open_file()


_HANDLERS = (
    ("depsgraph_update_post", _on_change),
    ("frame_change_post", _on_frame),
    ("undo_pre", _before_undo),
    ("redo_pre", _before_undo),
    ("undo_post", _after_undo),
    ("redo_post", _after_undo),
    ("load_pre", _before_load),
    ("load_post", _after_load),
)


def register() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).append(handler)
    upgrade_open_file()


def unregister() -> None:
    for event, handler in _HANDLERS:
        getattr(bpy.app.handlers, event).remove(handler)
