"""One number per row that stands for a censored outcome in a search.

It is the normal score of an early event, with those who outlast the follow-up in one heap. A row
that was censored sooner gets a time drawn from a Cox model, so that the column's whole distribution
is free of the censoring. A log-rank score has only its mean so, and its spread would make edges.
"""

from collections.abc import Sequence
from itertools import islice

import numpy as np

from edgewise.arrays import Bools, Floats
from edgewise.causal.columns import canonical_order, take_rows
from edgewise.causal.statistics.scales import normal_scores
from edgewise.causal.survival.cox import (
    cox_coefficients,
    cumulative_hazard,
    followed_until,
    hazard_ratios,
)
from edgewise.causal.survival.outcomes import Survival
from edgewise.causal.terms import at_means, bend_terms, main_terms, stacked
from edgewise.data.table import Column

_MOST_PREDICTORS = 20


def risk_score(outcome: Survival, columns: Sequence[Column], weights: Floats | None) -> Floats:
    """`columns` may predict the event. The draws do not depend on the order of the rows."""
    rows = np.flatnonzero(outcome.known)
    keys = (outcome.time, outcome.event, *(column.values for column in columns))
    rows = rows[canonical_order([key[rows] for key in keys])]
    time, event = outcome.time[rows], outcome.event[rows]
    weights = np.ones(len(rows)) if weights is None else weights[rows]
    ratios = _hazard_ratios([take_rows(column, rows) for column in columns], time, event, weights)
    times, hazard = cumulative_hazard(time, event, weights, ratios)
    step = np.searchsorted(times, time)
    rng = np.random.default_rng(0)
    jumps = np.diff(hazard, prepend=0)[step] * rng.random(len(rows))
    # The time of each row's event, on the scale of the baseline hazard.
    drawn = hazard[step] + np.where(event, -jumps, rng.exponential(size=len(rows)) / ratios)
    end = max(followed_until(time, event), float(np.median(time[event])))
    score = np.full(len(outcome.time), np.nan)
    score[rows] = -normal_scores(np.minimum(drawn, hazard[np.searchsorted(times, end)]))
    return score


def _hazard_ratios(columns: list[Column], time: Floats, event: Bools, weights: Floats) -> Floats:
    """From forward selection by score tests, at the extended BIC's threshold."""
    blocks = [at_means(main_terms(column)) for column in columns]
    threshold = np.log(max(event.sum(), 2)) + 2 * np.log(max(len(blocks), 1))
    chosen = stacked([], len(time))
    ratios: Floats = np.ones(len(time))
    for _ in range(min(_MOST_PREDICTORS, int(event.sum()) // 10)):
        times, hazard = cumulative_hazard(time, event, weights, ratios)
        residuals = weights * (event - ratios * hazard[np.searchsorted(times, time)])
        gains = [_gain(block * residuals) for block in blocks]
        if max(gains, default=0) < threshold:
            break
        best = int(np.argmax(gains))
        chosen = np.vstack([chosen, blocks.pop(best)])
        if best < len(columns):
            blocks += map(at_means, islice(bend_terms(columns.pop(best)), 1))
        strata = np.zeros(len(time), dtype=np.int8)
        ratios = hazard_ratios(cox_coefficients(chosen, time, event, weights, strata), chosen)
    return ratios


def _gain(scores: Floats) -> float:
    """A block's χ², less 2 for each term after its first."""
    variances = np.einsum("ij,ij->i", scores, scores) + 1e-300
    return float((scores.sum(axis=1) ** 2 / variances).sum()) - 2 * (len(scores) - 1)
