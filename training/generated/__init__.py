"""Generated collections with known parts. Each function makes one shape of a `Kind`."""
