"""A yes or no, or a category: a multinomial logit, with the commonest level as the baseline."""

import math

import numpy as np

from edgewise.causal.scores.regression.arithmetic import HALF, ONE, ZERO, Single, clip, exp, log
from edgewise.causal.scores.regression.workspace import CHILD, OWN, Workspace
from edgewise.runtime.jit import kernel

_MOST_LOG_ODDS = Single(50)


@kernel(helper=True, allocates=False, fastmath=True)
def logit_likelihood(fit: Workspace) -> float:
    basis, child = fit.basis, fit.state[CHILD]
    levels, used, sums = basis.responses[child, 0], basis.used[basis.used_of[child]], fit.residuals
    likelihood = ZERO
    for row in range(len(sums)):
        sums[row] = ONE
    for predictor in range(basis.predictors[child]):
        linear, odds, level = fit.linear[predictor], fit.slopes[predictor], Single(predictor + 1)
        for row in range(len(sums)):
            log_odds = clip(linear[row], _MOST_LOG_ODDS)
            odds[row] = exp(log_odds)
            sums[row] += odds[row]
            likelihood += log_odds * (used[row] if levels[row] == level else ZERO)
    for row in range(len(sums)):
        likelihood -= used[row] * log(sums[row])
        sums[row] = used[row] / sums[row]
    for predictor in range(basis.predictors[child]):
        slopes, weights = fit.slopes[predictor], fit.weights[predictor]
        level = Single(predictor + 1)
        for row in range(len(sums)):
            chance = slopes[row] * sums[row]
            slopes[row] = (used[row] if levels[row] == level else ZERO) - chance
            weights[row] = chance * abs(ONE - chance)
    return np.float64(likelihood)


@kernel(helper=True, allocates=False, fastmath=True)
def start_at_margin(fit: Workspace) -> None:
    """Set the intercepts, which follow the likelihood's own coefficients, to the margin's."""
    basis, child = fit.basis, fit.state[CHILD]
    levels, used, baseline = basis.responses[child, 0], basis.used[basis.used_of[child]], 1.0
    for level in range(basis.predictors[child] + 1):
        count, code = HALF, Single(level)
        for row in range(len(levels)):
            count += used[row] if levels[row] == code else ZERO
        if level:
            fit.values[OWN + level - 1] = math.log(count / baseline)
        else:
            baseline = np.float64(count)
