"""A batch of small sets of variables, which the built-in members learn side by side.

A member returns arcs: arcs[row, a, b] alone is the arrow a → b between two places of a row, and
with arcs[row, b, a] it is an undirected edge.
"""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.causal.constraints import Constraints
from edgewise.causal.neighbourhoods.knowledge import allowed_arrows, required_arrows


class MemberPanel(NamedTuple):
    nodes: Ints  # rows × places, padded with NOBODY; a neighbourhood has its variable first
    sizes: Ints
    allowed: Bools  # rows × places × places, as for arcs
    required: Bools

    def pairs(self) -> Bools:
        """Each pair of places that hold a variable, once."""
        return np.triu(np.ones(self.allowed.shape[1:], bool), 1) & (self.nodes >= 0)[:, None, :]

    def waiting(self, row: int, places: Ints) -> Ints:
        """How firmly the constraints keep each of these places from coming before the others."""
        allowed = self.allowed[row][np.ix_(places, places)]
        required = self.required[row][np.ix_(places, places)]
        return np.asarray(2 * required.any(axis=0) + (allowed & ~allowed.T).any(axis=0))


def new_panel(nodes: Ints, constraints: Constraints) -> MemberPanel:
    nodes = np.ascontiguousarray(nodes, np.int64)
    sources, targets = nodes[:, :, None], nodes[:, None, :]
    return MemberPanel(
        nodes,
        (nodes >= 0).sum(axis=1),
        allowed_arrows(constraints, sources, targets),
        required_arrows(constraints, sources, targets),
    )


def both_ways(arcs: Bools) -> Bools:
    return arcs | arcs.swapaxes(-1, -2)
