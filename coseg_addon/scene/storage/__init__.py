"""Where Coseg keeps its data in a file, and how it knows its own. It imports `scene` itself."""
