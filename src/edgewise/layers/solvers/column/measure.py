"""The relative subgradient of the column solver's estimate, without factorising Λ.

With E = ΣΛ − I small, Λ⁻¹ is Σ − EΣ and the fitted means are M − Σ(ΛM + ΘᵀX), to first order.
‖E‖ < 1 also proves that Λ is positive definite, since Σ is.
"""

import numpy as np
import scipy.sparse as sp

from edgewise.arrays import Floats, Ints
from edgewise.layers.certificate import subgradient
from edgewise.layers.scans.products import aligned, paired
from edgewise.layers.scans.top_k import NEAR
from edgewise.layers.solvers.column.blocks import DiagonalBlock
from edgewise.layers.solvers.column.state import State
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

_PANEL = 64


def measure(state: State, copies: Ints, runtime: Runtime) -> float:
    """The sum over the working sets, or infinity if Λ is not yet known to be positive definite."""
    q, blocks, inner = state.problem.q, state.blocks, state.inner
    diagonal, values = state.estimate()
    # Each output's own entry goes last, and those of Λ above the diagonal are left out.
    outputs = np.arange(q)
    owners, partners = np.r_[state.owners, outputs], np.r_[state.partners, outputs]
    values, inner = np.r_[values, diagonal], np.r_[inner, np.ones(q, bool)]
    used = values != 0
    both = sp.csr_array((values[used], (owners[used], partners[used])), (q, len(state.table)))
    lower = np.flatnonzero(inner)
    lower = lower[blocks.ranks[partners[lower]] <= blocks.ranks[owners[lower]]]
    lower = lower[np.argsort(blocks.ranks[owners[lower]])]
    inverse, means, error = _first_order(state, both, owners[lower], partners[lower], runtime)
    if not error < 1:
        return np.inf

    targets = np.r_[state.targets, state.problem.variances]
    limits = np.r_[state.limits, np.zeros(q)]
    rows, columns = owners[lower], partners[lower]
    fitted: Floats = inverse + paired(means, rows, means, columns)
    total = (1 + (rows != columns)) @ subgradient(
        targets[lower] - fitted, values[lower], limits[lower]
    )
    if state.penalties.within_weights.default < np.inf:
        scanned: Floats = blocks.at(rows, columns) + paired(state.means, rows, state.means, columns)
        total += (q * q - inner.sum()) * _overshoot(fitted - scanned, limits[lower])

    outer = np.flatnonzero(~inner)
    rows, columns = partners[outer], owners[outer]
    fitted = paired(state.table, rows, means, columns)
    counts = copies[state.variables[outer] - q].clip(min=1)
    total += 2 * counts @ subgradient(targets[outer] - fitted, values[outer], limits[outer])
    if state.penalties.between_weights.default < np.inf:
        scanned = paired(state.table, rows, state.table, columns)
        total += (
            2 * (state.problem.p * q - len(outer)) * _overshoot(fitted - scanned, limits[outer])
        )
    return float(total / np.abs(values).sum())


def _overshoot(corrections: Floats, limits: Floats) -> float:
    """What a typical entry outside the working sets may add.

    The scans saw Σ and M uncorrected, and left a margin that covers only small corrections.
    """
    return max(float(np.sum(np.abs(corrections) - (1 - NEAR) * limits)), 0) / max(len(limits), 1)


def _first_order(
    state: State, both: sp.csr_array, rows: Ints, columns: Ints, runtime: Runtime
) -> tuple[Floats, Floats, float]:
    """Λ⁻¹ at these entries, the fitted means, and the largest ‖E‖² of a block.

    `both` is (Λ, Θᵀ) over the table's rows, and the entries are sorted in the blocks' order.
    """
    blocks, q = state.blocks, state.problem.q
    mismatch = (both.astype(state.dtype) @ state.table)[blocks.order]
    precision = both[blocks.order][:, :q]
    starts, places = precision.indptr.astype(np.int64), blocks.places[precision.indices]
    values, ranks = precision.data.astype(state.dtype), blocks.ranks[rows]
    inverse, means = np.empty(len(rows)), state.means.copy()

    def correct(task: tuple[DiagonalBlock, int]) -> float:
        block, start = task
        size, stop = len(block.members), min(start + 4 * _PANEL, len(block.members))
        span = slice(block.start, block.start + size)
        errors = aligned((stop - start, block.sigma.shape[1]), state.dtype)
        square = _errors(block.sigma[:size], start, starts[block.start :], places, values, errors)
        part = slice(*np.searchsorted(ranks, [block.start + start, block.start + stop]))
        i, k = blocks.places[rows[part]], blocks.places[columns[part]]
        inverse[part] = block.sigma[i, k] - paired(errors, i - start, block.sigma, k)
        means[block.members[start:stop]] -= block.sigma[start:stop, :size] @ mismatch[span]
        return square

    tasks = [(b, start) for b in blocks.blocks for start in range(0, len(b.members), 4 * _PANEL)]
    squares = runtime.map(correct, tasks)
    return inverse, means, float(np.bincount([b.start for b, _ in tasks], squares).max())


@kernel(fastmath=True)
def _errors(
    sigma: Floats, top: int, starts: Ints, places: Ints, values: Floats, out: Floats
) -> float:
    """Write E's rows from `top` on, and return their sum of squares.

    They are columns of ΛΣ − I, which is formed a panel of Σ's columns at a time.
    """
    size = len(sigma)
    panel, sums = np.zeros((size, _PANEL), sigma.dtype), np.empty((16, _PANEL), sigma.dtype)
    square = 0.0
    for first in range(0, len(out), _PANEL):
        width = min(_PANEL, len(out) - first)
        for i in range(size):
            for c in range(width):
                panel[i, c] = sigma[i, np.uint64(top + first + c)]
        for base in range(0, size, 16):
            height = min(16, size - base)
            for i in range(height):
                for c in range(_PANEL):
                    sums[i, c] = 0
                for e in range(starts[base + i], starts[base + i + 1]):
                    value, k = values[e], places[e]
                    for c in range(panel.shape[1]):
                        sums[i, c] += value * panel[k, c]
            for c in range(width):
                for i in range(height):
                    out[first + c, np.uint64(base + i)] = sums[i, c]
    for c in range(len(out)):
        out[c, top + c] -= 1
        for i in range(size, out.shape[1]):
            out[c, i] = 0
        row = sigma.dtype.type(0)
        for i in range(size):
            row += out[c, i] * out[c, i]
        square += float(row)
    return square
