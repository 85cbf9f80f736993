"""The prior over graphs. It is fixed before a search, which therefore cannot cheapen its own edges.

An edge costs the same in either direction, so the prior prefers no member of an equivalence class.
"""

import math
from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.thresholds import CausalThresholds


@dataclass(frozen=True)
class Prior:
    cost: float  # of an edge between independent rows
    # An edge also costs the product of its two ends' entries, if rows come in clusters.
    clustering: Floats

    def costs(self, parents: Ints) -> Floats:
        """Of each listed parent, in round figures so that sums are exact."""
        costs = self.cost + self.clustering[:, None] * self.clustering[parents]
        return np.asarray(np.round(costs * 1024) / 1024)


def edge_prior(edges: float, variables: int, excess: Floats, thresholds: CausalThresholds) -> Prior:
    """From the odds against one more edge, under a beta-binomial prior, once `edges` are known.

    With none known, the odds are the number of pairs, so that noise gives an empty graph.
    A pair's design effect is 1 + the product of its `excess`, and multiplies its cost.
    """
    odds = (variables * (variables - 1) / 2 - edges + 1) / (edges + 1)
    cost = thresholds.odds_multiplier * math.log(max(odds, 1))
    cost = max(cost + thresholds.first_edge_cost / (edges + 1), thresholds.least_edge_cost)
    return Prior(cost, excess * math.sqrt(cost))
