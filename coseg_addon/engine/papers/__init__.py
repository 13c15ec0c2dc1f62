"""The published methods, each complete. They import `labelling` and below, and never `auto`."""
