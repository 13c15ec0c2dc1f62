"""Shapes as numbers. This module loads no NumPy."""

import zlib


def owner_of(name: str) -> int:
    """A number by name, so that what is drawn for a shape stays when others come or go."""
    return zlib.crc32(name.encode(errors="surrogatepass"))
