"""The state behind the panel: shapes, the running job, and results to undo to.

It imports `runner` and `scene`; what registration needs loads NumPy only inside functions.
"""
