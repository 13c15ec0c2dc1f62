"""Separating and writing files, with the options as keywords."""

import numpy as np

from coseg_addon.scene.export import separating
from coseg_addon.scene.export.units import Request
from coseg_addon.scene.files import writing
from coseg_addon.scene.formats import Splitting


def separate(shapes, **splitting):
    request = Request(Splitting(**splitting), np.eye(3))
    return separating.separate((shape, request) for shape in shapes).objects


def write_files(shape, stem, formats, detail=None, splitting=None, turn=None, **options):
    request = Request(Splitting(**splitting or {}), np.eye(3) if turn is None else turn)
    return writing.write_files(
        shape, stem, writing.FileOptions(formats, **options), detail, request
    )
