"""Whether the data show a node to be a collider, show it not to be, or cannot tell.

A pair that the search left apart need not be independent given the set that its DAG suggests: the
dependence may be too faint for an edge, or knowledge may have barred the edge or turned its
neighbours. So, as in conservative PC (Ramsey et al. 2006), the pair is tested with the node
between them and without it, and only a clear contrast counts.
"""

import math
from collections.abc import Callable
from functools import cache, partial

import numpy as np

from edgewise.causal.statistics.independence import IndependenceTest
from edgewise.causal.statistics.independence_kernels import UNTESTED

# The set that is to separate the pair must reach this log p-value,
_PLAUSIBLE = math.log(0.001)
# and exceed the other set's by this much.
_CONTRAST = math.log(20)


class Triples:
    """`separator` gives the set that is thought to separate two nodes. No test is asked twice."""

    def __init__(self, test: IndependenceTest, separator: Callable[[int, int], set[int]]) -> None:
        # A cached method would form a cycle, and hold each resample's scores in memory.
        self._separator, self._log_p = separator, cache(partial(_log_p, test))

    def is_collider(self, a: int, b: int, c: int) -> bool | None:
        """Whether b is a collider between a and c, or None if the tests leave that open."""
        without, given = self._contrast(a, b, c, self._separator(a, c))
        if any(-math.inf < log_p <= UNTESTED for log_p in (without, given)):
            without, given = self._contrast(a, b, c, set())  # too few rows for the set
        if max(without, given) < _PLAUSIBLE or abs(without - given) < _CONTRAST:
            return None
        return None if -math.inf < min(without, given) <= UNTESTED else without > given

    def _contrast(self, a: int, b: int, c: int, others: set[int]) -> tuple[float, float]:
        """The log p-values without b and with it."""
        ends = min(a, c), max(a, c)
        without, given = frozenset(others - {b}), frozenset(others | {b})
        return self._log_p(*ends, without), self._log_p(*ends, given)


def _log_p(test: IndependenceTest, a: int, c: int, given: frozenset[int]) -> float:
    row, size = np.array([[a, c, *sorted(given)]]), len(given)
    found = test.separate(row[:, 0], row[:, 1], row[:, 2:], range(size, size + 1))
    return float(found.log_p[0])
