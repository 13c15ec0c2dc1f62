"""Finding and reading models, seeds and label files. It imports `runner` and `scene`."""
