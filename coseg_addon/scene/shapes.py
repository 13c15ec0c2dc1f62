"""Which objects make up a shape."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import bpy
from mathutils import Vector

if TYPE_CHECKING:
    import numpy as np

COPY_MARK = "coseg_copy"  # a custom property of every evaluated copy: its owner
_MOST_PIECES = 200  # of a model whose objects have no common parent
_SURFACE_TYPES = ("MESH", "CURVE", "SURFACE", "FONT", "META")


@dataclass(frozen=True)
class SceneShape:
    """It refers to Blender data, so across an undo keep only its name or `recall`."""

    name: str
    objects: tuple[bpy.types.Object, ...]  # their faces are numbered in this order

    def recall(self) -> Callable[[], "SceneShape | None"]:
        """Finds these objects again, also after an undo, without going through the scene."""
        name = self.name
        keys = [(obj.name, obj.library and obj.library.filepath) for obj in self.objects]

        def again() -> SceneShape | None:
            objects = tuple(map(bpy.data.objects.get, keys))
            intact = all(obj and obj.users and root_of(obj).name_full == name for obj in objects)
            return SceneShape(name, objects) if intact else None

        return again


def group_shapes(objects: Iterable[bpy.types.Object]) -> list[SceneShape]:
    """The shapes that these objects belong to: each a topmost parent with all its children."""
    families: dict[bpy.types.Object, list] = {root_of(obj): [] for obj in objects}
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
    roots = (root_of(obj) for obj in bpy.context.scene.objects)
    root = next((obj for obj in roots if obj.name_full == name), None)
    return None if root is None else shape_of(root)


def own_space(shape: SceneShape) -> "np.ndarray":
    """(4, 4) from the world to the shape where it was before anyone laid it out.

    Its scale stays, and so does the quarter turn with which importers stand a model up.
    """
    import numpy as np

    place, turn, _ = root_of(shape.objects[0]).matrix_world.decompose()
    up = turn.inverted() @ Vector((0, 0, 1))
    if abs(up.y) > 0.9999:
        turn = turn @ up.rotation_difference((0, 0, 1)).inverted()
    space = np.eye(4)
    space[:3, :3] = np.array(turn.to_matrix()).T.round(7)
    space[:3, 3] = -space[:3, :3] @ np.array(place)
    return space


def has_surface(obj: bpy.types.Object) -> bool:
    return obj.type in _SURFACE_TYPES or obj.instance_type == "COLLECTION"


def is_copy(obj: bpy.types.Object) -> bool:
    return isinstance(obj.get(COPY_MARK), bpy.types.Object)


def has_own_mesh(obj: bpy.types.Object) -> bool:
    """Whether data can be stored on the object's mesh, and will be saved."""
    if obj.type != "MESH":
        return False
    return not (obj.library or obj.data.library or obj.data.override_library)


def root_of(obj: bpy.types.Object) -> bpy.types.Object:
    while obj.parent is not None:
        obj = obj.parent
    return obj


def _model_objects(family: list[bpy.types.Object]) -> tuple[bpy.types.Object, ...]:
    """Without helpers that never render, such as Boolean cutters, unless that leaves nothing."""
    objects = [obj for obj in family if has_surface(obj)]
    rendered = [obj for obj in objects if not obj.hide_render and not _is_instanced(obj)]
    return tuple(sorted(rendered or objects, key=lambda obj: obj.name_full))


def _is_instanced(obj: bpy.types.Object) -> bool:
    """Such a child shows only on its parent's vertices or faces, and is read with the parent."""
    return obj.parent is not None and obj.parent.instance_type in ("VERTS", "FACES")


def touching(shapes: list[SceneShape]) -> list[str]:
    """The names of the shapes, if their boxes all hang together as the pieces of one model do."""
    if not 2 <= len(shapes) <= _MOST_PIECES:
        return []
    corners = {
        s.name: [o.matrix_world @ Vector(c) for o in s.objects for c in o.bound_box] for s in shapes
    }
    boxes = {
        name: [(min(a), max(a)) for a in zip(*own, strict=True)] for name, own in corners.items()
    }
    slack = 0.002 * max(high - low for box in boxes.values() for low, high in box)
    reached = [shapes[0].name]
    for name in reached:  # grows as it goes
        for other in boxes.keys() - reached:
            spans = zip(boxes[name], boxes[other], strict=True)
            if all(a[0] - slack <= b[1] and b[0] - slack <= a[1] for a, b in spans):
                reached.append(other)
    return sorted(reached) if len(reached) == len(shapes) else []


def join_as_shape(shapes: list[SceneShape], name: str) -> bpy.types.Object:
    """Make them one shape under a new Empty. Nothing moves."""
    roots = [root_of(shape.objects[0]) for shape in shapes]
    parent = bpy.data.objects.new(name, None)
    for collection in roots[0].users_collection:
        collection.objects.link(parent)
    for root in roots:
        root.parent = parent
        root.matrix_parent_inverse.identity()
    return parent
