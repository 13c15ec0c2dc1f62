import numpy as np
import pytest

from coseg_addon.engine.arrays import graph
from coseg_addon.engine.blas import times
from coseg_addon.engine.geometry.patches import _grow, _grow_more


@pytest.mark.parametrize("seed", range(12))
def test_the_product_is_numpys_however_the_matrices_lie_in_memory(seed):
    random = np.random.default_rng(seed)
    rows, inner, columns = random.integers(0, 6, 3)

    def matrix(*shape):
        wide = random.normal(size=(shape[0], 2 * shape[1])).astype(random.choice(["f4", "f8"]))
        return random.choice([np.ascontiguousarray, np.asfortranarray, np.asarray])(wide[:, ::2])

    left, right = matrix(rows, inner), matrix(inner, columns)
    assert times(left, right).dtype == (left @ right).dtype
    np.testing.assert_allclose(times(left, right), left @ right, atol=1e-5)


@pytest.mark.parametrize("seed", range(5))
def test_growing_from_more_starts_equals_growing_from_all(seed):
    random, count = np.random.default_rng(seed), 300
    links = random.integers(count, size=(330, 2))  # few enough to leave some nodes out of reach
    costs = graph(links, random.uniform(0.1, 1, len(links)), count)
    first, more = np.split(random.choice(count, 30, replace=False), [10])
    distances, origin = _grow(costs, first)
    _grow_more(costs, more, distances, origin)
    true_distances, true_origin = _grow(costs, np.r_[first, more])
    assert np.array_equal(origin, true_origin)
    assert distances == pytest.approx(true_distances, abs=1e-6)
