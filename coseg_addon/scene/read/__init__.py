"""A shape as the engine's input. It imports `annotations` and `colour`."""
