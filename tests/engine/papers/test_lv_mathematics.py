"""Each numerical piece of lv2012 against a slow, obvious reference."""

import itertools

import numpy as np
import pytest

from coseg_addon.engine.arrays import softmax
from coseg_addon.engine.papers.lv2012 import objective
from coseg_addon.engine.papers.lv2012.beliefs import Propagation
from coseg_addon.engine.papers.lv2012.boosting import boost, pairwise_step
from coseg_addon.engine.papers.lv2012.method import area_ranks
from coseg_addon.engine.papers.lv2012.objective import Objective, entropy_terms, likelihood_terms
from coseg_addon.engine.papers.lv2012.stumps import best_stumps


def beliefs_of(scores):
    return softmax(scores.T).T


def differences(function, scores, step=1e-4):
    """The first and the negated second central difference in every score."""
    first, second = np.zeros((2, *scores.shape))
    for index in np.ndindex(scores.shape):
        nudge = np.zeros_like(scores)
        nudge[index] = step
        low, middle, high = (function(beliefs_of(scores + sign * nudge)) for sign in (-1, 0, 1))
        first[index], second[index] = (high - low) / (2 * step), (2 * middle - low - high) / step**2
    return first, second


@pytest.mark.parametrize("labels", [2, 3, 8])
def test_entropy_terms_match_finite_differences(labels):
    scores = 2 * np.random.default_rng(labels).normal(size=(labels, 12))
    expected = differences(lambda p: (p * np.log(p)).sum(), scores)
    np.testing.assert_allclose(entropy_terms(beliefs_of(scores)), expected, atol=1e-5)


def test_likelihood_terms_match_finite_differences():
    random = np.random.default_rng(0)
    scores, targets = random.normal(size=(4, 10)), random.dirichlet(np.ones(4), 10).T
    expected = differences(lambda p: (targets * np.log(p)).sum(), scores)
    np.testing.assert_allclose(likelihood_terms(beliefs_of(scores), targets), expected, atol=1e-5)


def test_the_proportion_gradient_matches_finite_differences():
    random = np.random.default_rng(0)
    owners, areas = np.repeat([0, 1, 2], 5), random.dirichlet(np.ones(5), 3).ravel()
    targets = np.eye(3)[[0, 0, 0, 1, 2, 0, 0, 0, 0, 1] + [0] * 5] * (owners < 2)[:, None]
    per_shape = areas * (owners == np.arange(3)[:, None])
    low, high = np.sort((per_shape @ targets)[:2], axis=0)

    def closeness(beliefs):
        shares = per_shape @ beliefs.T
        found, wanted = (s + objective.SHARE_FLOOR for s in (shares, np.clip(shares, low, high)))
        return -(found * np.log(found / wanted) - found + wanted).sum()

    scores = random.normal(size=(3, 15))
    gradient = areas * Objective(targets, areas, owners).proportion_gradient(beliefs_of(scores))
    assert np.abs(gradient).max() > 0.01
    np.testing.assert_allclose(gradient, differences(closeness, scores)[0], atol=1e-7)


def test_steps_on_unlabelled_nodes_are_bounded_and_never_reversed():
    beliefs = beliefs_of(3 * np.random.default_rng(0).normal(size=(5, 2000)))
    unlabelled = Objective(np.zeros((2000, 5)), np.full(2000, 1 / 2000), np.zeros(2000, int))
    gradient, weight = unlabelled.newton_terms(beliefs, unlabelled=True)
    assert entropy_terms(beliefs)[1].min() < 0 < weight.min()
    assert np.abs(gradient / weight).max() < 4
    assert not unlabelled.newton_terms(beliefs, unlabelled=False)[0].any()


@pytest.mark.parametrize("seed", range(4))
def test_beliefs_on_a_tree_are_the_exact_marginals(seed):
    random, nodes, labels = np.random.default_rng(seed), 7, 3
    edges = np.array([random.permutation([n, random.integers(n)]) for n in range(1, nodes)])
    couplings = random.choice([0.3, 0.6, 1.0], len(edges))
    scores, table = random.normal(size=(labels, nodes)), random.normal(size=(labels, labels))
    table += table.T

    states = np.array(list(itertools.product(range(labels), repeat=nodes)))
    pairwise = table[states[:, edges[:, 0]], states[:, edges[:, 1]]] @ couplings
    chances = softmax(scores[states, np.arange(nodes)].sum(axis=1) + pairwise)
    exact = [chances @ (states == label) for label in range(labels)]

    propagation = Propagation(nodes, edges, couplings, labels)
    propagation.sweep(scores, table, 60)
    np.testing.assert_allclose(propagation.beliefs(scores), exact, atol=1e-5)


def test_each_label_gets_the_stump_that_brute_force_finds():
    random = np.random.default_rng(0)
    features, gradient = random.normal(size=(200, 4)), random.normal(size=(3, 200))
    weight = random.uniform(0.5, 1, (3, 200))
    columns, thresholds = random.integers(4, size=30), np.r_[99, random.normal(size=29)]
    found = best_stumps(features, columns, thresholds, gradient, weight).scores(features)
    for g, h, change in zip(gradient, weight, found, strict=True):
        fits = [
            (np.bincount(side, g) / np.bincount(side, h))[side]
            for side in (features[:, columns] > thresholds).T.astype(int)
        ]
        best = min(fits, key=lambda fit: h @ (fit - g / h) ** 2)
        np.testing.assert_allclose(change, best, rtol=0.02)


def chain(nodes, labels):
    edges = np.c_[np.arange(nodes - 1), np.arange(1, nodes)]
    return Propagation(nodes, edges, np.ones(nodes - 1), labels)


@pytest.mark.parametrize(("run", "sign"), [(20, 1), (1, -1)])
def test_the_pairwise_step_follows_what_neighbours_do(run, sign):
    targets = np.eye(2)[np.arange(200) // run % 2].T
    beliefs = beliefs_of(0.5 * targets)
    step, gain = pairwise_step(chain(200, 2), beliefs, *likelihood_terms(beliefs, targets))
    assert gain > 0
    assert step[0, 1] == pytest.approx(step[1, 0])
    assert np.sign(step[0, 0] - step[0, 1]) == sign


def test_boosting_learns_a_table_that_repairs_noisy_features():
    random, truth = np.random.default_rng(0), np.arange(1500) // 50 % 3
    seen, unseen = (np.eye(3)[truth] + 0.7 * random.normal(size=(2, 1500, 3))).astype(np.float32)
    labelled = Objective(np.eye(3)[truth], np.full(1500, 1 / 1500), np.zeros(1500, int))
    field = boost(seen, labelled, chain(1500, 3), lambda share: None)
    scores, propagation = field.stumps.scores(unseen), chain(1500, 3)
    propagation.sweep(scores, field.table, 30)
    assert np.mean(scores.argmax(axis=0) == truth) < 0.8
    assert np.mean(propagation.beliefs(scores).argmax(axis=0) == truth) > 0.93


def test_unlabelled_nodes_move_the_border_into_the_gap_between_clusters():
    """The two labelled nodes alone put it inside the wide cluster."""
    cluster = np.r_[np.linspace(0, 2, 100), np.linspace(3, 3.8, 100)]
    features = np.r_[0.4, 3.6, cluster].astype(np.float32)[:, None]
    truth, no_edges = cluster > 2.5, (np.zeros((0, 2), int), np.zeros(0))

    def accuracy(count):
        targets, areas = np.eye(count, 2), np.r_[0.5, 0.5, np.full(200, 1 / 200)][:count]
        goal = Objective(targets, areas, np.minimum(np.arange(count) // 2, 1))
        field = boost(features[:count], goal, Propagation(count, *no_edges, 2), lambda share: None)
        return np.mean(field.stumps.scores(features[2:]).argmax(axis=0) == truth)

    assert accuracy(2) < 0.95 < accuracy(202)


def test_ranks_are_by_area_and_ties_share_one():
    ranks = area_ranks(np.array([[5.0], [1], [5], [9]]), np.array([0.1, 0.4, 0.3, 0.2]))
    np.testing.assert_allclose(ranks[:, 0], [0.6, 0.2, 0.6, 0.9])
