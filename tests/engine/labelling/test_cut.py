"""The graph cut against brute force."""

from itertools import combinations, product

import numpy as np
import pytest

from coseg_addon.engine.labelling.cut import expand


def problem(number, parts, nodes=7):
    random = np.random.default_rng(number)
    links = np.array([pair for pair in combinations(range(nodes), 2) if random.random() < 0.5])
    costs = random.random((nodes, parts))
    costs[random.integers(nodes), random.integers(parts)] = np.inf
    return costs, links, random.random(len(links)) / 2


def energies(labellings, costs, links, weights, clashes):
    unary = costs[np.arange(len(costs)), labellings].sum(axis=-1)
    return unary + clashes[labellings[..., links[:, 0]], labellings[..., links[:, 1]]] @ weights


@pytest.mark.parametrize("number", range(20))
def test_two_labels_reach_the_optimum(number):
    given = (*problem(number, 2), 1 - np.eye(2))
    best = energies(np.array(list(product(range(2), repeat=7))), *given).min()
    assert energies(expand(*given[:3]), *given) == pytest.approx(best)


@pytest.mark.parametrize("number", range(20))
def test_no_expansion_improves_the_result(number):
    positions = np.random.default_rng(number).random(4)
    given = (*problem(number, 4), np.abs(positions[:, None] - positions))
    found = expand(*given[:3], clashes=given[3], sweeps=20)
    moves = np.array(list(product((False, True), repeat=7)))
    best = min(energies(np.where(moves, part, found), *given).min() for part in range(4))
    assert energies(found, *given) == pytest.approx(best)


@pytest.mark.parametrize("number", range(20))
def test_the_energy_never_rises_without_a_metric(number):
    given = (*problem(number, 3), np.array([[0, 1, 1], [1, 0, 50], [1, 50, 0]]))
    found = expand(*given[:3], clashes=given[3])
    assert energies(found, *given) <= energies(given[0].argmin(axis=1), *given) + 1e-9
