"""Generated inputs of any size: watertight bottles, bare or with a printed label."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

DISTINCT = 200  # past this many, a library repeats its bottles under new names
_HEIGHTS = {"body": 0.3, "label": 0.35, "neck": 0.77, "cap": 0.93}  # shares of the outline's length


@dataclass(frozen=True)
class Inputs:
    models: Path
    seeds: Path | None
    background: bool | None  # None: the default

    @property
    def arguments(self) -> list[str]:
        seeds = ["--seeds", str(self.seeds)] * bool(self.seeds)
        rest = {True: ["--keep-background"], False: ["--no-background"], None: []}[self.background]
        return [str(self.models), *seeds, *rest]


def bottles(work: Path, count: int, faces: int, texture: int = 0) -> Inputs:
    """Written once below `work`. Each has seeds; those with a texture leave a background."""
    folder = work / f"{count}x{faces}x{texture}"
    inputs = Inputs(folder / "models", folder / "seeds.json", bool(texture))
    if (folder / "seeds.json").exists():
        return inputs
    inputs.models.mkdir(parents=True, exist_ok=True)
    paths = [inputs.models / f"bottle{index:04}.obj" for index in range(count)]
    around = round((faces / 2) ** 0.5)
    for index, path in enumerate(paths):
        path.unlink(missing_ok=True)
        if index < DISTINCT:
            _write_bottle(path, around, texture, np.random.default_rng(index))
        else:
            os.link(paths[index % DISTINCT], path)
    parts = ("cap", "label") if texture else ("body", "neck", "cap")
    seeds = [{"part": part, "face": 2 * around * int(_HEIGHTS[part] * around)} for part in parts]
    (folder / "seeds.json").write_text(json.dumps({path.stem: seeds for path in paths}))
    return inputs


def _write_bottle(path: Path, around: int, texture: int, rng: np.random.Generator) -> None:
    """A surface of revolution of `around` rings of `around` vertices, closed by two fans."""
    radii = np.array([0.02, 1, 1, 0.3, 0.3, 0.42, 0.42, 0.02]) * rng.uniform(0.85, 1.15, 8)
    heights = np.array([0, 0, 2.6, 3.3, 3.8, 3.8, 4.3, 4.3]) * rng.uniform(0.8, 1.3)
    corners, along = (0, 0.12, 0.58, 0.72, 0.82, 0.85, 0.95, 1), np.linspace(0, 1, around)
    turn = np.linspace(0, 2 * np.pi, around, endpoint=False)
    radius = np.interp(along, corners, radii)[:, None] * (
        1 + 0.03 * np.cos(rng.integers(3, 8) * turn)
    )
    x, z = radius * np.cos(turn), radius * np.sin(turn) * rng.uniform(0.6, 1)
    rings = np.stack([x, np.interp(along, corners, heights)[:, None] + 0 * x, z], axis=2)
    vertices = np.vstack([rings.reshape(-1, 3), [[0, 0, 0], [0, heights[-1], 0]]])
    vertices += rng.normal(0, 0.05 / around, vertices.shape)  # as a scanner's noise

    grid = np.arange(around**2).reshape(around, around)
    triangles = _triangles(np.c_[grid, grid[:, 0]], around**2) + 1
    with path.open("w") as file:
        if texture:
            file.write(f"mtllib {path.stem}.mtl\nusemtl print\n")
        np.savetxt(file, vertices, "v %.6f %.6f %.6f")
        if not texture:
            np.savetxt(file, triangles, "f %d %d %d")
            return
        v, u = np.meshgrid(0.02 + 0.96 * along, np.linspace(0, 1, around + 1), indexing="ij")
        np.savetxt(
            file, np.vstack([np.c_[u.ravel(), v.ravel()], [[0.5, 0], [0.5, 1]]]), "vt %.6f %.6f"
        )
        corner_uvs = _triangles(np.arange(u.size).reshape(u.shape), u.size) + 1
        np.savetxt(file, np.dstack([triangles, corner_uvs]).reshape(-1, 6), "f %d/%d %d/%d %d/%d")
    path.with_suffix(".mtl").write_text(f"newmtl print\nmap_Kd {path.stem}.jpg\n")
    _print(rng).resize((texture, texture), Image.Resampling.BILINEAR).save(path.with_suffix(".jpg"))


def _triangles(grid: np.ndarray, pole: int) -> np.ndarray:
    """Of a grid whose last column closes the first, ring by ring; then the fans to the poles."""
    a, b, c, d = grid[:-1, :-1], grid[1:, :-1], grid[1:, 1:], grid[:-1, 1:]
    ends = np.full(grid.shape[1] - 1, pole)
    sides = np.stack([a, b, c, a, c, d], axis=2).reshape(-1, 3)
    return np.vstack([sides, np.c_[a[0], d[0], ends], np.c_[c[-1], b[-1], ends + 1]])


def _print(rng: np.random.Generator) -> Image.Image:
    """Plastic, a cap of another colour, and a label of many."""
    pixels = np.tile(rng.uniform(150, 240, 3), (256, 256, 1))
    pixels[: int(256 * 0.18)] = rng.uniform(0, 160, 3)
    inks = rng.uniform(0, 255, (4, 3))
    pixels[128:200] = (
        inks[rng.choice(4, (18, 32), p=(0.7, 0.1, 0.1, 0.1))].repeat(4, 0).repeat(8, 1)
    )
    return Image.fromarray((pixels + rng.normal(0, 3, pixels.shape)).clip(0, 255).astype(np.uint8))
