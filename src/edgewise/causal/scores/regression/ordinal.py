"""A rating, a count, or an amount with a heap or a detection limit: an ordered probit.

Each value stands for an interval of a hidden normal variable. The thresholds are those of the
margin, scaled and bent by three coefficients, so any number of values costs the same.
"""

import math

import numpy as np

from edgewise.causal.scores.regression.arithmetic import HALF, ONE, ZERO, Single, clip, exp, log
from edgewise.causal.scores.regression.workspace import CHILD, Workspace
from edgewise.runtime.jit import kernel

BEND_REACH = Single(2.5)  # Beyond this normal score the thresholds bend no further.
_THREE, _DENSITY, _TINY = Single(3), Single((2 * np.pi) ** -0.5), Single(1e-25)
# Mills's ratio, by Abramowitz and Stegun's 26.2.17.
_MILLS = tuple(
    map(Single, (0.2316419, 1.330274429, -1.821255978, 1.781477937, -0.356563782, 0.319381530))
)


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def _bends(score: Single) -> tuple[Single, Single]:
    """Hermite's second and third polynomials."""
    score = clip(score, BEND_REACH)
    return score * score - ONE, score * (score * score - _THREE)


@kernel(helper=True, allocates=False, fastmath=True, inline=True)
def _density_and_tail(x: Single) -> tuple[Single, Single]:
    """The normal density, and the probability beyond |x|."""
    rate, a, b, c, d, e = _MILLS
    density, t = _DENSITY * exp(-HALF * x * x), ONE / (ONE + rate * abs(x))
    return density, density * t * ((((a * t + b) * t + c) * t + d) * t + e)


@kernel(helper=True, allocates=False, fastmath=True)
def ordinal_likelihood(fit: Workspace) -> float:
    """Its own coefficients are the log of the precision, and the two bends of the thresholds."""
    basis, child = fit.basis, fit.state[CHILD]
    lowers, uppers = basis.responses[child, 0], basis.responses[child, 1]
    used, mean = basis.used[basis.used_of[child]], fit.linear[0]
    slopes, weights = fit.slopes[0], fit.weights[0]
    scale = Single(math.exp(min(fit.values[0], 6.0)))
    even, odd = Single(fit.values[1]), Single(fit.values[2])
    likelihood = by_scale = by_even = by_odd = in_scale = in_even = in_odd = ZERO
    for row in range(len(mean)):
        lower_even, lower_odd = _bends(lowers[row])
        upper_even, upper_odd = _bends(uppers[row])
        lower = (lowers[row] + even * lower_even + odd * lower_odd - mean[row]) * scale
        upper = (uppers[row] + even * upper_even + odd * upper_odd - mean[row]) * scale
        at_lower, below = _density_and_tail(lower)
        at_upper, above = _density_and_tail(upper)
        chance = ONE - below - above
        chance = below - above if lower > ZERO else chance
        chance = above - below if upper < ZERO else chance
        share = used[row] / chance if chance > _TINY and upper > lower else ZERO
        likelihood += used[row] * log(chance if share > ZERO else _TINY)
        at_lower, at_upper = at_lower * share, at_upper * share
        slope, stretch = at_lower - at_upper, upper * at_upper - lower * at_lower
        slopes[row], weights[row] = slope * scale, abs(slope * slope + stretch) * scale * scale
        to_even = (upper_even * at_upper - lower_even * at_lower) * scale
        to_odd = (upper_odd * at_upper - lower_odd * at_lower) * scale
        by_scale, by_even, by_odd = by_scale + stretch, by_even + to_even, by_odd + to_odd
        in_scale += stretch * stretch
        in_even, in_odd = in_even + to_even * to_even, in_odd + to_odd * to_odd
    fit.gradient[0], fit.gradient[1], fit.gradient[2] = by_scale, by_even, by_odd
    fit.curvature[0], fit.curvature[1], fit.curvature[2] = in_scale, in_even, in_odd
    return np.float64(likelihood)
