"""The slope of an outcome in a continuous or ordered cause, and its dose-response curve.

Predictions are averaged over the rows. The residuals are orthogonal to the cause given the
covariates' terms, which were chosen to predict the cause as well as the outcome. So the slope
solves the doubly robust equation of a partially linear model (Robinson 1988).
"""

from dataclasses import replace

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.effects.outcome import Covariates, OutcomeModel
from edgewise.causal.effects.sampling import Sampling
from edgewise.causal.terms import natural_spline

# Half the step of the central difference that gives a slope, in standard deviations.
_STEP = 1e-3
# Harrell's quantiles for the knots of the curve, for up to and over this many rows.
_MANY_ROWS = 500
_KNOTS = (0.05, 0.35, 0.65, 0.95), (0.05, 0.275, 0.5, 0.725, 0.95)


def mean_and_slope(
    doses: Floats, covariates: Covariates, values: Floats, sampling: Sampling, *, logistic: bool
) -> tuple[Floats, Floats]:
    """The outcome's mean and its average change per unit, and the 2 × rows influences on them."""
    line = ((doses - doses.mean()) / doses.std())[None]
    model = OutcomeModel(line, covariates, values, sampling, logistic=logistic)
    (low, high), (lower, higher) = _averages(model, [line - _STEP, line + _STEP], sampling)
    width = 2 * _STEP * doses.std()
    return (
        np.array([(low + high) / 2, (high - low) / width]),
        np.array([(lower + higher) / 2, (higher - lower) / width]),
    )


def curve(
    doses: Floats,
    grid: Floats,
    covariates: Covariates,
    values: Floats,
    sampling: Sampling,
    *,
    logistic: bool,
    stepped: bool,
) -> tuple[Floats, Floats]:
    """The mean outcome with every row at each dose of the grid, and the influences on these."""
    both = np.r_[doses, grid]
    if stepped:
        terms = (both == np.unique(doses)[1:, None]) * 1.0
    else:
        line = (both - doses.mean()) / doses.std()
        quantiles = _KNOTS[len(doses) > _MANY_ROWS]
        knots = np.unique(np.quantile(line[: len(doses)], quantiles))
        terms = np.vstack([line, natural_spline(line, knots)])
    exposure, settings = terms[:, : len(doses)], terms[:, len(doses) :]
    if covariates.within:
        means = sampling.cluster_means(exposure)
        covariates = replace(covariates, terms=np.vstack([covariates.terms, means]))
    covariates = replace(covariates, modifiers=covariates.modifiers[:0])
    model = OutcomeModel(exposure, covariates, values, sampling, logistic=logistic)
    return _averages(model, list(settings.T[:, :, None]), sampling)


def _averages(
    model: OutcomeModel, settings: list[Floats], sampling: Sampling
) -> tuple[Floats, Floats]:
    shares = sampling.weights / len(sampling)
    errors = sampling.weights * model.errors()
    means, influences = [], []
    for setting in settings:
        predicted, slopes = model.predict(setting)
        means.append(predicted @ shares)
        through_fit = model.fit.pull(model.gradient(setting, shares * slopes)) * errors
        influences.append(shares * (predicted - means[-1]) + through_fit)
    return np.array(means), np.array(influences)
