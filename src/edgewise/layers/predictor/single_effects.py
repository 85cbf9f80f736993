"""A sum of single effects for each output, among its candidates (Wang et al., 2020).

Each effect is at one input or at none, and is averaged over that choice. So linked inputs share a
weight, and a doubtful one gets little.
"""

import math

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.runtime.jit import kernel

# An effect explains one of these shares of the output's variance, each as likely beforehand.
_SIZES = (0.03, 0.12, 0.5)
_MOST_EFFECTS, _SWEEPS = 24, 4


@kernel(fastmath=True)
def fit_single_effects(
    inputs: Floats,
    outputs: Floats,
    precisions: Floats,
    freedom: float,
    starts: Ints,
    candidates: Ints,
    priors: Floats,
    found: Floats,
    residuals: Floats,
    doubts: Floats,
    chosen: Ints,
) -> None:
    """Rows of `inputs` and `outputs` have length 1, and noise independent with these `precisions`
    up to a factor. A prior is the odds of an effect at that candidate, against none at all.

    `found` gets each candidate's weight and probability, and `doubts` the sum of squares that is
    expected of the weights' errors.
    """
    n = outputs.shape[1]
    for j in chosen:
        first, size = starts[j], starts[j + 1] - starts[j]
        gram, slopes, scaled = np.empty((size, size)), np.empty(size), np.empty(n, np.float32)
        total = 0.0
        for t in range(n):
            total += precisions[j, t] * outputs[j, t] ** 2
        for a in range(size):
            own, product = candidates[first + a], np.float32(0)
            for t in range(n):
                scaled[t] = precisions[j, t] * inputs[own, t]
                product += scaled[t] * outputs[j, t]
            slopes[a] = product
            for b in range(a + 1):
                other, product = candidates[first + b], np.float32(0)
                for t in range(n):
                    product += scaled[t] * inputs[other, t]
                gram[a, b] = gram[b, a] = product
            gram[a, a] += 1e-9
        _fit(gram, slopes, total, freedom, priors[first:], found[first : first + size], doubts[j])
        for t in range(n):
            residuals[j, t] = outputs[j, t]
        for a in range(size):
            weight, own = np.float32(found[first + a, 0]), candidates[first + a]
            for t in range(n):
                residuals[j, t] -= weight * inputs[own, t]


@kernel(helper=True, fastmath=True)
def _fit(
    gram: Floats,
    slopes: Floats,
    total: float,
    freedom: float,
    priors: Floats,
    found: Floats,
    doubt: Floats,
) -> None:
    """Effects are added until one is likelier absent, and then each is fitted given the others."""
    size, count = len(slopes), 1
    means, shares = np.zeros((_MOST_EFFECTS, size)), np.zeros((_MOST_EFFECTS, size))
    left, doubts = slopes.copy(), np.zeros(_MOST_EFFECTS)
    for sweep in range(_SWEEPS):
        effect = 0
        while effect < count:
            _move(left, gram, found, means[effect], -1.0)
            doubts[effect], rest = 0.0, total
            for a in range(size):
                rest -= found[a, 0] * (slopes[a] + left[a])
            for each in range(count):
                rest += doubts[each]
            rest = max(rest, 1e-6 * total)
            doubts[effect] = _single_effect(
                gram, left, rest, freedom, priors, means[effect], shares[effect]
            )
            _move(left, gram, found, means[effect], 1.0)
            present = 0.0
            for a in range(size):
                present += shares[effect, a]
            effect += 1
            if effect == count and count < _MOST_EFFECTS and present > 0.5 and sweep < _SWEEPS - 1:
                count += 1
        if count == 1:
            break
    doubt[0] = 0.0
    for effect in range(count):
        doubt[0] += doubts[effect]
        for a in range(size):
            found[a, 1] += shares[effect, a]


@kernel(helper=True, fastmath=True)
def _single_effect(
    gram: Floats,
    left: Floats,
    rest: float,
    freedom: float,
    priors: Floats,
    mean: Floats,
    share: Floats,
) -> float:
    """Write each candidate's mean effect and probability, and return the error's sum of squares.

    The noise's variance is integrated out, so that an effect which explains nearly all counts so.
    """
    best = 0.0
    for a in range(len(left)):
        best = max(best, left[a] ** 2 / gram[a, a])
    least = max(rest - best, 1e-6 * rest)
    offset = freedom / 2 * math.log(rest / least)
    mass, squares = len(_SIZES) * math.exp(-offset) + 1e-300, 0.0
    for a in range(len(left)):
        mean[a] = share[a] = 0.0
        noise = max(rest - left[a] ** 2 / gram[a, a], least) / freedom
        for variance in _SIZES:
            precision = gram[a, a] + noise / variance
            slope = left[a] / precision
            gain = freedom / 2 * math.log(rest / max(rest - slope * left[a], least))
            odds = priors[a] * math.exp(gain - offset) * math.sqrt(noise / variance / precision)
            share[a] += odds
            mean[a] += odds * slope
            squares += odds * gram[a, a] * (slope * slope + noise / precision)
        mass += share[a]
    squares /= mass
    for a in range(len(left)):
        mean[a], share[a] = mean[a] / mass, share[a] / mass
    for a in range(len(left)):
        if share[a] > 1e-6:
            for b in range(len(left)):
                squares -= mean[a] * gram[a, b] * mean[b]
    return max(squares, 0.0)


@kernel(helper=True, fastmath=True)
def _move(left: Floats, gram: Floats, found: Floats, mean: Floats, sign: float) -> None:
    """Add an effect to the weights (1), or take it out (-1)."""
    for a in range(len(left)):
        if abs(mean[a]) > 1e-9:
            found[a, 0] += sign * mean[a]
            for b in range(len(left)):
                left[b] -= sign * mean[a] * gram[a, b]
