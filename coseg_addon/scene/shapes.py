"""Which objects make up a shape."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import bpy

COPY_MARK = "coseg_copy"  # a custom property of every evaluated copy
_SURFACE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


@dataclass(frozen=True)
class SceneShape:
    """It refers to Blender data, so across an undo keep only the name, for `find_shape`."""

    name: str
    objects: tuple[bpy.types.Object, ...]  # their faces are numbered in this order


def group_shapes(objects: Iterable[bpy.types.Object]) -> list[SceneShape]:
    """The shapes that these objects belong to: each a topmost parent with all its children."""
    families: dict[bpy.types.Object, list] = {_root(obj): [] for obj in objects}
    children = defaultdict(list)
    for obj in bpy.context.scene.objects:
        children[obj.parent].append(obj)
    for root, family in families.items():
        family.append(root)
        for member in family:  # grows as it goes
            family.extend(children[member])
    shapes = [
        SceneShape(root.name_full, _model_objects(family)) for root, family in families.items()
    ]
    return sorted((shape for shape in shapes if shape.objects), key=lambda shape: shape.name)


def shape_of(obj: bpy.types.Object) -> SceneShape | None:
    return next(iter(group_shapes([obj])), None)


def find_shape(name: str) -> SceneShape | None:
    roots = (_root(obj) for obj in bpy.context.scene.objects)
    root = next((obj for obj in roots if obj.name_full == name), None)
    return None if root is None else shape_of(root)


def has_surface(obj: bpy.types.Object) -> bool:
    return obj.type in _SURFACE_TYPES or obj.instance_type == "COLLECTION"


def is_copy(obj: bpy.types.Object) -> bool:
    """An evaluated copy that the user takes from its parent becomes a model like any other."""
    return COPY_MARK in obj and obj.parent is not None


def has_own_mesh(obj: bpy.types.Object) -> bool:
    """Whether data can be stored on the object's mesh, and will be saved."""
    if obj.type != "MESH":
        return False
    return not (obj.library or obj.data.library or obj.data.override_library)


def _root(obj: bpy.types.Object) -> bpy.types.Object:
    while obj.parent is not None:
        obj = obj.parent
    return obj


def _model_objects(family: list[bpy.types.Object]) -> tuple[bpy.types.Object, ...]:
    """Without helpers that never render, such as Boolean cutters, unless that leaves nothing."""
    objects = [obj for obj in family if has_surface(obj) and not is_copy(obj)]
    rendered = [obj for obj in objects if not obj.hide_render and not _is_instanced(obj)]
    return tuple(sorted(rendered or objects, key=lambda obj: obj.name_full))


def _is_instanced(obj: bpy.types.Object) -> bool:
    """Such a child shows only on its parent's vertices or faces, and is read with the parent."""
    return obj.parent is not None and obj.parent.instance_type in ("VERTS", "FACES")
