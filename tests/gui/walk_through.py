"""Run by `test_window.py` inside Blender's window, against the installed extension."""

import os
import sys
import traceback
from pathlib import Path

import bpy
import numpy as np
from bl_ext.user_default.coseg.panels.overlay import pointer
from bl_ext.user_default.coseg.scene.results.faces import stored_result
from bl_ext.user_default.coseg.sidebar import overview, session, surveys, viewport
from mathutils import Vector

sys.path.append(str(Path(__file__).parent))
from hands import (
    area,
    click,
    drag,
    open_tab,
    pause,
    pixel_of,
    press,
    push,
    send,
    shoot,
    until,
    window,
    write,
)


def settings():
    return bpy.context.scene.coseg


def results():
    """Each camera's part per face."""
    found = {obj.name: stored_result(obj.data) for obj in settings().collection.objects}
    return {name: np.array(r.parts)[r.faces].tolist() for name, r in found.items() if r}


def workers():
    return Path(f"/proc/self/task/{os.getpid()}/children").read_text().split()


def markers(name):
    overview.refresh()
    return [
        marker for marker in overview.read_for_viewport().markers[name] if marker.part == "grip"
    ]


def spot_on(name):
    """Turn to the camera's right side. Gives the pixel and the number of a face low on it."""
    camera = bpy.data.objects[name]
    _, _, _, face = camera.ray_cast(Vector((5, 0, -0.1)), Vector((-1, 0, 0)))
    view = area().spaces.active.region_3d
    view.view_rotation = Vector((1, -1, 0.1)).to_track_quat("Z", "Y")
    view.view_location, view.view_distance = camera.location, 2
    view.update()
    return pixel_of(camera.matrix_world @ camera.data.polygons[face].center), face


def settle():
    yield from until(lambda: not (session.state.job or window().modal_operators), "the job")
    assert not session.state.error, session.state.error
    yield from pause()


def use(tool):
    yield from push(
        "coseg.toggle_tool", {"SEED": 0.15, "FILL": 0.36, "BRUSH": 0.56, "LASSO": 0.78}[tool]
    )
    assert (
        window().workspace.tools.from_space_view3d_mode("OBJECT").idname
        == f"coseg.{tool.lower()}_tool"
    )


def changed_on(name, before):
    return np.flatnonzero(np.not_equal(results()[name], before[name]))


def load_the_demo():
    yield from open_tab()
    yield from until(lambda: overview.current.names == ["Cube"], "the list of shapes")
    yield from push("coseg.load_demo")
    assert len(overview.current.names) == 8


def seed():
    yield from push("coseg.add_part", across=0.84)
    yield from write("grip")
    yield from press("RET")
    yield from press("RET")
    assert settings().parts[settings().part_index].name == "grip"
    yield from use("SEED")

    pixel, _ = spot_on("compact")
    yield from drag(pixel, pixel + Vector((0, 20)), pixel + Vector((0, 40)))
    assert [len(marker.points) > 3 for marker in markers("compact")] == [True]
    yield from click(pixel, ctrl=True)
    assert not markers("compact")
    yield from click(pixel)
    ((point,),) = (marker.points for marker in markers("compact"))
    assert (pixel_of(point) - pixel).length < 2


def cancel():
    yield from settle()
    session.close()
    os.environ["COSEG_CACHE"] = "an empty cache"
    yield from push("coseg.segment")
    assert session.busy() and workers()
    yield from press("ESC")
    yield from settle()
    assert not results() and not workers()


def segment():
    yield from push("coseg.segment")
    yield from settle()
    assert len(results()) == 8
    assert results()["compact"][spot_on("compact")[1]] == "grip"
    assert area().spaces.active.shading.color_type == "TEXTURE"
    assert len(surveys.known.tints) == 8


def correct_and_undo():
    before = results()
    settings().part_index = settings().parts.find("logo")
    pixel, face = spot_on("instant")
    assert before["instant"][face] != "logo"
    yield from click(pixel)
    yield from settle()
    assert results()["instant"][face] == "logo"

    yield from press("Z", ctrl=True)
    yield from settle()
    assert results() == before
    yield from press("Z", ctrl=True)
    yield from settle()
    assert not results()
    yield from press("Z", ctrl=True, shift=True)
    yield from settle()
    assert results() == before


def choose_a_part():
    yield from press("TWO")
    assert settings().part_index == 1
    pixel, face = spot_on("instant")
    yield from click(pixel, shift=True)
    assert settings().parts[settings().part_index].name == results()["instant"][face]
    settings().part_index = settings().parts.find("screen")


def hover_and_fill():
    yield from use("FILL")
    pixel, face = spot_on("instant")
    yield from send("MOUSEMOVE", "NOTHING", pixel + Vector((1, 0)))
    yield from settle()
    sizes = []
    for wheel in ("WHEELDOWNMOUSE", "WHEELDOWNMOUSE", "WHEELUPMOUSE"):
        yield from send(wheel, "PRESS", pixel, ctrl=True)
        yield from pause()
        sizes.append(pointer.preview[1].sum())
    assert sizes[1] < sizes[0] == sizes[2]
    shown, before = np.flatnonzero(pointer.preview[1]), results()
    yield from shoot("hover")
    yield from click(pixel)
    yield from settle()
    assert face in shown and np.array_equal(changed_on("instant", before), shown)
    yield from press("Z", ctrl=True)
    yield from settle()
    assert results() == before


def brush_with_a_mirror():
    yield from use("BRUSH")
    bpy.context.window_manager.coseg.mirror = True
    (pixel, face), before = spot_on("instant"), results()
    yield from drag(pixel, pixel + Vector((0, 15)))
    yield from settle()
    bpy.context.window_manager.coseg.mirror = False
    changed, faces = changed_on("instant", before), bpy.data.objects["instant"].data.polygons
    assert face in changed and len(changed) < len(faces) / 10
    assert {faces[int(number)].center.x > 0 for number in changed} == {True, False}


def lasso_and_edit_the_part():
    yield from use("LASSO")
    (pixel, face), before = spot_on("reflex"), results()
    yield from drag(*(pixel + 30 * Vector(c) for c in ((-1, -1), (1, -1), (1, 1), (-1, 1))))
    yield from settle()
    assert face in changed_on("reflex", before)
    counts = [results()["reflex"].count("screen")]
    for across in (0.15, 0.36, 0.56, 0.78):
        yield from push("coseg.edit_part", across)
        yield from settle()
        counts.append(results()["reflex"].count("screen"))
    lassoed, grown, shrunk, *_ = counts
    assert lassoed < grown > shrunk


def separate():
    expected = {f"{name}.{part}" for name in results() for part in ("parts", "logo")}
    yield from push("coseg.separate", across=0.3)
    yield from shoot("dialog")
    yield from press("RET")
    assert expected <= set(bpy.data.objects.keys())
    yield from press("Z", ctrl=True)
    assert not expected & set(bpy.data.objects.keys())
    yield from settle()


def dismiss_the_export_dialog():
    windows = bpy.context.window_manager.windows
    yield from push("coseg.export", across=0.7)
    yield from until(lambda: len(windows) == 2, "the file browser")
    with bpy.context.temp_override(window=windows[1], area=windows[1].screen.areas[0]):
        bpy.ops.file.cancel()
    yield from until(lambda: len(windows) == 1, "the file browser to close")
    assert workers()


def save_and_reopen():
    before, parts = results(), settings().parts.keys()
    path = str(Path("cameras.blend").resolve())
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    assert not workers()
    yield from pause()
    yield from open_tab()
    yield from until(lambda: overview.current.has_results, "the list of shapes")
    assert (results(), settings().parts.keys()) == (before, parts)
    yield from push("coseg.next_doubtful")
    assert (
        bpy.context.view_layer.objects.active.name
        == max(settings().outcomes, key=lambda outcome: (outcome.outlier, outcome.doubt)).name
    )


def find_parts_and_slide():
    bpy.ops.coseg.remove_data()
    settings().source, settings().collection = (
        "COLLECTION",
        bpy.data.objects["toy"].users_collection[0],
    )
    viewport.frame(settings().collection.objects)
    yield from until(
        lambda: len(overview.current.names) == 8 and not overview.current.stale, "shapes"
    )
    yield from push("coseg.find_parts")
    yield from settle()
    assert len(results()) == 8 and len(settings().parts) > 2
    settings().part_count = 1  # which leaves no outline to draw
    yield from pause(6)
    settings().part_count = 2
    assert {part for own in results().values() for part in own} == {"part_1", "part_2"}


def quit_during_a_run():
    yield from push("coseg.segment")
    Path("workers").write_text(" ".join(workers()))
    bpy.ops.wm.quit_blender()


def everything():
    for stage in (
        load_the_demo,
        seed,
        cancel,
        segment,
        correct_and_undo,
        choose_a_part,
        hover_and_fill,
        brush_with_a_mirror,
        lasso_and_edit_the_part,
        separate,
        dismiss_the_export_dialog,
        save_and_reopen,
        find_parts_and_slide,
        quit_during_a_run,
    ):
        yield from stage()
        print("passed:", stage.__name__, flush=True)
        yield from shoot(stage.__name__)


def take_turn():
    try:
        next(steps)
    except StopIteration:
        return None
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.02


steps = everything()
bpy.context.preferences.view.show_splash = False
bpy.context.preferences.view.use_save_prompt = False
bpy.context.preferences.system.viewport_aa = "OFF"  # the GPU is emulated
bpy.app.timers.register(take_turn, first_interval=0.5, persistent=True)
