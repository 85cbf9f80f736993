"""A measurement: y = mean(parents) + spread(parents) × noise, on a raw, log or rank scale."""

import math

from edgewise.causal.scores.regression.arithmetic import ZERO, Single, exp
from edgewise.causal.scores.regression.noise import non_normality
from edgewise.causal.scores.regression.workspace import (
    CHILD,
    HAS_SPREAD,
    NOISE_VARIANCE,
    ROWS,
    SCALE,
    Workspace,
)
from edgewise.runtime.jit import kernel

_LEAST_VARIANCE = 1e-9  # Single precision leaves no less.


@kernel(helper=True, allocates=False, fastmath=True)
def continuous_likelihood(fit: Workspace) -> float:
    """At the noise variance in `fit.numbers`, which keeps it quadratic in the mean."""
    basis, child = fit.basis, fit.state[CHILD]
    response, used = basis.responses[child, fit.state[SCALE]], basis.used[basis.used_of[child]]
    mean, slopes, weights, residuals = fit.linear[0], fit.slopes[0], fit.weights[0], fit.residuals
    scale, squares, logs = Single(fit.numbers[NOISE_VARIANCE] ** -0.5), 0.0, ZERO
    if fit.state[HAS_SPREAD]:
        log_precision = fit.linear[1]
        for row in range(len(mean)):
            weights[row] = exp(log_precision[row]) * used[row]
            logs += log_precision[row] * used[row]
    factors = weights if fit.state[HAS_SPREAD] else used
    for row in range(len(mean)):
        residuals[row] = (response[row] - mean[row]) * factors[row] * scale
        squares += residuals[row] * residuals[row]
    for row in range(len(mean)):
        slopes[row] = residuals[row] * scale * factors[row]
    for row in range(len(mean) if fit.state[HAS_SPREAD] else 0):
        weights[row] *= weights[row] * scale * scale
    for row in range(0 if fit.state[HAS_SPREAD] else len(mean)):
        weights[row] = used[row] * scale * scale
    if fit.state[HAS_SPREAD]:
        spread_slopes(fit)
    return float(logs - (squares + fit.numbers[ROWS] * math.log(fit.numbers[NOISE_VARIANCE])) / 2)


@kernel(helper=True, allocates=False, fastmath=True)
def spread_slopes(fit: Workspace) -> None:
    """The second predictor's slopes and weights. Heavy tails make its slopes vary more."""
    used = fit.basis.used[fit.basis.used_of[fit.state[CHILD]]]
    slopes, weights, residuals, squares = fit.slopes[1], fit.weights[1], fit.residuals, ZERO
    for row in range(len(slopes)):
        slopes[row] = used[row] - residuals[row] * residuals[row]
        squares += slopes[row] * slopes[row]
    weight = Single(max(2.0, min(squares / fit.numbers[ROWS], 20.0)))
    for row in range(len(slopes)):
        weights[row] = weight * used[row]


@kernel(helper=True, allocates=False, fastmath=True)
def refit_variance(fit: Workspace) -> float:
    """Match the noise variance to the residuals, and return the factor by which it changed."""
    squares = 0.0
    for row in range(len(fit.residuals)):
        squares += fit.residuals[row] * fit.residuals[row]
    before = fit.numbers[NOISE_VARIANCE]
    fit.numbers[NOISE_VARIANCE] = max(before * squares / fit.numbers[ROWS], _LEAST_VARIANCE)
    return float(fit.numbers[NOISE_VARIANCE] / before)


@kernel(helper=True, allocates=False)
def noise_evidence(fit: Workspace) -> float:
    if fit.numbers[NOISE_VARIANCE] <= _LEAST_VARIANCE:
        return 0.0
    used = fit.basis.used[fit.basis.used_of[fit.state[CHILD]]]
    return non_normality(fit.residuals, used, fit.spare[0], fit.bins)
