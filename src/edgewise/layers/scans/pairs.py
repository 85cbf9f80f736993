"""The scan of Λ's gradient S − MMᵀ − Σ, for the pairs of outputs that should join."""

from collections.abc import Callable

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.layers.problem import Penalties, Problem, Weights, dense
from edgewise.layers.scans.products import Product
from edgewise.layers.scans.top_k import NEAR, TopK
from edgewise.runtime.executor import Arrays, Runtime

_HEIGHT = 96
_HUGE = 1e30


def scan_pairs(
    problem: Problem,
    penalties: Penalties,
    means: Floats,
    order: Ints,
    subtract_from: Callable[[Floats, int], None],
    joined: tuple[Ints, Ints],
    depth: int,
    runtime: Runtime,
) -> tuple[Ints, Ints, float, bool]:
    """Each output's `depth` worst pairs that are not `joined`, and are near or past their penalty.

    Also returns a bound on the sum of their violations, and whether no other pair violates.
    `subtract_from(tile, start)` takes Σ from the rows `start` on of a lower triangle in `order`.
    """
    weights, penalty, q = penalties.within_weights, penalties.within, problem.q
    if weights.default == np.inf:
        rows, columns, listed = weights.listed
        allowed = (listed < np.inf) & (rows != columns)
        return rows[allowed], columns[allowed], 0.0, True
    ranks = np.argsort(order)
    covariance = problem.compact[1]
    left = right = problem.rounded_rows[order]
    if means.any():
        means = means[order, : problem.outputs.shape[1]].astype(np.float32, copy=False)
        left, right = np.hstack([left, means]), np.hstack([right, -means])
    product = Product(right)
    rounding = np.float32(1e-6 * problem.variances.max())
    joined_rows, joined_columns = _lower(ranks[joined[0]], ranks[joined[1]])
    weigh = None if weights.plain else _Weigher(weights, order, ranks)
    floors = np.full(q, NEAR * penalty)

    def scan(starts: range) -> Arrays:
        top_k, room = TopK(floors, depth), product.room(_HEIGHT)
        for start in starts:
            stop = min(start + _HEIGHT, q)
            tile, errors = product.times(left[start:stop], stop, room)
            errors += rounding
            if covariance is not None:
                tile[:, :stop] += dense(covariance[order[start:stop]])[:, order[:stop]]
            subtract_from(tile, start)
            if weigh is not None:
                weigh(tile[:, :stop], errors, start)
            first, last = np.searchsorted(joined_rows, [start, stop])
            # NaN passes no floor, even one of zero.
            tile[joined_rows[first:last] - start, joined_columns[first:last]] = np.nan
            top_k.offer(tile, errors, np.arange(start, stop), mirrored=True)
        return top_k.packed()

    tasks = min(max(runtime.threads, q * q * left.shape[1] >> 35), 1 + q // 512)
    top_k = TopK(floors, depth)
    for found in runtime.map(scan, [range(k * _HEIGHT, q, tasks * _HEIGHT) for k in range(tasks)]):
        top_k.merge(found)
    rows, columns, sizes = top_k.entries()
    excess = np.sort(sizes[(sizes > penalty) & (sizes < _HUGE)]) - penalty
    complete = depth >= q or bool((top_k.floors <= penalty).all())
    return order[rows], order[columns], float(excess.sum()), complete


def _lower(rows: Ints, columns: Ints) -> tuple[Ints, Ints]:
    """The pairs as entries below the diagonal, sorted by row."""
    keys = np.sort(np.maximum(rows, columns) << 32 | np.minimum(rows, columns))
    return keys >> 32, keys & 0xFFFFFFFF


class _Weigher:
    """Turns a tile of gradients into upper bounds on their sizes over their weights."""

    def __init__(self, weights: Weights, order: Ints, ranks: Ints) -> None:
        self._unlisted = Weights(weights.rows, weights.columns, default=weights.default)
        self._order = order
        rows, columns, listed = weights.listed
        by_row = np.argsort(ranks[rows])
        self._listed = ranks[rows][by_row], ranks[columns][by_row], listed[by_row]

    def __call__(self, tile: Floats, errors: Floats, start: int) -> None:
        stop = start + len(tile)
        weights = self._unlisted.times(1.0, self._order[start:stop, None], self._order[:stop])
        part = slice(*np.searchsorted(self._listed[0], [start, stop]))
        rows, columns, listed = self._listed[0][part], self._listed[1][part], self._listed[2][part]
        inside = columns < stop
        weights[rows[inside] - start, columns[inside]] = listed[inside]
        sizes = np.minimum((np.abs(tile) + errors[:, None]) / np.maximum(weights, 1e-100), _HUGE)
        tile[:] = np.where(weights < np.inf, sizes, np.nan)
        errors[:] = 0
