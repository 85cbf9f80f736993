"""How many edges a search would find by chance, and the q-values that follow.

Tests are weighted by their band of distance (Genovese, Roeder and Wasserman, 2006). Linked variants
pass a threshold together and count once, by Aldous's Poisson clumping.
"""

from dataclasses import dataclass, field
from typing import Self

import numpy as np
from scipy.special import erfc, log_ndtr, ndtri, ndtri_exp

from edgewise.arrays import Floats, Ints
from edgewise.data.layer import Matrix
from edgewise.layers.adjustment.ancestry import spaced
from edgewise.layers.adjustment.record import Adjustment
from edgewise.layers.thresholds import THRESHOLDS

# The thresholds, as z, at which clumping is measured.
_LEVELS = np.array([2.0, 3.0, 4.0, 5.0, 6.5])
_WINDOWS, _WINDOW, _CENTRES = 16, 192, 96
# Variants with a smaller correlation do not pass a threshold together.
_LINKED = 0.4


def p_values(statistics: Floats) -> Floats:
    """Of χ² with one degree of freedom."""
    return np.asarray(erfc(np.sqrt(statistics / 2)))


def statistics_at(p: Floats) -> Floats:
    return np.asarray(ndtri(np.clip(p, 1e-300, 1 - 1e-6) / 2) ** 2)


def statistics_of(r: Floats, freedom: float | Floats) -> Floats:
    """Correlations as χ², by Wallace's normalisation of t. `freedom` includes the slope's."""
    return np.asarray(-(freedom - 1.5) * np.log1p(-np.minimum(r * r, 1 - 1e-12)))


def correlations_at(statistics: Floats, freedom: float | Floats) -> Floats:
    return np.asarray(np.sqrt(-np.expm1(-statistics / (freedom - 1.5))))


def credit(findings: Ints | int) -> Floats:
    """What multiplies the rate to give the chance findings allowed among so many.

    Among a few findings, one false is already a large share. So the credit starts lower than their
    number, at that of a family-wise test.
    """
    return np.asarray(np.maximum(findings * np.minimum(findings / THRESHOLDS.few_findings, 1), 1))


def q_values(expected: Floats) -> Floats:
    """Benjamini and Hochberg's, from the number of chance findings as strong as each."""
    order = np.argsort(expected)
    rates = expected[order] / credit(np.arange(1, len(order) + 1))
    found = np.empty(len(order))
    found[order] = np.minimum.accumulate(rates[::-1])[::-1]
    return np.minimum(found, 1)


@dataclass(frozen=True)
class Multiplicity:
    """The `pairs` that were searched in each band, and the bands' prior `weights`.

    `clumping` is the number of loci for each variant that passes a threshold.
    """

    pairs: Floats
    weights: Floats = field(default_factory=lambda: np.ones(1))
    clumping: Floats = field(default_factory=lambda: np.ones(len(_LEVELS)))

    @classmethod
    def among(cls, pairs: float) -> Self:
        return cls(np.array([pairs], np.float64))

    def expected(self, statistics: Floats, bands: Ints) -> Floats:
        """The number of chance findings, in all bands, that would rank as high as each of these."""
        return self._chance(p_values(statistics) / self.weights[bands])

    def thresholds(self, expected: float) -> Floats:
        """Each band's statistic from which so many chance findings are expected."""
        grid = np.geomspace(1e-22, 1, 300)
        level = np.exp(np.interp(np.log(expected), np.log(self._chance(grid)), np.log(grid)))
        return statistics_at(level * self.weights)

    def _chance(self, levels: Floats) -> Floats:
        p = levels[:, None] * self.weights
        loci = np.interp(np.sqrt(statistics_at(p)), _LEVELS, self.clumping)
        return np.asarray((p * loci) @ self.pairs + THRESHOLDS.padding * p[:, -1])


def clumping(calls: Matrix, adjustment: Adjustment) -> Floats:
    """The mean of 1 / (the variants that pass a threshold), given that one of them does.

    It is simulated on stretches of neighbours in the file. In a file of another order it comes out
    larger, which errs on the safe side.
    """
    rng, count = np.random.default_rng(0), calls.shape[0]
    width, shares = min(_WINDOW, count), []
    starts = spaced(count - width + 1, min(_WINDOWS, -(-2 * count // width)))
    for start in starts.tolist():
        rows = adjustment.unit_residuals(calls.read(slice(start, start + width)))
        centres = rng.integers(width, size=_CENTRES * _WINDOWS // len(starts))
        each = np.arange(len(centres))
        r = rows[centres] @ rows.T
        noise = rng.standard_normal((len(centres), rows.shape[1])) @ rows.T
        noise = (noise - r * noise[each, centres, None]) / np.sqrt(adjustment.freedom)
        tail = -ndtri_exp(log_ndtr(-_LEVELS)[:, None] + np.log(1 - rng.random(len(centres))))
        own, least = (correlations_at(z**2, adjustment.freedom) for z in (tail, _LEVELS))
        found = own[:, :, None] * r + np.sqrt(1 - own**2)[:, :, None] * noise
        passing = (np.abs(found) >= least[:, None, None]) & (np.abs(r) > _LINKED)
        shares.append(1 / np.maximum(passing.sum(axis=2), 1))
    return np.asarray(np.hstack(shares).mean(axis=1))
