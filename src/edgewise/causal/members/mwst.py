"""The maximum-weight spanning tree of mutual information (Chow and Liu 1968)."""

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.causal.members.panel import MemberPanel, both_ways
from edgewise.causal.statistics.independence import DataTest

_REQUIRED = 1e6
_NO_EDGE = -1.0


def mwst(test: DataTest, panel: MemberPanel) -> Bools:
    """Each row's tree. Every root fits equally well, so only the constraints direct its edges."""
    edges, _ = grow_trees(test, panel)
    return both_ways(edges | panel.required) & panel.allowed


def grow_trees(test: DataTest, panel: MemberPanel) -> tuple[Bools, Ints]:
    """Prim's algorithm from each row's first place: the edges, and the order of the places."""
    weights = np.full(panel.allowed.shape, _NO_EDGE)
    row, a, b = np.nonzero(panel.pairs() & both_ways(panel.allowed))
    weights[row, a, b] = weights[row, b, a] = test.information(
        panel.nodes[row, a], panel.nodes[row, b]
    )
    weights[both_ways(panel.required)] = _REQUIRED
    rows = np.arange(len(weights))
    edges, order = np.zeros_like(panel.allowed), np.zeros_like(panel.nodes)
    outside = np.ones(panel.nodes.shape, bool)
    nearest, best = np.zeros_like(panel.nodes), np.full(panel.nodes.shape, _NO_EDGE)
    for step in range(order.shape[1]):
        order[:, step] = place = np.where(outside, best, -np.inf).argmax(axis=1)
        edges[rows, nearest[rows, place], place] = best[rows, place] > _NO_EDGE
        outside[rows, place] = False
        offered = weights[rows, place]
        nearest = np.where(offered > best, place[:, None], nearest)
        best = np.maximum(best, offered)
    return edges, order
