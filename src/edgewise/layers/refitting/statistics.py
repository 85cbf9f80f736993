"""What judging and refitting a layer's edges need to know of the data."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.problem import Problem, Sparse, dense
from edgewise.layers.scans.products import paired

# Added to each variance, so that a variable that is an exact sum of others has a regression.
RIDGE = 1e-4


@dataclass(frozen=True)
class Statistics:
    """A layer's outputs and then some of its inputs, as rows of a covariance matrix.

    `inputs` says which inputs. `covariance` is of the filled-in cells of the `incomplete` rows.
    """

    rows: Floats
    inputs: Ints
    freedom: int
    observed: Floats
    incomplete: Ints = field(default_factory=lambda: np.empty(0, np.int64))
    covariance: Floats | Sparse = field(default_factory=lambda: np.empty((0, 0)))

    @classmethod
    def of(cls, problem: Problem, theta: Sparse) -> Self:
        used = np.unique(theta.nonzero()[0])
        rows = np.vstack([problem.outputs, problem.inputs.rows(used)], dtype=np.float32)
        return cls(rows, used, problem.inputs.freedom, np.ones(len(rows)))

    @cached_property
    def place(self) -> Ints:
        """Where each row stands in `covariance`, or -1."""
        place = np.full(len(self.rows), -1, np.int64)
        place[self.incomplete] = np.arange(len(self.incomplete))
        return place

    @cached_property
    def packed(self) -> tuple[Ints, Ints, Floats]:
        """`covariance` as row starts, sorted columns and values. A full one lists no column."""
        if isinstance(full := self.covariance, np.ndarray):
            return len(full) * np.arange(len(full) + 1), np.empty(0, np.int64), full.ravel()
        rows = sp.csr_array(self.covariance).sorted_indices()
        return rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data

    def products(self, ones: Ints, others: Ints) -> Floats:
        """The covariance of each of these pairs of rows."""
        products = paired(self.rows, ones, self.rows, others)
        ones, others = self.place[ones], self.place[others]
        both = (ones >= 0) & (others >= 0)
        if both.any():
            products[both] += self.covariance[ones[both], others[both]]
        return products

    def root(self, rows: Ints) -> Floats:
        """A matrix R, no wider than it must be, such that RRᵀ is these rows' covariance."""
        root, places = self.rows[rows].astype(np.float64), self.place[rows]
        if len(incomplete := np.flatnonzero(places >= 0)):
            extra = np.zeros((len(rows), len(incomplete)))
            extra[incomplete] = np.linalg.cholesky(
                dense(self.covariance[np.ix_(places[incomplete], places[incomplete])])
            )
            root = np.hstack([root, extra])
        if 0 < 2 * len(root) < root.shape[1]:
            root = np.asarray(np.linalg.qr(root.T, mode="r")).T
        return np.ascontiguousarray(root)
