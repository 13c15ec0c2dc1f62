"""A Gaussian mixture with soft cannot-links between nodes (Lu and Leen 2007), fitted by EM."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from ...arrays import TINY, softmax
from ...blas import times

VARIANCE_FLOOR = 0.02  # added to every variance; a family of descriptors has a total of 1
TOLERANCE = 1e-3  # on the mean log-likelihood's lower bound, and on the mean field
MOST_ITERATIONS = 10  # more only drift away from the seeds' regions
MOST_SWEEPS = 10


@dataclass(frozen=True, eq=False)
class Mixture:
    """Gaussians with diagonal covariances."""

    weights: np.ndarray  # (components,)
    means: np.ndarray  # (components, columns)
    variances: np.ndarray  # (components, columns)

    def log_joint(self, points: np.ndarray) -> np.ndarray:
        """log of weight times density, (n, components)."""
        precisions = 1 / self.variances
        constants = np.log(self.weights) - 0.5 * (
            np.log(2 * np.pi * self.variances) + self.means**2 * precisions
        ).sum(axis=1)
        # The expanded square: two matrix products instead of an (n, components, columns) array.
        return (
            constants
            + times(points, (self.means * precisions).T)
            - 0.5 * times(points**2, precisions.T)
        )


class Constraints:
    """Symmetric pairwise weights W (n, n); a negative one keeps two nodes apart."""

    def __init__(self, weights: sparse.csr_matrix) -> None:
        self._batches = [(nodes, weights[nodes]) for nodes in _independent_sets(weights)]

    def responsibilities(self, log_joint: np.ndarray) -> np.ndarray:
        """The mean-field posterior over components, (n, components)."""
        shares = softmax(log_joint)
        # Updating linked nodes together can oscillate. A batch holds no link, so updating it at
        # once equals updating its nodes in turn.
        for _ in range(MOST_SWEEPS):
            change = 0.0
            for nodes, weights in self._batches:
                updated = softmax(log_joint[nodes] + 2 * (weights @ shares))
                change = max(change, np.abs(updated - shares[nodes]).max())
                shares[nodes] = updated
            if change < TOLERANCE:
                break
        return shares


def fit_mixture(points: np.ndarray, start: np.ndarray, constraints: Constraints) -> Mixture:
    """EM from `start`, the first responsibilities (n, components); a row of zeros sits out."""
    mixture, previous = _maximise(points, start), -np.inf
    for _ in range(MOST_ITERATIONS):
        log_joint = mixture.log_joint(points)
        shares = constraints.responsibilities(log_joint)
        mixture = _maximise(points, shares)
        bound = (shares * (log_joint - np.log(shares + TINY))).sum() / len(points)
        if abs(bound - previous) < TOLERANCE:
            break
        previous = bound
    return mixture


def _maximise(points: np.ndarray, shares: np.ndarray) -> Mixture:
    counts = shares.sum(axis=0)[:, None] + 1e-12
    means = times(shares.T, points) / counts
    variances = np.maximum(times(shares.T, points**2) / counts - means**2, 0) + VARIANCE_FLOOR
    return Mixture(counts[:, 0] / counts.sum(), means, variances)


def _independent_sets(links: sparse.csr_matrix) -> list[np.ndarray]:
    """The linked nodes, split by greedy colouring into sets with no link inside."""
    colours = np.full(links.shape[0], -1)
    for node in np.flatnonzero(np.diff(links.indptr)):
        taken = set(colours[links.indices[links.indptr[node] : links.indptr[node + 1]]].tolist())
        colours[node] = min(set(range(len(taken) + 1)) - taken)
    return [np.flatnonzero(colours == colour) for colour in range(colours.max() + 1)]
