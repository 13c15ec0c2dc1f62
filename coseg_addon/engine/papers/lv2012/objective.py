"""What training maximises, as derivatives in the scores F with the messages held fixed.

Beliefs, gradients (g) and negated second derivatives (h) are all (labels, nodes).
"""

import numpy as np

from ...arrays import group_sum

ENTROPY_WEIGHT = 0.01  # the paper's gamma
PROPORTION_WEIGHT = 0.06
SMOOTHING = 0.03  # of the true labels: a gradient that never dies keeps bringing in new columns
SHARE_FLOOR = 0.003
_WHOLE = 0.95  # labelled share of the area from which an example's proportions count


class Objective:
    """The likelihood of labelled nodes; low entropy and plausible proportions on the others."""

    def __init__(self, targets: np.ndarray, areas: np.ndarray, owners: np.ndarray) -> None:
        """`targets` (nodes, labels) is zero where unlabelled; `owners` is each node's shape.

        `areas` sums to 1 on each shape.
        """
        self.labels = targets.shape[1]
        self._areas, self._owners = areas, owners
        labelled = targets.any(axis=1)
        self._labelled_areas, self._unlabelled_areas = areas * labelled, areas * ~labelled
        self._targets = np.ascontiguousarray(targets.T) * (1 - SMOOTHING) + SMOOTHING / self.labels
        shares = self._shares(targets.T)
        self._examples = shares[:, shares.sum(axis=0) > _WHOLE]

    def newton_terms(self, beliefs: np.ndarray, unlabelled: bool) -> tuple[np.ndarray, np.ndarray]:
        """g and a positive h. Unlabelled nodes count only when asked for."""
        gradient, variance = likelihood_terms(beliefs, self._targets)
        gradient, weight = self._labelled_areas * gradient, self._labelled_areas * variance
        if unlabelled and self._unlabelled_areas.any():
            pull, curvature = entropy_terms(beliefs)
            # The entropy's h is negative on uncertain nodes, which would reverse the step.
            curvature = ENTROPY_WEIGHT * np.maximum(curvature, variance)
            pull *= ENTROPY_WEIGHT
            if self._examples.size:
                pull += PROPORTION_WEIGHT * self.proportion_gradient(beliefs)
            gradient += self._unlabelled_areas * pull
            weight += self._unlabelled_areas * curvature
        return gradient, weight

    def proportion_gradient(self, beliefs: np.ndarray) -> np.ndarray:
        """g per unit area, of minus the divergence of each part's share from the examples' range.

        Not in the paper. Entropy alone is lowest when the largest part swallows the others.
        """
        shares = self._shares(beliefs)
        low, high = self._examples.min(axis=1)[:, None], self._examples.max(axis=1)[:, None]
        lack = np.log((np.clip(shares, low, high) + SHARE_FLOOR) / (shares + SHARE_FLOOR))
        lack = lack.take(self._owners, axis=1)
        return beliefs * (lack - (beliefs * lack).sum(axis=0))

    def _shares(self, beliefs: np.ndarray) -> np.ndarray:
        """Of each shape's area, (labels, shapes)."""
        return group_sum(self._owners, beliefs.T, self._owners.max() + 1, self._areas).T


def likelihood_terms(beliefs: np.ndarray, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """g and h of Σ_j targets[j] log p[j], where each column of `targets` sums to 1."""
    return targets - beliefs, beliefs * (1 - beliefs)


def entropy_terms(beliefs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """g and h of the negated entropy. The paper's equation 8 misprints h."""
    logs = np.log(beliefs)
    surprise = logs - (beliefs * logs).sum(axis=0)
    return beliefs * surprise, -beliefs * (1 - beliefs + (1 - 2 * beliefs) * surprise)
