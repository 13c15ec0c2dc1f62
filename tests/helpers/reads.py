"""One thing of a shape at a time, as plain values that outlive the reading."""

from types import SimpleNamespace

from coseg_addon.scene.read.reading import reading


def read_shape(shape, colour=True):
    with reading(shape) as read:
        mesh = read.coloured() if colour else read.geometry
        return SimpleNamespace(mesh=mesh, warnings=read.warnings, first_faces=read.first_faces)


def read_annotation(shape):
    with reading(shape) as read:
        return read.annotation


def fingerprint(shape):
    with reading(shape) as read:
        return read.fingerprint
