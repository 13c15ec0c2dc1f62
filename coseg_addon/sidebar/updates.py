"""Keeping the parts in step with what the user edits: seeds, examples, names and settings."""

import bpy

from ..parts import BACKGROUND
from ..scene.settings import Listener, Part
from . import history, overview, part_list, session, surveys, viewport


def note_edit(shape: str = "", relabel: bool = True) -> None:
    """What the parts are learned from has changed, on this shape if it is named."""
    settings = bpy.context.scene.coseg
    settings.edits += 1
    settings.found = ""
    history.forget_redo()
    overview.seeds_changed(shape)
    update(shape if relabel else "")


def out_of_date(settings: bpy.types.PropertyGroup) -> bool:
    return bool(settings.outcomes) and settings.edits != settings.edits_shown


def update(first: str = "", undone: bool = False) -> None:
    """Bring the parts into line with the seeds, if there has been a run and the user wants it."""
    from . import jobs

    settings = bpy.context.scene.coseg
    if not settings.auto_update or session.busy():
        return
    if settings.outcomes:
        session.start(
            session.Job(jobs.restore() if undone else jobs.correct(first), automatic=True)
        )
        if first and not bpy.app.background:
            session.hurry()
    elif not bpy.app.background and not session.state.job and not undone:
        session.start(session.Job(jobs.analyse_ahead(), automatic=True, silent=True))


def catch_up() -> None:
    """After a job, during which a seed may have been added."""
    if out_of_date(bpy.context.scene.coseg):
        update()


class Reactions(Listener):
    def renamed(self, part: Part) -> None:
        """A name that is taken gets a number, as elsewhere in Blender."""
        old, settings = part.stored_name, part.id_data.coseg
        if not old or part.name == old:
            return
        from ..scene.annotations.part_edits import rename_part

        taken = {BACKGROUND, *(other.stored_name for other in settings.parts)} - {old}
        new = part_list.free_name(part.name.strip() or old, taken)
        part.stored_name = part.name = new
        if new != old:
            rename_part(overview.readable_shapes(), old, new)
            settings.found = ""
            surveys.forget_all()
            overview.seeds_changed()
            if session.state.job:  # it would bring back the old name
                update()

    def recoloured(self, part: Part) -> None:
        if part.stored_name:
            from ..scene.annotations.part_edits import recolour_part

            with surveys.own_changes():
                recolour_part(overview.readable_shapes(), part.name, part.colour[:])
            viewport.redraw()

    def shapes_changed(self) -> None:
        overview.invalidate()

    def coverage_changed(self) -> None:
        note_edit()

    def display_changed(self) -> None:
        overview.invalidate()
        viewport.redraw()

    def part_count_changed(self) -> None:
        from . import finding

        finding.show_count()
