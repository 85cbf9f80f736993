"""How the rows were sampled, and the uncertainty that follows for an estimate."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.special import stdtr, stdtrit

from edgewise.arrays import Floats, Ints


@dataclass(frozen=True)
class LinearEstimate:
    value: float
    variance: float
    freedom: float

    @property
    def error(self) -> float:
        return math.sqrt(self.variance)

    @property
    def p_value(self) -> float:
        if not self.variance > 0:
            return math.nan
        return float(2 * stdtr(self.freedom, -abs(self.value) / self.error))

    def interval(self, coverage: float) -> tuple[float, float]:
        reach = float(stdtrit(self.freedom, (1 + coverage) / 2)) * self.error
        return self.value - reach, self.value + reach


UNDEFINED = LinearEstimate(math.nan, math.nan, math.nan)


def pooled(estimates: Sequence[LinearEstimate]) -> LinearEstimate:
    """One estimate from those of several imputations (Rubin's rules)."""
    if len(estimates) == 1:
        return estimates[0]
    values, variances, freedoms = np.array([(e.value, e.variance, e.freedom) for e in estimates]).T
    within, between = variances.mean(), values.var(ddof=1) * (1 + 1 / len(values))
    spread = within**2 / freedoms.mean() + between**2 / (len(values) - 1)
    freedom = (within + between) ** 2 / spread if spread > 0 else freedoms.mean()
    return LinearEstimate(float(values.mean()), float(within + between), float(freedom))


@dataclass(frozen=True)
class Sampling:
    """Arrays of values have the rows along their last axis."""

    # With a mean of 1.
    weights: Floats
    # Numbered from 0, with none skipped.
    clusters: Ints | None = None
    # In a time series, rows up to this far apart may be correlated (Newey and West 1987).
    memory: int = 0

    def __len__(self) -> int:
        return len(self.weights)

    @cached_property
    def units(self) -> int:
        """The number of independent rows or clusters."""
        return len(self) if self.clusters is None else int(self.clusters.max(initial=-1)) + 1

    def take(self, rows: Ints) -> Self:
        weights, clusters = self.weights[rows], self.clusters
        if clusters is not None:
            clusters = np.unique(clusters[rows], return_inverse=True)[1]
        return replace(self, weights=weights * len(rows) / (weights.sum() or 1), clusters=clusters)

    def mean(self, values: Floats) -> float:
        return float(values @ self.weights) / len(self)

    def totals(self, values: Floats) -> Floats:
        """The sums over each independent unit."""
        if self.clusters is None:
            return values
        sums = [np.bincount(self.clusters, row, self.units) for row in np.atleast_2d(values)]
        return np.reshape(sums, (*values.shape[:-1], self.units))

    def spread(self, by_unit: Floats) -> Floats:
        """Each row's value of something that is given for each unit."""
        return by_unit if self.clusters is None else by_unit[..., self.clusters]

    def cluster_means(self, values: Floats) -> Floats:
        return self.spread(self.totals(values * self.weights) / self.totals(self.weights))

    def estimate(self, value: float, influence: Floats) -> LinearEstimate:
        """`influence` is each row's part of the estimate's error, its weight included.

        The degrees of freedom are Satterthwaite's, so they fall where a few units dominate.
        """
        totals = self.totals(influence)
        squares = totals * totals
        variance = float(squares.sum())
        unevenness = float(squares @ squares) - variance**2 / self.units
        freedom = 2 * variance**2 / unevenness if unevenness > 0 else math.inf
        for gap in range(1, min(self.memory, self.units - 1) + 1):
            variance += 2 * (1 - gap / (self.memory + 1)) * float(totals[gap:] @ totals[:-gap])
        return LinearEstimate(float(value), max(variance, 0.0), min(freedom, self.units - 1))
