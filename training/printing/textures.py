"""A texture for any shape: its paints with a grain, and decals that may be a part of their own."""

from functools import partial

import numpy as np
from PIL import Image

from coseg_addon.engine import Mesh, Texture
from coseg_addon.engine.arrays import tangents, unit
from coseg_addon.engine.geometry.raster import rasterise
from coseg_addon.scene.colour.atlas import Charts

from ..generated.kind import Kind
from ..models import Labelled
from . import motifs
from .sheets import Design
from .skin import Skin, noise

_TEXELS = 220_000
_GRAIN = 256  # pixels along a tile
_DECAL_PART = 15


def textured(kind: Kind, model: Labelled, colours: np.ndarray) -> Labelled:
    """`colours` (T, 3) are the triangles' paints, from 0 to 1."""
    random, mesh = kind.random, model.mesh
    texture, nearest = _blank_texture(mesh)
    skin = Skin(mesh, texture, texture.colour, model.labels[texture.triangle])
    density = 450 / np.sqrt(mesh.triangle_areas().sum())
    skin.points[..., 0] -= (mesh.vertices[:, 0].min() + mesh.vertices[:, 0].max()) / 2
    skin.points[..., 0] = np.abs(skin.points[..., 0])  # artists paint one half
    skin.colour[:] = (colours[texture.triangle] * _grain(kind, skin, density) * 255).clip(0, 255)

    named = kind.usual("decal named") < 0.15
    for number in range(random.poisson(kind.size("decals", 0.3, 10)) + named):
        own = named and not number
        if len(hit := _decal(kind, skin, density, own)) and own:
            skin.parts.ravel()[hit] = _DECAL_PART
    for image in (skin.colour, skin.parts):
        image[:] = image[nearest]
    worn = skin.worn(random, kind.between("wear", 0, 0.6))
    return Labelled(worn.mesh, model.labels, texels=worn.texels)


def _blank_texture(mesh: Mesh) -> tuple[Texture, tuple[np.ndarray, ...]]:
    """And for each texel, the nearest one that is on a chart."""
    from scipy.ndimage import distance_transform_edt

    atlas = Charts(mesh).pack(_TEXELS)
    triangles, weights = rasterise(atlas.uv, atlas.width, atlas.height)
    nearest = distance_transform_edt(triangles < 0, return_distances=False, return_indices=True)
    colour = np.zeros((*triangles.shape, 3), np.uint8)
    return Texture(colour, triangles, weights.astype(np.float16), atlas.uv), tuple(nearest)


def _grain(kind: Kind, skin: Skin, density: float) -> np.ndarray:
    """(H, W, 1) stains, fur, cloth or stripes, of another strength on each part."""
    random, size = kind.random, (_GRAIN, _GRAIN)
    tile = sum(noise(random, size, cells) * random.random() for cells in (5, 20, 90))
    if kind.has("patterned", 0.3):
        tile = (
            tile + np.sign(np.sin(np.arange(_GRAIN) * kind.size("stripes", 0.15, 1.5) + tile)) * 1.5
        )
    flat = skin.points @ (unit(np.array([(1, 1.0, 0), (0.3, 0, 1)])).T * density).astype(np.float32)
    strengths = kind.size("stains", 0.005, 0.12) * np.exp(random.normal(size=128) * 0.7)
    x, y = np.moveaxis(flat.astype(int) % _GRAIN, 2, 0)
    return (1 + np.asarray(tile)[x, y] * strengths[skin.parts])[..., None]


def _decal(kind: Kind, skin: Skin, density: float, named: bool) -> np.ndarray:
    """Project one motif onto a random spot. A named one is much the same on every shape."""
    own = (
        np.random.default_rng(kind.among("decal", 2**31))
        if named and kind.has("same", 0.6, 0)
        else kind.random
    )
    wide = round(
        450 * (kind.size("decal size", 0.1, 0.25) if named else np.exp(own.uniform(-3.5, -1.6)))
    )
    size, ground = (wide, max(round(wide * own.uniform(0.3, 1)), 8)), motifs.any_colour(own)
    style = kind.among("decal style", 3) if named else own.integers(7)
    if style == 0:
        sheet = Design(own, 450, ground).front(size)
        image, kinds = sheet.image, sheet.kinds
    else:
        plain = Image.new("RGBA", size, ground)
        plain.putalpha(motifs.outline(own, size))
        motif = (
            motifs.Motif(motifs.BLANK, plain, plain.getchannel("A"))
            if style > 3
            else (motifs.logo, motifs.badge, partial(motifs.headline, line=14))[style - 1](
                own, size, ground
            )
        )
        image = motif.image
        kinds = motif.extent.point(lambda level: motif.kind if level > 127 else 255)
    on_chart = skin.texture.triangle >= 0
    spot = np.unravel_index(kind.random.choice(np.flatnonzero(on_chart)), on_chart.shape)
    normal = skin.normals[spot]
    frame = np.array([*(axis[0] for axis in tangents(normal[None])), normal])
    x, y, depth = np.moveaxis(
        (skin.points - skin.points[spot]) @ (frame.T * np.float32(density)), 2, 0
    )
    allowed = on_chart & (np.abs(depth) < wide / 3) & (skin.parts == skin.parts[spot])
    hit = skin.stamp(image, kinds, x, y, allowed)
    skin.on_label.ravel()[hit] = 1 if style == 0 else -1
    return hit
