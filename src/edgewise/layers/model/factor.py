"""A sparse positive definite matrix, factorised once."""

from functools import cached_property

import numpy as np
import scipy.sparse as sp
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import splu

from edgewise.arrays import Floats, Ints
from edgewise.layers.spans import places_in
from edgewise.runtime.jit import kernel

# Right-hand sides solved together: enough to fill vector registers, and few enough for the cache.
_BATCH = 64
_SMALL = 100


class Factor:
    """A = Pᵀ L D Lᵀ P. Raises LinAlgError unless A is positive definite."""

    def __init__(self, matrix: sp.sparray) -> None:
        self.matrix = sp.csc_array(matrix, dtype=np.float64)
        self.size: int = self.matrix.shape[0]
        try:
            lu = splu(
                self.matrix,
                permc_spec="MMD_AT_PLUS_A",
                diag_pivot_thresh=0,
                options={"SymmetricMode": True},
            )
        except RuntimeError as error:
            raise np.linalg.LinAlgError("The matrix is singular.") from error
        self._pivots = lu.U.diagonal()
        if not (self._pivots > 0).all() or (lu.perm_r != lu.perm_c).any():
            raise np.linalg.LinAlgError("The matrix is not positive definite.")
        self.log_det = float(np.log(self._pivots).sum())
        self._places = lu.perm_c.astype(np.int64)
        # I − L, which is 0 on and above the diagonal.
        self._below = sp.eye_array(self.size, format="csc") - sp.csc_array(lu.L)

    def solve(self, columns: Floats) -> Floats:
        """A⁻¹ times a matrix."""
        solved = np.array(columns, np.float64, order="F")
        below = self._below.indptr, self._below.indices, self._below.data
        for start in range(0, columns.shape[1], _BATCH):
            _substitute(*below, self._pivots, self._places, solved.T[start : start + _BATCH])
        return solved

    def columns(self, indices: Ints) -> Floats:
        """Some columns of A⁻¹."""
        return self.solve(unit_columns(self.size, indices))

    def inverse(self) -> Floats:
        return self.columns(np.arange(self.size))

    def among(self, indices: Ints) -> "Factor | SmallFactor":
        """The factor of A's submatrix on some sorted indices."""
        if len(indices) == self.size:
            return self
        if len(indices) > _SMALL:
            return Factor(self.matrix[:, indices][indices])
        # Slicing a sparse matrix would cost more than the inverse does.
        starts, counts = self.matrix.indptr[indices], np.diff(self.matrix.indptr)[indices]
        entries = places_in(starts, counts)
        places = np.full(self.size, len(indices))
        places[indices] = np.arange(len(indices))
        block, columns = (
            np.zeros((len(indices) + 1, len(indices))),
            np.repeat(places[indices], counts),
        )
        block[places[self.matrix.indices[entries]], columns] = self.matrix.data[entries]
        return SmallFactor(block[:-1])

    def variances(self) -> Floats:
        """The diagonal of A⁻¹. The caller must not write to it."""
        return self._variances

    def draw(self, count: int, rng: np.random.Generator) -> Floats:
        """Rows from N(0, A⁻¹)."""
        noise = rng.standard_normal((self.size, count)) * np.sqrt(self._pivots)[:, None]
        return self.solve((noise - self._below @ noise)[self._places]).T

    @cached_property
    def _variances(self) -> Floats:
        # Unconnected variables can share a right-hand side: the k-th of every component do.
        component = connected_components(self.matrix, directed=False)[1]
        order = np.argsort(component, kind="stable")
        rank = np.empty(self.size, np.intp)
        rank[order] = np.arange(self.size) - np.searchsorted(component[order], component[order])
        variances = np.empty(self.size)
        for start in range(0, rank.max(initial=-1) + 1, _BATCH):
            rows = np.flatnonzero((start <= rank) & (rank < start + _BATCH))
            places = rank[rows] - start
            probes = np.zeros((self.size, places.max() + 1), order="F")
            probes[rows, places] = 1
            variances[rows] = self.solve(probes)[rows, places]
        return variances


class SmallFactor:
    """A dense stand-in for Factor, for matrices so small that its set-up would be the main cost."""

    def __init__(self, matrix: Floats) -> None:
        self.log_det = float(np.linalg.slogdet(matrix)[1])
        self._inverse: Floats = np.linalg.inv(matrix)

    def solve(self, columns: Floats) -> Floats:
        return self._inverse @ columns

    def inverse(self) -> Floats:
        return self._inverse

    def variances(self) -> Floats:
        return self._inverse.diagonal()


def unit_columns(size: int, indices: Ints) -> Floats:
    """These columns of the identity."""
    columns = np.zeros((size, len(indices)), order="F")
    columns[indices, np.arange(len(indices))] = 1
    return columns


@kernel(fastmath=True)
def _substitute(
    starts: Ints, rows: Ints, values: Floats, pivots: Floats, places: Ints, sides: Floats
) -> None:
    """Solve for each row of `sides`, in place. I − L is given by its columns."""
    width, size = sides.shape
    work, own = np.empty((size, width)), np.empty(width)
    for j in range(size):
        for k in range(width):
            work[places[j], k] = sides[k, j]
    for j in range(size):
        reached = False
        for k in range(width):
            own[k] = work[j, k]
            reached |= own[k] != 0
        for e in range(starts[j], starts[j + 1] if reached else 0):
            i, value = rows[e], values[e]
            for k in range(width):
                work[i, k] += value * own[k]
    for j in range(size - 1, -1, -1):
        for k in range(width):
            own[k] = work[j, k] / pivots[j]
        add_rows(own, work, rows, values, starts[j], starts[j + 1])
        for k in range(width):
            work[j, k] = own[k]
    for j in range(size):
        for k in range(width):
            sides[k, j] = work[places[j], k]


@kernel(helper=True, fastmath=True, inline=True)
def add_rows(
    total: Floats, matrix: Floats, rows: Ints, weights: Floats, start: int, stop: int
) -> None:
    """Add weights[e] × matrix[rows[e]] for e in the range, four at a time to spare stores."""
    whole = stop - (stop - start) % 4
    for e in range(start, whole, 4):
        a, b, c, d = rows[e], rows[e + 1], rows[e + 2], rows[e + 3]
        s, t, u, v = weights[e], weights[e + 1], weights[e + 2], weights[e + 3]
        for k in range(len(total)):
            total[k] += s * matrix[a, k] + t * matrix[b, k] + u * matrix[c, k] + v * matrix[d, k]
    for e in range(whole, stop):
        a, s = rows[e], weights[e]
        for k in range(len(total)):
            total[k] += s * matrix[a, k]
