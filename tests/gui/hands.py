"""Mouse and keyboard for a script inside Blender's window. Every action is a generator."""

import os
import time
from pathlib import Path

import bpy
from bpy_extras.view3d_utils import location_3d_to_region_2d
from mathutils import Vector
from PIL import ImageGrab

PATIENCE = 120  # seconds; only a hang takes that long


def window():
    return bpy.context.window_manager.windows[0]


def area():
    return next(area for area in window().screen.areas if area.type == "VIEW_3D")


def region(kind):
    return next(region for region in area().regions if region.type == kind)


def until(condition, what):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        yield


def pause(turns=3):
    yield from [None] * turns


def send(kind, value, pixel, **keys):
    window().event_simulate(kind, value, x=round(pixel[0]), y=round(pixel[1]), **keys)
    yield


def drag(*pixels, **keys):
    """With one pixel, a click."""
    yield from send("MOUSEMOVE", "NOTHING", pixels[0], **keys)
    yield from send("LEFTMOUSE", "PRESS", pixels[0], **keys)
    for pixel in pixels[1:]:
        yield from send("MOUSEMOVE", "NOTHING", pixel, **keys)
    yield from send("LEFTMOUSE", "RELEASE", pixels[-1], **keys)
    yield from pause()


click = drag


def press(key, **keys):
    view = region("WINDOW")
    middle = (view.x + view.width / 3, view.y + view.height / 2)
    yield from send("MOUSEMOVE", "NOTHING", middle)
    yield from send(key, "PRESS", middle, **keys)
    yield from send(key, "RELEASE", middle, **keys)
    yield from pause()


def write(text):
    """Type lower-case letters into the field that has the focus."""
    for letter in text:
        yield from send(letter.upper(), "PRESS", (0, 0), unicode=letter)
        yield from send(letter.upper(), "RELEASE", (0, 0))


def shoot(name):
    """With COSEG_TEST_PICTURES set, save the window as NAME.png in that folder."""
    if folder := os.environ.get("COSEG_TEST_PICTURES"):
        yield from pause(6)
        ImageGrab.grab().save(Path(folder, f"{name}.png"))


def pixel_of(point):
    view = region("WINDOW")
    inside = location_3d_to_region_2d(view, area().spaces.active.region_3d, Vector(point))
    return inside + Vector((view.x, view.y))


def open_tab():
    area().spaces.active.show_region_ui = True
    yield from until(lambda: region("UI").active_panel_category != "UNSUPPORTED", "the sidebar")
    yield from pause()
    region("UI").active_panel_category = "Coseg"
    area().tag_redraw()
    yield from pause()


def push(operator, across=0.4):
    """Click the sidebar's button for this operator. Blender tells only what is under the mouse."""
    sidebar = region("UI")
    for y in range(sidebar.y + sidebar.height - 40, sidebar.y, -16):
        pixel = (sidebar.x + across * sidebar.width, y)
        for aside in range(2):  # the first move may only leave the last button
            window().event_simulate("MOUSEMOVE", "NOTHING", x=round(pixel[0]) + aside, y=y)
        yield from send("MOUSEMOVE", "NOTHING", pixel)
        if _hovered_command().startswith(f"bpy.ops.{operator}("):
            yield from click(pixel)
            return
    raise AssertionError(f"the sidebar has no button for {operator}")


def _hovered_command():
    with bpy.context.temp_override(window=window(), area=area(), region=region("UI")):
        if not bpy.ops.ui.copy_python_command_button.poll():
            return ""
        bpy.ops.ui.copy_python_command_button()
    return bpy.context.window_manager.clipboard
