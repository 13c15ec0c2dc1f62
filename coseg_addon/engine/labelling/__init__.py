"""From annotation to patches, and from patches back to faces and texels.

It imports `features` and `geometry`, and knows no method.
"""
