"""Learn which descriptors carry a part from one shape to another.

Neighbourhood components analysis (Goldberger et al. 2004) with a diagonal metric, in which a
patch may only take neighbours from other shapes. A descriptor that merely tells parts apart within
each shape, such as the paint of one car, earns nothing.
"""

import numpy as np

from ..arrays import softmax

STEPS = 40
_QUERIES, _CANDIDATES = 160, 500
_RATE = 0.22
_CAUTION = 0.002  # pulls the weights back to their prior


def learn_weights(
    rows: np.ndarray, labels: np.ndarray, owners: np.ndarray, family: np.ndarray, prior: np.ndarray
) -> np.ndarray:
    """A weight for each column's squared difference: a family's factor times the column's own."""
    if len(np.unique(owners)) < 2 or not len(prior):
        return prior.copy()
    random = np.random.default_rng(0)
    families = family.max() + 1
    logs, momentum, energy = np.zeros((3, families + len(family)), np.float32)
    weights = prior
    for step in range(STEPS):
        i, j = (random.integers(len(rows), size=count) for count in (_QUERIES, _CANDIDATES))
        alike, own = labels[i, None] == labels[j], owners[i, None] == owners[j]
        slope = likelihood(rows[i], rows[j], alike, own, weights)[1] * weights
        slope = np.r_[np.bincount(family, slope, families), slope] - _CAUTION * logs
        momentum += 0.3 * (slope - momentum)
        energy += 0.1 * (slope**2 - energy)
        pace = _RATE * (1.2 - step / STEPS) / (np.sqrt(energy / (1 - 0.9 ** (step + 1))) + 2e-3)
        logs += pace * momentum
        weights = prior * np.exp(logs[family] + logs[families:])
    return weights


def likelihood(
    queries: np.ndarray,
    candidates: np.ndarray,
    alike: np.ndarray,
    own: np.ndarray,
    weights: np.ndarray,
) -> tuple[float, np.ndarray]:
    """The mean log chance of picking a neighbour of the same part, and its gradient."""
    squares = candidates * candidates
    scores = (queries * (2 * weights)) @ candidates.T - squares @ weights
    scores[own] = -1e9
    picks = softmax(scores)
    right = (picks * alike).sum(axis=1, keepdims=True)
    floored = right + 0.05  # so that wrong labels cannot dominate
    pull = picks * (alike - right) / floored
    gradient = 2 * np.einsum("nd,nd->d", queries, pull @ candidates) - pull.sum(axis=0) @ squares
    return float(np.log(floored).mean()), gradient / len(queries)
