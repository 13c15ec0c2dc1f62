"""What `importers` reads and `export` writes. This module loads neither bpy nor NumPy."""

MODEL_SUFFIXES = (
    ".obj", ".gltf", ".glb", ".fbx", ".ply", ".stl", ".off", ".usd", ".usda", ".usdc", ".usdz",
)  # fmt: skip
MESH_EXPORTS = ("glb", "obj", "ply")
MAP_EXPORTS = ("idmap", "masks")
FILE_EXPORTS = MESH_EXPORTS + MAP_EXPORTS
MAX_MAP_SIZE = 8192  # of a map's longer side, and so of the images as read
