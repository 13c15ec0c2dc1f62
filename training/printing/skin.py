"""The texels of a generated shape, while they are printed on and then worn."""

from dataclasses import replace

import numpy as np
from PIL import Image, ImageFilter

from coseg_addon.engine import Mesh, Texture
from coseg_addon.engine.arrays import unit

from ..models import Labelled
from .motifs import BLANK, LOGO, OTHER_LOGO, Random


class Skin:
    """Every array is an image of the mesh's atlas."""

    def __init__(self, mesh: Mesh, texture: Texture, colour: np.ndarray, parts: np.ndarray) -> None:
        self.mesh, self.texture = mesh, texture
        a, b, c = mesh.vertices[mesh.triangles.T].astype(np.float32)
        frames = np.stack([a, b - a, c - a, unit(np.cross(b - a, c - a))])[:, texture.triangle]
        weights = texture.barycentric.astype(np.float32)
        self.points = frames[0] + frames[1] * weights[..., :1] + frames[2] * weights[..., 1:]
        self.normals = frames[3]
        self.colour, self.parts = colour, parts.astype(np.int8)
        self.kinds = np.full(parts.shape, BLANK, np.int8)
        self.on_label = np.zeros(parts.shape, np.int8)  # -1 where that has no answer

    def stamp(
        self,
        image: Image.Image,
        kinds: Image.Image,
        x: np.ndarray,
        y: np.ndarray,
        allowed: np.ndarray,
    ) -> np.ndarray:
        """Print an RGBA image; x and y are each texel's pixel from its middle. Gives those hit.

        Where `kinds` is 255, the texel does not count as hit.
        """
        hit = np.flatnonzero(
            allowed & (np.abs(x) < image.width / 2 - 1) & (np.abs(y) < image.height / 2 - 1)
        )
        at = (image.height / 2 + y.ravel()[hit]).astype(int) * image.width
        at += (image.width / 2 + x.ravel()[hit]).astype(int)
        rgba, kind = np.array(image.convert("RGBA")).reshape(-1, 4)[at], np.array(kinds).ravel()[at]
        inked = rgba[:, 3] > 110
        self.colour.reshape(-1, 3)[hit[inked]] = rgba[inked, :3]
        hit = hit[kind < 255]
        self.kinds.ravel()[hit] = kind[kind < 255]
        return hit

    def worn(self, random: Random, wear: float) -> Labelled:
        """As a scanner sees it: blurred, dull, stained, and with the light baked in."""
        image = Image.fromarray(self.colour)
        image = image.filter(ImageFilter.GaussianBlur(0.3 + wear * random.uniform(0, 0.9)))
        smear = image.filter(ImageFilter.BoxBlur(random.uniform(1, 3)))
        blotches = noise(random, self.parts.shape, 7) * 150 - 250 * (1.3 - wear)
        image.paste(smear, mask=Image.fromarray(blotches.clip(0, 255).astype(np.uint8)))
        facing = self.normals @ unit(random.normal(size=3) + np.array([0, 0, 1])).astype(np.float32)
        light = facing * random.uniform(0, 0.22) + noise(random, facing.shape, 6) * random.uniform(
            0, 0.08
        )
        light += noise(random, facing.shape, 50) * random.uniform(0, 0.025) - random.uniform(0, 0.3)
        glare = np.maximum(facing, 0) ** 16 * random.choice([0, 0, 50]) + random.uniform(0, 30)
        cast = (1 + wear * 0.04 * random.normal(size=3)).astype(np.float32)
        colour = np.array(image) * cast * (1 + wear * light)[..., None] + wear * glare[..., None]
        colour += noise(random, facing.shape, len(facing) // 2)[..., None] * (
            wear * random.uniform(0, 4)
        )
        texture = replace(self.texture, colour=colour.clip(0, 255).astype(np.uint8))
        count = len(self.mesh.triangles)
        middles = texture.pixels_at(np.arange(count), np.full((count, 3), 1 / 3))
        kinds = np.where(self.kinds == OTHER_LOGO, LOGO, self.kinds).astype(np.int8)
        texels = np.stack([self.parts, kinds, self.on_label])
        mesh = Mesh(self.mesh.vertices, self.mesh.triangles, texture=texture)
        return Labelled(mesh, self.parts.ravel()[middles].astype(int), texels=texels)


def noise(random: Random, shape: tuple[int, ...], cells: int) -> np.ndarray:
    """Smooth, with a deviation near 1."""
    coarse = Image.fromarray(random.standard_normal((cells, cells), np.float32))
    return np.array(coarse.resize((shape[1], shape[0]), Image.Resampling.BILINEAR))
