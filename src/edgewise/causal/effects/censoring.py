"""A censored outcome as a risk at a horizon."""

import math

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.effects.thresholds import THRESHOLDS
from edgewise.causal.survival.cox import (
    cox_coefficients,
    cumulative_hazard,
    followed_until,
    hazard_ratios,
)

# Beyond this many times of events, neighbouring ones share a step.
_MOST_STEPS = 200
# No row stands for more than 50 that were censored.
_LEAST_UNCENSORED = 0.02


def last_reached(time: Floats, groups: Ints) -> float:
    """The end of the shortest group's follow-up."""
    return min(float(time[groups == group].max()) for group in np.unique(groups))


def default_horizon(time: Floats, event: Bools, groups: Ints) -> float:
    """A round time up to which every group is well followed."""
    horizon = math.inf
    for group in np.unique(groups):
        own, ended = time[groups == group], event[groups == group]
        enough = np.quantile(own, 1 - THRESHOLDS.at_risk, method="lower")
        horizon = min(horizon, followed_until(own, ended), float(enough))
    if horizon <= 0:
        return 0.0
    unit = 10 ** (math.floor(math.log10(horizon)) - 1)
    return (
        horizon if horizon == round(horizon) <= 366 else float(f"{horizon / unit // 1 * unit:.2g}")
    )


def risks_at(
    horizon: float, time: Floats, event: Bools, terms: Floats, weights: Floats, groups: Ints
) -> Floats:
    """For each row, a number whose mean is the risk by the horizon, as if none were censored.

    It is the doubly robust transformation of Rubin and van der Laan (2007), from Cox models of the
    event and of the censoring with a baseline for each group. Without censoring it is the event
    itself, and without terms each group's mean is that of Kaplan and Meier.
    """
    happened, lost = event & (time <= horizon), ~event & (time < horizon)
    if not lost.any():
        return happened * 1.0
    time = np.minimum(time, horizon)
    ratios, loss_ratios = (
        hazard_ratios(cox_coefficients(terms, time, ending, weights, groups), terms)
        for ending in (happened, lost)
    )
    risks = np.empty(len(time))
    for group in np.unique(groups):
        rows = np.flatnonzero(groups == group)
        rows = rows[np.argsort(time[rows], kind="stable")]
        columns = (time, happened, lost, weights, ratios, loss_ratios)
        risks[rows] = _transformed(*(column[rows] for column in columns))  # type: ignore[arg-type]
    return risks


def _transformed(
    time: Floats, happened: Bools, lost: Bools, weights: Floats, ratios: Floats, loss_ratios: Floats
) -> Floats:
    """For one group, in order of time."""
    times, loss = cumulative_hazard(time, lost, weights, loss_ratios)
    loss = np.r_[0, loss]
    distinct = np.unique(time[happened])
    survived, correction = np.ones(len(time)), np.zeros(len(time))
    for step in np.array_split(distinct, min(len(distinct), _MOST_STEPS)) if len(distinct) else ():
        first, middle = np.searchsorted(time, (step[0], step[len(step) // 2]))
        events = happened[first:] & (time[first:] <= step[-1])
        at_risk = events | (np.arange(first, len(time)) >= middle)
        exposed = weights[first:] * at_risk
        share = min(exposed @ events / exposed.sum(), 1 - 1e-12)
        escapes = np.exp(ratios * (math.log1p(-share) * exposed.sum() / (exposed @ ratios[first:])))
        followed = np.exp(-loss_ratios[first:] * loss[np.searchsorted(times, time[middle])])
        survived *= escapes
        correction *= escapes
        surprise = at_risk * (events - 1 + escapes[first:])
        correction[first:] += surprise / np.maximum(followed, _LEAST_UNCENSORED)
    return 1 - survived + correction
