"""A shape as plain arrays: what the engine takes in."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...errors import CosegError
from ..arrays import blend, in_blocks, norm

MAX_TRIANGLES = 10_000_000


@dataclass(frozen=True, eq=False)
class Texture:
    """Base colour baked into an atlas in which no two triangles overlap. Row 0 is v = 0."""

    colour: np.ndarray  # (H, W, 3) uint8 sRGB, continued past the charts' borders
    triangle: np.ndarray  # (H, W) int32: the triangle under each texel, or -1
    barycentric: np.ndarray  # (H, W, 2) float16: weights of that triangle's corners 1 and 2
    uv: np.ndarray  # (T, 3, 2) float32: every triangle's corners in the atlas, 0 to 1

    def pixels_at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        """Flat texel index under each of n surface points, given as (n,) and (n, 3)."""
        height, width, _ = self.colour.shape
        u, v = blend(barycentric, self.uv.take(triangles, axis=0)).T
        rows = np.clip((v * height).astype(np.intp), 0, height - 1)
        return rows * width + np.clip((u * width).astype(np.intp), 0, width - 1)


@dataclass(frozen=True, eq=False)
class Mesh:
    """Triangles in any state: split, duplicated, degenerate or wound at random."""

    vertices: np.ndarray  # (V, 3) float
    triangles: np.ndarray  # (T, 3) int
    faces: np.ndarray | None = None  # (T,) the polygon each triangle is from; None: its own
    colours: np.ndarray | None = None  # (T, 3) float sRGB, for shapes that need no texture
    materials: np.ndarray | None = None  # (T,) int, any numbering
    texture: Texture | None = None

    def __post_init__(self) -> None:
        count = len(self.triangles)
        if not count:
            raise CosegError("it has no faces. Give it faces or leave it out.")
        if self.vertices.shape[1:] != (3,) or self.triangles.shape[1:] != (3,):
            raise CosegError("vertices and triangles must be arrays with three columns.")
        if count > MAX_TRIANGLES:
            raise CosegError(
                f"it has {count:,} triangles and the limit is {MAX_TRIANGLES:,}. Decimate it."
            )
        if self.triangles.min() < 0 or self.triangles.max() >= len(self.vertices):
            raise CosegError("a face uses a vertex that does not exist. Export the model again.")
        finite = np.isfinite(self.vertices)
        if not (finite.all() or finite.all(axis=1)[self.triangles].all()):
            raise CosegError("some coordinates are NaN or infinite. Delete those vertices.")
        for name in ("faces", "colours", "materials"):
            values = getattr(self, name)
            if values is not None and len(values) != count:
                raise CosegError(f"{name} has {len(values)} rows for {count} triangles.")

    @cached_property
    def face_of_triangle(self) -> np.ndarray:
        return np.arange(len(self.triangles)) if self.faces is None else self.faces

    @cached_property
    def face_count(self) -> int:
        return int(self.face_of_triangle.max()) + 1

    def triangle_areas(self) -> np.ndarray:
        def areas(triangles: np.ndarray) -> tuple[np.ndarray]:
            a, b, c = self.vertices.take(triangles.T, axis=0).astype(float, copy=False)
            return (norm(np.cross(b - a, c - a)) / 2,)

        return in_blocks(areas, self.triangles)[0]

    def face_areas(self) -> np.ndarray:
        return np.bincount(self.face_of_triangle, self.triangle_areas())

    def points_at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray:
        return blend(barycentric, self.vertices[self.triangles[triangles]])

    def colours_at(self, triangles: np.ndarray, barycentric: np.ndarray) -> np.ndarray | None:
        """sRGB (n, 3) at surface points, or None if the shape has no colour."""
        if self.texture is not None:
            pixels = self.texture.pixels_at(triangles, barycentric)
            return self.texture.colour.reshape(-1, 3).take(pixels, axis=0) / np.float32(255)
        return None if self.colours is None else self.colours[triangles]
