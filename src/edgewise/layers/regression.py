"""Sparse multivariate regression with a sparse residual precision: MRCE, the earlier approach.

Rothman, Levina and Zhu (2010) take y | x ~ N(Bᵀx, Λ⁻¹), with ℓ1 penalties on the total effects B
and on Λ. That is convex in each but not in both, so a fit is a local optimum.
"""

import time

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Array, Floats, Ints
from edgewise.checks import check_number, check_whole
from edgewise.data.layer import ArrayMatrix
from edgewise.layers.certificate import subgradient
from edgewise.layers.estimators import ConditionalGGM
from edgewise.layers.inputs import Inputs
from edgewise.layers.problem import Fit, Penalties, Problem, Sparse
from edgewise.layers.scans.products import paired
from edgewise.layers.screen import Screen
from edgewise.layers.solvers import solve
from edgewise.layers.solvers.newton.theta_descent import descend_outputs
from edgewise.runtime.executor import Runtime

_TILE = 64
_PASSES_PER_ROUND = 5


class SparseRegression(ConditionalGGM):
    """The baseline that makes the total effects B sparse, and not the direct ones.

    Its parameters and methods are those of `ConditionalGGM`, with `alpha_between` as the penalty
    on B. With no more samples than inputs, Λ's diagonal is penalised too, since an exact fit would
    otherwise drive it to infinity.

    Attributes:
        coef_: B, p×q, sparse and in the data's own units.
        precision_: Sparse Λ, the precision of the residuals.
        theta_: −BΛ.

    Examples:
        >>> X = pd.read_csv("genetic/snps.csv", index_col=0)
        >>> Y = pd.read_csv("genetic/genes.csv", index_col=0)
        >>> ew.SparseRegression(alpha_within=0.3, alpha_between=0.5).fit(X, Y).coef_.shape
        (500, 60)
    """

    def _fit(self, X: Array | None, Y: Array, penalties: Penalties) -> tuple[Inputs, Sparse]:
        assert X is not None
        check_number("tol", self.tol, 0, inclusive=False)
        check_whole("max_iter", self.max_iter, 1)
        rows, scales = self._output_rows(Y)
        with Runtime(threads=self.threads, memory=self.memory) as runtime:
            inputs = Inputs(
                [ArrayMatrix(X.T)], len(Y), standardize=self.standardize, runtime=runtime
            )
            fit = self._alternate(Problem(inputs, rows), penalties, runtime)
        self._record(fit)
        shrink = sp.diags_array(1 / scales)
        self.precision_ = sp.csr_array(shrink @ fit.precision @ shrink)
        self.coef_ = sp.csr_array(
            sp.diags_array(1 / inputs.scales) @ fit.theta @ sp.diags_array(scales)
        )
        return inputs, -self.coef_ @ self.precision_

    def _alternate(self, problem: Problem, penalties: Penalties, runtime: Runtime) -> Fit:
        """A graphical lasso of the residuals, then a lasso for B. The fit's `theta` holds B."""
        began, history = time.perf_counter(), []
        screen = Screen.of(problem, penalties)
        nothing = Inputs([], problem.n, runtime=runtime)
        ridge = penalties.within * sp.eye_array(problem.q) if problem.p >= problem.n - 1 else None
        within = Penalties(penalties.within, within_weights=penalties.within_weights)
        effects, residuals, network = (
            sp.csc_array((problem.p, problem.q)),
            problem.outputs.copy(),
            None,
        )
        for rounds in range(1, self.max_iter + 1):
            network = solve(
                Problem(nothing, residuals, covariance=ridge),
                within,
                tol=self.tol / 2,
                solver=self.solver,
                start=network,
                runtime=runtime,
            )
            precision, solver = network.precision, network.solver
            near = screen.check(problem, penalties, precision @ residuals, runtime)[:2]
            lasso = _Lasso(problem, penalties, effects, *near)
            norm = abs(precision).sum()
            violation = network.subgradient * norm + lasso.violation(precision @ residuals)
            measure = float(violation / (norm + abs(effects).sum()))
            history.append((time.perf_counter() - began, measure))
            converged = measure <= self.tol and screen.complete
            if converged or rounds == self.max_iter:
                break
            for _ in range(_PASSES_PER_ROUND):
                lasso.sweep(precision, residuals)
            effects = lasso.effects
        return Fit(precision, effects, measure, converged, tuple(history), solver, rounds)


class _Lasso:
    """tr(RᵀΛR) + λ|B| for the residuals R, over B's non-zeros and some further candidates."""

    def __init__(
        self, problem: Problem, penalties: Penalties, effects: Sparse, inputs: Ints, outputs: Ints
    ) -> None:
        rows, columns, values = sp.find(effects)
        cells = np.r_[rows, inputs], np.r_[columns, outputs]
        self.effects = sp.csc_array((np.r_[values, np.zeros(len(inputs))], cells), effects.shape)
        self._starts = self.effects.indptr.astype(np.int64)
        self._outputs = np.repeat(np.arange(problem.q), np.diff(self._starts))
        used, self._slots = np.unique(self.effects.indices, return_inverse=True)
        self._rows = problem.input_rows(used)
        self._penalties = penalties.on_theta(used[self._slots], self._outputs)

    def violation(self, weighted_residuals: Floats) -> float:
        gradient = -2 * paired(self._rows, self._slots, weighted_residuals, self._outputs)
        return float(subgradient(gradient, self.effects.data, self._penalties).sum())

    def sweep(self, precision: Sparse, residuals: Floats) -> None:
        """One pass, in place. It is the Newton solvers' pass over Θ, with Λ in the place of Σ."""
        for first in range(0, len(residuals), _TILE):
            tile = slice(first, first + _TILE)
            change = np.zeros_like(residuals[tile])
            descend_outputs(
                precision[tile, tile].toarray(order="C").astype(np.float32),
                -(precision[tile] @ residuals),
                self._starts[first : first + _TILE + 1],
                self._slots,
                self._rows,
                self._penalties,
                self.effects.data,
                change,
            )
            residuals[tile] -= change
