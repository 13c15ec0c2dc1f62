"""Asking the scene layer simple questions."""

import numpy as np

from coseg_addon.engine import Seed, Settings, segment
from coseg_addon.parts import part_colours
from coseg_addon.scene.pieces import read_pieces
from coseg_addon.scene.results.faces import gather_result, write_result
from coseg_addon.scene.shapes import shape_of
from reads import read_annotation, read_shape


def mesh_of(obj):
    return read_shape(shape_of(obj)).mesh


def colours_at(mesh, points):
    """sRGB at points in space, or on the unit grid if they are (x, y)."""
    points = np.array(points, float).reshape(-1, np.shape(points)[-1])
    seed = Seed.at_points(mesh, "", np.pad(points, ((0, 0), (0, 3 - points.shape[1]))))
    return mesh.colours_at(seed.triangles, seed.barycentric)


def assert_colours(mesh, points, expected, tolerance=0.012):
    found = colours_at(mesh, points)
    np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), atol=tolerance)


def face_centres(mesh):
    centres = mesh.vertices[mesh.triangles].mean(axis=1)
    faces = mesh.face_of_triangle
    return (
        np.stack([np.bincount(faces, c) for c in centres.T], axis=1) / np.bincount(faces)[:, None]
    )


def seeds_of(obj):
    """Each seed's part and world points, as the engine would get them."""
    mesh = read_shape(shape_of(obj), colour=False).mesh
    return [(seed.part, seed.points_on(mesh)) for seed in read_annotation(shape_of(obj)).seeds]


def example_of(obj):
    """A name, or None, for each analysed face."""
    annotation = read_annotation(shape_of(obj))
    return [[*annotation.names, None][label] for label in annotation.labels]


def write_by_rule(obj, rule, parts=("a", "b")):
    """Store the result that `rule(x, y, z)` gives for the face centres. Returns the notes."""
    labels = np.asarray(rule(*face_centres(mesh_of(obj)).T), int)
    confidence = np.full(len(labels), 0.5)
    return write_result(shape_of(obj), labels, confidence, parts, part_colours(parts))


def run(obj):
    """Read, segment with the object's seeds, and write. Returns each analysed face's part."""
    shape = shape_of(obj)
    meshes, annotations = {"": read_shape(shape).mesh}, {"": read_annotation(shape)}
    done = segment(meshes, annotations, Settings(background=False))
    result, model = done.results[""], done.model
    write_result(shape, result.faces, result.confidence, model.parts, model.colours)
    return np.array(model.parts)[result.faces]


def read_result(shape):
    with read_pieces(shape) as pieces:
        return gather_result(pieces)
