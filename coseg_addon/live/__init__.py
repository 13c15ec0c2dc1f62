"""The sidebar's working state: which shapes it lists, and the worker that keeps them analysed.

Modules that registration imports load `scene` and `engine` inside their functions.
"""
