"""A shape's base colour, from materials and images. It imports `storage`."""
