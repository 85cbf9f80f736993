"""An independence test that reads its answers off the true DAG, and other helpers."""

from itertools import combinations

import numpy as np

from edgewise.causal.scores.score import Score
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import Separation
from edgewise.graphs.separation import d_separated


def score(model, child, parents):
    return Score(model, slots=2).of(np.array([child]), np.array([[*parents, NOBODY]]))[0]


class Oracle:
    def __init__(self, dag):
        self.dag, self.asked = dag, 0

    def _separates(self, a, b, given):
        self.asked += 1
        return d_separated(self.dag, a, b, given)

    def separate(self, a, b, pools, sizes, *, thorough=False):
        separated = np.zeros(len(a), bool)
        given = np.full(pools.shape, NOBODY)
        for row, (x, y) in enumerate(zip(a.tolist(), b.tolist(), strict=True)):
            pool = [node for node in pools[row].tolist() if node not in (NOBODY, x, y)]
            subsets = (subset for size in sizes for subset in combinations(pool, size))
            found = next((s for s in subsets if self._separates(x, y, s)), None)
            if found is not None:
                separated[row] = True
                given[row, : len(found)] = found
        return Separation(separated, np.where(separated, 0.0, -np.inf), given)
