"""Cox's proportional hazards, with Breslow's handling of ties."""

import numpy as np

from edgewise.arrays import Bools, Floats, Ints

# The precision of the prior on a standardised term, which keeps a fit with few events finite.
_RIDGE = 1.0
_MOST_STEPS = 30


def cox_coefficients(
    terms: Floats, time: Floats, event: Bools, weights: Floats, strata: Ints
) -> Floats:
    """The log hazard ratios of standardised terms × rows. Each stratum has its own baseline."""
    coefficients = np.zeros(len(terms))
    if not len(terms) or not event.any():
        return coefficients
    parts = []
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        rows = rows[np.argsort(-time[rows], kind="stable")]
        # Latest first, so that a risk set is all rows up to the last of its ties.
        last = np.searchsorted(-time[rows], -time[rows], side="right") - 1
        events = np.bincount(last, weights[rows] * event[rows], len(rows))
        parts.append((terms[:, rows], weights[rows], event[rows], events, np.flatnonzero(events)))
    for _ in range(_MOST_STEPS):
        gradient, information = -_RIDGE * coefficients, _RIDGE * np.eye(len(terms))
        for block, weight, happened, events, ends in parts:
            risks = weight * hazard_ratios(coefficients, block)
            totals = np.cumsum(risks)
            expected = risks * np.cumsum((events / totals)[::-1])[::-1]
            means = np.cumsum(block * risks, axis=1)[:, ends] / totals[ends]
            gradient = gradient + block @ (weight * happened - expected)
            information += (block * expected) @ block.T - (means * events[ends]) @ means.T
        step = np.linalg.solve(information, gradient)
        # No hazard may change more than e³-fold at once, or a rare term overshoots.
        coefficients += step / max(1.0, float(np.abs(step @ terms).max()) / 3)
        if gradient @ step < 1e-2:
            break
    return coefficients


def hazard_ratios(coefficients: Floats, terms: Floats) -> Floats:
    return np.asarray(np.exp(np.clip(coefficients @ terms, -30, 30)))


def cumulative_hazard(
    time: Floats, event: Bools, weights: Floats, ratios: Floats
) -> tuple[Floats, Floats]:
    """The distinct times, and Breslow's baseline hazard up to and including each."""
    times, step = np.unique(time, return_inverse=True)
    at_risk = np.bincount(step, weights * ratios)[::-1].cumsum()[::-1]
    return times, np.cumsum(np.bincount(step, weights * event) / at_risk)


def followed_until(time: Floats, event: Bools) -> float:
    """The last time up to which a third of the rows would escape censoring.

    Until then no row stands for more than three.
    """
    ones = np.ones(len(time))
    times, hazard = cumulative_hazard(time, ~event, ones, ones)
    return float(times[np.r_[0, hazard[:-1]] <= np.log(3)][-1])
