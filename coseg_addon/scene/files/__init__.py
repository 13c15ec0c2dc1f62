"""Writing the parts as files, without a change to the scene. It imports `export` and below."""
