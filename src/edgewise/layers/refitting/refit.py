"""Weights without shrinkage, on a given set of edges.

The likelihood's own maximum takes thousands of sweeps on strongly correlated genes. So the refit
pools the regressions of each output on its neighbours and inputs, which estimate the same Λ and Θ:
with λ_j the output's column of (Λ; Θ) and G_j the covariance of its terms, it minimises

    Σ_j (½ λ_jᵀ G_j λ_j − Λjj) / Λjj°        (weighted score matching; Hyvärinen, 2005)

That is one sparse linear system. Its Λ need not be positive definite, so the likelihood then
decides how much to add to the diagonal. Last, Θ is set to the likelihood's maximum given Λ.
"""

from functools import cache
from typing import cast

import numpy as np
import scipy.sparse as sp
from scipy.sparse.linalg import LinearOperator, cg

from edgewise.arrays import Floats, Ints
from edgewise.layers.model.factor import Factor
from edgewise.layers.problem import Fit, Sparse
from edgewise.layers.refitting.statistics import RIDGE, Statistics
from edgewise.layers.scans.products import paired

_MOST_ITERATIONS = 20_000
# The shares of itself that Λ's diagonal may gain.
_LIFTS = np.r_[0, 2.0 ** np.arange(-10, 40)]
_USUAL_RUNG = 6


def refit(statistics: Statistics, start: Fit, tol: float) -> Fit:
    """Estimate anew the non-zero entries of `start`, whose Θ has a row for each input.

    The fit's `subgradient` is the larger relative residual of the two linear systems.
    """
    q = start.precision.shape[0]
    precision, theta, first_error = _pooled(statistics, start, tol)
    used, sources = np.unique(theta.row, return_inverse=True)
    root = statistics.root(q + used)

    def drive(values: Floats) -> Floats:
        return np.asarray(sp.csr_array((values, (theta.col, sources)), (q, len(used))) @ root)

    factor = _lifted(statistics, precision, drive(theta.data))

    def curvature(values: Floats) -> Floats:
        means = np.ascontiguousarray(factor.solve(drive(values)))
        return paired(root, sources, means, theta.col) + RIDGE**2 * values

    system = LinearOperator((theta.nnz, theta.nnz), curvature, dtype=np.float64)
    right = -statistics.products(q + theta.row, theta.col)
    values, second_error = _solve(system, right, theta.data, None, tol)
    error = max(first_error, second_error)
    theta = sp.csc_array((values, theta.coords), theta.shape)
    return Fit(sp.csr_array(factor.matrix), theta, error, error <= tol)


def _pooled(statistics: Statistics, start: Fit, tol: float) -> tuple[Sparse, Sparse, float]:
    q = start.precision.shape[0]
    upper, into = sp.triu(start.precision, 1, format="coo"), sp.coo_array(start.theta)
    sources, targets = np.r_[:q, upper.row, q + into.row], np.r_[:q, upper.col, into.col]
    values = np.r_[start.precision.diagonal(), upper.data, into.data]
    # No output varies more given the others than it does alone.
    least = 1 / (statistics.products(targets[:q], targets[:q]) + RIDGE)
    rows, columns, owners, products = _terms(statistics, sources, targets, q)
    for _ in range(2):
        weights = 1 / np.maximum(values[:q], least)
        system = sp.csr_array((products * weights[owners], (rows, columns)))
        right = np.r_[weights, np.zeros(len(values) - q)]
        values, error = _solve(system, right, values, sp.diags_array(1 / system.diagonal()), tol)
    diagonal, within, between = np.split(values, [q, q + upper.nnz])
    inside = sp.csr_array((within, upper.coords), upper.shape)
    precision = inside + inside.T + sp.diags_array(np.maximum(diagonal, least))
    return precision, sp.coo_array((between, into.coords), into.shape), error


def _solve(
    system: Sparse, right: Floats, start: Floats, preconditioner: Sparse | None, tol: float
) -> tuple[Floats, float]:
    if not right.any():
        return np.zeros_like(right), 0.0
    values = cg(system, right, start, rtol=tol / 2, maxiter=_MOST_ITERATIONS, M=preconditioner)[0]
    return values, float(np.linalg.norm(system @ values - right) / np.linalg.norm(right))


def _lifted(statistics: Statistics, precision: Sparse, drive: Floats) -> Factor:
    """Λ with the diagonal that has the highest likelihood, which is concave in the lift."""
    outputs, diagonal = np.arange(precision.shape[0]), precision.diagonal()
    slope = (statistics.products(outputs, outputs) + RIDGE) @ diagonal

    @cache
    def trial(rung: int) -> tuple[float, Factor | None]:
        lift = _LIFTS[rung]
        try:
            factor = Factor(precision + sp.diags_array(lift * diagonal))
        except np.linalg.LinAlgError:
            return np.inf, None
        return lift * slope - factor.log_det + np.sum(drive * factor.solve(drive)), factor

    rung = 0 if trial(0)[1] else _USUAL_RUNG
    while not trial(rung)[1] or trial(rung + 1)[0] < trial(rung)[0]:
        rung += 1
    while rung and trial(rung - 1)[0] < trial(rung)[0]:
        rung -= 1
    return cast(Factor, trial(rung)[1])


def _terms(
    statistics: Statistics, sources: Ints, targets: Ints, outputs: int
) -> tuple[Ints, Ints, Ints, Floats]:
    """Each pair of entries that share a regression: both entries, its output, their covariance."""
    twice = np.flatnonzero((sources < outputs) & (sources != targets))
    entry = np.r_[: len(sources), twice]
    variable, owner = np.r_[sources, targets[twice]], np.r_[targets, sources[twice]]
    member = sp.csr_array((np.ones(len(owner), bool), (np.arange(len(owner)), owner)))
    one, other = (member @ member.T).nonzero()
    products = statistics.products(variable[one], variable[other]) + RIDGE * (one == other)
    return entry[one], entry[other], owner[one], products
