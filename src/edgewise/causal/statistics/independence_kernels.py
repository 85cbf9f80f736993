"""Likelihood-ratio tests of conditional independence: G² on counts, Wilks's Λ on covariances."""

import math
from typing import NamedTuple

from edgewise.arrays import Floats, Ints
from edgewise.causal.statistics.counts import NOBODY, Counts, Tally, tabulate
from edgewise.causal.statistics.moments import (
    EXPLAINED,
    CovarianceRoom,
    Moments,
    covariance,
    eliminate,
)
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference, scramble

# Results are whole multiples of these, so that rounding noise cannot break a tie.
_UNIT = 2.0**-20
_NATS_UNIT = 2.0**-36
# A table with fewer rows than this per degree of freedom is too thin to show independence.
_ROWS_PER_DEGREE = 5
UNTESTED = -1e12

# χ², its degrees of freedom, the information in nats, and the rows; zeros if there is no test.
Statistic = tuple[float, int, float, int]


class Tester(NamedTuple):
    """What one thread needs to run tests."""

    discrete: bool
    counts: Counts
    moments: Moments
    entropies: Floats  # n log n for every possible count
    # slots × 4: a test's three results, and all XOR its key, so that a torn write is a miss.
    cache: Ints
    tally: Tally
    block: CovarianceRoom
    variables: Ints  # the test at hand: what is given, and then the two variables
    pool: Ints
    places: Ints  # of a subset in the pool
    subset: Ints


class SubsetSearch(NamedTuple):
    """Which subsets of a pool to try."""

    smallest: int
    largest: int
    tries: int
    level: float  # log α
    thorough: bool
    linear: bool


@kernel(allocates=False)
def search_separators(
    tester: Tester,
    search: SubsetSearch,
    queries: Ints,
    start: int,
    work: int,
    out: Floats,
    given: Ints,
) -> int:
    """Answer rows (a, b, *pool) of `queries` until `work` tests are spent; return the next row.

    `out` gets the highest log p and that test's information, and `given` what it was given.
    """
    own = by_reference(tester)
    pool, places, subset = own.pool, own.places, own.subset
    for row in range(start, len(queries)):
        if work <= 0:
            return row
        a, b = min(queries[row, 0], queries[row, 1]), max(queries[row, 0], queries[row, 1])
        count = 0
        for column in range(2, queries.shape[1]):
            pool[count] = queries[row, column]
            count += pool[count] >= 0 and pool[count] != a and pool[count] != b
        for size in range(search.smallest, min(search.largest, count) + 1):
            for place in range(size):
                places[place] = place
            for _attempt in range(search.tries):
                work -= 1
                for place in range(size):
                    subset[place] = pool[places[place]]
                log_p, information, _ = _test(own, a, b, subset, size, search.linear)
                if log_p > out[row, 0]:
                    out[row, 0], out[row, 1] = log_p, information
                    for place in range(size):
                        given[row, place] = subset[place]
                if (log_p > search.level and not search.thorough) or not _next(places, size, count):
                    break
            if out[row, 0] > search.level:
                break
    return len(queries)


@kernel(helper=True, allocates=False)
def _next(places: Ints, size: int, count: int) -> bool:
    """Step to the next subset, in an order that exhausts the start of the pool first."""
    for place in range(size):
        places[place] += 1
        if places[place] < (places[place + 1] if place + 1 < size else count):
            return True
        places[place] = place
    return False


@kernel(helper=True, allocates=False)
def bic_gain(tester: Tester, a: int, b: int, given: Ints, size: int) -> float:
    """What BIC gains when `a` joins given[:size] as a parent of `b`; NaN if that is unknown.

    Both families are scored on the same rows, so missing cells cannot pass for evidence.
    """
    if size > len(tester.variables) - 2:
        return math.nan
    gain = _test(tester, min(a, b), max(a, b), given, size, False)[2]
    return gain if gain > UNTESTED else math.nan


@kernel(helper=True, allocates=False)
def _test(
    tester: Tester, a: int, b: int, given: Ints, size: int, linear: bool
) -> tuple[float, float, float]:
    """The log p, the conditional mutual information and the gain in BIC, for a < b."""
    variables, cache = tester.variables, tester.cache
    key = scramble(scramble(a, 1 + linear), b)
    for place in range(size):  # Sorted, so that rounding cannot depend on who asked first.
        gap = place
        while gap and variables[gap - 1] > given[place]:
            variables[gap] = variables[gap - 1]
            gap -= 1
        variables[gap] = given[place]
        key ^= scramble(given[place], 0)
    slot = key & (len(cache) - 1)
    log_p, information, gain = cache[slot, 0], cache[slot, 1], cache[slot, 2]
    if cache[slot, 3] ^ log_p ^ information ^ gain != key:
        variables[size], variables[size + 1] = a, b
        statistic, degrees, nats, rows = _statistic(tester, size, linear)
        # Being fixed by several variables is no sign of independence. One that is fixed by a
        # single variable is a coarser form of it, and adds nothing.
        untested = not degrees and (size > 1 or (size == 1 and not rows))
        tail = UNTESTED if untested else _log_chi2_tail(statistic, degrees)
        bic = rows * nats - math.log(rows) * _parameters(tester, size) / 2 if rows else UNTESTED
        log_p, information, gain = int(tail / _UNIT), int(nats / _NATS_UNIT), int(bic / _UNIT)
        cache[slot, 0], cache[slot, 1], cache[slot, 2] = log_p, information, gain
        cache[slot, 3] = key ^ log_p ^ information ^ gain
    return log_p * _UNIT, information * _NATS_UNIT, gain * _UNIT


@kernel(helper=True, allocates=False)
def _parameters(tester: Tester, size: int) -> float:
    """How many more parameters a dependence takes than an independence."""
    variables, levels, first = tester.variables, tester.counts.levels, tester.moments.first
    a, b = variables[size], variables[size + 1]
    if not tester.discrete:
        return float((first[a + 1] - first[a]) * (first[b + 1] - first[b]))
    parameters = float((levels[a] - 1) * (levels[b] - 1))
    for place in range(size):
        parameters *= levels[variables[place]]
    return parameters


@kernel(helper=True, allocates=False)
def _statistic(tester: Tester, size: int, linear: bool) -> Statistic:
    variables, levels, first = tester.variables, tester.counts.levels, tester.moments.first
    a, b = variables[size], variables[size + 1]
    if not tester.discrete:
        width, rows = covariance(tester.moments, variables, size + 2, NOBODY, tester.block)
        a_width, b_width = first[a + 1] - first[a], first[b + 1] - first[b]
    else:
        if size and _parameters(tester, size) * _ROWS_PER_DEGREE > tester.counts.codes.shape[1]:
            return 0.0, 0, 0.0, 0
        cells = tabulate(tester.counts, variables, size + 2, NOBODY, tester.tally)
        if not linear or levels[a] + levels[b] > len(tester.block.matrix):
            return _g_squared(tester.tally.table, tester.entropies, cells, levels[a], levels[b])
        rows = _pooled_covariance(tester, cells, levels[a], levels[b])
        a_width, b_width = levels[a] - 1, levels[b] - 1
        width = a_width + b_width
    return _wilks(tester.block, width - a_width - b_width, a_width, b_width, rows)


@kernel(helper=True, allocates=False)
def _g_squared(table: Ints, entropies: Floats, cells: int, height: int, width: int) -> Statistic:
    """G² over the strata of a table. Empty rows and columns give no degrees of freedom."""
    half, degrees, rows = 0.0, 0, 0
    for start in range(0, cells, height * width):
        total = seen_rows = seen_columns = 0
        for i in range(height):
            margin = 0
            for j in range(width):
                margin += table[start + i * width + j]
                half += entropies[table[start + i * width + j]]
            half -= entropies[margin]
            seen_rows += margin > 0
            total += margin
        for j in range(width if total else 0):
            margin = 0
            for i in range(height):
                margin += table[start + i * width + j]
            half -= entropies[margin]
            seen_columns += margin > 0
        if total:
            half += entropies[total]
            degrees += (seen_rows - 1) * (seen_columns - 1)
            rows += total
    half = max(half, 0.0)
    return 2 * half, degrees, half / max(rows, 1), rows


@kernel(helper=True, allocates=False)
def _pooled_covariance(tester: Tester, cells: int, height: int, width: int) -> int:
    """The covariance, within a table's strata, of indicators for all levels but each last."""
    table, matrix, margins = tester.tally.table, tester.block.matrix, tester.block.sums
    size, rows = height + width - 2, 0
    for i in range(size):
        for j in range(i + 1):
            matrix[i, j] = 0.0
    for start in range(0, cells, height * width):
        total = 0
        for i in range(size):
            margins[i] = 0.0
        for i in range(height):
            for j in range(width):
                count = table[start + i * width + j]
                total += count
                if i < height - 1:
                    margins[i] += count
                if j < width - 1:
                    margins[height - 1 + j] += count
                    if i < height - 1:
                        matrix[height - 1 + j, i] += count
        rows += total
        for i in range(size if total else 0):
            matrix[i, i] += margins[i]
            for j in range(i + 1):
                matrix[i, j] -= margins[i] * margins[j] / total
    return rows


@kernel(helper=True, allocates=False)
def _wilks(block: CovarianceRoom, given: int, a_width: int, b_width: int, rows: int) -> Statistic:
    """Bartlett's χ² for the last two blocks of a covariance matrix, given the columns before."""
    matrix = block.matrix
    middle, width = given + a_width, given + a_width + b_width
    if rows < width + 2:
        return 0.0, 0, 0.0, 0
    eliminate(matrix, 0, given, width)
    for i in range(b_width):
        for j in range(i + 1):
            block.spare[i, j] = matrix[middle + i, middle + j]
    eliminate(block.spare, 0, b_width, b_width)
    eliminate(matrix, given, width, width)
    a_rank = b_rank = 0
    log_ratio = 0.0
    for i in range(given, middle):
        a_rank += matrix[i, i] > EXPLAINED
    for i in range(b_width):
        if block.spare[i, i] > EXPLAINED:
            b_rank += 1
            log_ratio -= math.log(
                max(matrix[middle + i, middle + i] / block.spare[i, i], EXPLAINED)
            )
    effective = rows - 1 - given - (a_rank + b_rank + 1) / 2
    log_ratio = max(log_ratio, 0.0)
    return effective * log_ratio, a_rank * b_rank, log_ratio / 2, rows


@kernel(helper=True, allocates=False)
def _log_chi2_tail(statistic: float, degrees: int) -> float:
    """log P(χ² > statistic), by the finite series, so that it never underflows."""
    x, shape = statistic / 2, degrees / 2
    if degrees == 0 or x <= 0:
        return 0.0
    total, term, power = 0.0, 1.0, shape
    while power >= 1 and term > 1e-12 * total:
        total += term
        if total > 1e100:
            return 0.0
        power -= 1
        term *= power / x
    series = -math.inf
    if degrees > 1:
        series = (shape - 1) * math.log(x) - x - math.lgamma(shape) + math.log(total)
    if degrees % 2 == 0:
        return min(series, 0.0)
    normal = math.log(math.erfc(math.sqrt(x))) if x < 600 else -x - math.log(math.pi * x) / 2
    return min(max(series, normal) + math.log1p(math.exp(-abs(series - normal))), 0.0)
