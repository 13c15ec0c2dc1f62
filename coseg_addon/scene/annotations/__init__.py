"""Seeds and examples on meshes. It imports `results` and `storage`."""
