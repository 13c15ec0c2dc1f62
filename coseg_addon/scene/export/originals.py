"""Taking a shape's objects out of the scene, for others to stand in, and bringing them back."""

import bpy
import numpy as np
from mathutils import Matrix

from ...errors import CosegError
from ..shapes import SceneShape, root_of
from ..storage.ownership import FORMER_PARENT, MADE_FOR, ORIGINALS
from ..storage.record import fitted_name
from ..temporary import remove_blocks

_VISIBILITY = ("hide_render", "hide_viewport")


class Replacement:
    """New objects under an Empty `<shape>.parts`. Hidden originals would still reach exporters."""

    def __init__(self, shape: SceneShape) -> None:
        top, layer = root_of(shape.objects[0]), bpy.context.view_layer
        self._replaced = set(shape.objects)
        self._made: list[bpy.types.Object] = []
        self._selected = any(
            obj.select_get() for obj in (top, *shape.objects) if obj.name in layer.objects
        )
        self._was_active = layer.objects.active in self._replaced
        self._carriers: dict[bpy.types.Object, bpy.types.Object] = {}
        self._matrices = {obj: np.array(obj.matrix_world) for obj in (top, *top.children_recursive)}
        self.root = bpy.data.objects.new(fitted_name("", f"{shape.name}.parts"), None)
        self.add(self.root, top)
        if top not in self._replaced:
            self.attach(self.root, top, self._matrices[top])
        else:
            self._matrices[self.root] = np.eye(4)
            if not _moves(top):
                self.root.location = self._matrices[self.root][:3, 3] = self._matrices[top][:3, 3]

    def add(self, obj: bpy.types.Object, original: bpy.types.Object) -> None:
        """Put it where the original is listed, and let it show when that does."""
        for collection in original.users_collection:
            (bpy.context.scene.collection if collection.library else collection).objects.link(obj)
            if collection.library:
                break
        if obj.type == "MESH" and obj.data.polygons:
            for name in _animated(original).intersection(_VISIBILITY):
                variable = obj.driver_add(name).driver.variables.new()
                variable.targets[0].id, variable.targets[0].data_path = self.carrier(original), name
                variable.id_data.animation_data.drivers[-1].driver.type = "SUM"

    def carrier(self, obj: bpy.types.Object | None) -> bpy.types.Object:
        """What a piece of this object must hang on, to move as it did."""
        while obj is not None and not _moves(obj):
            obj = obj.parent
        if obj is None or obj == self.root.parent:
            return self.root
        if obj not in self._replaced:
            self._adopt(obj)
            return obj
        if obj not in self._carriers:
            # A copy with no faces keeps all kinds of animation, which an Empty could not be given.
            carrier = self._carriers[obj] = obj.copy()
            carrier.name = fitted_name("", f"{obj.name}.motion")
            carrier.data = _without_surface(obj)
            carrier.modifiers.clear()
            carrier.instance_type, carrier[MADE_FOR] = "NONE", self.root
            self._matrices[carrier] = self._matrices[obj]
            self.add(carrier, obj)
            self._adopt(carrier)
        return self._carriers[obj]

    def attach(self, obj: bpy.types.Object, parent: bpy.types.Object, matrix: np.ndarray) -> None:
        """`matrix` leads to the world. The object keeps its own axes, to turn about them."""
        place, turn, scale = Matrix(matrix.tolist()).decompose()
        around = self._matrices[parent].copy()
        basis = np.array(Matrix.LocRotScale(np.array(place) - around[:3, 3], turn, scale))
        obj.parent, obj.parent_type = parent, "OBJECT"
        obj.matrix_parent_inverse = Matrix(
            (np.linalg.pinv(around) @ matrix @ np.linalg.pinv(basis)).tolist()
        )
        obj.matrix_basis = Matrix(basis.tolist())
        self._matrices[obj] = matrix
        if obj != self.root:
            obj[MADE_FOR] = self.root
            self._made.append(obj)

    def finish(self) -> None:
        layer = bpy.context.view_layer
        for obj in [
            obj
            for obj in self._matrices
            if obj.parent in self._replaced and obj not in self._replaced
        ]:
            self._adopt(obj)
        shelf = self.root[ORIGINALS] = bpy.data.collections.new(
            fitted_name("", f"{self.root.name} originals")
        )
        shelf.use_fake_user = True
        for obj in self._replaced:
            for collection in [own for own in obj.users_collection if not own.library]:
                collection.objects.unlink(obj)
            shelf.objects.link(obj)
            if obj.parent is not None and obj.parent not in self._replaced and not obj.library:
                # The glTF exporter follows children anywhere.
                _reparent(obj, None, obj.matrix_parent_inverse.copy())
        layer.update()
        for obj in self._made if self._selected else ():
            obj.select_set(obj.name in layer.objects)
        if self._was_active and self._made:
            layer.objects.active = self._made[0]

    def _adopt(self, obj: bpy.types.Object) -> None:
        """An object that stays, but whose parent goes, hangs on what carried that."""
        former = obj.parent
        if former is None and MADE_FOR in obj:
            obj.parent = self.root
            obj.matrix_parent_inverse.identity()
        elif former in self._replaced:
            carrier = self.carrier(former)
            inverse = (
                np.linalg.pinv(self._matrices[carrier])
                @ self._matrices[former]
                @ np.array(obj.matrix_parent_inverse)
            )
            _reparent(obj, carrier, Matrix(inverse.tolist()))
        elif former is not None:
            self.carrier(former)


def separated_roots(objects: list[bpy.types.Object]) -> list[bpy.types.Object]:
    return list({root for obj in objects if (root := obj.get(MADE_FOR)) and root.get(ORIGINALS)})


def bring_back(root: bpy.types.Object) -> None:
    """Remove what Separate made under this Empty, and put the originals in its place."""
    made = [obj for obj in bpy.data.objects if obj.get(MADE_FOR) == root]
    shelf = root[ORIGINALS]
    if not shelf.objects:
        raise CosegError(f"The originals of {root.name!r} have been deleted.")
    stayed = [
        obj for obj in root.children_recursive if FORMER_PARENT in obj and MADE_FOR not in obj
    ]
    for obj in (*shelf.objects, *stayed):
        if former := obj.get(FORMER_PARENT):
            obj.parent, obj.parent_type = former["object"], former["type"]
            obj.parent_bone = former["bone"]
            obj.matrix_parent_inverse = np.reshape(former["inverse"], (4, 4)).T
            del obj[FORMER_PARENT]
    layer = bpy.context.view_layer
    selected = not set(made).isdisjoint(layer.objects.selected)
    for obj in shelf.objects:
        for collection in root.users_collection:
            collection.objects.link(obj)
    layer.update()
    for obj in (obj for obj in shelf.objects if obj.name in layer.objects):
        obj.select_set(selected)
        if layer.objects.active in made:
            layer.objects.active = obj
    meshes = {obj.data for obj in made if obj.data and obj.data.users == 1}
    remove_blocks([root, shelf, *made, *meshes])


def _reparent(obj: bpy.types.Object, parent: bpy.types.Object | None, inverse: Matrix) -> None:
    obj[FORMER_PARENT] = {
        "object": obj.parent,
        "type": obj.parent_type,
        "bone": obj.parent_bone,
        "inverse": np.ravel(obj.matrix_parent_inverse).tolist(),
    }
    obj.parent = parent
    obj.matrix_parent_inverse = inverse


def _without_surface(obj: bpy.types.Object) -> bpy.types.ID | None:
    if obj.type == "MESH":
        return bpy.data.meshes.new(obj.data.name)
    data = obj.data and obj.data.copy()
    if obj.type == "FONT":
        data.body = ""
    elif obj.type in ("CURVE", "SURFACE", "META"):
        (data.elements if obj.type == "META" else data.splines).clear()
    return data


def _moves(obj: bpy.types.Object) -> bool:
    return bool(
        obj.animation_data or obj.constraints or obj.rigid_body or obj.parent_type != "OBJECT"
    )


def _animated(obj: bpy.types.Object) -> set[str]:
    """The paths that its action and drivers set."""
    if (animation := obj.animation_data) is None:
        return set()
    curves, action = list(animation.drivers), animation.action
    if action and getattr(action, "layers", None):  # since Blender 4.4
        bags = (
            strip.channelbag(animation.action_slot)
            for layer in action.layers
            for strip in layer.strips
        )
        curves += [curve for bag in bags if bag for curve in bag.fcurves]
    elif action:
        curves += getattr(action, "fcurves", ())
    return {curve.data_path for curve in curves}
