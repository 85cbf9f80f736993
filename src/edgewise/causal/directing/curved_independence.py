"""Tests of independence that see what the regressions see: bends, products and spreads."""

import math

import numpy as np

from edgewise.arrays import Ints
from edgewise.causal.scores.model import IMPOSSIBLE
from edgewise.causal.scores.regression.basis import LINE
from edgewise.causal.scores.regression.model import RegressionModel
from edgewise.causal.scores.regression.terms import line_cost
from edgewise.causal.scores.score import Score
from edgewise.causal.statistics.independence import IndependenceTest, Separation
from edgewise.causal.statistics.independence_kernels import UNTESTED

# A set that leaves a linear test's log p below this is not worth four regressions.
_HOPELESS = -25.0


class RegressionTest:
    """A linear test proposes each pair's best set, and regressions in both directions judge it."""

    def __init__(self, linear: IndependenceTest, score: Score, alpha: float) -> None:
        self._linear, self._score, self._level = linear, score, math.log(alpha)

    def separate(
        self, a: Ints, b: Ints, pools: Ints, sizes: range, *, thorough: bool = False
    ) -> Separation:
        from scipy.special import chdtrc

        found = self._linear.separate(a, b, pools, sizes, thorough=thorough)
        rows = np.flatnonzero(found.log_p > _HOPELESS)
        if not len(rows):
            return found
        model = self._score.model
        assert isinstance(model, RegressionModel)
        children, others = np.r_[a[rows], b[rows]], np.r_[b[rows], a[rows]]
        given = np.tile(found.given[rows], (2, 1))
        with_other = self._score.of(children, np.column_stack([others, given]))
        without = self._score.of(children, np.column_stack([given, np.full(len(given), -1)]))
        freedom = model.basis.predictors[children] * np.diff(model.basis.spans[others, LINE])[:, 0]
        # With its line's penalty given back, a gain is half a χ². Other terms have paid their way.
        costs = [line_cost(own, model.sample.rows) for own in freedom.tolist()]
        statistic = 2 * (with_other - without + costs)
        log_p = np.log(chdtrc(freedom.clip(1), statistic.clip(0)).clip(1e-300))
        log_p[with_other <= IMPOSSIBLE] = UNTESTED
        judged = found.log_p.copy()
        judged[rows] = log_p.reshape(2, -1).min(axis=0)
        return Separation(judged > self._level, judged, found.given)
