"""Ray casting, by Embree."""

import numpy as np
from embreex.mesh_construction import TriangleMesh
from embreex.rtcore_scene import EmbreeScene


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
