"""Linear and logistic regression, with what a sandwich variance and a score test need."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, expit

from edgewise.arrays import Floats
from edgewise.causal.effects.sampling import Sampling

# The precision of the prior on a standardised term. It keeps a logistic fit finite where a stratum
# has no events, and any fit unique where a stratum lacks a group.
_RIDGE = {True: 1.0, False: 0.01}
_NO_RIDGE = 1e-6
_MOST_STEPS = 60
_CONVERGED = 1e-2
_MOST_LEVERAGE = 0.9


@dataclass(frozen=True)
class WorkingModel:
    """A fitted model. `terms` is terms × rows."""

    terms: Floats
    values: Floats
    weights: Floats
    logistic: bool
    coefficients: Floats
    # The inverse of the information.
    covariance: Floats

    @cached_property
    def linear(self) -> Floats:
        return self.coefficients @ self.terms

    @cached_property
    def residuals(self) -> Floats:
        return self.values - respond(self.linear, self.logistic)[0]

    @cached_property
    def slopes(self) -> Floats:
        """The derivative of each row's mean by its linear predictor."""
        return respond(self.linear, self.logistic)[1]

    def pull(self, gradient: Floats) -> Floats:
        """By how much each row's weighted residual moves a function of the coefficients."""
        return np.asarray(gradient @ self.covariance @ self.terms)

    def inflation(self, sampling: Sampling) -> Floats:
        """What restores each residual's variance after the fit, by its unit's leverage.

        That is HC2 for rows, and for clusters, which are often few, the jackknife's HC3.
        """
        working = self.weights * self.slopes
        totals = sampling.totals(self.terms * working)
        reach = np.einsum("ij,ij->j", self.covariance @ totals, totals)
        leverage = reach / np.maximum(sampling.totals(working), 1e-300)
        power = 0.5 if sampling.clusters is None else 1
        return sampling.spread((1 - np.minimum(leverage, _MOST_LEVERAGE)) ** -power)

    def p_value(self, block: Floats, sampling: Sampling) -> float:
        """The robust score test for adding these terms."""
        explained = self.pull((block * (self.weights * self.slopes)) @ self.terms.T)
        scores = sampling.totals((block - explained) * (self.weights * self.residuals))
        total = scores.sum(axis=1)
        statistic = total @ np.linalg.lstsq(scores @ scores.T, total, rcond=1e-10)[0]
        return float(chdtrc(len(block), statistic))


def regress(
    terms: Floats,
    values: Floats,
    weights: Floats,
    *,
    logistic: bool,
    free: int = 1,
    shrinkage: float = 1,
) -> WorkingModel:
    """The first term is the constant, and the first `free` are not shrunk."""
    ridge = np.where(np.arange(len(terms)) < free, _NO_RIDGE, shrinkage * _RIDGE[logistic])
    rows = slice(None) if weights.all() else np.flatnonzero(weights)
    fitted = _newton(terms[:, rows], values[rows], weights[rows], ridge, logistic)
    return WorkingModel(terms, values, weights, logistic, *fitted)


def _newton(
    terms: Floats, values: Floats, weights: Floats, ridge: Floats, logistic: bool
) -> tuple[Floats, Floats]:

    def loss(coefficients: Floats, linear: Floats) -> float:
        softplus = np.maximum(linear, 0) + np.log1p(np.exp(-np.abs(linear)))
        return float(weights @ (softplus - values * linear) + ridge @ coefficients**2 / 2)

    coefficients = np.zeros(len(terms))
    if logistic:
        share = np.clip((values @ weights + 0.5) / (weights.sum() + 1), 1e-6, 1 - 1e-6)
        coefficients[0] = np.log(share / (1 - share))
    linear = coefficients @ terms
    for _ in range(_MOST_STEPS):
        mean, slopes = respond(linear, logistic)
        scaled = terms * np.sqrt(weights * slopes)
        covariance = np.linalg.inv(scaled @ scaled.T + np.diag(ridge))
        gradient = terms @ (weights * (values - mean)) - ridge * coefficients
        step = covariance @ gradient
        if not logistic or gradient @ step < _CONVERGED:
            coefficients += step
            break
        # A step that moves no row by more than 1 always gains, and a longer one may overshoot.
        change = step @ terms
        while np.abs(change).max() > 1 and loss(coefficients + step, linear + change) > loss(
            coefficients, linear
        ):
            step, change = step / 2, change / 2
        coefficients, linear = coefficients + step, linear + change
    return coefficients, covariance


def respond(linear: Floats, logistic: bool) -> tuple[Floats, Floats]:
    """The mean of the outcome, and its derivative."""
    if not logistic:
        return linear, np.ones_like(linear)
    risk = expit(linear)
    return risk, risk * (1 - risk)


def with_constant(*blocks: Floats) -> Floats:
    return np.vstack([np.ones(blocks[0].shape[-1]), *blocks])
