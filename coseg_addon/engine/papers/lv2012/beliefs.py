"""Loopy sum-product belief propagation for P(y) ∝ exp(Σ F[y_s, s] + Σ κ_st G[y_s, y_t]).

Arrays are (labels, nodes) or (labels, messages): NumPy reduces slowly along a short last axis.
"""

import numpy as np
from scipy import sparse

DAMPING = 0.5
LOWEST_LOG = -30.0  # keeps float32 products clear of zero and of slow denormals


class Propagation:
    """The messages on one graph, kept between calls so that each starts warm.

    Edges that share a coupling share one matrix product, so give few distinct couplings.
    """

    def __init__(self, nodes: int, edges: np.ndarray, couplings: np.ndarray, labels: int) -> None:
        """`edges` is (E, 2), each pair once; `couplings` is κ, (E,)."""
        order = np.argsort(couplings, kind="stable")
        levels, starts = np.unique(couplings[order], return_index=True)
        ends = np.append(starts[1:], len(order))
        self._levels = [
            (float(level), slice(start, end))
            for level, start, end in zip(levels, starts, ends, strict=False)
        ]
        self._senders = np.ascontiguousarray(edges[order].T)  # (2, E): both directions
        receivers = self._senders[::-1].ravel()
        self._couplings = couplings[order].astype(np.float32)
        count = len(receivers)
        self._inbox = sparse.csr_array(
            (np.ones(count, np.float32), (receivers, np.arange(count))), (nodes, count)
        )
        self._messages = np.full((labels, 2, len(edges)), 1 / labels, np.float32)
        self._incoming = np.zeros((labels, nodes), np.float32)  # Σ log m over each inbox

    def sweep(self, scores: np.ndarray, table: np.ndarray, count: int = 1) -> None:
        """Update every message `count` times, given F (labels, nodes) and a symmetric G."""
        for _ in range(count):
            evidence = self._virtual_evidence(self.beliefs(scores))
            fresh = np.empty_like(evidence)
            for coupling, edges in self._levels:
                logs = np.maximum(coupling * (table - table.max()), LOWEST_LOG)
                potential = np.exp(logs, dtype=np.float32)
                for direction in range(2):
                    fresh[:, direction, edges] = potential @ evidence[:, direction, edges]
            fresh *= (1 - DAMPING) / fresh.sum(axis=0)
            self._messages *= DAMPING
            self._messages += fresh
            self._incoming = self._received(np.log(self._messages))

    def beliefs(self, scores: np.ndarray) -> np.ndarray:
        """p (labels, nodes) under the present messages."""
        logs = scores + self._incoming
        shares = np.exp(np.maximum(logs - logs.max(axis=0), LOWEST_LOG))
        return shares / shares.sum(axis=0)

    def neighbours_evidence(self, beliefs: np.ndarray) -> np.ndarray:
        """Σ κ a over each node's neighbours, (labels, nodes): what a row of G multiplies."""
        return self._received(self._couplings * self._virtual_evidence(beliefs))

    def _virtual_evidence(self, beliefs: np.ndarray) -> np.ndarray:
        """a (labels, 2, E): each sender's belief without what its receiver told it."""
        evidence = beliefs.take(self._senders, axis=1) / self._messages[:, ::-1]
        evidence /= evidence.sum(axis=0)
        return evidence

    def _received(self, values: np.ndarray) -> np.ndarray:
        """Values on messages (labels, 2, E), summed at their receivers: (labels, nodes)."""
        return np.stack([self._inbox @ row.ravel() for row in values])
