"""One number per row that stands for a censored outcome in a search."""

import numpy as np

from edgewise.arrays import Floats
from edgewise.causal.survival.outcomes import Survival


def risk_score(outcome: Survival, weights: Floats | None) -> Floats:
    """The log-rank score: the event, less the Nelson–Aalen hazard over the follow-up."""
    known = outcome.known
    weights = np.ones(int(known.sum())) if weights is None else weights[known]
    step = np.unique(outcome.time[known], return_inverse=True)[1]
    at_risk = np.bincount(step, weights)[::-1].cumsum()[::-1]
    hazard = np.cumsum(np.bincount(step, weights * outcome.event[known]) / at_risk)
    score = np.full(len(known), np.nan)
    score[known] = outcome.event[known] - hazard[step]
    return score
