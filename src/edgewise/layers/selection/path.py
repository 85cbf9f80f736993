"""Penalties by extended BIC, along a warm-started path.

Each fit on the path proposes edges, and the criterion is that of those which a refit supports.
Smaller penalties propose more, so the path ends where a correlation can no longer reach an edge's
threshold, or where further proposals are nearly all refused.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.evidence.pruning import ExtendedBIC, prune
from edgewise.layers.layer_data import Posed
from edgewise.layers.options import LayersOptions
from edgewise.layers.problem import Fit, Problem
from edgewise.layers.refitting.statistics import Statistics
from edgewise.layers.solvers import solve
from edgewise.runtime.executor import Runtime

# Fits that only propose edges, or are only compared, need no more accuracy than this.
ROUGH = 1e-2
# λΛ is a correlation, and λΘ is twice one.
_PER_CORRELATION = np.array([1.0, 2.0])
_STEP = 0.75
# The share of a step's many new proposals that must be kept for another step to follow.
_LEAST_YIELD = 0.2
# A fall in the criterion, per output, that shows much is still unexplained. Where many inputs add
# up to an output with little noise, each has a small correlation that only small penalties admit.
_STEEP = 0.15
# So many strong correlates of each output, on average, make a fit slow.
_CROWD = 64
_NONE: Ints = np.zeros(2, np.int64)
_SCREENED_CELLS = 1 << 20
# Of two fits whose criteria differ by less than this, the less shrunk one is taken.
_TIE = 1e-6


class Path(NamedTuple):
    """Rows of λΛ, λΘ, the edges within and between, and the criterion; the best row and its fit."""

    points: Floats
    best: int
    fit: Fit | None


def proposed_edges(fit: Fit) -> Ints:
    return np.array([sp.triu(fit.precision, 1).count_nonzero(), fit.theta.count_nonzero()])


def chance_penalties(posed: Posed, options: LayersOptions) -> Floats:
    """Those that admit a correlation just strong enough to reach an edge's threshold."""
    problem = posed.problem
    freedom = problem.inputs.freedom
    thresholds = ExtendedBIC.of(posed, options).thresholds(freedom, np.full(2, problem.q))
    return np.asarray(np.sqrt(-np.expm1(-thresholds / freedom)) * _PER_CORRELATION)


def _crowded_below(problem: Problem) -> float:
    """The λΛ under which outputs have so many correlates that a fit may be slow."""
    if problem.q <= _CROWD + 1:
        return 0.0
    some = problem.covariance_rows(np.linspace(0, problem.q - 1, _CROWD).astype(np.intp))
    return float(np.quantile(np.abs(some), 1 - (_CROWD + 1) / problem.q))


def is_screened(problem: Problem) -> bool:
    """Whether the path uses only the inputs that its first scan found, to spare further scans."""
    return problem.p * problem.n > _SCREENED_CELLS


def by_extended_bic(posed: Posed, fixed: Floats, options: LayersOptions, runtime: Runtime) -> Path:
    """`fixed` has the user's λΛ and λΘ, or NaN for one to choose.

    Each penalty descends a ladder to its foot, and further only while its edges double, or grow
    with few refused, or for λΘ while the criterion falls steeply. λΘ waits one rung up until λΛ
    is nearly down, as edges inside the layer explain many of those into it.
    """
    problem = posed.problem
    foot = chance_penalties(posed, options)
    rungs, crowded = np.ones(2), _crowded_below(problem)
    while foot[0] / _STEP ** rungs[0] < crowded:
        rungs[0] += 1
    criterion = ExtendedBIC.of(posed, options)
    rough_fit = partial(solve, problem, tol=ROUGH, solver=options.solver, runtime=runtime)
    free = np.isnan(fixed) & [problem.q > 1, True]
    moved, kept, proposed = np.ones(2, bool), _NONE, _NONE
    points: list[Floats] = []
    fit, path = None, Path(np.empty(0), 0, None)
    while moved.any():
        alphas = np.where(np.isnan(fixed), foot / _STEP**rungs, fixed)
        fit = rough_fit(posed.penalties(alphas), start=fit, screened=is_screened(problem))
        pruned = prune(Statistics.of(problem, fit.theta), fit, criterion, runtime)
        points.append(np.r_[alphas, pruned.edges, pruned.criterion])
        if points[-1][-1] < points[path.best][-1] + _TIE:
            path = path._replace(best=len(points) - 1, fit=fit)
        more_kept, more_proposed = pruned.edges - kept, proposed_edges(fit) - proposed
        exhausted = (more_proposed > 3 * problem.q) & (more_kept < _LEAST_YIELD * more_proposed)
        doubled = more_kept > np.maximum(kept, problem.q / 10)
        fall = points[-2][-1] - pruned.criterion if len(points) > 1 else 0.0
        steep = (fall > _STEEP * problem.q) & (more_kept > kept / 20) & [False, True]
        kept, proposed = pruned.edges, proposed_edges(fit)
        unspent = (more_kept > kept / 50) & (proposed < 1.1 * kept)
        free &= ~moved | (~exhausted & ((rungs > 0) | doubled | unspent | steep))
        moved = free & [True, not (free[0] and rungs[0] > 1)]
        rungs -= moved
    return path._replace(points=np.array(points))
