"""Virtual Evidence Boosting: each round adds stumps to F or a step to G, whichever gains more."""

from dataclasses import dataclass, fields

import numpy as np

from ...settings import Reporter
from .beliefs import Propagation
from .objective import Objective
from .stumps import LARGEST_STEP, Stumps, best_stumps, draw_splits

ROUNDS = 200
SUPERVISED_ROUNDS = 40  # entropy reinforces whatever is believed, so it waits for sound beliefs
UNARY_ROUNDS = 140  # an early G explains the examples by their neighbours, and F learns too little
SHRINKAGE = 0.2
SPLITS = 32  # tried a round. Searching them all lets a few that happen to fit the examples win


@dataclass(frozen=True, eq=False)
class Field:
    """A learned conditional random field."""

    stumps: Stumps  # F
    table: np.ndarray  # G (labels, labels)


def boost(
    features: np.ndarray, objective: Objective, propagation: Propagation, progress: Reporter
) -> Field:
    """Learn from the nodes of all shapes as one graph. `features` is (nodes, columns)."""
    features = np.asfortranarray(features)
    labels = objective.labels
    scores, table = np.zeros((labels, len(features)), np.float32), np.zeros((labels, labels))
    rate = SHRINKAGE * (labels - 1) / labels
    random, kept = np.random.default_rng(0), []
    for turn in range(ROUNDS):
        beliefs = propagation.beliefs(scores)
        gradient, weight = objective.newton_terms(beliefs, turn >= SUPERVISED_ROUNDS)
        stumps = best_stumps(features, *draw_splits(features, SPLITS, random), gradient, weight)
        change = stumps.scores(features)

        step, gain = table, -np.inf
        if turn >= UNARY_ROUNDS:
            step, gain = pairwise_step(propagation, beliefs, gradient, weight)
        if gain > _gain(change, gradient, weight):
            table += rate * step
        else:
            kept.append(stumps)
            scores += rate * change
        if table.any():
            propagation.sweep(scores, table)
        progress((turn + 1) / ROUNDS)
    columns, thresholds, below, above = (
        np.concatenate([getattr(stumps, field.name) for stumps in kept]) for field in fields(Stumps)
    )
    return Field(Stumps(columns, thresholds, rate * below, rate * above), table)


def pairwise_step(
    propagation: Propagation, beliefs: np.ndarray, gradient: np.ndarray, weight: np.ndarray
) -> tuple[np.ndarray, float]:
    """A symmetric change to G, scaled to its best length, and what it gains."""
    evidence = propagation.neighbours_evidence(beliefs)
    pull, resistance = gradient @ evidence.T, weight @ evidence.T
    step = np.clip(
        (pull + pull.T) / (resistance + resistance.T + 1e-30), -LARGEST_STEP, LARGEST_STEP
    )
    change = step @ evidence
    length = min(float((gradient * change).sum() / ((weight * change**2).sum() + 1e-30)), 1)
    return length * step, _gain(length * change, gradient, weight)


def _gain(change: np.ndarray, gradient: np.ndarray, weight: np.ndarray) -> float:
    """Twice the rise of the objective's second-order model."""
    return float((change * (2 * gradient - weight * change)).sum())
