"""The only code that reads, bakes or writes Blender data. It imports `engine`.

The modules here find shapes and their meshes; the folders build on them.
"""
