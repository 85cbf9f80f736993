"""Between the data's own units and the standard units in which a layer is fitted."""

from dataclasses import dataclass, field
from functools import cache

import numpy as np

from edgewise.arrays import Floats


@cache
def _quadrature() -> tuple[Floats, Floats]:
    """Gauss–Hermite nodes and weights for the mean over a standard normal."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(64)
    return nodes, weights / weights.sum()


@dataclass(frozen=True)
class Curve:
    """A rising, piecewise linear map that is flat beyond its ends.

    Quantiles against normal scores make it a rank normalisation, and Curve(ends, ends) clips.
    Both arrays rise strictly.
    """

    raw: Floats
    mapped: Floats

    def apply(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.raw, self.mapped))

    def invert(self, values: Floats) -> Floats:
        return np.asarray(np.interp(values, self.mapped, self.raw))

    def moments(self, mean: Floats, deviation: Floats) -> tuple[Floats, Floats]:
        """The mean and standard deviation of invert(v), for normal v."""
        nodes, weights = _quadrature()
        points = self.invert(mean[:, None] + deviation[:, None] * nodes)
        centre = points @ weights
        return centre, np.sqrt((points - centre[:, None]) ** 2 @ weights)


@dataclass(frozen=True)
class Units:
    """standard = (curve(raw) − mean − design @ slopes) / scale, with samples in rows.

    `design` is the encoded covariates, and `slopes` has a row for each of its columns. `curves`
    is keyed by the variable's position; a variable without one is not transformed. `binary` has the
    two values of each variable that takes no others.
    """

    mean: Floats
    scale: Floats
    slopes: Floats | None = None
    curves: dict[int, Curve] = field(default_factory=dict)
    binary: dict[int, tuple[float, float]] = field(default_factory=dict)

    def mapped(self, raw: Floats) -> Floats:
        values = np.array(raw, dtype=np.float64)
        for variable, curve in self.curves.items():
            values[:, variable] = curve.apply(values[:, variable])
        return values

    def standardise(self, mapped: Floats, design: Floats) -> Floats:
        return (mapped - self._centre(design)) / self.scale

    def standard_slopes(self, width: int) -> Floats:
        return (
            np.zeros((width, len(self.scale))) if self.slopes is None else self.slopes / self.scale
        )

    def restore(self, standard: Floats, design: Floats) -> Floats:
        values = standard * self.scale + self._centre(design)
        for variable, curve in self.curves.items():
            values[:, variable] = curve.invert(values[:, variable])
        return values

    def restore_moments(
        self, mean: Floats, deviation: Floats, design: Floats
    ) -> tuple[Floats, Floats]:
        """A normal distribution in standard units, as a mean and deviation in the data's."""
        mean, deviation = mean * self.scale + self._centre(design), deviation * self.scale
        for j, curve in self.curves.items():
            mean[:, j], deviation[:, j] = curve.moments(mean[:, j], deviation[:, j])
        for j, (low, high) in self.binary.items():
            share = (self.mean[j] - low) / (high - low)
            chance = _probability(
                (mean[:, j] - low) / (high - low), deviation[:, j] / (high - low), share
            )
            mean[:, j] = low + (high - low) * chance
            deviation[:, j] = (high - low) * np.sqrt(chance * (1 - chance))
        return mean, deviation

    def spans(self) -> Floats:
        """One standard unit in the data's units; through a curve, the mean of a step each way."""
        spans = np.array(self.scale, dtype=np.float64)
        for j, curve in self.curves.items():
            low, high = curve.invert(self.mean[j] + self.scale[j] * np.array([-1.0, 1.0]))
            spans[j] = (high - low) / 2
        return spans

    def _centre(self, design: Floats) -> Floats:
        return self.mean if self.slopes is None else self.mean + design @ self.slopes


def _probability(linear: Floats, deviation: Floats, share: float) -> Floats:
    """From a linear prediction of a 0/1 variable that is 1 in this share of samples, as in linear
    discriminant analysis: the prediction is taken to be normal within each class."""
    share = min(max(share, 1e-3), 1 - 1e-3)
    unexplained = np.clip(deviation**2 / (share * (1 - share)), 1e-6, 1)
    midpoint = share + (0.5 - share) * (1 - unexplained)
    odds = np.log(share / (1 - share)) + (linear - midpoint) / (unexplained * share * (1 - share))
    return np.asarray((1 + np.tanh(odds / 2)) / 2)
