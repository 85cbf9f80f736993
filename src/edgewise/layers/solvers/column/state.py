"""The column solver's iterate: Σ, M, and each output's coefficients on its working set."""

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.problem import Fit, Penalties, Problem, Sparse, check_room
from edgewise.layers.scans.products import aligned, paired
from edgewise.layers.solvers.column.blocks import Blocks, DiagonalBlock
from edgewise.layers.solvers.column.output import Sets
from edgewise.layers.solvers.column.sweep import Variances
from edgewise.layers.spans import places_in
from edgewise.runtime.executor import Arrays, Runtime
from edgewise.runtime.vectors import whole_vectors

# Shares of an output's variance; see `sweep`.
_FIRST_FLOOR, _LAST_FLOOR = 0.05, 1e-10


class State:
    """Entry e of the working sets joins `owners[e]`, an output, to `variables[e]`.

    Variables number the q outputs and then the inputs. Entries are sorted by owner and variable,
    and those between outputs come in both directions. `partners[e]` is the variable's row in
    `table`, which holds M and then the rows of the inputs in use. In the owner's lasso the entry
    has a coefficient, a target (its entry of S or Sxy) and a limit (its penalty).
    """

    def __init__(self, problem: Problem, penalties: Penalties, start: Fit | None, dtype: type):
        self.problem, self.penalties, self.dtype = problem, penalties, dtype
        self.blocks = Blocks.diagonal(problem.variances, dtype)
        observed = problem.variances
        self.variances = Variances(
            observed, observed.copy(), observed.copy(), _FIRST_FLOOR * observed
        )
        width = whole_vectors(problem.outputs.shape[1]) if problem.p else 0
        self.table: Floats = np.zeros((problem.q, width), dtype)
        self._used: Ints = np.empty(0, np.int64)
        self.owners = self.variables = self._used
        self.coefficients: Floats = np.empty(0)
        self.outputs = _padded(problem.outputs, dtype)
        self.warm = False
        if start is not None:
            self._take(start)
        problem.memo.pop("column", None)

    def _take(self, start: Fit) -> None:
        both = sp.csc_array(sp.vstack([start.precision, sp.csc_array(start.theta)], format="csc"))
        both.sort_indices()
        owners = np.repeat(np.arange(self.problem.q), np.diff(both.indptr))
        variables = both.indices.astype(np.int64)
        kept = (owners != variables) & (self._penalties(owners, variables) < np.inf)
        self.owners, self.variables = owners[kept], variables[kept]
        self.coefficients = -both.data[kept] / start.precision.diagonal()[self.owners]
        # The last fit's Σ and M save many sweeps.
        last = self.problem.memo.get("column")
        if last is not None and np.array_equal(last[0], start.precision.diagonal()):
            _, self.blocks, means, self.variances.total[:] = last
            self.table, self.warm = means.astype(self.dtype), True
            self.variances.floor.clip(max=0.5 / last[0], out=self.variances.floor)

    def leave_for_next_fit(self, precision: Sparse) -> None:
        kept = precision.diagonal(), self.blocks, self.means.copy(), self.variances.total
        self.problem.memo["column"] = kept

    def _penalties(self, owners: Ints, variables: Ints) -> Floats:
        """The lassos' penalties: λΛ on outputs, and λΘ/2 on inputs."""
        q, inner = self.problem.q, variables < self.problem.q
        limits = np.empty(len(owners))
        limits[inner] = self.penalties.on_precision(variables[inner], owners[inner])
        limits[~inner] = self.penalties.on_theta(variables[~inner] - q, owners[~inner]) / 2
        return limits

    @property
    def means(self) -> Floats:
        return self.table[: self.problem.q]

    @property
    def sets(self) -> Sets:
        entries = self.partners, self.coefficients, self.targets, self.limits
        return Sets(self.blocks.places, self.starts, *entries)

    def edges_in(self, block: DiagonalBlock) -> tuple[Ints, Ints]:
        """The places in a block of both ends of each of its working edges."""
        firsts = self.starts[block.members]
        entries = places_in(firsts, self.starts[block.members + 1] - firsts)
        entries = entries[self.inner[entries]]
        return self.blocks.places[self.owners[entries]], self.blocks.places[self.variables[entries]]

    def swept(self) -> Arrays:
        """The arrays that a sweep changes."""
        return {
            "sigma": self.blocks.cells,
            "means": self.means,
            "coefficients": self.coefficients,
            "totals": self.variances.total,
            "unexplained": self.variances.unexplained,
        }

    def residuals(self) -> Floats:
        return self.problem.outputs - self.means[:, : self.problem.outputs.shape[1]]

    def renew(self, owners: Ints, variables: Ints, *, prune: bool, runtime: Runtime) -> None:
        """Add these entries to the working sets, after dropping those at zero if `prune`."""
        q = self.problem.q
        kept = self.coefficients != 0
        old_keys, old = self.owners[kept] << 32 | self.variables[kept], self.coefficients[kept]
        kept |= not prune
        owners = np.concatenate([self.owners[kept], owners])
        variables = np.concatenate([self.variables[kept], variables])
        inner = variables < q
        keys = np.concatenate([owners << 32 | variables, variables[inner] << 32 | owners[inner]])
        keys.sort()
        keys = keys[np.diff(keys, prepend=-1) > 0]
        self.owners, self.variables = keys >> 32, keys & 0xFFFFFFFF
        self.coefficients = np.zeros(len(keys))
        self.coefficients[np.searchsorted(keys, old_keys)] = old
        self.starts = np.searchsorted(self.owners, np.arange(q + 1))
        self.widest = int(np.diff(self.starts).max())
        self.limits = self._penalties(self.owners, self.variables)
        self.inner = inner = self.variables < q

        used, slots = np.unique(self.variables[~inner] - q, return_inverse=True)
        rows_in_use = 2 * len(used) * self.table.shape[1] * np.dtype(self.dtype).itemsize
        check_room(rows_in_use + 16 * self.widest**2 * runtime.threads, runtime)
        self._load(used, runtime)
        self.partners = self.variables.copy()
        self.partners[~inner] = q + slots
        self.targets = np.empty(len(keys))
        self.targets[~inner] = paired(self.table, q + slots, self.outputs, self.owners[~inner])
        owners, others = self.owners[inner], self.variables[inner]
        rows, covariance = self.problem.compact
        self.targets[inner] = paired(self.outputs, others, self.outputs, owners) if rows.size else 0
        if covariance is not None and len(owners):
            self.targets[inner] += covariance[owners, others]
        starts = np.searchsorted(owners, np.arange(q + 1))
        self.blocks = self.blocks.regrouped(starts, others, self.dtype, runtime)

    def _load(self, used: Ints, runtime: Runtime) -> None:
        """Put these inputs' rows in the table, reading only those that are not there yet."""
        q, height = self.problem.q, 4 * self.problem.inputs.tile_height
        table = aligned((q + len(used), self.table.shape[1]), self.dtype)
        table[:q] = self.means
        places = np.searchsorted(self._used, used)
        known = np.append(self._used, -1)[places] == used

        def fill(start: int) -> None:
            part = slice(start, start + height)
            rows, there, wanted = table[q:][part], known[part], used[part]
            rows[there] = self.table[q + places[part][there]]
            rows[~there] = _padded(self.problem.input_rows(wanted[~there]), self.dtype)

        runtime.map(fill, range(0, len(used), height))
        self.table, self._used = table, used

    def use_float64(self) -> None:
        """From the next `renew` on."""
        self.dtype, self._used = np.float64, self._used[:0]
        self.outputs = _padded(self.problem.outputs, np.float64)

    def lower_floors(self) -> bool:
        """Give room to the outputs that rest on their floor, and say whether there were any."""
        observed, _, unexplained, floor = self.variances
        resting = (unexplained <= floor) & (floor > _LAST_FLOOR * observed)
        floor[resting] /= 4
        return bool(resting.any())

    def violation(self) -> float:
        """How far the working entries at zero are past their penalties, per output, as if all
        variables had variance 1."""
        zero = np.flatnonzero(self.coefficients == 0)
        owners, partners, inner = self.owners[zero], self.partners[zero], self.inner[zero]
        slopes = self.targets[zero] - paired(self.table, partners, self.table, owners)
        slopes[inner] -= self.blocks.at(owners[inner], partners[inner])
        inputs = self.table[self.problem.q :]
        deviations = np.sqrt(np.r_[self.problem.variances, np.vecdot(inputs, inputs)])
        excess = np.abs(slopes) - self.limits[zero]
        past = excess > 0
        scales = deviations[owners[past]] * deviations[partners[past]]
        return float((excess[past] / scales).sum() / self.problem.q)

    def estimate(self) -> tuple[Floats, Floats]:
        """Λ's diagonal, and Λ or Θ at each working entry. Λ is averaged with its transpose."""
        diagonal = 1 / self.variances.unexplained
        values = -self.coefficients * diagonal[self.owners]
        inner = values[self.inner]
        mirror = np.argsort(self.variables[self.inner] << 32 | self.owners[self.inner])
        # An entry that only one of its two outputs uses is at the edge of being zero.
        values[self.inner] = np.where(inner * inner[mirror] > 0, (inner + inner[mirror]) / 2, 0)
        return diagonal, values

    def matrices(self, diagonal: Floats, values: Floats) -> tuple[Sparse, Sparse]:
        """Λ and Θ from an `estimate`."""
        p, q = self.problem.p, self.problem.q
        inner, outer = self.inner & (values != 0), ~self.inner & (values != 0)
        rows, columns = (np.r_[ends[inner], :q] for ends in (self.owners, self.variables))
        precision = sp.csr_array((np.r_[values[inner], diagonal], (rows, columns)), shape=(q, q))
        starts = np.searchsorted(self.owners[outer], np.arange(q + 1))
        theta = sp.csc_array((values[outer], self.variables[outer] - q, starts), shape=(p, q))
        return precision, theta


def _padded(rows: Floats, dtype: type) -> Floats:
    """Rows of whole vectors, for which loops need no remainder."""
    padded = aligned((len(rows), whole_vectors(rows.shape[1])), dtype)
    padded[:, : rows.shape[1]] = rows
    padded[:, rows.shape[1] :] = 0
    return padded
