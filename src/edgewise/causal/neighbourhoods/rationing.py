"""A bound on the search for separating sets, for tables in which everything depends on everything.

There no set separates anything, and trying them all takes exponential time.
"""

import math
from dataclasses import dataclass
from functools import cache

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.independence import IndependenceTest, Separation


@dataclass(frozen=True, eq=False)
class Rationed:
    """A test that tries about `budget` / k³ subsets of each size from a pool of k variables.

    So a small pool is searched in full, and a crowded one costs less the more crowded it is. The
    subsets come from the variables most associated with both ends, as a mediator or a common cause
    must be (heuristic 2 of Spirtes et al. 2000). Sets of up to `free` variables are all tried.
    """

    test: IndependenceTest
    budget: int
    free: int = 1

    def separate(
        self, a: Ints, b: Ints, pools: Ints, sizes: range, *, thorough: bool = False
    ) -> Separation:
        usable = (pools >= 0) & (pools != a[:, None]) & (pools != b[:, None])
        counts = usable.sum(axis=1)
        largest = int(counts.max(initial=0))
        if all(self._width(largest, size) == largest for size in sizes):
            return self.test.separate(a, b, pools, sizes, thorough=thorough)
        sizes = range(sizes.start, min(sizes.stop, largest + 1))
        widths = np.array([[self._width(k, size) for k in range(largest + 1)] for size in sizes])
        widths = widths[:, counts]
        crowded = (widths < counts).any(axis=0)
        promise = np.where(usable, 0.0, np.inf)
        row, place = np.nonzero(usable & crowded[:, None])
        promise[row, place] = self._weaker_log_p(a[row], b[row], pools[row, place])
        pools = np.take_along_axis(pools, np.argsort(promise, axis=1, kind="stable"), axis=1)
        given = np.full((len(a), sizes[-1]), NOBODY)
        best = Separation(np.zeros(len(a), bool), np.full(len(a), -np.inf), given)
        for size, width in zip(sizes, widths, strict=True):
            rows = np.flatnonzero(~best.separated)
            cut = np.where(np.arange(width.max()) < width[:, None], pools[:, : width.max()], NOBODY)
            found = self.test.separate(
                a[rows], b[rows], cut[rows], range(size, size + 1), thorough=thorough
            )
            better = found.log_p > best.log_p[rows]
            rows, chosen = rows[better], found.given[better, :size]
            best.separated[rows], best.log_p[rows] = found.separated[better], found.log_p[better]
            best.given[rows, : chosen.shape[1]] = chosen
        return best

    def _width(self, pool: int, size: int) -> int:
        return pool if size <= self.free else _affordable_width(pool, size, self.budget)

    def _weaker_log_p(self, a: Ints, b: Ints, others: Ints) -> Floats:
        """The higher of each other variable's two marginal log p-values, with a and with b."""
        ends, others = np.r_[a, b], np.r_[others, others]
        base = max(ends.max(), others.max()) + 1
        keys = np.minimum(ends, others) * base + np.maximum(ends, others)
        keys, pair = np.unique(keys, return_inverse=True)
        low, high = np.divmod(keys, base)
        log_p = self.test.separate(low, high, np.empty((len(keys), 0), np.int64), range(1)).log_p
        return np.asarray(log_p[pair].reshape(2, -1).max(axis=0))


@cache
def _affordable_width(pool: int, size: int, budget: int) -> int:
    """How many of a pool's variables the subsets of one size are drawn from."""
    width = min(size, pool)
    while width < pool and math.comb(width + 1, size) * pool**3 <= budget:
        width += 1
    return width
