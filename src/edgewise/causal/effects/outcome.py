"""The model of the outcome, and its predictions with the cause set to some value."""

from dataclasses import dataclass

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.effects.regression import regress, respond, with_constant
from edgewise.causal.effects.sampling import Sampling


@dataclass(frozen=True)
class Covariates:
    """Complete terms × rows."""

    terms: Floats
    # Those of the terms that the effect may vary with.
    modifiers: Floats
    # Whether rows are compared within their clusters, whose means are then among the terms.
    within: bool = False


class OutcomeModel:
    """A constant, the cause's terms, the covariates, and the cause's terms times the modifiers."""

    def __init__(
        self,
        exposure: Floats,
        covariates: Covariates,
        values: Floats,
        sampling: Sampling,
        *,
        logistic: bool,
    ) -> None:
        self._covariates, self._sampling = covariates, sampling
        products = (row * covariates.modifiers for row in exposure)
        terms = with_constant(exposure, covariates.terms, *products)
        self._ends = np.cumsum([1, len(exposure), len(covariates.terms)])
        self.fit = regress(terms, values, sampling.weights, logistic=logistic, free=self._ends[1])
        constant, effects, rest, modified = np.split(self.fit.coefficients, self._ends)
        self._baseline = constant + rest @ covariates.terms
        modified = modified.reshape(len(exposure), len(covariates.modifiers))
        # The cause's terms × rows: what each adds to the linear predictor.
        self.effects: Floats = effects[:, None] + modified @ covariates.modifiers

    def predict(self, exposure: Floats) -> tuple[Floats, Floats]:
        """Each row's mean and its derivative, at the cause's terms × rows or × 1."""
        return respond(self._baseline + (exposure * self.effects).sum(axis=0), self.fit.logistic)

    def gradient(self, exposure: Floats, pulls: Floats) -> Floats:
        """The gradient of the sum of the linear predictors at that exposure, times `pulls`."""
        exposed = exposure * pulls
        parts = exposed.sum(axis=1), self._covariates.terms @ pulls
        return np.hstack([pulls.sum(), *parts, (exposed @ self._covariates.modifiers.T).ravel()])

    def errors(self) -> Floats:
        """The residuals, at the size that they would have had without the fit."""
        if not self._covariates.within:
            return self.fit.residuals * self.fit.inflation(self._sampling)
        units = self._sampling.units
        inner = len(self._sampling) - units
        fitted = min(len(self.fit.terms) / 2, inner / 2)  # About half of the terms vary within.
        factor = units / max(units - 1, 1) * (inner + 1) / (inner + 1 - fitted)
        return np.asarray(self.fit.residuals * np.sqrt(factor))
