"""Small generated models whose parts are known: a stem under a cap."""

import json

import numpy as np

PARTS = ["stem", "cap"]
AROUND = 12
_PROFILE = [
    *[(0.01, 0.0), *((0.2, height) for height in np.linspace(0, 1, 7))],
    *[(0.5, 1.0), (0.8, 1.0), (0.75, 1.2), (0.55, 1.4), (0.3, 1.5), (0.01, 1.55)],
]
TRUTH = np.repeat([0] * 7 + [1] * 6, AROUND)
STEM_FACE, CAP_FACE = 3 * AROUND, 9 * AROUND
SEEDS = [{"part": "stem", "face": STEM_FACE}, {"part": "cap", "face": CAP_FACE}]


def mushroom(variant=0):
    """Vertices with Y up, and quads."""
    radius, height = np.array(_PROFILE).T[:, :, None]
    turn = np.linspace(0, 2 * np.pi, AROUND, endpoint=False)
    height = height * (1 + 0.1 * variant) + 0 * turn
    vertices = np.stack([radius * np.cos(turn), height, radius * np.sin(turn)], axis=2)
    here = np.arange(len(_PROFILE) * AROUND).reshape(-1, AROUND)
    beside = np.roll(here, -1, axis=1)
    quads = np.stack([here[:-1], here[1:], beside[1:], beside[:-1]], axis=2)
    return vertices.reshape(-1, 3), quads.reshape(-1, 4)


def write_obj(path, variant=0, header=""):
    vertices, quads = mushroom(variant)
    lines = [f"v {x:.5f} {y:.5f} {z:.5f}" for x, y, z in vertices]
    lines += ["f {} {} {} {}".format(*quad) for quad in quads + 1]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(header + "\n".join(lines) + "\n")


def write_example(model, labels=TRUTH):
    np.savetxt(model.with_suffix(".seg"), labels, fmt="%d")
    (model.parent / "parts.txt").write_text("\n".join(PARTS))


def write_seeds(path, seeds):
    path.write_text(json.dumps(seeds))
    return path


def agreement(seg, parts_file=None):
    """The share of faces in a result that have their true part."""
    names = (parts_file or seg.parent / "parts.txt").read_text("utf-8").splitlines()
    return np.mean(np.array(names)[np.loadtxt(seg, int)] == np.array(PARTS)[TRUTH])


def report(folder):
    shapes = json.loads((folder / "report.json").read_text())["shapes"]
    return {shape["name"]: shape for shape in shapes}
