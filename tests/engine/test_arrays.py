import numpy as np
import pytest

from coseg_addon.engine.arrays import times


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
