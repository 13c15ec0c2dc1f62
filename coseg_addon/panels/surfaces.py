"""Tints and outlines over the shapes, which work in every shading mode and change no mesh."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from typing import Any

import bpy
import gpu
import numpy as np
from gpu_extras.batch import batch_for_shader
from mathutils import Matrix, Vector

from ..parts import Colour
from ..sidebar import viewport
from ..sidebar.tints import Owner, Tint

_FLASH_SECONDS = 1.2
_LIFT = 6e-4  # of the distance to the viewer, so that a tint wins against its own surface
_LINE = (0.02, 0.02, 0.02, 0.85)


def draw_tints(
    context: bpy.types.Context,
    tints: Iterable[Tint],
    colours: Mapping[str, Colour] | None,
    strength: float,
) -> None:
    """With no colours, by confidence."""
    key = strength, colours and tuple(colours.items())
    for tint in tints:
        fading = 1 - (time.monotonic() - tint.changed_at) / _FLASH_SECONDS
        for owner in _placed(context, tint):
            with _lifted(context, 1):
                _made(tint, owner, "tint", key, _tinted, colours, strength).draw(
                    _shader("FLAT_COLOR")
                )
                if fading > 0:
                    _draw_plain(
                        _made(tint, owner, "flash", tint.changed_at, _faces, tint.changed),
                        (1, 1, 1, fading),
                    )
            with _lifted(context, 10):
                _draw_lines(context, _made(tint, owner, "outlines", None, _outlines), _LINE)
        if fading > 0 and not bpy.app.timers.is_registered(viewport.redraw):
            bpy.app.timers.register(viewport.redraw, first_interval=0.05)


def draw_preview(context: bpy.types.Context, tint: Tint, faces: np.ndarray, colour: Colour) -> None:
    bright = tuple(0.25 + 0.75 * channel for channel in colour)
    for owner in _placed(context, tint):
        with _lifted(context, 2):
            _draw_plain(
                _made(tint, owner, "preview", faces.tobytes(), _faces, faces), (*bright, 0.8)
            )


def draw_lasso(context: bpy.types.Context, pixels: Sequence[Vector]) -> None:
    points = [(*pixel, 0) for pixel in (*pixels, pixels[0])]
    batch = batch_for_shader(_shader("POLYLINE_UNIFORM_COLOR"), "LINE_STRIP", {"pos": points})
    _draw_lines(context, batch, (1, 1, 1, 1))


@cache
def _shader(name: str) -> gpu.types.GPUShader:
    return gpu.shader.from_builtin(name)


def _placed(context: bpy.types.Context, tint: Tint) -> Iterator[Owner]:
    """Each owner that shows, with its matrix in force."""
    for owner in tint.owners:
        obj = owner.object
        if obj and obj.mode in ("OBJECT", "EDIT") and obj.visible_get(viewport=context.space_data):
            with gpu.matrix.push_pop():
                gpu.matrix.multiply_matrix(obj.matrix_world)
                yield owner


@contextmanager
def _lifted(context: bpy.types.Context, steps: float) -> Iterator[None]:
    view, lift = context.region_data, steps * _LIFT
    nearer = (
        Matrix.Scale(1 - lift, 4)
        if view.is_perspective
        else Matrix.Translation((0, 0, lift * view.view_distance))
    )
    gpu.state.blend_set("ALPHA")
    gpu.state.depth_test_set("LESS_EQUAL")
    gpu.state.depth_mask_set(False)
    with gpu.matrix.push_pop_projection():
        gpu.matrix.load_projection_matrix(view.window_matrix @ nearer)
        yield
    gpu.state.depth_test_set("NONE")
    gpu.state.blend_set("NONE")


def _made(tint: Tint, owner: Owner, kind: str, key: object, make: Callable, *more: object) -> Any:
    """The batch, made anew only when its key or the tint has changed."""
    known = tint.drawn.get((owner, kind))
    if known is None or known[0] != key:
        known = tint.drawn[owner, kind] = key, make(tint, owner, *more)
    return known[1]


def _tinted(
    tint: Tint, owner: Owner, colours: Mapping[str, Colour] | None, strength: float
) -> gpu.types.GPUBatch:
    points, rgba = tint.surface(owner, colours, strength)
    return _batch("FLAT_COLOR", "TRIS", pos=points, color=rgba)


def _faces(tint: Tint, owner: Owner, faces: np.ndarray) -> gpu.types.GPUBatch:
    return _batch("UNIFORM_COLOR", "TRIS", pos=tint.corners_of(owner, faces))


def _outlines(tint: Tint, owner: Owner) -> gpu.types.GPUBatch:
    return _batch("POLYLINE_UNIFORM_COLOR", "LINES", pos=tint.outlines(owner))


def _batch(shader: str, kind: str, **content: np.ndarray) -> gpu.types.GPUBatch:
    """Blender refuses an empty array, so that becomes a few corners in one spot."""
    for name, own in content.items():
        content[name] = own if len(own) else np.zeros((6, own.shape[1]), np.float32)
    return batch_for_shader(_shader(shader), kind, content)


def _draw_plain(batch: gpu.types.GPUBatch, colour: Sequence[float]) -> None:
    shader = _shader("UNIFORM_COLOR")
    shader.uniform_float("color", colour)
    batch.draw(shader)


def _draw_lines(
    context: bpy.types.Context, batch: gpu.types.GPUBatch, colour: Sequence[float]
) -> None:
    shader = _shader("POLYLINE_UNIFORM_COLOR")
    shader.uniform_float("viewportSize", (context.region.width, context.region.height))
    shader.uniform_float("lineWidth", 1.5 * context.preferences.system.ui_scale)
    shader.uniform_float("color", colour)
    batch.draw(shader)
