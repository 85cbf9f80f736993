"""Which trend and which seasons the columns show. One set of terms serves them all.

Polynomials and waves stay what they are when shifted in time, so taking the same ones out of every
column leaves the lagged relations among the columns as they were (Frisch and Waugh 1933).
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from edgewise.arrays import Floats
from edgewise.causal.trends.regression import NEGLIGIBLE, TimeRegression, TimeTerm, f_test

_DEGREES = (1, 2, 3, 5, 8, 13, 21, 34)
_STEPS_PER_DEGREE = 10
_PLAIN_DEGREE = 2  # Beyond this, one column must show the need by itself.
# Seasons of these lengths may have any shape, such as one busy month. Any other length is found by
# its strongest wave. The long ones are a year in weeks and in days, a week in hours, and a day in
# parts of an hour.
_PERIODS = (*range(2, 32), 48, 52, 365.25 / 7, 96, 144, 168, 288, 365, 365.25)
_HARMONICS = (1, 2, 4, 12, 26)
_MOST_ROUNDS = 16
_MOST_SHIFTS = 4
_PADDING = 4  # points of the periodogram per Fourier frequency
_BINS_PER_BAND = 30
_MOST_BANDS = 32
_CHUNK_CELLS = 1 << 20


class Season(NamedTuple):
    period: float
    harmonics: int

    def frequencies(self) -> list[float]:
        return [number / self.period for number in range(1, self.harmonics + 1)]

    def terms(self) -> list[TimeTerm]:
        waves = [
            TimeTerm(0, round(f, 12), sine) for f in self.frequencies() for sine in (False, True)
        ]
        return [term for term in waves if not (term.sine and term.frequency == 0.5)]


class Pattern(NamedTuple):
    terms: list[TimeTerm]
    periods: list[float]

    @property
    def has_trend(self) -> bool:
        return any(not term.frequency for term in self.terms)


def find_pattern(regression: TimeRegression, level: float, most_terms: int) -> Pattern:
    """The terms that some column needs. `level` is about the chance of any in stationary ones."""
    level, most_terms = level / 2, min(most_terms, regression.span // 2)
    # Seasons come first, or a flexible trend would take the slow ones for its own.
    waves, periods = _seasons(regression, Pattern([TimeTerm(1)], []), level, most_terms)
    trend = _trend(regression, waves, level, most_terms - len(waves))
    if len(trend) > 1:  # It was noise to the first search, and may have hidden a season.
        waves, periods = _seasons(regression, Pattern([*trend, *waves], periods), level, most_terms)
    if trend and (shifts := _shifts(regression, trend, waves, level, most_terms)):
        trend = [*shifts, *_trend(regression, [*shifts, *waves], level, len(trend))]
    return Pattern([*trend, *waves], periods)


def _shifts(
    regression: TimeRegression,
    trend: list[TimeTerm],
    waves: list[TimeTerm],
    level: float,
    most: int,
) -> list[TimeTerm]:
    """Sudden changes of level, which no smooth trend can follow. They lie where sums turn."""
    terms = [*trend, *waves]
    first, fit = len(terms), regression.fit(terms)
    for _ in range(min(_MOST_SHIFTS, most - first)):
        sums = np.square(regression.by_time(fit.residuals).cumsum(axis=1)).sum(axis=0)
        wider = [*terms, TimeTerm(2 * len(trend), shift=int(sums[:-1].argmax()) + 1)]
        fit = regression.fit(wider)
        p_value = regression.combined(regression.p_values(wider, fit, len(terms)), fit)
        if p_value * regression.span >= level:
            break
        terms = wider
    return terms[first:]


def _trend(
    regression: TimeRegression, others: list[TimeTerm], level: float, most: int
) -> list[TimeTerm]:
    """Raise the trend's degree whenever the further terms are significant."""
    most = min(most, max(regression.span // _STEPS_PER_DEGREE, 2))
    degrees = [degree for degree in _DEGREES if degree <= most]
    if not degrees:
        return []
    terms = [*others, *map(TimeTerm, range(1, degrees[-1] + 1))]
    # The richest fit leaves the least noise, so what fails beside it needs no fit of its own.
    richest = regression.fit(terms)
    least_noise = regression.variances(terms, richest, wary=False)
    start = kept = len(others)
    for rank, degree in enumerate(degrees, 1):
        stop, own_level = start + degree, level / (rank * (rank + 1))
        screened = f_test(richest, *least_noise, slice(kept, stop))
        if degree <= _PLAIN_DEGREE or screened.min() * len(screened) < level:
            fit = regression.fit(terms[:stop])
            if regression.combined(regression.p_values(terms[:stop], fit, kept), fit) < own_level:
                kept = stop
    return terms[start:kept]


def _seasons(
    regression: TimeRegression, start: Pattern, level: float, most: int
) -> tuple[list[TimeTerm], list[float]]:
    """Add the likeliest season, or a steady change in those found, until none is significant."""
    terms, periods = start
    fit = regression.fit(terms)
    for _ in range(_MOST_ROUNDS):
        offers = [
            (season.terms(), [season.period], level / among)
            for season, among in _likeliest(regression, fit.residuals, periods)
        ]
        offers.append(([term._replace(degree=1) for term in terms if term.frequency], [], level))
        for block, period, own_level in offers:
            wider = list(dict.fromkeys([*terms, *block]))
            if len(terms) < len(wider) <= most:
                trial = regression.fit(wider)
                if (
                    regression.combined(regression.p_values(wider, trial, len(terms)), trial)
                    < own_level
                ):
                    terms, periods, fit = wider, periods + period, trial
                    break
        else:
            break
    return [term for term in terms if term.frequency], periods


def _likeliest(
    regression: TimeRegression, residuals: Floats, found: list[float]
) -> list[tuple[Season, int]]:
    """The seasons that stand out most in a periodogram, and among how many each was picked."""
    span = regression.span
    seasons = [
        Season(period, harmonics)
        for period in dict.fromkeys((*_PERIODS, *found))
        if period <= span / 2
        for harmonics in sorted({min(count, int(period / 2)) for count in _HARMONICS})
    ]
    if not seasons:
        return []
    size = 1 << (_PADDING * span - 1).bit_length()
    bins = np.rint(size * np.concatenate([s.frequencies() for s in seasons])).astype(np.int64)
    harmonics = np.array([season.harmonics for season in seasons])
    peaks, (sums, totals) = np.zeros(size // 2 + 1), np.zeros((2, len(seasons)))
    news, step = regression.innovations(residuals), max(1, _CHUNK_CELLS // size)
    for first in range(0, len(news), step):
        power = _relative_power(regression.by_time(news[first : first + step]), size)
        peaks = np.maximum(peaks, power.max(axis=0))
        combs = np.add.reduceat(power[:, bins], harmonics.cumsum() - harmonics, axis=1)
        sums, totals = np.maximum(sums, combs.max(axis=0)), totals + combs.sum(axis=0)
    # The chance of so high a sum in one column or in all. Where that underflows, the order is by
    # the sum's excess over what each wave costs.
    chances = np.minimum(
        chdtrc(2 * harmonics, 2 * sums), chdtrc(2 * harmonics * len(news), 2 * totals)
    )
    best = np.lexsort((harmonics * np.log(span) - sums, chances))[:2]
    offers = [(float(chances[i]) * len(seasons), seasons[i], len(seasons)) for i in best]
    slowest = 2 * size // span
    peak = slowest + int(peaks[slowest:].argmax())
    period = size / (peak + _vertex(peaks[peak - 1 : peak + 2]))
    free = float(np.exp(-peaks[peak])) * span, Season(period, 1), span
    usual = min(_PERIODS, key=lambda other: abs(1 / other - 1 / period))
    if abs(span / usual - span / period) < 0.2:  # The two drift apart by a fifth of a cycle in all.
        free = free[0], Season(usual, 1), len(seasons)
    ranked = sorted([*offers, free], key=lambda offer: offer[0])
    return [(season, among) for chance, season, among in ranked if chance < 1]


def _relative_power(values: Floats, size: int) -> Floats:
    """The periodogram over the level of each band, so that noise is exponential with mean 1."""
    power = np.square(np.abs(np.fft.rfft(values, size)))
    bands = int(np.clip(values.shape[1] // (2 * _BINS_PER_BAND), 1, _MOST_BANDS))
    for band in np.array_split(power, bands, axis=1):
        level = np.median(band[:, ::_PADDING], axis=1, keepdims=True) / np.log(2)
        band /= level + NEGLIGIBLE * values.shape[1]
    return np.asarray(power)


def _vertex(heights: Floats) -> float:
    """Where a parabola through three heights peaks, from the middle one."""
    bend = heights[0] - 2 * heights[1] + heights[2] if len(heights) == 3 else 0.0
    return float(np.clip((heights[0] - heights[2]) / (2 * bend), -0.5, 0.5)) if bend < 0 else 0.0
