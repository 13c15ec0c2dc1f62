"""Changing a part on many shapes at once: in their seeds, examples and results."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace

import bpy
import numpy as np

from ...engine.labelling.annotation import UNKNOWN
from ...errors import CosegError
from ...parts import BACKGROUND, BACKGROUND_COLOUR, Colour
from ..results.display import show_own_colours
from ..results.faces import StoredResult, settle_face_maps, store_result, stored_result
from ..shapes import SceneShape, is_copy
from ..storage.copies import remove_copy, strip_coseg_data
from ..storage.example import store_example, stored_example
from ..storage.groups import add_to_seed_group, remove_seed_group, seed_vertices
from ..storage.modes import editing
from ..storage.record import load_record, save_record


def rename_part(shapes: Iterable[SceneShape], old: str, new: str) -> None:
    """Where `new` exists already the two are merged, in the colour of `new`."""
    if not new:
        raise CosegError("A part needs a name.")
    if old == new:
        return
    with editing(shapes) as holders:
        for obj in holders:
            _rename_seeds(obj, old, new)
            settle_face_maps(obj)
            labels, names = stored_example(obj.data)
            store_example(obj.data, labels, [new if name == old else name for name in names])
            if (result := stored_result(obj.data)) and old in result.parts:
                store_result(obj.data, _renamed(result, old, new))


def recolour_part(shapes: Iterable[SceneShape], part: str, colour: Colour) -> None:
    with editing(shapes) as holders:
        for obj in holders:
            if (result := stored_result(obj.data)) and part in result.parts:
                store_result(obj.data, _recoloured(result, part, colour))


def remove_part(shapes: Iterable[SceneShape], part: str) -> None:
    """Its example faces become unlabelled, and its faces in a result become background."""
    with editing(shapes) as holders:
        for obj in holders:
            record = load_record(obj.data)
            remove_seed_group(obj, record, part)
            save_record(obj.data, record)
            settle_face_maps(obj)
            labels, names = stored_example(obj.data)
            if part in names:
                labels[labels == names.index(part)] = UNKNOWN
                store_example(obj.data, labels, names)
            if (result := stored_result(obj.data)) and part in result.parts and part != BACKGROUND:
                grey = _recoloured(result, part, BACKGROUND_COLOUR)
                store_result(obj.data, _renamed(grey, part, BACKGROUND))


def remove_coseg_data(shapes: Iterable[SceneShape]) -> None:
    """Seeds, examples, results and evaluated copies; also data that is damaged or too new."""
    with editing(shapes) as holders:
        for obj in holders:
            if is_copy(obj):
                remove_copy(obj)
                continue
            with suppress(CosegError):
                show_own_colours([obj.data])
            strip_coseg_data(obj)
            obj.data.update_tag()


def _rename_seeds(obj: bpy.types.Object, old: str, new: str) -> None:
    record = load_record(obj.data)
    vertices = seed_vertices(obj, obj.data, record).get(old)
    if vertices is not None:
        add_to_seed_group(obj, record, new, vertices.tolist())
        record.clicks = [replace(c, part=new) if c.part == old else c for c in record.clicks]
    remove_seed_group(obj, record, old)
    save_record(obj.data, record)


def _recoloured(result: StoredResult, part: str, colour: Colour) -> StoredResult:
    colours = dict(zip(result.parts, result.colours, strict=True)) | {part: colour}
    return replace(result, colours=tuple(colours.values()))


def _renamed(result: StoredResult, old: str, new: str) -> StoredResult:
    colour_of = dict(zip(result.parts, result.colours, strict=True))
    colour_of.setdefault(new, colour_of[old])
    names = [new if part == old else part for part in result.parts]
    parts = tuple(dict.fromkeys(names))
    faces = np.array([parts.index(name) for name in names])[result.faces]
    return StoredResult(faces, result.confidence, parts, tuple(colour_of[part] for part in parts))
