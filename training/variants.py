"""Other versions of a labelled model: deformed, repainted, or cut into other pieces."""

from dataclasses import replace

import numpy as np
from scipy.spatial import cKDTree

from coseg_addon.engine import Mesh
from coseg_addon.engine.arrays import components, squared_distances

from .decimation import decimated
from .generated.kind import Kind
from .models import Labelled
from .printing.textures import textured


def deformed(kind: Kind, model: Labelled) -> Labelled:
    """Stretched unevenly along each axis. Flat faces stay flat, and left mirrors right."""
    points = _normalised(model.mesh)
    for axis in range(3):
        steps = np.exp(kind.random.normal(size=6) * 0.3 * kind.variety)
        steps = (steps + steps[::-1]) / 2 if axis == 0 or kind.random.random() < 0.5 else steps
        knots = np.linspace(points[:, axis].min() - 1e-6, points[:, axis].max() + 1e-6, 7)
        stretch = np.exp(kind.random.normal() * 0.2) * (knots[1] - knots[0])
        points[:, axis] = np.interp(points[:, axis], knots, np.r_[0, steps.cumsum()] * stretch)
    return replace(model, mesh=replace(model.mesh, vertices=points))


def remeshed(kind: Kind, model: Labelled) -> Labelled:
    """With few faces, and no colour."""
    mesh = model.mesh
    vertices, triangles = decimated(mesh.vertices, mesh.triangles, kind.size("faces", 800, 5000))
    tree = cKDTree(mesh.vertices[mesh.triangles].mean(axis=1))
    nearest = tree.query(vertices[triangles].mean(axis=1))[1]
    return Labelled(Mesh(vertices, triangles), model.labels[nearest])


def cut_up(kind: Kind, model: Labelled) -> Labelled:
    """With seams that are not welded: along the borders of parts, across parts, or both."""
    groups = model.labels * kind.has("seams follow", 0.5) * 100
    if kind.has("seams cross", 0.6):
        groups = groups + _zones(kind, model, "seams", 6)
    return parted(kind, model, groups)


def parted(kind: Kind, model: Labelled, groups: np.ndarray) -> Labelled:
    """With each group of triangles moved just enough to be a piece of its own."""
    count = len(model.mesh.vertices)
    kept, triangles = np.unique(groups[:, None] * count + model.mesh.triangles, return_inverse=True)
    points = _normalised(model.mesh)[kept % count]
    points += kind.random.normal(size=(groups.max() + 1, 3))[kept // count] * 4e-4
    triangles = triangles.reshape(-1, 3).astype(np.int32)
    return replace(model, mesh=replace(model.mesh, vertices=points, triangles=triangles))


def unpainted(model: Labelled) -> Labelled:
    return replace(model, mesh=Mesh(model.mesh.vertices, model.mesh.triangles))


def repainted(kind: Kind, model: Labelled, with_texture: bool) -> Labelled:
    """Colours that follow the parts more or less, and that shapes share more or less."""
    mesh, count = model.mesh, model.labels.max() + 1
    stray = [(kind.usual(f"own colour {i}") < kind.usual("own colours")) for i in range(count)]
    palette = [kind.colour(f"part {i}", 0.1 + 0.9 * stray[i]) for i in range(count)]
    unmarked = min(1.4 * kind.usual("plain"), 1)
    plain = np.array([kind.has(f"plain {i}", unmarked, 0.5) for i in range(count)])
    paints = np.where(plain[model.labels], model.labels.min(), model.labels)
    if model.zones is not None and kind.usual("dressed by zone") < 0.8:
        garments = kind.random.integers(1, 5)
        paints = kind.random.integers(garments, size=model.zones.max() + 1)[model.zones] % count
    if mesh.colours is not None and kind.has("own zones", 0.6, 0):
        paints = np.unique(np.round(mesh.colours * 6) @ (49, 7, 1), return_inverse=True)[1]
        palette = [kind.colour("", 1) for _ in range(paints.max() + 1)]
    elif kind.has("zones", 0.6):
        zones = _zones(kind, model, "zones", kind.random.integers(3, 12))
        covered = kind.random.random(zones.max() + 1) < kind.between("covered", 0.2, 1)
        spared = [kind.has(f"spared {i}", 0.3) for i in range(count)]
        paints = np.where(
            covered[zones] & ~np.take(spared, model.labels), count + zones % 5, paints
        )
        palette += [kind.colour("", 1) for _ in range(5)]
    paints %= 16
    colours = np.array(palette)[paints]
    if with_texture:
        return textured(kind, model, colours)
    materials = paints if kind.has("materials", 0.5) else None
    return replace(model, mesh=Mesh(mesh.vertices, mesh.triangles, None, colours, materials))


def _normalised(mesh: Mesh) -> np.ndarray:
    low, high = mesh.vertices.min(axis=0), mesh.vertices.max(axis=0)
    return (mesh.vertices - (low + high) / 2) / (max(high - low) / 2)


def _zones(kind: Kind, model: Labelled, name: str, count: int) -> np.ndarray:
    """(T,) regions that know nothing of the parts: like clothes, or else by loose piece."""
    triangles = model.mesh.triangles
    pieces = components(triangles[:, [0, 1, 1, 2]].reshape(-1, 2), triangles.max() + 1)
    pieces = pieces[triangles[:, 0]]
    if len(np.unique(pieces)) > 8 and kind.has(f"{name} by piece", 0.7):
        # Pieces of one area, such as two wheels, stay alike.
        areas = np.bincount(pieces, model.mesh.triangle_areas()) + 1e-12
        return (np.round(np.log(areas) * 20).astype(int) % count)[pieces]
    centres = _normalised(model.mesh)[triangles].mean(axis=1)
    centres[:, 0] = np.abs(centres[:, 0])
    centres *= (1, kind.between(f"{name} level", 0.1, 1), 1)
    areas = model.mesh.triangle_areas()
    sites = centres[kind.random.choice(len(centres), count, p=areas / areas.sum())]
    return squared_distances(centres, sites).argmin(axis=1)
