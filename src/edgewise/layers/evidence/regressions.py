"""How strongly the data support each candidate edge, from one regression per output.

Regressing an output on its neighbours and its inputs is the refit of its own conditional
distribution. Dropping a term from it gives that edge's likelihood-ratio statistic, which is
χ² with one degree of freedom where there is no edge.

An edge must reach its *threshold*, which allows for all the pairs that were searched. It may do
so with that statistic, or with the more powerful one that leaves the other neighbours out. The
second also fires for an indirect link, so the first must then still reach a lower one, the *floor*.

A cause of several close outputs explains none of them given the rest. But it cannot reach an
output through neighbours that it moves less, so there the second statistic meets the floor too.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.layers.refitting.statistics import RIDGE, Statistics
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

# Normal variables seldom pass these concentrations: in one pair, and on average over many.
CONCENTRATED, USUAL = 2.0, 1.05
_TRIAL_PAIRS = 1000
_OUTPUTS_PER_TASK = 128


class Tests(NamedTuple):
    """For each edge. The statistics are χ² with one degree of freedom."""

    # The evidence over the threshold. An edge stays from 1 on.
    margin: Floats
    # Given all the other terms, and given only the inputs.
    strict: Floats
    loose: Floats
    # The one of those that shows the link to be direct.
    direct: Floats
    # The standard error of the term's coefficient.
    error: Floats


class Regressions:
    """The edges as terms of the outputs' regressions: an edge inside the layer is two terms.

    `sources` are rows of the statistics. Terms with larger `weights` are tried first.
    """

    def __init__(
        self, statistics: Statistics, outputs: int, sources: Ints, targets: Ints, weights: Floats
    ) -> None:
        self.statistics, self.outputs = statistics, outputs
        twice = np.flatnonzero(sources < outputs)
        edge = np.r_[np.arange(len(sources)), twice]
        regressor, response = np.r_[sources, targets[twice]], np.r_[targets, sources[twice]]
        order = np.lexsort((-np.abs(weights[edge]), response))
        self.edge, self.regressor, self.response = edge[order], regressor[order], response[order]
        self.terms = np.bincount(edge, minlength=len(sources))
        self.inflation = _inflation(statistics.rows, outputs, sources, targets)

    def weigh(
        self, kept: Bools, thresholds: Floats, floors: Floats, runtime: Runtime
    ) -> tuple[Tests, float]:
        """The tests of the kept edges, averaged over their terms, and the fall in deviance."""
        live = kept[self.edge]
        edge, data = self.edge[live], self.statistics
        starts = np.searchsorted(self.response[live], np.arange(self.outputs + 1))
        tests, gains = np.zeros((len(edge), len(Tests._fields))), np.zeros(self.outputs)
        thresholds, floors = ((each * self.inflation)[edge] for each in (thresholds, floors))
        weigh = partial(
            weigh_candidates,
            *(data.rows, self.outputs, data.packed, data.place, data.observed),
            float(data.freedom),
        )
        terms = (starts, self.regressor[live], thresholds, floors, tests, gains)
        tasks = np.array_split(np.arange(self.outputs), -(-self.outputs // _OUTPUTS_PER_TASK))
        runtime.map(lambda targets: weigh(targets, *terms), tasks)
        means = np.array([np.bincount(edge, each, len(kept)) for each in tests.T]) / self.terms
        means[1:4] /= self.inflation
        means[4] *= np.sqrt(self.inflation)
        return Tests(*means), float(gains.sum())


def _inflation(rows: Floats, outputs: int, sources: Ints, targets: Ints) -> Floats:
    """What multiplies each edge's threshold where chance correlations are larger than normal ones.

    That is so for one pair when a few samples make up its correlation, and for all pairs when
    some samples are noisier than others.
    """

    def ratios(ones: Ints, others: Ints) -> Floats:
        found = np.empty(len(ones))
        concentration(rows, ones, others, found)
        return found

    surcharges = np.maximum(ratios(sources, targets) / CONCENTRATED, 1)
    rng = np.random.default_rng(0)
    for low, high in (0, outputs), (outputs, len(rows)):
        if (kind := (low <= sources) & (sources < high)).any():
            ones, others = rng.integers([[low], [0]], [[high], [outputs]], (2, _TRIAL_PAIRS))
            usual = ratios(ones, others)[ones != others].mean() / USUAL
            surcharges[kind] = np.maximum(surcharges[kind], usual)
    return np.asarray(surcharges)


@kernel
def weigh_candidates(
    rows: Floats,
    outputs: int,
    covariance: tuple[Ints, Ints, Floats],
    place: Ints,
    observed: Floats,
    freedom: float,
    targets: Ints,
    starts: Ints,
    candidates: Ints,
    thresholds: Floats,
    floors: Floats,
    tests: Floats,
    gains: Floats,
) -> None:
    """Backward elimination for each of `targets`.

    `rows` has the outputs and then the inputs. Cells that were filled in add `covariance`, in which
    a variable stands at `place` (or -1), and `observed` is each one's share of real cells. Output
    j's candidates are the rows candidates[starts[j]:starts[j + 1]], the likeliest first.

    Each candidate's row of `tests` (see Tests) is written as it was at the end or when it was
    dropped. gains[j] is output j's share of the fall in deviance.
    """
    for j in targets:
        start = starts[j]
        size = min(starts[j + 1] - start, int(freedom / 2))
        members = np.empty(size + 1, np.int64)
        for a in range(size):
            members[a] = candidates[start + a]
        members[size] = j
        full = _gram(rows, covariance, place, members)
        plain, marginal = full.copy(), full.copy()
        total = full[size, size]
        inside = np.ones(size, np.bool_)
        for a in range(size):
            _sweep(full, a, 1.0)
            if members[a] >= outputs:
                _sweep(plain, a, 1.0)
        while True:
            _test(full, plain, inside, members, outputs, observed, freedom, tests[start:])
            weakest = -1
            for a in range(size):
                if inside[a]:
                    at = start + a
                    best = max(tests[at, 1], tests[at, 2])
                    peak = members[a] >= outputs and _peaks(marginal, inside, members, outputs, a)
                    tests[at, 3] = best if peak else tests[at, 1]
                    tests[at, 0] = min(best / thresholds[at], tests[at, 3] / floors[at])
                    if weakest < 0 or tests[at, 0] < tests[start + weakest, 0]:
                        weakest = a
            if weakest < 0 or tests[start + weakest, 0] >= 1:
                break
            inside[weakest] = False
            _sweep(full, weakest, -1.0)
            if members[weakest] >= outputs:
                _sweep(plain, weakest, -1.0)
        # An edge inside the layer is in two regressions, so its gain counts half in each.
        gains[j] = 0.5 * freedom * math.log(total * total / (full[size, size] * plain[size, size]))


@kernel(helper=True, fastmath=True)
def _gram(
    rows: Floats, covariance: tuple[Ints, Ints, Floats], place: Ints, members: Ints
) -> Floats:
    table = np.empty((len(members), len(members)))
    for a in range(len(members)):
        one = members[a]
        for b in range(a + 1):
            other = members[b]
            product = 0.0
            for s in range(rows.shape[1]):
                product += np.float64(rows[one, s]) * rows[other, s]
            if place[one] >= 0 and place[other] >= 0:
                product += _entry(covariance, place[one], place[other])
            table[a, b] = table[b, a] = product
        table[a, a] += RIDGE
    return table


@kernel(helper=True)
def _entry(matrix: tuple[Ints, Ints, Floats], row: int, column: int) -> float:
    starts, columns, values = matrix
    low, high = starts[row], starts[row + 1]
    if high - low == len(starts) - 1:
        return float(values[low + column])
    while low < high:
        middle = (low + high) // 2
        if columns[middle] == column:
            return float(values[middle])
        low, high = (middle + 1, high) if columns[middle] < column else (low, middle)
    return 0.0


@kernel(helper=True, fastmath=True)
def _sweep(table: Floats, pivot: int, direction: float) -> None:
    """The symmetric sweep operator: bring a term into the regression (1) or take it out (-1)."""
    inverse = 1.0 / table[pivot, pivot]
    source = table[pivot]
    for a in range(len(table)):
        if a != pivot:
            row = table[a]
            factor = row[pivot] * inverse
            for b in range(len(row)):
                row[b] -= factor * source[b]
            row[pivot] = direction * factor
    for a in range(len(table)):
        source[a] = table[a, pivot]
    source[pivot] = -inverse


@kernel(helper=True)
def _gain(table: Floats, a: int) -> float:
    """The log ratio of the residual variances without term a and with it, be it in or out."""
    y = len(table) - 1
    return abs(math.log(1 - table[a, y] ** 2 / (table[a, a] * table[y, y])))


@kernel(helper=True)
def _peaks(marginal: Floats, inside: Bools, members: Ints, outputs: int, a: int) -> bool:
    """Whether input a is more correlated with the output than with any of its neighbours."""
    y = len(inside)
    own = marginal[a, y] ** 2 / marginal[y, y]
    for b in range(y):
        if inside[b] and members[b] < outputs and marginal[a, b] ** 2 > own * marginal[b, b]:
            return False
    return True


@kernel(helper=True)
def _test(
    full: Floats,
    plain: Floats,
    inside: Bools,
    members: Ints,
    outputs: int,
    observed: Floats,
    freedom: float,
    tests: Floats,
) -> None:
    """Write each term's statistics and standard error, counting only real cells as evidence."""
    y = len(inside)
    # The two least measured terms: of all, and of the inputs.
    count, sparsest = 0, np.ones((2, 2))
    for a in range(y):
        if inside[a]:
            count += 1
            share = observed[members[a]]
            for k in range(2 if members[a] >= outputs else 1):
                sparsest[k, 1] = min(sparsest[k, 1], max(share, sparsest[k, 0]))
                sparsest[k, 0] = min(share, sparsest[k, 0])
    for a in range(y):
        if inside[a]:
            share = observed[members[a]]
            pairs = freedom * share * observed[members[y]]
            given = pairs * sparsest[0, int(share == sparsest[0, 0])]
            pairs *= sparsest[1, int(share == sparsest[1, 0] and members[a] >= outputs)]
            # Half a degree of freedom less makes the ratio χ² even in small samples (Wallace).
            tests[a, 1] = max(given - count - 0.5, 0.0) * _gain(full, a)
            tests[a, 2] = max(pairs - count - 0.5, 0.0) * _gain(plain, a)
            tests[a, 4] = math.sqrt(abs(full[y, y] * full[a, a]) / max(given - count, 1.0))


@kernel(fastmath=True)
def concentration(rows: Floats, ones: Ints, others: Ints, ratios: Floats) -> None:
    """The variance of each pair's correlation, over what it would be for normal variables.

    It is far above 1 when a few samples make up the correlation.
    """
    for e in range(len(ones)):
        one, other = ones[e], others[e]
        product, squares, left, right = 0.0, 0.0, 0.0, 1e-30
        for s in range(rows.shape[1]):
            u, v = np.float64(rows[one, s]), np.float64(rows[other, s])
            product += u * v
            squares += (u * v) ** 2
            left += u * u
            right += v * v
        ratios[e] = rows.shape[1] * squares / (left * right + 2 * product**2 + 1e-30)
