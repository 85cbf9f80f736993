"""The evidence that noise is not normal.

A regression that assumed normal noise would use bends, spreads and reversed edges to imitate any
other kind. So each is credited with what a histogram of its residuals, or Student's t, gains over
the normal curve. Each row is shared between two bins, which makes that a continuous function.
"""

import math

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.scores.regression.arithmetic import ONE, ZERO, Single
from edgewise.runtime.jit import kernel

# Bins are even in x / (1 + |x| / _REACH), which gives the furthest outlier a place.
_REACH = 4.0
_MOST_BINS = 200  # on either side
# Below this, Jarque and Bera's statistic leaves no histogram a chance, and none is made.
_NORMAL_BELOW = 6.0
_FLAT_SHARE = 0.05  # of the prior's mean, so that it allows for outliers
_STRENGTHS = (8.0, 64.0, 512.0)
_PRIOR_COST = 3.0  # against the histogram, with its choice of strength
# Noise that gains this much per row may have an edge or a spike, and gets finer bins too.
_SHARP, _FINER = 0.04, 4
# Few rows fill no histogram, but show heavy tails: t with 3 degrees of freedom, at these scales.
_T_SCALES = (0.75, 0.55, 0.4, 0.25)
_T_DENSITY = 2 / (math.pi * math.sqrt(3))
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_COUNT, _VALUE, _WIDTH = range(3)


def new_bins() -> Floats:
    return np.zeros((2 * _MOST_BINS + 2, 3))


@kernel(helper=True, allocates=False, fastmath=True)
def non_normality(residuals: Floats, used: Floats, places: Floats, room: Floats) -> float:
    """A log Bayes factor, or 0. `residuals` are standardised, and 0 in rows that are not `used`."""
    count = second = third = fourth = ZERO
    for row in range(len(residuals)):
        square = residuals[row] * residuals[row]
        count += used[row]
        second += square
        third += square * residuals[row]
        fourth += square * square
    rows = np.float64(count)
    if not _NORMAL_BELOW < (third**2 / 6 + (fourth - 3 * rows) ** 2 / 24) / rows < math.inf:
        return 0.0
    normal = -second / 2 - rows * _LOG_ROOT_TWO_PI
    half = int(5 * rows**0.2)  # the usual rate for a density's bandwidth
    bins = room[: _fill(residuals, used, places, room, half)]
    best = max(_histogram_evidence(bins, rows), _student_likelihood(bins, rows)) - normal
    if best > _SHARP * rows:
        bins = room[: _fill(residuals, used, places, room, _FINER * half)]
        best = max(best, _histogram_likelihood(bins, rows) - normal)
    return max(best, 0.0)


def marginal_non_normality(standard: Floats) -> float:
    values = standard.astype(np.float32)
    return _of_column(values, np.ones_like(values), np.empty_like(values), new_bins())


def unresolved_detail(standard: Floats, credited: float) -> float:
    """How much further from normal a column is than it was `credited`, beyond a smooth one's share.

    Its entropy is from the spacings of its sorted values (Vasicek 1976), which miss no spike.
    """
    from scipy.special import digamma

    rows, ordered = len(standard), np.sort(standard)
    reach, places = round(rows ** (1 / 3)), np.arange(rows)
    low, high = (places - reach).clip(0), (places + reach).clip(max=rows - 1)
    entropy = np.log((ordered[high] - ordered[low]).clip(1e-12) * rows) - digamma(high - low)
    departure = rows * (0.5 + _LOG_ROOT_TWO_PI) - entropy.sum()
    return max(float(departure - credited - 4 * rows ** (1 / 3)), 0.0)


@kernel(allocates=False)
def _of_column(values: Floats, used: Floats, places: Floats, bins: Floats) -> float:
    return non_normality(values, used, places, bins)


@kernel(helper=True, allocates=False, fastmath=True)
def _fill(residuals: Floats, used: Floats, places: Floats, bins: Floats, half: int) -> int:
    """Count the rows into about `half` bins on either side of 0, and return the number of bins."""
    half = min(half, _MOST_BINS)
    per_unit, middle, bend = Single(half / _REACH), Single(half), Single(1 / _REACH)
    for row in range(len(residuals)):
        places[row] = middle + per_unit * residuals[row] / (ONE + bend * abs(residuals[row]))
    for place in range(2 * half + 2):
        left = max(1 - abs(place - half) / half, 0.5 / half)
        bins[place, _COUNT], bins[place, _VALUE] = 0.0, _REACH * (1 - left) / left
        bins[place, _WIDTH] = _REACH / half / left**2
    for row in range(len(residuals)):
        lower = np.uint32(places[row])
        upper = (places[row] - Single(lower)) * used[row]
        bins[lower, _COUNT] += used[row] - upper
        bins[lower + np.uint32(1), _COUNT] += upper
    return 2 * half + 2


@kernel(helper=True, allocates=False)
def _histogram_evidence(bins: Floats, rows: float) -> float:
    """Under a Dirichlet prior that is centred on the normal curve."""
    best = -math.inf
    for strength in _STRENGTHS:
        evidence = math.lgamma(strength) - math.lgamma(strength + rows)
        for place in range(len(bins)):
            count, width = bins[place, _COUNT], bins[place, _WIDTH]
            if count > 0:
                normal = width * math.exp(-(bins[place, _VALUE] ** 2) / 2 - _LOG_ROOT_TWO_PI)
                pseudo = strength * ((1 - _FLAT_SHARE) * normal + _FLAT_SHARE / len(bins))
                evidence += math.lgamma(pseudo + count) - math.lgamma(pseudo)
                evidence -= count * math.log(width)
        best = max(best, evidence)
    return best - _PRIOR_COST


@kernel(helper=True, allocates=False)
def _histogram_likelihood(bins: Floats, rows: float) -> float:
    """Less Akaike's penalty: one for each bin that holds a row."""
    likelihood = 0.0
    for place in range(len(bins)):
        count = bins[place, _COUNT]
        if count > 0:
            likelihood += count * math.log(count / rows / bins[place, _WIDTH]) - min(2 * count, 1.0)
    return likelihood


@kernel(helper=True, allocates=False)
def _student_likelihood(bins: Floats, rows: float) -> float:
    best = -math.inf
    for scale in _T_SCALES:
        likelihood = rows * math.log(_T_DENSITY / scale)
        for place in range(len(bins)):
            if bins[place, _COUNT] > 0:
                square = (bins[place, _VALUE] / scale) ** 2
                likelihood -= 2 * bins[place, _COUNT] * math.log1p(square / 3)
        best = max(best, likelihood)
    return best
