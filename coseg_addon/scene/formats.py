"""The model files that `importers` reads. This module loads neither bpy nor NumPy."""

MODEL_SUFFIXES = (
    ".obj", ".gltf", ".glb", ".fbx", ".ply", ".stl", ".off", ".usd", ".usda", ".usdc", ".usdz",
)  # fmt: skip
