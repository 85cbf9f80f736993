"""The mean outcome under each level of a cause, by augmented inverse probability weighting.

It is right if either the model of the outcome or that of the cause is (Robins, Rotnitzky and Zhao
1994). Each row's influence allows for both fits, so the variance holds in either case too.
"""

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.effects.outcome import Covariates, OutcomeModel
from edgewise.causal.effects.overlap import Propensities
from edgewise.causal.effects.sampling import Sampling


def indicators(groups: Ints) -> Floats:
    """One for each group after the first."""
    return np.asarray((groups == np.arange(1, groups.max() + 1)[:, None]) * 1.0)


class Weighting:
    """The weights that make each group resemble all rows, or the treated."""

    def __init__(
        self, propensities: Propensities, covariates: Covariates, sampling: Sampling, treated: bool
    ) -> None:
        self._propensities, self._covariates, self._sampling = propensities, covariates, sampling
        groups, chances = propensities.groups, propensities.chances
        self._target = (groups > 0) * 1.0 if treated else np.ones(len(groups))
        self._target /= self._target @ sampling.weights
        tilt = 1 - chances[0] if treated else np.ones(len(groups))
        # The derivative of the tilt's logarithm by each further group's linear predictor.
        self._tilting = chances[1:] * (chances[0] / tilt if treated else 0)
        # The bound on a chance of Gruber et al. (2022), which is for groups of equal size.
        bound = 2 * min(5 / (np.sqrt(len(groups)) * np.log(len(groups))), 0.1)
        caps = tilt.mean() / (bound * chances.mean(axis=1, keepdims=True))
        self._free = tilt / chances < caps
        weights = np.minimum(tilt / chances, caps) * (groups == np.arange(len(chances))[:, None])
        # Groups × rows. Times the sampling weights, each group's sum to 1.
        self.weights: Floats = weights / (weights @ sampling.weights)[:, None]
        # The number of equally weighted rows that each group is worth (Kish).
        self.sizes: Floats = 1 / ((self.weights * sampling.weights) ** 2).sum(axis=1)

    def means(self, values: Floats, *, logistic: bool) -> tuple[Floats, Floats]:
        """Each group's mean, and the groups × rows influences on them."""
        sampling, target, within = self._sampling, self._target, self._covariates.within
        exposure = indicators(self._propensities.groups)
        model = OutcomeModel(exposure, self._covariates, values, sampling, logistic=logistic)
        fit, errors = model.fit, model.errors()
        inner = fit.residuals - sampling.cluster_means(fit.residuals) if within else fit.residuals
        means, influences = [], []
        for group, setting in enumerate(np.eye(len(exposure) + 1)[:, 1:, None]):
            predicted, slopes = model.predict(setting)
            weights = self.weights[group]
            if within:  # Balance every cluster exactly, so that what its rows share cancels.
                weights = weights + sampling.cluster_means(target - weights)
            plain = (target * predicted) @ sampling.weights
            correction = (weights * fit.residuals) @ sampling.weights
            gradient = model.gradient(setting, sampling.weights * target * slopes)
            gradient -= fit.terms @ (sampling.weights * weights * fit.slopes)
            influence = target * (predicted - plain) + weights * (errors - correction)
            influence += fit.pull(gradient) * errors
            influence += self._through_propensities(group, inner - correction)
            means.append(plain + correction)
            influences.append(influence * sampling.weights)
        return np.array(means), np.array(influences)

    def _through_propensities(self, group: int, residuals: Floats) -> Floats:
        weights, chances = self._sampling.weights, self._propensities.chances
        moved = weights * self.weights[group] * self._free[group] * residuals
        influence = np.zeros(len(weights))
        for other, fit in enumerate(self._propensities.fits, 1):
            change = self._tilting[other - 1] + chances[other] - (group == other)
            influence += fit.pull(fit.terms @ (moved * change)) * fit.residuals * (fit.weights > 0)
        return influence
