"""Meshes, and the surface, cells and patches that they are divided into.

It imports only `arrays` and `colour`.
"""
