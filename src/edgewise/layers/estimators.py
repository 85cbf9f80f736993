"""The solvers as scikit-learn estimators, which fit exactly what they are given."""

import warnings
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from sklearn.base import BaseEstimator, MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import check_consistent_length, check_is_fitted, validate_data

from edgewise.arrays import Array, Floats
from edgewise.checks import check_choice, check_number, check_whole
from edgewise.data.layer import ArrayMatrix
from edgewise.layers.inputs import Inputs, deviations
from edgewise.layers.model.factor import Factor
from edgewise.layers.problem import Fit, Penalties, Problem, Sparse, Weights
from edgewise.layers.solvers import SOLVERS, solve
from edgewise.messages import ConvergenceWarning, InputError, listed
from edgewise.runtime.executor import Runtime

# X of these types is read a tile at a time as it is. Any other becomes the first.
_KEPT_TYPES = [np.float64, np.float32, np.int8, np.uint8, np.int16, np.int32, np.int64, np.bool_]


class _Gaussian(BaseEstimator):  # type: ignore[misc]
    """What the two estimators share."""

    tol: float
    standardize: bool
    solver: str
    max_iter: int
    threads: int | None
    memory: int | str | None

    def _fit(self, X: Array | None, Y: Array, penalties: Penalties) -> tuple[Inputs, Sparse]:
        """Set the common attributes. Returns the inputs, and Θ in the data's units."""
        check_number("tol", self.tol, 0, inclusive=False)
        check_whole("max_iter", self.max_iter, 1)
        check_choice("solver", self.solver, SOLVERS)
        with Runtime(threads=self.threads, memory=self.memory) as runtime:
            parents = [] if X is None else [ArrayMatrix(X.T)]
            inputs = Inputs(parents, len(Y), standardize=self.standardize, runtime=runtime)
            rows, scales = self._output_rows(Y)
            fit = solve(
                Problem(inputs, rows),
                penalties,
                tol=self.tol,
                solver=self.solver,
                max_rounds=self.max_iter,
                runtime=runtime,
            )
        self._record(fit)
        self.precision_ = _divided(fit.precision, scales, scales)
        return inputs, _divided(fit.theta, inputs.scales, scales)

    def _output_rows(self, Y: Array) -> tuple[Floats, Floats]:
        if (constant := np.flatnonzero((Y[0] == Y).all(axis=0))).size:
            raise InputError(f"These outputs are constant, so leave them out: {listed(constant)}.")
        self.location_ = Y.mean(axis=0, dtype=np.float64)
        rows = (Y - self.location_).T / np.sqrt(len(Y))
        scales = np.linalg.norm(rows, axis=1) if self.standardize else np.ones(len(rows))
        return rows / scales[:, None], scales

    def _record(self, fit: Fit) -> None:
        self.subgradient_, self.converged_ = fit.subgradient, fit.converged
        self.history_, self.n_iter_, self.solver_ = fit.history, fit.rounds, fit.solver
        if not fit.converged:
            warnings.warn(
                f"The fit stopped short of tol={self.tol:g}, with a relative subgradient of "
                f"{fit.subgradient:.2g} or more. Raise max_iter, or use larger penalties.",
                ConvergenceWarning,
                stacklevel=4,
            )

    def _mean_log_density(self, residuals: Floats) -> float:
        squares = np.sum(residuals * (residuals @ self.precision_)) / len(residuals)
        constant = residuals.shape[1] * np.log(2 * np.pi)
        return float(Factor(self.precision_).log_det - squares - constant) / 2


class ConditionalGGM(MultiOutputMixin, RegressorMixin, _Gaussian):  # type: ignore[misc]
    """A sparse conditional Gaussian graphical model: p(y | x) ∝ exp(−½ yᵀΛy − xᵀΘy).

    X may be int8 genotypes, with −127 for a missing call. It is never copied to floats.

    Args:
        alpha_within: The ℓ1 penalty on Λ's off-diagonal entries.
        alpha_between: The ℓ1 penalty on Θ.
        tol: The relative subgradient at which to stop.
        standardize: Whether the penalties apply to variables scaled to variance 1.
        solver: "auto", "column", "joint", "alternating" or "block".
        weights_within: What multiplies the penalty of each edge: one weight per output, a full
            matrix, or a sparse matrix whose other entries count as 1. 0 frees an edge, and infinity
            forbids it.
        weights_between: The same for Θ, with one weight per input.
        max_iter: The most rounds of the solver.
        threads: The number of threads. By default, every CPU that the process may use.
        memory: The most memory to use, such as "4GB". By default, what the machine allows.

    Attributes:
        precision_: Sparse Λ (q×q), in the data's own units.
        theta_: Sparse Θ (p×q), in the same.
        location_: The means of the outputs.
        input_location_: The means of the inputs.
        representative_: Per input, the first input that duplicates it and so carries its effect.
        converged_: Whether the fit reached `tol`.
        subgradient_: The relative subgradient that it reached.
        history_: The seconds and the subgradient at each check.
        n_iter_: The number of rounds.
        solver_: The solver that ran.

    Examples:
        >>> X = pd.read_csv("genetic/snps.csv", index_col=0)
        >>> Y = pd.read_csv("genetic/genes.csv", index_col=0)
        >>> model = ew.ConditionalGGM(alpha_within=0.3, alpha_between=0.5).fit(X, Y)
        >>> model.precision_.shape, model.theta_.shape, model.converged_
        ((60, 60), (500, 60), True)
    """

    def __init__(
        self,
        alpha_within: float = 0.3,
        alpha_between: float = 0.5,
        *,
        tol: float = 1e-4,
        standardize: bool = True,
        solver: str = "auto",
        weights_within: Any = None,
        weights_between: Any = None,
        max_iter: int = 200,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self.alpha_within = alpha_within
        self.alpha_between = alpha_between
        self.tol = tol
        self.standardize = standardize
        self.solver = solver
        self.weights_within = weights_within
        self.weights_between = weights_between
        self.max_iter = max_iter
        self.threads = threads
        self.memory = memory

    def fit(self, X: Any, y: Any) -> Self:
        """Learn from samples, which are matched by position.

        Args:
            X: The inputs, n×p.
            y: The outputs, n×q.

        Returns:
            The estimator.
        """
        check_number("alpha_within", self.alpha_within, 0)
        check_number("alpha_between", self.alpha_between, 0)
        _check_same_samples(X, y)
        X, y = validate_data(
            self,
            X,
            y,
            validate_separately=(
                {"dtype": _KEPT_TYPES, "ensure_min_samples": 2},
                {"dtype": np.float64, "ensure_2d": False},
            ),
        )
        check_consistent_length(X, y)
        self._one_output = y.ndim == 1
        Y = y.reshape(len(y), -1)
        penalties = Penalties(
            self.alpha_within,
            self.alpha_between,
            _within_weights("weights_within", self.weights_within, Y.shape[1]),
            _weights("weights_between", self.weights_between, (X.shape[1], Y.shape[1])),
        )
        inputs, self.theta_ = self._fit(X, Y, penalties)
        self.input_location_, self.representative_ = inputs.means, inputs.representative
        return self

    def predict(self, X: Any) -> Floats:
        """Predict the outputs.

        Args:
            X: The inputs, n×p.

        Returns:
            The outputs' means given these inputs.
        """
        check_is_fitted(self)
        X = validate_data(self, X, dtype=_KEPT_TYPES, reset=False)
        used = np.flatnonzero(np.diff(self.theta_.indptr))
        drive = self.theta_[used].T @ deviations(X.T[used], self.input_location_[used])
        means: Floats = self.location_ - Factor(self.precision_).solve(drive).T
        return means[:, 0] if self._one_output else means

    def log_likelihood(self, X: Any, y: Any) -> float:
        """Score samples by their likelihood. `score` is R², as for any regressor.

        Args:
            X: The inputs, n×p.
            y: The outputs, n×q.

        Returns:
            The mean of log p(y | x).
        """
        _check_same_samples(X, y)
        means = self.predict(X)
        residuals = np.asarray(y, np.float64).reshape(means.shape) - means
        return self._mean_log_density(residuals.reshape(len(means), -1))


class GraphicalLasso(_Gaussian):
    """A sparse precision matrix.

    Args:
        alpha: The ℓ1 penalty on its off-diagonal entries.
        tol: The relative subgradient at which to stop.
        standardize: Whether the penalties apply to variables scaled to variance 1.
        solver: "auto", "column", "joint", "alternating" or "block".
        weights: What multiplies the penalty of each edge: one weight per variable, a full
            matrix, or a sparse matrix whose other entries count as 1. 0 frees an edge, and infinity
            forbids it.
        max_iter: The most rounds of the solver.
        threads: The number of threads. By default, every CPU that the process may use.
        memory: The most memory to use, such as "4GB". By default, what the machine allows.

    Attributes:
        precision_: The sparse matrix, in the data's own units.
        location_: The variables' means.
        converged_: Whether the fit reached `tol`.
        subgradient_: The relative subgradient that it reached.
        history_: The seconds and the subgradient at each check.
        n_iter_: The number of rounds.
        solver_: The solver that ran.

    Examples:
        >>> genes = pd.read_csv("genetic/genes.csv", index_col=0)
        >>> ew.GraphicalLasso(alpha=0.2).fit(genes).precision_.shape
        (60, 60)
    """

    def __init__(
        self,
        alpha: float = 0.3,
        *,
        tol: float = 1e-4,
        standardize: bool = True,
        solver: str = "auto",
        weights: Any = None,
        max_iter: int = 200,
        threads: int | None = None,
        memory: int | str | None = None,
    ) -> None:
        self.alpha = alpha
        self.tol = tol
        self.standardize = standardize
        self.solver = solver
        self.weights = weights
        self.max_iter = max_iter
        self.threads = threads
        self.memory = memory

    def fit(self, X: Any, y: None = None) -> Self:
        """Learn from samples.

        Args:
            X: The samples, in rows.
            y: Ignored.

        Returns:
            The estimator.
        """
        check_number("alpha", self.alpha, 0)
        X = validate_data(self, X, dtype=np.float64, ensure_min_samples=2)
        weights = _within_weights("weights", self.weights, X.shape[1])
        self._fit(None, X, Penalties(self.alpha, within_weights=weights))
        return self

    def score(self, X: Any, y: None = None) -> float:
        """Score samples.

        Args:
            X: The samples, in rows.
            y: Ignored.

        Returns:
            Their mean log-likelihood.
        """
        check_is_fitted(self)
        X = validate_data(self, X, dtype=np.float64, reset=False)
        return self._mean_log_density(X - self.location_)


def _check_same_samples(X: Any, y: Any) -> None:
    """Rows pair by position, which is surely wrong if two frames list their samples differently."""
    if hasattr(X, "iloc") and hasattr(y, "iloc") and not X.index.equals(y.index):
        by_name = X.index.dtype.kind != "i" and y.index.dtype.kind != "i"
        if by_name and X.index.isin(y.index).any():
            raise InputError(
                "X and y list their samples in different orders. Align them, as in "
                "y.loc[X.index], or use learn_layers, which matches samples by ID."
            )


def _weights(name: str, given: Any, shape: tuple[int, int]) -> Weights:
    if given is None:
        return Weights()
    given = (
        sp.coo_array(given, dtype=np.float64) if sp.issparse(given) else np.asarray(given, float)
    )
    if given.shape not in (shape, shape[:1]):
        raise InputError(f"{name} must have the shape {shape[:1]} or {shape}, not {given.shape}.")
    if not ((given.data if sp.issparse(given) else given) >= 0).all():
        raise InputError(f"{name} must not be negative or missing.")
    if given.ndim == 1:
        return Weights(rows=given.toarray() if sp.issparse(given) else given)
    if sp.issparse(given):
        given.sum_duplicates()
        return Weights(entries=given)
    # The commonest weight becomes the default, so that only the exceptions need be listed.
    values, counts = np.unique(given, return_counts=True)
    default = values[np.argmax(np.where(values > 0, counts, -1))] or 1.0
    places = np.nonzero(given != default)
    return Weights(entries=sp.coo_array((given[places], places), shape), default=float(default))


def _within_weights(name: str, given: Any, size: int) -> Weights:
    weights = _weights(name, given, (size, size))
    rows, columns, values = weights.listed
    if not np.allclose(weights.times(1.0, columns, rows), values, rtol=1e-9, atol=0):
        raise InputError(f"{name} must be symmetric.")
    return Weights(weights.rows, weights.rows, weights.entries, weights.default)


def _divided(matrix: Sparse, by_row: Floats, by_column: Floats) -> Sparse:
    entries = sp.coo_array(matrix)
    values = entries.data / (by_row[entries.row] * by_column[entries.col])
    return sp.csr_array((values, entries.coords), shape=matrix.shape)
