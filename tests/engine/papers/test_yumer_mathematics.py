"""Each numerical piece of yumer2014 against an independent reference or a case worked by hand."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import ndimage, sparse

from coseg_addon.engine import UNKNOWN
from coseg_addon.engine.arrays import graph, softmax
from coseg_addon.engine.labelling.marks import SeedMark
from coseg_addon.engine.papers.yumer2014 import joint, mixture
from coseg_addon.engine.papers.yumer2014.descriptors import landmark_distances
from coseg_addon.engine.papers.yumer2014.evidence import owners, trust_regions
from coseg_addon.engine.papers.yumer2014.kmeans import kmeans
from coseg_addon.engine.papers.yumer2014.mixture import Constraints, fit_mixture
from coseg_addon.engine.papers.yumer2014.regions import Regions, cannot_links, first_regions, grow
from coseg_addon.engine.papers.yumer2014.superpixels import slic, texel_distance
from coseg_addon.engine.papers.yumer2014.textons import FILTERS, filter_bank


class Row:
    """Patches in a vertical line, one unit apart."""

    def __init__(self, count):
        places = np.arange(count)
        self.links = np.c_[places[:-1], places[1:]]
        self.geodesics = np.abs(places[:, None] - places).astype(float)
        self.centres = np.c_[0 * places, 0 * places, -places]

    def __len__(self):
        return len(self.centres)


def seeds_at(*places):
    return [SeedMark(part, np.array([node]), np.array([node])) for part, node in places]


def test_without_constraints_the_mixture_is_scikit_learns(monkeypatch):
    from sklearn.mixture import GaussianMixture

    random = np.random.default_rng(0)
    truth = random.choice(3, 600, p=[0.5, 0.3, 0.2])
    points = 2 * np.eye(3, 4)[truth] + random.normal(size=(600, 4)) * (0.5 + 0.3 * truth[:, None])
    start = points[:, :3].argmax(axis=1)
    monkeypatch.setattr(mixture, "TOLERANCE", 1e-12)
    monkeypatch.setattr(mixture, "MOST_ITERATIONS", 500)
    free = Constraints(sparse.csr_matrix((600, 600)))
    ours = fit_mixture(points, np.eye(3)[start], free)
    theirs = GaussianMixture(
        3,
        covariance_type="diag",
        reg_covar=mixture.VARIANCE_FLOOR,
        means_init=2 * np.eye(3, 4),
        tol=1e-12,
        max_iter=500,
        random_state=0,
    ).fit(points)
    np.testing.assert_allclose(ours.weights, theirs.weights_, atol=1e-4)
    np.testing.assert_allclose(ours.means, theirs.means_, atol=1e-4)
    np.testing.assert_allclose(ours.variances, theirs.covariances_, atol=1e-4)
    shares = free.responsibilities(ours.log_joint(points))
    np.testing.assert_allclose(shares, theirs.predict_proba(points), atol=1e-3)


def test_a_cannot_link_parts_twins_that_would_oscillate_if_updated_together():
    log_joint = np.log(np.tile([0.6, 0.4], (3, 1)))
    shares = Constraints(graph(np.array([[0, 1]]), np.array([-3.0]), 3)).responsibilities(log_joint)
    assert shares[0].argmax() != shares[1].argmax()
    assert shares[:2].max(axis=1).min() > 0.95
    np.testing.assert_allclose(shares[2], [0.6, 0.4])


def test_responsibilities_solve_the_mean_field_equation():
    random = np.random.default_rng(0)
    pairs = np.array(list(itertools.combinations(range(12), 2)))[random.random(66) < 0.3]
    weights, log_joint = graph(pairs, -random.random(len(pairs)) / 2, 12), random.random((12, 4))
    shares = Constraints(weights).responsibilities(log_joint)
    np.testing.assert_allclose(shares, softmax(log_joint + 2 * weights @ shares), atol=2e-3)


def test_kmeans_finds_the_clusters_and_no_more_than_there_are_points():
    points = np.repeat([[0.0], [5], [9]], 30, axis=0)
    np.testing.assert_allclose(np.sort(kmeans(points, 8)[:, 0]), [0, 5, 9], atol=1e-9)
    noisy = points + np.random.default_rng(0).normal(0, 0.1, points.shape)
    np.testing.assert_allclose(np.sort(kmeans(noisy, 3)[:, 0]), [0, 5, 9], atol=0.1)


def test_seeds_take_turns_and_stop_at_what_is_unlike_them():
    points = np.array([0, 0, 0, 0, 0, 0, 1, 0.0])[:, None]
    region = grow(Row(8).links, points, [np.array([0]), np.array([5])])
    assert region.tolist() == [0, 0, 0, 1, 1, 1, UNKNOWN, UNKNOWN]


def test_growth_compares_with_the_seed_so_it_does_not_creep():
    region = grow(Row(11).links, np.linspace(0, 1, 11)[:, None], [np.array([0])])
    assert np.flatnonzero(region == 0).tolist() == [0, 1, 2]


def test_confidence_falls_from_each_seed_and_from_the_middle_of_the_background():
    points = np.array([0, 0, 0, 1, 1, 1, 1, 1, 0.0])[:, None]
    regions = first_regions(Row(9), points, seeds_at((0, 0), (1, 8)), background=2)
    assert regions.labels.tolist() == [0, 0, 0, 2, 2, 2, 2, 2, 1]
    np.testing.assert_allclose(regions.confidence, [1, 0.5, 0, 0, 0.5, 1, 0.5, 0, 1], atol=1e-6)


def test_both_seeds_repel_the_node_halfway_between_them():
    confidence = np.linspace(0.1, 0.9, 9)
    weights = cannot_links(Row(9), seeds_at((0, 0), (1, 8)), confidence, background=2).toarray()
    expected = np.zeros((9, 9))
    expected[0, 4], expected[8, 4] = -0.6, -1.4
    np.testing.assert_allclose(weights, expected + expected.T)


def test_without_background_only_seeds_of_different_parts_repel():
    weights = cannot_links(Row(9), seeds_at((0, 0), (1, 4), (0, 8)), np.ones(9), background=None)
    assert np.transpose(weights.nonzero()).tolist() == [[0, 4], [4, 0], [4, 8], [8, 4]]
    assert weights.data.max() < 0


def test_landmarks_are_the_parts_on_every_shape_or_else_the_bottom():
    shapes = [SimpleNamespace(patches=Row(5))] * 2
    shared = landmark_distances(shapes, [seeds_at((0, 0), (0, 4), (1, 2)), seeds_at((0, 1))], None)
    assert [own.T.tolist() for own in shared] == [[[0, 1, 2, 1, 0]], [[1, 0, 1, 2, 3]]]
    none = landmark_distances(shapes, [seeds_at((0, 0)), seeds_at((1, 1))], None)
    assert none[0].T.tolist() == [[4, 3, 2, 1, 0]]


def test_a_part_that_is_outvoted_everywhere_still_owns_a_component():
    assigned = np.repeat([0, 1, 1], [50, 50, 1])
    regions = Regions(np.repeat([0, 1], [100, 1]), np.zeros(101))
    assert owners(assigned, regions, np.array([1, 0]), 2).tolist() == [0, 1]


def test_grown_parts_are_trusted_by_their_confidence_and_the_background_is_not():
    regions = Regions(np.array([0, 0, 0, 1]), np.array([1, 0.5, 0, 1]))
    trusted = trust_regions(np.tile([0.2, 0.8], (4, 1)), regions, background=1)
    np.testing.assert_allclose(trusted, [[1, 0], [0.6, 0.4], [0.2, 0.8], [0.2, 0.8]])


def test_cross_links_match_landmarks_and_grow_linearly():
    random = np.random.default_rng(0)
    for count in (10, 40):
        landmarks = [random.permutation(20)[:, None].astype(float) for _ in range(count)]
        points = [random.normal(size=(20, 2)) for _ in range(count)]
        links, weights = joint.cross_links(landmarks, points, slack=0.5)
        assert len(links) == joint.LINKED_SHAPES * 20 * count
        assert np.equal(*np.vstack(landmarks)[links.T]).all()
        assert np.not_equal(*(links // 20).T).all()
        np.testing.assert_allclose(weights, joint.ACROSS_WEIGHT)


def test_the_joint_cut_keeps_parts_apart_and_is_near_brute_force():
    """Two shapes of four patches. Expansion is approximate, but is usually exact at this size."""
    within = np.array([[0, 1], [1, 2], [2, 3], [4, 5], [5, 6], [6, 7]])
    across = np.array([[0, 4], [1, 5], [2, 6], [3, 7]])
    states = np.array(list(itertools.product(range(3), repeat=8)))
    ends = states[:, within]
    states = states[~((ends[..., 0] != ends[..., 1]) & (ends.max(axis=2) < 2)).any(axis=1)]
    random, excess = np.random.default_rng(0), []
    for _ in range(30):
        costs, weights = random.random((8, 3)), 0.3 * random.random(10)
        cuts = np.not_equal(*states[:, np.vstack([within, across])].T).T
        energies = costs[np.arange(8), states].sum(axis=1) + cuts @ weights
        found = joint.cut(costs, (within, weights[:6]), (across, weights[6:]), background=2)
        [row] = np.flatnonzero((states == found).all(axis=1))  # or two parts touch
        excess.append(energies[row] / energies.min() - 1)
    assert np.median(excess) == 0
    assert np.mean(excess) < 0.05


def test_the_texel_distance_is_unsquared_and_blind_to_flipped_normals():
    a = np.array([[3, 4, 0, 6, 8, 1, 2, 2, 0, 0, 1.0]])
    b = np.array([[0, 0, 0, 0, 0, 0, 0, 0, 0.5, 0, -np.sqrt(0.75)]])
    assert texel_distance(a, b) == pytest.approx(5 + 10 + 3 + 10 * 0.5)


@pytest.mark.parametrize("edge", ["colour", "position"])
def test_no_superpixel_crosses_an_edge(edge):
    pixels = np.argwhere(np.ones((48, 48))) / 8
    beyond = pixels[:, 1] > 2.3 + 0.2 * pixels[:, 0]
    jump = np.outer(beyond, [1, 0, 0])
    lab, positions = (80 * jump, 0 * jump) if edge == "colour" else (0 * jump, 0.5 * jump)
    clusters = slic(lab, pixels, positions, np.tile([0, 0, 1], (len(pixels), 1)))
    assert len(np.unique(clusters)) == 36
    assert not set(clusters[beyond]) & set(clusters[~beyond])


def test_the_filter_bank_is_gaussians_and_their_derivatives():
    lab = ndimage.gaussian_filter(np.random.default_rng(0).normal(size=(96, 96, 3)), (2, 2, 0))
    lightness, gaussian = lab[:, :, 0], ndimage.gaussian_filter
    expected = [
        *(gaussian(lab[:, :, channel], sigma) for sigma in (1, 2, 4) for channel in range(3)),
        *(ndimage.gaussian_laplace(lightness, sigma, truncate=6) for sigma in (1, 2, 4, 8)),
        *(gaussian(lightness, sigma, order) for sigma in (2, 4) for order in ((0, 1), (1, 0))),
    ]
    assert len(expected) == FILTERS
    for found, wanted in zip(filter_bank(lab), expected, strict=True):
        assert np.linalg.norm(found - wanted) < 0.1 * np.linalg.norm(wanted)
