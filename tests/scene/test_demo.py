import json

import numpy as np

from coseg_addon.engine import Seed
from coseg_addon.scene.demo import add_demo, cameras, write_demo
from coseg_addon.scene.demo.cameras import PARTS
from coseg_addon.scene.importers import imported
from reads import read_annotation, read_shape


def test_every_camera_has_every_part_with_a_seed_in_it():
    for camera in cameras(9):
        assert set(camera.labels) == set(range(len(PARTS)))
        assert {part for part, _ in camera.seeds} == set(PARTS) - {"background"}
        for part, point in camera.seeds:
            assert (
                PARTS[camera.labels[Seed.at_points(camera.mesh, part, point).triangles[0]]] == part
            )


def test_the_files_and_the_scene_hold_the_same_camera(tmp_path):
    write_demo(tmp_path, count=1)
    truth = np.array((tmp_path / "truth/parts.txt").read_text().split())
    truth = truth[np.loadtxt(tmp_path / "truth/compact.seg", int)]
    clicks = json.loads((tmp_path / "seeds.json").read_text())["compact"]
    with imported(tmp_path / "models/compact.obj", "compact") as model:
        from_file = read_shape(model.shape).mesh
        seeds = [
            Seed.at_points(from_file, c["part"], model.points_to_world(c["point"])) for c in clicks
        ]
    (shape,) = add_demo(count=1)

    for mesh, own in ((from_file, seeds), (read_shape(shape).mesh, read_annotation(shape).seeds)):
        assert [truth[seed.triangles[0]] for seed in own] == [click["part"] for click in clicks]
        red, _, blue = mesh.colours_at(np.arange(len(truth)), np.full((len(truth), 3), 1 / 3)).T
        assert np.median((red - blue)[truth == "logo"]) > 0.5
        assert np.median((blue - red)[truth == "screen"]) > 0.3
