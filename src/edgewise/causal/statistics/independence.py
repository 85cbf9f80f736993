"""Tests of conditional independence, asked in batches.

HITON and PC take the test as an argument, so a d-separation oracle can stand in for the data.
"""

import math
import threading
from typing import Any, NamedTuple, Protocol

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.causal.statistics.counts import MOST_VARIABLES, NOBODY, new_tally
from edgewise.causal.statistics.independence_kernels import (
    UNTESTED,
    SubsetSearch,
    Tester,
    search_separators,
)
from edgewise.causal.statistics.moments import Moments, new_block
from edgewise.causal.statistics.sample import Sample
from edgewise.runtime.executor import Runtime

MOST_GIVEN = MOST_VARIABLES - 2
_MOST_SLOTS = 1 << 20
# A kernel call returns after tests on about this many rows in all.
_ROWS_PER_CALL = 1 << 27


class Separation(NamedTuple):
    """Per pair, the test that came nearest to showing independence."""

    separated: Bools
    log_p: Floats
    given: Ints  # padded with NOBODY


class IndependenceTest(Protocol):
    def separate(
        self, a: Ints, b: Ints, pools: Ints, sizes: range, *, thorough: bool = False
    ) -> Separation:
        """For each i, look for a subset of pools[i] given which a[i] and b[i] are independent.

        NOBODY, a[i] and b[i] in a pool are passed over. Smaller subsets come first. The search
        ends at the first that separates, or if `thorough` at the best of that size.
        """
        ...


class DataTest:
    """G² if every variable is discrete, and otherwise partial (canonical) correlation.

    Each test uses the rows that have its variables. One that has too few rows separates nothing.
    A search takes at most `tries` subsets of each size, from the start of the pool.
    With `pairwise`, each covariance is over the rows that have its own two variables: a rougher
    test, which needs no pass over the rows.
    """

    def __init__(
        self,
        sample: Sample,
        runtime: Runtime,
        alpha: float = 0.05,
        *,
        tries: int = 5000,
        products: bool = True,
        pairwise: bool = False,
    ) -> None:
        nothing = sample.subset([]).resample(np.zeros(1, np.int64))
        self._discrete, self._size = sample.discrete, len(sample)
        self.tests_per_call = max(1, _ROWS_PER_CALL // max(sample.rows, 1000))
        self._counts = (sample if sample.discrete else nothing).counts
        self._moments = (nothing if sample.discrete else sample).moments(runtime, products=products)
        if pairwise and products and not sample.discrete and sample.incomplete.any():
            self._moments = _pairwise(self._moments)
        whole = np.arange(sample.rows + 1.0 if sample.discrete else 1.0)
        self._entropies = whole * np.log(whole.clip(1))
        self._level, self._tries = math.log(alpha), tries
        self._make_room()

    def log_p(self, a: int, others: Ints, given: Ints) -> Floats:
        """Each other variable's test against `a`, or NaN where there can be none.

        `given` is one set for all the tests, or a padded row for each.
        """
        pools = np.broadcast_to(given, (len(others), given.shape[-1]))
        sizes = ((pools >= 0) & (pools != a) & (pools != others[:, None])).sum(axis=1)
        log_p = np.empty(len(others))
        for size in np.unique(sizes).tolist():
            rows = sizes == size
            ends = np.full(rows.sum(), a), others[rows]
            log_p[rows] = self.separate(*ends, pools[rows], range(size, size + 1)).log_p
        return np.where(log_p > UNTESTED, log_p, np.nan)

    def separate(
        self, a: Ints, b: Ints, pools: Ints, sizes: range, *, thorough: bool = False
    ) -> Separation:
        out, given = self._search(a, b, pools, sizes, thorough, False)
        return Separation(out[:, 0] > self._level, out[:, 0], given)

    def information(self, a: Ints, b: Ints) -> Floats:
        """Mutual information in nats; that of a Gaussian unless every variable is discrete."""
        return self._search(a, b, np.empty((len(a), 0), np.int64), range(1), False, False)[0][:, 1]

    def correlation(self, a: Ints, b: Ints, given: Ints | None = None) -> Floats:
        """|ρ(a, b)| or |ρ(a, b | given)|, and NaN where there are too few rows.

        For variables with several levels it is √(1 − Λ) of their indicators.
        """
        pools = np.empty((len(a), 0), np.int64) if given is None else given[:, None]
        size = pools.shape[1]
        out, _ = self._search(a, b, pools, range(size, size + 1), False, self._discrete)
        return np.where(out[:, 0] > UNTESTED, np.sqrt(-np.expm1(-2 * out[:, 1])), np.nan)

    def __getstate__(self) -> dict[str, Any]:
        return {**self.__dict__, "_cache": None, "_local": None}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        self._make_room()

    def _make_room(self) -> None:
        slots = min(256 << self._size.bit_length(), _MOST_SLOTS)
        self._cache = np.zeros((slots, 4), np.int64)
        self._local = threading.local()

    def tester(self) -> Tester:
        """This thread's room, for kernels that call `bic_gain`."""
        if not hasattr(self._local, "tester"):
            self._local.tester = Tester(
                self._discrete,
                self._counts,
                self._moments,
                self._entropies,
                self._cache,
                new_tally(self._counts),
                new_block(self._moments),
                variables=np.empty(MOST_VARIABLES, np.int64),
                pool=np.empty(self._size + 1, np.int64),
                places=np.empty(MOST_VARIABLES, np.int64),
                subset=np.empty(MOST_VARIABLES, np.int64),
            )
        tester: Tester = self._local.tester
        return tester

    def _search(
        self, a: Ints, b: Ints, pools: Ints, sizes: range, thorough: bool, linear: bool
    ) -> tuple[Floats, Ints]:
        largest = min(sizes.stop - 1, pools.shape[1], MOST_GIVEN)
        search = SubsetSearch(sizes.start, largest, self._tries, self._level, thorough, linear)
        queries = np.empty((len(a), 2 + pools.shape[1]), np.int64)
        queries[:, 0], queries[:, 1], queries[:, 2:] = a, b, pools
        out = np.zeros((len(a), 2))
        out[:, 0] = UNTESTED
        given = np.full((len(a), largest), NOBODY, np.int64)
        tester, work, row = self.tester(), self.tests_per_call, 0
        while row < len(a):
            row = search_separators(tester, search, queries, row, work, out, given)
        return out, given


def _pairwise(moments: Moments) -> Moments:
    present = (moments.codes >= 0).astype(np.float32)
    scale = present.shape[1] / (present @ present.T).clip(1).astype(float)
    owner = np.repeat(np.arange(len(present)), np.diff(moments.first))
    products = moments.products * scale[np.ix_(owner, owner)]
    return moments._replace(products=products, incomplete=np.zeros_like(moments.incomplete))
