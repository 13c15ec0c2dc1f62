import numpy as np
import pytest

from coseg_addon.engine.arrays import graph, in_blocks, laplacian
from coseg_addon.engine.blas import solve_definite, times
from coseg_addon.engine.geometry.distances import all_heats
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


def test_a_definite_system_is_solved_and_another_refused():
    random = np.random.default_rng(0)
    roots, targets = random.normal(size=(30, 60)), random.normal(size=(30, 4))
    found = solve_definite(roots @ roots.T, targets)
    np.testing.assert_allclose(roots @ roots.T @ found, targets, atol=1e-4)
    with pytest.raises(np.linalg.LinAlgError):
        solve_definite(-roots @ roots.T, targets)


@pytest.mark.parametrize("count", [0, 3, 8, 21])
def test_work_in_blocks_equals_work_on_the_whole(count):
    def work(rows, numbers):
        return rows * numbers[:, None], numbers > 0.5

    random = np.random.default_rng(count)
    arrays = random.random((count, 3)), random.random(count)
    for found, whole in zip(in_blocks(work, *arrays, size=4), work(*arrays), strict=True):
        assert found.dtype == whole.dtype and np.array_equal(found, whole)


@pytest.mark.parametrize("count", [1, 5, 40, 300])
def test_all_heats_are_the_inverse(count):
    random = np.random.default_rng(count)
    starts = random.integers(count, size=3 * count)
    links = random.permutation(count)[np.c_[starts, (starts + starts % 9 + 1) % count]]
    links = links[links[:, 0] != links[:, 1]]
    system = laplacian(links, random.random(len(links)), random.random(count) + 0.01).tocsr()
    np.testing.assert_allclose(all_heats(system), np.linalg.inv(system.toarray()), atol=1e-5)
