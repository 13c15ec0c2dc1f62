"""What `importers` reads and `export` writes. This module loads neither bpy nor NumPy."""

from dataclasses import dataclass

MODEL_SUFFIXES = (
    ".obj", ".gltf", ".glb", ".fbx", ".ply", ".stl", ".off", ".usd", ".usda", ".usdc", ".usdz",
)  # fmt: skip
MESH_EXPORTS = ("glb", "obj", "ply", "stl", "3mf", "fbx")
MAP_EXPORTS = ("idmap", "masks")
FILE_EXPORTS = MESH_EXPORTS + MAP_EXPORTS
MAX_MAP_SIZE = 8192  # of a map's longer side, and so of the images as read


@dataclass(frozen=True)
class Splitting:
    """What a shape is split into, by Separate and in files."""

    instances: bool = False  # each wheel by itself, in place of all wheels together
    front: str = "-Y"  # where the shapes face, for the instances' names
    closed: bool = False  # solids
    inlay: float = 0.0  # the depth of a closed part that is only printed; 0 leaves it on its host


WHOLE_PARTS = Splitting()
