"""CPU time of importing, reading and writing generated models in Blender.

python benchmarks/scene_speed.py usual | many | huge
"""

import argparse
import multiprocessing
import resource
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image

from coseg_addon.parts import part_colours
from coseg_addon.scene.annotation import read_annotation
from coseg_addon.scene.fingerprint import fingerprint
from coseg_addon.scene.importers import clear_scene, import_model, imported
from coseg_addon.scene.read import read_shape
from coseg_addon.scene.results import write_result
from coseg_addon.scene.seeds import add_seed, seed_markers


def write_torus(path: Path, side: int, texture: int = 0, tiling: float = 0.8) -> None:
    """A rough torus of 2 side² triangles; its UVs are unsound if `tiling` is above 1."""
    rng = np.random.default_rng(0)
    u, v = np.mgrid[: side + 1, : side + 1].reshape(2, -1) / side
    tube = 1 + rng.normal(0, 0.5 / side, len(u))
    ring, turn = 3 + tube * np.cos(2 * np.pi * v), 2 * np.pi * u
    vertices = np.c_[ring * np.cos(turn), ring * np.sin(turn), tube * np.sin(2 * np.pi * v)]
    first = (np.arange(side)[:, None] * (side + 1) + np.arange(side)).reshape(-1, 1) + 1
    faces = (first + np.array([0, side + 1, 1, 1, side + 1, side + 2])).reshape(-1, 3)
    with path.open("w") as file:
        np.savetxt(file, vertices, "v %.6f %.6f %.6f")
        if not texture:
            np.savetxt(file, faces, "f %d %d %d")
            return
        noise = Image.fromarray(rng.integers(0, 256, (128, 128, 3), np.uint8))
        noise.resize((texture, texture)).save(path.with_suffix(".jpg"))
        path.with_suffix(".mtl").write_text(f"newmtl skin\nmap_Kd {path.stem}.jpg\n")
        file.write(f"mtllib {path.stem}.mtl\nusemtl skin\n")
        np.savetxt(file, np.c_[u, v] * tiling + 0.1, "vt %.6f %.6f")
        np.savetxt(file, faces.repeat(2, axis=1), "f %d/%d %d/%d %d/%d")


def report(title: str, work: Callable[[], Any], repeats: int = 5) -> None:
    times = []
    for _ in range(repeats):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
    print(f"{title:<52}{np.median(times) * 1000:8.0f} ms{peak:7} MB", flush=True)


def report_file(title: str, path: Path, repeats: int = 5) -> None:
    def read() -> None:
        with imported(path, "torus") as model:
            read_shape(model.shape)

    report(f"import and read {title}", read, repeats)


def usual(path: Path) -> None:
    for title, texture, tiling in (("tiled UVs", 1024, 3), ("1024 px", 1024, 0.8), ("plain", 0, 0)):
        write_torus(path, 100, texture, tiling)
        report_file(f"20k faces, {title}", path)
    shape, parts = import_model(path, "torus").shape, "abcdef"
    labels = np.arange(20_000) % len(parts)
    report("add a seed", lambda: add_seed(shape, "a", [4, 0, 0]))
    report("list its seed markers", lambda: seed_markers(shape))
    report("read its annotation", lambda: read_annotation(shape))
    report("its fingerprint", lambda: fingerprint(shape))
    report(
        "write a result",
        lambda: write_result(shape, labels, labels / 6, parts, part_colours(parts)),
    )


def many(path: Path) -> None:
    write_torus(path, 100)
    for done in range(0, 2000, 500):
        report_file(f"20k faces, plain, files {done + 1} to {done + 500}", path, 500)


def huge(path: Path) -> None:
    writer = multiprocessing.Process(target=write_torus, args=(path, 1000, 4096))
    writer.start()  # in another process, so that the peak memory is the reader's alone
    writer.join()
    report_file("2M faces, 4096 px", path, 1)


def main() -> None:
    cases = {case.__name__: case for case in (usual, many, huge)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=cases)
    case = cases[parser.parse_args().case]
    clear_scene()
    with tempfile.TemporaryDirectory() as folder:
        case(Path(folder, "torus.obj"))


if __name__ == "__main__":
    main()
