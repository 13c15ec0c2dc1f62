"""The parts as things that Blender's own tools work with."""

import dataclasses
from collections.abc import Iterable

import bpy
import numpy as np

from ...engine.colour import to_linear
from ...parts import Colour
from ..attributes import (
    corner_faces,
    corner_vertices,
    read_attribute,
    read_on_faces,
    write_attribute,
)
from ..colour.cycles import node_material
from ..results.faces import StoredResult, stored_result
from ..shapes import SceneShape
from ..storage.groups import SEED_PREFIX, read_weights
from ..storage.modes import object_mode
from ..storage.ownership import checksum
from ..storage.record import fitted_name, load_record, save_record
from .labels import WouldOverwrite, labelled_objects

FACE_SETS = ".sculpt_face_set"

_OUR_MATERIAL = "coseg_material"  # a custom property of the materials that Coseg made: their part


def select_part(shapes: Iterable[SceneShape], part: str, extend: bool = False) -> int:
    """Select the part's visible faces. Returns how many there are."""
    count = 0
    with object_mode():
        for obj, result in _results(shapes):
            mesh = obj.data
            chosen = np.array([name == part for name in result.parts])[result.faces]
            chosen &= ~read_on_faces(mesh, ".hide_poly", False)
            count += int(chosen.sum())
            _select(mesh, chosen | (extend & read_on_faces(mesh, ".select_poly", False)))
        # In the other modes a face between selected neighbours would be selected too.
        bpy.context.tool_settings.mesh_select_mode = (False, False, True)
    return count


def _select(mesh: bpy.types.Mesh, faces: np.ndarray) -> None:
    corners = faces[corner_faces(mesh)]
    write_attribute(mesh, ".select_poly", "BOOLEAN", "FACE", faces)
    for kind, domain, count in (
        ("vert", "POINT", len(mesh.vertices)),
        ("edge", "EDGE", len(mesh.edges)),
    ):
        used = np.asarray(read_attribute(mesh, f".corner_{kind}"))[corners]
        selected = np.bincount(used, minlength=count) > 0
        write_attribute(mesh, f".select_{kind}", "BOOLEAN", domain, selected)
    mesh.update()


def make_vertex_groups(shapes: Iterable[SceneShape]) -> None:
    """One group for each part. A vertex on a border is in the groups of both sides."""
    with object_mode():
        for obj, result in _results(shapes):
            groups, mesh = obj.vertex_groups, obj.data
            active = groups.active.name if groups.active else ""
            record = load_record(mesh)
            vertices = corner_vertices(mesh)
            parts = result.faces[corner_faces(mesh)]
            members = {
                result.parts[p]: np.unique(vertices[parts == p]) for p in np.unique(result.faces)
            }
            sums = {part: checksum(own, np.ones(len(own))) for part, own in members.items()}
            # Format 1 listed its groups without checksums.
            stale = _unchanged_groups(
                obj,
                record.groups or {p: sums[p] for p in mesh.get("coseg_groups", ()) if p in sums},
            )
            taken = {*groups.keys(), *mesh.attributes.keys(), *_bones(obj)} - stale
            record.groups = {}
            for part, own in members.items():
                name = _free_name(part, taken.union(record.groups))
                group = groups.get(name) or groups.new(name=name)
                group.remove(range(len(mesh.vertices)))
                group.add(own.tolist(), 1.0, "REPLACE")
                record.groups[group.name] = sums[part]
            for name in stale.difference(record.groups):
                groups.remove(groups[name])
            save_record(mesh, record)
            if active in groups:
                groups.active = groups[active]


def _unchanged_groups(obj: bpy.types.Object, checksums: dict[str, str]) -> set[str]:
    listed = [group for group in obj.vertex_groups if group.name in checksums]
    if not listed:
        return set()
    vertices, groups, weights = read_weights(obj.data)
    now = {
        g.name: checksum(vertices[groups == g.index], weights[groups == g.index]) for g in listed
    }
    return {name for name in now if now[name] == checksums[name]}


def _bones(obj: bpy.types.Object) -> set[str]:
    """A group with a bone's name would be moved by it."""
    rigs = [modifier.object for modifier in obj.modifiers if modifier.type == "ARMATURE"]
    rigs = [rig for rig in (*rigs, obj.parent) if rig is not None and rig.type == "ARMATURE"]
    return {bone.name for rig in rigs for bone in rig.data.bones}


def _free_name(part: str, taken: set[str]) -> str:
    name = f"_{part}" if part.startswith(SEED_PREFIX) else part
    while fitted_name("", name) in taken:
        name += ".part"
    return fitted_name("", name)


def make_face_sets(shapes: Iterable[SceneShape], replace: bool = False) -> None:
    """A part has the same face set on every shape: its place in the list of parts, from 1."""
    with object_mode():
        results = _results(shapes)
        if not replace:
            _refuse(
                [obj for obj, own in results if _has_users_face_sets(obj.data, own)], "face sets"
            )
        for obj, result in results:
            write_attribute(obj.data, FACE_SETS, "INT", "FACE", result.faces + 1)
            save_record(
                obj.data,
                dataclasses.replace(load_record(obj.data), face_sets=checksum(result.faces + 1)),
            )
            obj.data.update()


def _has_users_face_sets(mesh: bpy.types.Mesh, result: StoredResult) -> bool:
    sets = read_on_faces(mesh, FACE_SETS)
    ours = load_record(mesh).face_sets, checksum(result.faces + 1)
    return len(np.unique(sets)) > 1 and checksum(sets) not in ours


def make_materials(shapes: Iterable[SceneShape], replace: bool = False) -> None:
    """Give each face its part's material. Materials that are replaced keep their slots."""
    with object_mode():
        results = _results(shapes)
        if not replace:
            _refuse([obj for obj, _ in results if _shows_users_materials(obj)], "materials")
        ours = {m[_OUR_MATERIAL]: m for m in bpy.data.materials if _is_ours(m) and not m.library}
        for obj, result in results:
            mesh, slots = obj.data, np.zeros(len(result.parts), int)
            for index in np.unique(result.faces):
                part = result.parts[index]
                if part not in ours:
                    ours[part] = part_material(part, result.colours[index])
                    ours[part][_OUR_MATERIAL] = part
                if ours[part] not in mesh.materials.values():
                    mesh.materials.append(ours[part])
                slots[index] = mesh.materials.values().index(ours[part])
            write_attribute(mesh, "material_index", "INT", "FACE", slots[result.faces])
            mesh.update()


def part_material(part: str, colour: Colour) -> bpy.types.Material:
    material = node_material(fitted_name("", part))
    material.diffuse_color = rgba = (*to_linear(np.array(colour)), 1)
    shader = next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")
    shader.inputs["Base Color"].default_value = rgba
    return material


def _is_ours(material: bpy.types.Material) -> bool:
    return _OUR_MATERIAL in material


def _shows_users_materials(obj: bpy.types.Object) -> bool:
    materials = [slot.material for slot in obj.material_slots] or [None]
    used = np.unique(read_on_faces(obj.data, "material_index").clip(0, len(materials) - 1))
    return any(materials[slot] is not None and not _is_ours(materials[slot]) for slot in used)


def _results(shapes: Iterable[SceneShape]) -> list[tuple[bpy.types.Object, StoredResult]]:
    """One object for each mesh, however many share it."""
    objects = {obj.data: obj for obj in labelled_objects(shapes)}
    return [(obj, result) for mesh, obj in objects.items() if (result := stored_result(mesh))]


def _refuse(objects: list[bpy.types.Object], things: str) -> None:
    if objects:
        more = f" and {len(objects) - 1} more" if len(objects) > 1 else ""
        raise WouldOverwrite(f"This would replace your own {things} on {objects[0].name!r}{more}.")
