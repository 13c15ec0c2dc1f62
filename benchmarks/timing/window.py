"""Inside Blender's window: the sidebar's times, each up to the drawn frame.

    blender --enable-event-simulate --python window.py -- CHECKOUT [MODELS SEEDS]

With no models it takes the demo's cameras. It needs only the public operators, so that any release
can be timed, and prints one line of JSON.
"""

import json
import os
import statistics
import sys
import time
import traceback
from collections.abc import Callable, Generator
from pathlib import Path
from typing import TypeVar

import bpy

CHECKOUT, *OWN = sys.argv[sys.argv.index("--") + 1 :]
SHAPES = 20
REPEATS = 15  # frames that are drawn in software vary by more than a hover takes
PATIENCE = 300  # seconds
T = TypeVar("T")
Turns = Generator[None, None, T]
frames: list[None] = []


def viewport() -> bpy.types.Area:
    areas = bpy.context.window_manager.windows[0].screen.areas
    return next(area for area in areas if area.type == "VIEW_3D")


def drawn(condition: Callable[[], object], start: float) -> Turns[float]:
    """Seconds from the start until the condition holds and a frame shows it."""
    while not condition():
        if time.perf_counter() > start + PATIENCE:
            raise TimeoutError
        yield
    frames.clear()
    viewport().tag_redraw()
    while not frames:
        yield
    return time.perf_counter() - start


def rest(seconds: float) -> Turns[float]:
    start = time.perf_counter()
    return drawn(lambda: time.perf_counter() > start + seconds, start)


def add_shapes() -> list[bpy.types.Object]:
    bpy.data.batch_remove(list(bpy.data.objects))
    if not OWN:
        bpy.ops.coseg.load_demo(count=SHAPES)
        return list(bpy.context.scene.objects)
    seeds = json.loads(Path(OWN[1]).read_text("utf-8"))
    for number, path in enumerate(sorted(Path(OWN[0]).glob("*.obj"))[:SHAPES]):
        bpy.ops.wm.obj_import(filepath=str(path))
        obj = bpy.context.selected_objects[0]
        obj.location.x = 1.2 * number * max(obj.dimensions)
        bpy.context.view_layer.update()
        for seed in seeds[path.stem]:
            add_seed(obj, seed["part"], seed["face"])
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.view3d.view_selected()
    return list(bpy.context.scene.objects)


def add_seed(obj: bpy.types.Object, part: str, face: int) -> None:
    point = {"name": "", "location": obj.matrix_world @ obj.data.polygons[face].center}
    bpy.ops.coseg.add_seed(shape=obj.name, part=part, points=[point])


def correction(obj: bpy.types.Object) -> Turns[tuple[float, float]]:
    settings = bpy.context.scene.coseg
    for outcome in settings.outcomes:
        outcome.doubt = -1  # until the shape is written
    start = time.perf_counter()
    add_seed(obj, settings.parts[0].name, len(obj.data.polygons) // 2)
    one = yield from drawn(lambda: settings.outcomes[obj.name].doubt >= 0, start)
    return one, (yield from drawn(lambda: min(o.doubt for o in settings.outcomes) >= 0, start))


def hover(obj: bpy.types.Object) -> Turns[float]:
    from coseg_addon.panels.overlay import pointer

    bpy.ops.coseg.toggle_tool(tool="FILL")
    bpy.ops.object.select_all(action="DESELECT")
    obj.select_set(True)
    bpy.ops.view3d.view_selected()
    region, seconds = bpy.context.region, []
    for step in range(REPEATS + 2):
        yield from rest(1)  # the first moves fetch the shape's regions
        pointer.preview, start = None, time.perf_counter()
        x, y = region.x + region.width // 2 + 4 * (step % 5), region.y + region.height // 2
        bpy.context.window.event_simulate("MOUSEMOVE", "NOTHING", x=x, y=y)
        seconds.append((yield from drawn(lambda: pointer.preview, start)))
    return statistics.median(seconds[2:])


def idle_frame() -> Turns[float]:
    seconds = []
    for _ in range(REPEATS):
        seconds.append((yield from drawn(lambda: True, time.perf_counter())))
    return statistics.median(seconds)


def everything() -> Turns[None]:
    shapes, settings = add_shapes(), bpy.context.scene.coseg
    settings.auto_update = True
    yield from rest(0)
    start = time.perf_counter()
    bpy.ops.coseg.segment("INVOKE_DEFAULT")
    seconds = {"first": (yield from drawn(lambda: len(settings.outcomes) == len(shapes), start))}
    clicks = []
    for obj in shapes[2::7]:
        yield from rest(3)
        clicks.append((yield from correction(obj)))
    seconds["one"], seconds["all"] = map(statistics.median, zip(*clicks, strict=True))
    yield from rest(3)
    idle = yield from idle_frame()
    seconds = {name: taken - idle for name, taken in seconds.items()}
    if "hover" in dir(bpy.ops.coseg):
        seconds["hover"] = (yield from hover(shapes[0])) - (yield from idle_frame())
    print(json.dumps(seconds), flush=True)


def take_turn() -> float:
    region = next(region for region in viewport().regions if region.type == "WINDOW")
    window = bpy.context.window_manager.windows[0]
    try:
        with bpy.context.temp_override(window=window, area=viewport(), region=region):
            next(turns)
    except StopIteration:
        bpy.ops.wm.quit_blender()
    except Exception:
        traceback.print_exc()
        os._exit(1)
    return 0.002


for name in (addon.module for addon in bpy.context.preferences.addons):
    if name.endswith(".coseg"):  # disabling the installed extension would take its libraries away
        sys.modules[name].unregister()
sys.path.insert(0, CHECKOUT)
__import__("coseg_addon").register()
turns, preferences = everything(), bpy.context.preferences
preferences.use_preferences_save = False
preferences.view.show_splash = preferences.view.use_save_prompt = False
preferences.view.smooth_view, preferences.system.viewport_aa = 0, "OFF"
bpy.types.SpaceView3D.draw_handler_add(frames.append, (None,), "WINDOW", "POST_PIXEL")
bpy.app.timers.register(take_turn, first_interval=1)
