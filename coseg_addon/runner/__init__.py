"""Carrying out `engine.plan` in worker processes, for the sidebar and the command line.

It imports `engine` but no bpy. Only `held` and `cache` load NumPy, and only in a worker.
"""
