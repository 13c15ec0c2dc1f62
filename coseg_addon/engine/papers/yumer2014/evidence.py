"""From the first regions, through the mixture, to the probability of each part."""

import numpy as np
from scipy import sparse

from ...arrays import tally
from ...labelling.annotation import UNKNOWN
from .kmeans import kmeans, nearest
from .mixture import Constraints, fit_mixture
from .regions import Regions


def part_probabilities(
    points: np.ndarray, regions: Regions, links: sparse.csr_matrix, components: int, parts: int
) -> np.ndarray:
    """p (n, parts), from a mixture of about this many components."""
    start, born_in = _first_responsibilities(points, regions.labels, components)
    constraints = Constraints(links)
    mixture = fit_mixture(points, start, constraints)
    shares = constraints.responsibilities(mixture.log_joint(points))
    return shares @ np.eye(parts)[owners(shares.argmax(axis=1), regions, born_in, parts)]


def trust_regions(
    probabilities: np.ndarray, regions: Regions, background: int | None
) -> np.ndarray:
    """Move p towards each grown part by its confidence: the mixture knows no single shape."""
    trust = np.where(regions.labels == background, 0, regions.confidence)[:, None]
    return (1 - trust) * probabilities + trust * np.eye(probabilities.shape[1])[regions.labels]


def owners(assigned: np.ndarray, regions: Regions, born_in: np.ndarray, parts: int) -> np.ndarray:
    """The part that owns each component, by the votes of the nodes that are assigned to it."""
    known = regions.labels != UNKNOWN
    weights = np.exp(regions.confidence[known])
    votes = tally(assigned[known], regions.labels[known], weights, (len(born_in), parts))
    # Growing leaves much of each part to the background, which would win every plain vote.
    votes /= np.sqrt(votes.sum(axis=0) + 1e-9)
    owner = np.where(votes.any(axis=1), votes.argmax(axis=1), born_in)
    # A part that still wins nowhere takes the spare component in which it is strongest.
    purity = votes / (votes.sum(axis=1, keepdims=True) + 1e-9)
    for part in np.setdiff1d(born_in, owner):
        spare = np.bincount(owner)[owner] > 1
        owner[np.where(spare, purity[:, part], -1).argmax()] = part
    return owner


def _first_responsibilities(
    points: np.ndarray, labels: np.ndarray, components: int
) -> tuple[np.ndarray, np.ndarray]:
    """k-means inside each part's regions: (n, components), and each component's part."""
    parts, sizes = np.unique(labels[labels != UNKNOWN], return_counts=True)
    counts = np.maximum(np.round(components * np.sqrt(sizes) / np.sqrt(sizes).sum()), 1)
    cluster = np.full(len(points), -1)
    born_in: list[int] = []
    for part, count in zip(parts, counts, strict=True):
        inside = points[labels == part]
        centres = kmeans(inside[:: 1 + len(inside) // 5000], int(count))
        cluster[labels == part] = len(born_in) + nearest(inside, centres)
        born_in += [part] * len(centres)
    return (cluster[:, None] == np.arange(len(born_in))).astype(float), np.array(born_in)
