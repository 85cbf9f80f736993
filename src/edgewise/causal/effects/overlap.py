"""Each row's chance of each group, and the rows on which the groups can be compared."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.effects.outcome import Covariates
from edgewise.causal.effects.regression import WorkingModel, regress, with_constant
from edgewise.causal.effects.sampling import Sampling
from edgewise.causal.effects.thresholds import THRESHOLDS


@dataclass(frozen=True)
class Propensities:
    """A multinomial logit, as one logistic fit of each group against the first (Begg and Gray)."""

    groups: Ints
    fits: list[WorkingModel]

    @classmethod
    def fit(cls, groups: Ints, covariates: Covariates, sampling: Sampling) -> "Propensities":
        """Where whole clusters were assigned, the prior weighs against them and not their rows."""
        terms = with_constant(covariates.terms)
        shrinkage = 1 if covariates.within else len(sampling) / sampling.units
        shrinkage *= max(1, len(covariates.terms) / THRESHOLDS.logit_variance)
        fits = []
        for group in range(1, int(groups.max()) + 1):
            weights = sampling.weights * np.isin(groups, (0, group))
            chosen = (groups == group) * 1.0
            fits.append(regress(terms, chosen, weights, logistic=True, shrinkage=shrinkage))
        return cls(groups, fits)

    @cached_property
    def chances(self) -> Floats:
        """Groups × rows."""
        linear = np.vstack([np.zeros(len(self.groups)), *(fit.linear for fit in self.fits)])
        return np.asarray(np.clip(softmax(linear, axis=0), 1e-12, 1 - 1e-12))

    def unmatched(self) -> Bools:
        """Groups × rows: whether the group has next to no rows like this one."""
        found = []
        for group, chances in enumerate(self.chances):
            own = np.sort(chances[self.groups == group])
            least = own[min(THRESHOLDS.fewest_counterparts, len(own)) - 1]
            lacks = chances < min(least, THRESHOLDS.unlikely * chances.mean())
            found.append(lacks & (self.groups != group))
        return np.array(found)

    def overlapping(self, *, treated: bool) -> Bools:
        """The rows on which the effect is measured most precisely (Crump et al. 2009)."""
        if treated:
            costs = 1 / self.chances[0]
            ranked = np.sort(costs[self.groups > 0])
        else:
            costs = (1 / self.chances).sum(axis=0)
            ranked = np.sort(costs)
        variances = np.cumsum(ranked) / np.arange(1, len(ranked) + 1) ** 2
        return np.asarray(costs <= ranked[np.argmin(variances)])

    def relevant_to_treated(self) -> Bools:
        """The treated, and the others within their range."""
        untreated = self.chances[0]
        limit = max(
            untreated[self.groups > 0].max(), 1 - THRESHOLDS.unlikely * (1 - untreated.mean())
        )
        return np.asarray(untreated <= limit)
