"""All that Coseg draws: the sidebar, the seed tool and the markers. Drawing reads no meshes."""

from . import labelling, results, shapes

CLASSES = (*shapes.CLASSES, *labelling.CLASSES, *results.CLASSES)
