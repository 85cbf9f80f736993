"""The conditional Gaussian graphical model as an optimisation problem, and its solution.

With Σ = Λ⁻¹, minimise over the precision Λ (q×q) and the direct effects Θ (p×q)

    −log det Λ + tr(SΛ) + 2 tr(SxyᵀΘ) + tr(ΣΘᵀSxxΘ) + λΛ Σ_{i≠j} |Λij| + λΘ Σ |Θij|

Every matrix of data here has one row per variable. With the fitted means M = −ΣΘᵀX, the smooth
part has the gradients S − Σ − MMᵀ and 2 X(Y − M)ᵀ. McCarter and Kim, AISTATS 2016.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.inputs import Inputs
from edgewise.messages import InputError, listed
from edgewise.runtime.executor import Runtime

Sparse = Any


class TooLargeError(InputError):
    """A solver's dense matrices do not fit in the memory allowed."""


@dataclass(frozen=True, eq=False)
class Weights:
    """What multiplies a penalty, entry by entry: 0 frees an edge, and infinity forbids it.

    The weight of (i, j) is `entries[i, j]` where that sparse matrix stores one (a stored zero
    counts), and otherwise `default × rows[i] × columns[j]`. Weights of Λ must be symmetric.
    """

    rows: Floats | None = None
    columns: Floats | None = None
    entries: Sparse | None = None
    default: float = 1.0

    @property
    def plain(self) -> bool:
        """Whether every weight is 1."""
        return self.default == 1 and all(x is None for x in (self.rows, self.columns, self.entries))

    @cached_property
    def listed(self) -> tuple[Ints, Ints, Floats]:
        """The rows, columns and weights of `entries`, sorted by row and then by column."""
        if self.entries is None:
            return np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0)
        stored = sp.coo_array(self.entries)
        order = np.lexsort((stored.col, stored.row))
        rows, columns = stored.row[order].astype(np.int64), stored.col[order].astype(np.int64)
        return rows, columns, stored.data[order].astype(np.float64)

    @cached_property
    def _keys(self) -> Ints:
        return self.listed[0] << 32 | self.listed[1]

    def find(self, rows: Ints, columns: Ints) -> tuple[Bools, Ints]:
        """Which of these pairs are listed, and where."""
        if not len(self._keys):
            shape = np.broadcast_shapes(rows.shape, columns.shape)
            return np.zeros(shape, bool), np.zeros(shape, np.int64)
        wanted = rows.astype(np.int64) << 32 | columns
        places = np.searchsorted(self._keys, wanted).clip(max=len(self._keys) - 1)
        return self._keys[places] == wanted, places

    def times(self, penalty: float, rows: Ints, columns: Ints) -> Floats:
        """The penalty on each of these pairs. The two arrays of indices broadcast."""
        weights = np.full(np.broadcast_shapes(rows.shape, columns.shape), float(self.default))
        if self.plain:
            return np.asarray(weights * penalty)
        with np.errstate(invalid="ignore"):
            if self.rows is not None:
                weights *= self.rows[rows]
            if self.columns is not None:
                weights *= self.columns[columns]
            found, places = self.find(rows, columns)
            weights[found] = self.listed[2][places[found]]
            weights *= penalty
        return np.where(np.isnan(weights), np.inf, weights)  # Forbidden outranks free.


@dataclass(frozen=True)
class Penalties:
    """λΛ on the edges within the layer, and λΘ on those from its inputs."""

    within: float
    between: float = 0.0
    within_weights: Weights = field(default_factory=Weights)
    between_weights: Weights = field(default_factory=Weights)

    def on_precision(self, rows: Ints, columns: Ints) -> Floats:
        """The penalty on each of these entries of Λ, which is 0 on the diagonal."""
        return np.where(rows == columns, 0.0, self.within_weights.times(self.within, rows, columns))

    def on_theta(self, inputs: Ints, outputs: Ints) -> Floats:
        """The penalty on each of these entries of Θ."""
        return self.between_weights.times(self.between, inputs, outputs)


class Problem:
    """The statistics S = YYᵀ + `covariance`, Sxx = XXᵀ and Sxy = XYᵀ, held as rows.

    `outputs` is Y, q×n, scaled like the inputs' rows: `Inputs([matrix], ...).rows(...)` makes it.
    Expected statistics add the dense or sparse q×q `covariance` to S, and FFᵀ to Sxx, where
    `input_factor` F is p×k, dense or sparse. F's columns act as k further samples of X. Y is zero
    in those, unless `outputs` is q×(n + k), which gives Sxy a covariance term too.

    `memo` holds what earlier fits of this problem learned, so solve it once at a time. A fit
    depends on the memo, but only within its tolerance.
    """

    def __init__(
        self,
        inputs: Inputs,
        outputs: Floats,
        *,
        covariance: Floats | Sparse | None = None,
        input_factor: Floats | Sparse | None = None,
    ) -> None:
        self.inputs = inputs
        self.covariance = _row_major(covariance)
        self.input_factor = _row_major(input_factor)
        self.p, self.q, self.n = inputs.count, len(outputs), inputs.samples
        extra = 0 if input_factor is None else input_factor.shape[1]
        self.outputs = np.zeros((self.q, self.n + extra))
        self.outputs[:, : outputs.shape[1]] = outputs
        observed = self.outputs[:, : self.n]
        observed[:] = inputs.project(observed - observed.mean(axis=1, keepdims=True))
        self.variances: Floats = np.einsum("jt,jt->j", self.outputs, self.outputs)
        if covariance is not None:
            self.variances += covariance.diagonal()
        if not (self.variances > 0).all():
            constant = listed(np.flatnonzero(~(self.variances > 0)))
            raise InputError(f"These outputs do not vary, so leave them out: columns {constant}.")
        self.memo: dict[str, Any] = {}

    def input_rows(self, variables: Ints) -> Floats:
        """These rows of X in float64, as wide as `outputs`."""
        rows = self.inputs.rows(variables)
        if self.input_factor is None:
            return rows
        return np.hstack([rows, dense(self.input_factor[variables])])

    def covariance_rows(self, outputs: Ints | slice) -> Floats:
        """These rows of S."""
        rows = self.outputs[outputs] @ self.outputs.T
        return rows if self.covariance is None else rows + dense(self.covariance[outputs])

    @cached_property
    def compact(self) -> tuple[Floats, Floats | Sparse | None]:
        """S as rows and a covariance term: all in the term if that is the smaller form."""
        if self.n > 2 * self.q:
            return self.outputs[:, :0], self.covariance_rows(slice(None))
        return self.outputs, self.covariance

    @cached_property
    def rounded_rows(self) -> Floats:
        """The rows of `compact` in float32, for scans."""
        return self.compact[0].astype(np.float32)


@dataclass(frozen=True, eq=False)
class Fit:
    """Λ (CSR, symmetric) and Θ (CSC), in the problem's units.

    Θ gives a group of duplicate inputs' whole effect to its representative. `subgradient` is the
    relative subgradient, and `history` has the seconds and that measure at each check.
    """

    precision: Sparse
    theta: Sparse
    subgradient: float
    converged: bool
    history: tuple[tuple[float, float], ...] = ()
    solver: str = ""
    rounds: int = 1


def check_room(needed: float, runtime: Runtime) -> None:
    """Refuse a fit whose candidate edges have outgrown the memory."""
    if needed > runtime.memory:
        raise TooLargeError(
            f"These penalties let in so many edges that the fit needs {needed / 1e9:.2g} GB or "
            "more. Use larger penalties, or allow more memory."
        )


def dense(matrix: Sparse) -> Floats:
    return np.asarray(matrix.toarray() if sp.issparse(matrix) else matrix)


def _row_major(matrix: Floats | Sparse | None) -> Any:
    return sp.csr_array(matrix) if sp.issparse(matrix) else matrix
