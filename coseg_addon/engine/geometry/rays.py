"""Ray casting, by Embree."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene

RAY_OFFSET = 2e-4  # lifts a ray off the triangle that it starts from
_MOST_CROSSINGS = 4


class Rays:
    """Casts rays at one set of triangles, which should lie near the origin."""

    def __init__(self, vertices: np.ndarray, triangles: np.ndarray) -> None:
        self._scene = EmbreeScene()
        TriangleMesh(self._scene, vertices.astype(np.float32), triangles.astype(np.int32))

    def distances(self, origins: np.ndarray, directions: np.ndarray) -> np.ndarray:
        """How far each ray (…, 3) goes; infinity if it escapes."""
        hits = self._cast(origins, directions)
        shape = np.broadcast_shapes(origins.shape, directions.shape)[:-1]
        return np.where(hits["primID"] < 0, np.inf, hits["tfar"]).reshape(shape)

    def distances_within(
        self, origins: np.ndarray, directions: np.ndarray, own: np.ndarray, groups: np.ndarray
    ) -> np.ndarray:
        """How far each ray (n, 3) goes to a triangle of its `own` group (n,), through others.

        `groups` is per triangle. A ray that never meets its group ends at its first hit.
        """
        hits = self._cast(origins, directions)
        distances = np.where(hits["primID"] < 0, np.inf, hits["tfar"])
        going, travelled = np.arange(len(origins)), hits["tfar"]
        for _ in range(_MOST_CROSSINGS):
            foreign = (hits["primID"] >= 0) & (groups[hits["primID"]] != own[going])
            going, travelled = going[foreign], travelled[foreign] + RAY_OFFSET
            if not len(going):
                break
            hits = self._cast(
                origins[going] + travelled[:, None] * directions[going], directions[going]
            )
            travelled = travelled + np.where(hits["primID"] < 0, 0, hits["tfar"])
            home = (hits["primID"] >= 0) & (groups[hits["primID"]] == own[going])
            distances[going[home]] = travelled[home]
        return distances

    def spots(self, origins: np.ndarray, directions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The triangle (n,) that each ray hits, or -1, and the barycentrics (n, 3) there."""
        hits = self._cast(origins, directions)
        return hits["primID"], np.stack([1 - hits["u"] - hits["v"], hits["u"], hits["v"]], axis=1)

    def _cast(self, origins: np.ndarray, directions: np.ndarray) -> dict[str, np.ndarray]:
        origins, directions = (
            np.array(part, np.float32, order="C").reshape(-1, 3)
            for part in np.broadcast_arrays(origins, directions)
        )
        return self._scene.run(origins, directions, output=1)
