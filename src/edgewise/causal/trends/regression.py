"""Regression on functions of time, with tests that allow for the noise's own memory.

The coefficient of a wave has the noise's spectrum at that frequency as its variance (Grenander
1954). The spectrum is that of an autoregression, which may reach a unit root: a random walk
wanders far without having a trend.
"""

from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, eval_legendre, fdtrc

from edgewise.arrays import Bools, Floats, Ints

# Below this share of a column's variance there is only rounding.
NEGLIGIBLE = 1e-10
# Each polynomial or mean that is fitted to a random walk of n rows makes it look less persistent,
# by about this / n (Dickey and Fuller 1979).
_PERSISTENCE_BIAS = 5.0
# The persistence is raised by one standard error for a line, and by up to so many for a richer
# trend, which would do more harm if it were removed needlessly.
_STANDARD_ERRORS = 2.0
_LONGEST_MEMORY = 30
# Cosines follow these. Higher polynomials would let a few rows at either end decide a test.
_MOST_POLYNOMIALS = 4
# A wave of fewer cycles per step hides persistence as a trend does.
_SLOW = 0.03


class TimeTerm(NamedTuple):
    """A smooth curve that crosses zero about `degree` times, times a wave (in cycles per step)."""

    degree: int
    frequency: float = 0.0
    sine: bool = False
    # If set, the term is instead a shift in level at this step, which is as slow as `degree`.
    shift: int = 0


class Timeline(NamedTuple):
    """The rows come series by series."""

    clock: Ints  # steps from a common start
    series: Ints  # numbered from 0
    # Columns × rows of what is switched on or off a few times, such as a law. Every fit allows for
    # them, so that their effects do not pass for a trend.
    switches: Floats


class TimeFit(NamedTuple):
    """Columns × terms, but for the residuals. Each term is taken after those before it."""

    coordinates: Floats  # on orthonormal terms
    ranks: Floats  # 1, or 0 for a term that earlier ones span
    slopes: Floats
    residuals: Floats  # columns × rows, with 0 for a missing value


class TimeRegression:
    """Columns × rows, with NaN for a missing value. Each series has a level of its own."""

    def __init__(self, values: Floats, timeline: Timeline) -> None:
        clock, series, self._switches = timeline
        self.clock, self.span = clock, int(clock.max()) + 1
        self.present: Bools = ~np.isnan(values)
        self.counts = self.present.sum(axis=1)
        self._series, self._starts = series, np.flatnonzero(np.diff(series, prepend=-1))
        centred = self._within(np.nan_to_num(values), self.present)
        spread = np.sqrt(np.square(centred).sum(axis=1) / self.counts.clip(1))
        self.varies = spread > NEGLIGIBLE * np.abs(np.nan_to_num(values)).max(axis=1)
        self.scale = np.where(self.varies, spread, np.inf)[:, None]
        self._values = centred / self.scale
        length = len(clock) // len(self._starts)
        self._order = int(
            np.clip(min(round(len(clock) ** (1 / 3)), length // 4), 1, _LONGEST_MEMORY)
        )

    def basis(self, terms: list[TimeTerm]) -> Floats:
        time = (self.clock + 0.5) / self.span
        basis = np.empty((len(terms), len(time)))
        for row, (degree, frequency, sine, shift) in zip(basis, terms, strict=True):
            if shift:
                row[:] = self.clock >= shift
            elif degree <= _MOST_POLYNOMIALS:
                row[:] = eval_legendre(degree, 2 * time - 1)
            else:
                row[:] = np.cos(np.pi * (degree - 2) * time)
            if frequency:
                row *= (np.sin if sine else np.cos)(2 * np.pi * frequency * self.clock)
        return basis

    def fit(self, terms: list[TimeTerm]) -> TimeFit:
        """Least squares, on columns of variance 1."""
        basis, residuals = np.vstack([self._switches, self.basis(terms)]), self._values.copy()
        coordinates, ranks, slopes = np.zeros((3, len(residuals), len(basis)))
        for columns in self._alike:
            present = self.present[columns[:1]]
            own = self._within(basis * present, present)
            ridge = NEGLIGIBLE * len(self.clock) * np.eye(len(basis))
            inverse = np.linalg.inv(np.linalg.cholesky(own @ own.T + ridge))
            coordinates[columns] = residuals[columns] @ own.T @ inverse.T
            ranks[columns] = 1 - np.square(inverse) @ ridge.diagonal()
            slopes[columns] = coordinates[columns] @ inverse
            residuals[columns] -= slopes[columns] @ own
        first = len(self._switches)
        return TimeFit(coordinates[:, first:], ranks[:, first:], slopes[:, first:], residuals)

    def fitted(self, terms: list[TimeTerm], fit: TimeFit) -> Floats:
        """What the terms add to each column's mean, in its own units."""
        fitted = fit.slopes @ self.basis(terms) * np.where(self.varies[:, None], self.scale, 0)
        fitted -= ((fitted * self.present).sum(axis=1) / self.counts.clip(1))[:, None]
        return np.asarray(fitted)

    def p_values(self, terms: list[TimeTerm], fit: TimeFit, first: int = 0) -> Floats:
        """For each column, the test of terms[first:] beside the earlier ones."""
        variances, degrees = self.variances(terms, fit)
        return f_test(fit, variances, degrees, slice(first, None))

    def combined(self, p_values: Floats, fit: TimeFit) -> float:
        """The p-value for the table: from its clearest column, or from all of them together.

        The second is Fisher's combination, with Brown's (1975) allowance for correlated columns.
        """
        logs, units = np.log(p_values[self.varies].clip(1e-300)), fit.residuals[self.varies]
        if not len(logs):
            return 1.0
        units /= np.linalg.norm(units, axis=1, keepdims=True).clip(NEGLIGIBLE)
        products = units @ units.T if len(units) < units.shape[1] else units.T @ units
        overlap = max(np.square(products).sum() / len(logs), 1.0)
        together = chdtrc(2 * len(logs) / overlap, -2 * logs.sum() / overlap)
        return 2 * float(min(len(logs) * np.exp(logs.min()), together))

    def white_p_values(self, fit: TimeFit) -> Floats:
        """The test of all terms as if the noise had no memory: whether they take much away."""
        degrees = (self.counts - len(self._starts) - fit.ranks.sum(axis=1)).clip(1)
        variances = np.square(fit.residuals).sum(axis=1) / degrees + NEGLIGIBLE
        return f_test(fit, variances[:, None], degrees, slice(None))

    def variances(
        self, terms: list[TimeTerm], fit: TimeFit, *, wary: bool = True
    ) -> tuple[Floats, Floats]:
        """Those of the coordinates, and each column's degrees of freedom for them.

        If `wary`, the noise is taken to be as persistent as it plausibly is.
        """
        shared = self._sharing(fit.residuals)
        rows, means = self.counts.clip(1) / shared, len(self._starts) / shared
        covariances = self._autocovariances(fit.residuals, self._order)
        weights, noise, orders = _autoregressions(covariances, rows)
        frequencies = np.array([t.frequency or t.degree / (2 * self.span) for t in terms])
        turns = np.exp(-2j * np.pi * np.arange(1, self._order + 1)[:, None] * frequencies)
        response = 1 - weights @ turns
        spectrum = noise[:, None] / np.square(np.abs(response)).clip(NEGLIGIBLE**2)
        if wary:
            slow = sum(term.frequency < _SLOW for term in terms)
            decay = (1 - weights.sum(axis=1)).clip(0)
            hidden = (_PERSISTENCE_BIAS * (means + slow) + orders * slow * decay) / rows
            doubt = min(slow**0.5, _STANDARD_ERRORS) * np.sqrt(decay * (2 - decay).clip(0) / rows)
            shift = np.minimum(hidden + doubt, decay)[:, None]
            response = np.square(np.abs(response - shift * turns[0])).clip(NEGLIGIBLE**2)
            # The two ends of a random walk lie apart, which leaks into every frequency.
            leak = 1 + 1 / (1 + rows * (decay - shift[:, 0]) / _PERSISTENCE_BIAS)
            spectrum = np.maximum(spectrum, noise[:, None] / response) * leak[:, None]
        # Scattered missing values whiten what is left.
        paired = (self._pairs(1).sum(axis=1) / (self.counts - len(self._starts)).clip(1)).clip(0, 1)
        spectrum = paired[:, None] * spectrum + (1 - paired[:, None]) * covariances[:, :1]
        free = (rows - means - fit.ranks.sum(axis=1)).clip(1)
        variances = spectrum * (shared * rows / free)[:, None] + NEGLIGIBLE
        return variances, (free / (2 * orders + 1)).clip(1)

    def innovations(self, residuals: Floats) -> Floats:
        """What is new at each time, after a first-order autoregression."""
        covariances = self._autocovariances(residuals, 1)
        memory = (covariances[:, 1:] / covariances[:, :1]).clip(-1, 1)
        news = residuals * np.sqrt(1 - memory**2)
        steps = residuals[:, 1:] - memory * residuals[:, :-1]
        np.copyto(news[:, 1:], steps, where=self._pairs(1))
        return np.asarray(news)

    def by_time(self, values: Floats) -> Floats:
        """The sums over the series, for each step of the clock."""
        return np.array([np.bincount(self.clock, row, self.span) for row in values])

    def _sharing(self, residuals: Floats) -> Floats:
        """The design effect of series that move together, such as sites under the same weather."""
        if len(self._starts) == 1:
            return np.ones(len(residuals))
        news = self.innovations(residuals)
        together = np.square(self.by_time(news)).sum(axis=1)
        return np.asarray((together / np.square(news).sum(axis=1).clip(NEGLIGIBLE)).clip(1))

    def _autocovariances(self, residuals: Floats, order: int) -> Floats:
        """From the variogram, which stays true near a unit root and with missing values."""
        variance = np.vecdot(residuals, residuals) / self.counts.clip(1) + NEGLIGIBLE
        covariances = [variance]
        for lag in range(1, order + 1):
            pairs = self._pairs(lag)
            steps, count = (residuals[:, lag:] - residuals[:, :-lag]) * pairs, pairs.sum(axis=1)
            covariances.append(
                (variance - np.vecdot(steps, steps) / 2 / count.clip(1)) * (count > 0)
            )
        return np.column_stack(covariances)

    def _pairs(self, lag: int) -> Bools:
        """Whether a value and the one `lag` rows before it are both there, in one series."""
        inside = self._series[lag:] == self._series[:-lag]
        return np.asarray(self.present[:, lag:] & self.present[:, :-lag] & inside)

    @cached_property
    def _alike(self) -> list[list[int]]:
        """The columns, grouped by the rows that they have."""
        groups: dict[bytes, list[int]] = {}
        for column, present in enumerate(self.present):
            groups.setdefault(present.tobytes(), []).append(column)
        return list(groups.values())

    def _within(self, values: Floats, present: Bools) -> Floats:
        counts = np.add.reduceat(present, self._starts, axis=1, dtype=np.int64)
        means = np.add.reduceat(values, self._starts, axis=1) / counts.clip(1)
        return np.asarray((values - means[:, self._series]) * present)


def f_test(fit: TimeFit, variances: Floats, degrees: Floats, block: slice) -> Floats:
    """Each column's p-value for a block of the terms."""
    count = fit.ranks[:, block].sum(axis=1).clip(1)
    statistic = (np.square(fit.coordinates) / variances)[:, block].sum(axis=1)
    return np.asarray(fdtrc(count, degrees, statistic / count))


def _autoregressions(covariances: Floats, rows: Floats) -> tuple[Floats, Floats, Ints]:
    """Each column's weights, noise variance and order, by Levinson's recursion and AIC."""
    weights, best = np.zeros((2, len(covariances), covariances.shape[1] - 1))
    noise, best_noise = covariances[:, 0].copy(), covariances[:, 0].copy()
    least, orders = np.full(len(rows), np.inf), np.ones(len(rows), np.int64)
    valid = np.ones(len(rows), bool)
    for done in range(weights.shape[1]):
        explained = np.vecdot(weights[:, :done], covariances[:, done:0:-1])
        partial = (covariances[:, done + 1] - explained) / noise
        valid &= (np.abs(partial) < 1) | (done == 0)
        partial = partial.clip(NEGLIGIBLE - 1, 1 - NEGLIGIBLE) * valid
        weights[:, :done] -= partial[:, None] * weights[:, :done][:, ::-1]
        weights[:, done] = partial
        noise *= 1 - partial**2
        criterion = rows * np.log(noise) + 2 * done
        better = criterion < least
        best[better], best_noise[better] = weights[better], noise[better]
        least[better], orders[better] = criterion[better], done + 1
    return best, best_noise, orders
