"""Generated, textured cameras, with seeds and true labels. It imports `annotations`."""

import json
from collections.abc import Iterator
from pathlib import Path

import bpy
import numpy as np

from ..annotations.seeds import add_seed
from ..attributes import build_mesh, write_attribute
from ..colour.cycles import image_material
from ..shapes import SceneShape
from .cameras import PARTS, Camera, make_camera
from .designs import DESIGNS

_PER_ROW = 4
_SPACING = 1.9


def cameras(count: int) -> Iterator[Camera]:
    """Each design once, then again in other proportions."""
    for index in range(count):
        lap, place = divmod(index, len(DESIGNS))
        design = DESIGNS[place]
        stretch = np.random.default_rng(index).uniform(0.8, 1.2, 3) if lap else np.ones(3)
        yield make_camera(design, f"{design.name}_{lap + 1}" if lap else design.name, stretch)


def add_demo(count: int = len(DESIGNS), seeds: bool = True) -> list[SceneShape]:
    """Add the cameras to the scene in a new collection, as rows of a wall that faces front."""
    collection = bpy.data.collections.new("Coseg Demo")
    bpy.context.scene.collection.children.link(collection)
    shapes = []
    for index, camera in enumerate(cameras(count)):
        row, column = divmod(index, _PER_ROW)
        location = np.array([column - (_PER_ROW - 1) / 2, 0, row + 0.5]) * _SPACING
        obj = bpy.data.objects.new(camera.name, _blender_mesh(camera))
        obj.location = location
        collection.objects.link(obj)
        shapes.append(SceneShape(obj.name, (obj,)))
        for part, point in camera.seeds if seeds else ():
            add_seed(shapes[-1], part, point + location)
    return shapes


def write_demo(folder: Path, count: int = len(DESIGNS)) -> None:
    """Write `models/` (OBJ), `seeds.json` and `truth/` into the folder."""
    models, truth = folder / "models", folder / "truth"
    for made in (models, truth):
        made.mkdir(parents=True, exist_ok=True)
    seeds = {}
    for camera in cameras(count):
        _write_obj(camera, models)
        np.savetxt(truth / f"{camera.name}.seg", camera.labels, fmt="%d")
        seeds[camera.name] = [
            {"part": part, "point": _y_up(point).round(4).tolist()} for part, point in camera.seeds
        ]
    (truth / "parts.txt").write_text("\n".join(PARTS) + "\n")
    (folder / "seeds.json").write_text(json.dumps(seeds, indent=1) + "\n")


def _blender_mesh(camera: Camera) -> bpy.types.Mesh:
    triangles = camera.mesh.triangles
    sizes = np.full(len(triangles), 3)
    mesh = build_mesh(camera.name, camera.mesh.vertices, triangles.ravel(), sizes)
    mesh.uv_layers.new(name="UVMap")
    write_attribute(mesh, "UVMap", "FLOAT2", "CORNER", camera.uv)

    height, width, _ = camera.pixels.shape
    image = bpy.data.images.new(camera.name, width, height)
    rgba = np.dstack([camera.pixels / 255, np.ones((height, width))])
    image.pixels.foreach_set(rgba.astype(np.float32).ravel())
    image.pack()
    mesh.materials.append(image_material(camera.name, image))
    return mesh


def _y_up(points: np.ndarray) -> np.ndarray:
    return points[..., [0, 2, 1]] * (1, 1, -1)


def _write_obj(camera: Camera, folder: Path) -> None:
    from PIL import Image

    name, triangles = camera.name, camera.mesh.triangles
    Image.fromarray(camera.pixels[::-1]).save(folder / f"{name}.png")
    (folder / f"{name}.mtl").write_text(f"newmtl {name}\nmap_Kd {name}.png\n")
    uv, corners = np.unique(camera.uv.reshape(-1, 2).view(np.complex64), return_inverse=True)
    with (folder / f"{name}.obj").open("w") as file:
        file.write(f"mtllib {name}.mtl\nusemtl {name}\ns 1\n")
        np.savetxt(file, _y_up(camera.mesh.vertices), "v %.5f %.5f %.5f")
        np.savetxt(file, np.c_[uv.real, uv.imag], "vt %.6f %.6f")
        faces = np.c_[triangles.ravel(), corners.ravel()].reshape(-1, 6) + 1
        np.savetxt(file, faces, "f %d/%d %d/%d %d/%d")
