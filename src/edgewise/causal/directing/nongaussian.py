"""Directions that non-Gaussian noise settles (Shimizu et al. 2006).

An edge a – b becomes a → b only if three things hold: a linear model of b leaves residuals that
are independent of a and of the other parents; the reverse model clearly does not; and the data are
not merely Gaussian variables on a bent scale, for which neither direction would be linear.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from edgewise.arrays import Bools, Floats
from edgewise.causal.columns import centred_block, complete_rows, orthonormal, raw_block
from edgewise.causal.statistics.normality import pair_departure
from edgewise.causal.statistics.sample import Sample
from edgewise.causal.statistics.scales import normal_scores
from edgewise.data.table import Column
from edgewise.graphs.equivalence import apply_meek
from edgewise.graphs.pdag import Edge, Pdag
from edgewise.runtime.executor import Runtime

_FEWEST_ROWS = 100
# With fewer rows, threads would only wait for the interpreter's lock.
_THREADED_ROWS = 5000
# Jarque and Bera's statistic below this, for both ends, means noise too Gaussian to look further.
_GAUSSIAN_BELOW = 14.0
# The level at which a model's residuals count as dependent on its regressors.
_MISFIT_LEVEL = 1e-4
# How much worse, in χ², each rival explanation must fit.
_MARGIN = 30.0
_DEGREE = 4
# A value that fills a greater share of the rows is a heap.
_HEAP, _HEAP_AT_AN_END = 0.04, 0.01
# In mean absolute deviations; for a Gaussian, four standard deviations.
_EXTREME = 5.0


def orient_by_noise(graph: Pdag, sample: Sample, runtime: Runtime) -> list[Edge]:
    """Direct edges in place, the clearest first, and return those that the noise itself settled.

    Each new arrow can free another edge of a confounder, so this repeats until nothing changes.
    """
    settled: list[Edge] = []
    tried: set[tuple[int, int, tuple[int, ...]]] = set()

    def evidence(case: tuple[int, int, tuple[int, ...]]) -> float:
        a, b, given = case
        first, second, *others = (
            replace(sample.columns[node], values=sample.columns[node].values[sample.table_rows])
            for node in (a, b, *given)
        )
        rows = sample.observed(a) & sample.observed(b) & complete_rows([first, second, *others])
        return _evidence(first, second, others, rows)

    while True:
        cases = [
            (a, b, tuple(sorted(graph.parents[a] | graph.parents[b])))
            for a, b in graph.undirected()
            if sample.columns[a].kind == sample.columns[b].kind == "continuous"
        ]
        cases = [case for case in cases if case not in tried]
        if not cases:
            return settled
        tried.update(cases)
        run = runtime.map if sample.rows >= _THREADED_ROWS else map
        findings = zip(run(evidence, cases), cases, strict=True)
        for margin, (a, b, _) in sorted(findings, key=lambda f: -round(abs(f[0]), 4)):
            if margin and b in graph.siblings[a]:
                settled.append((a, b) if margin > 0 else (b, a))
                graph.direct(*settled[-1])
                apply_meek(graph, (a, b))


def _evidence(a: Column, b: Column, given: Sequence[Column], rows: Bools) -> float:
    """The margin in χ² by which a → b (positive) or b → a (negative) is settled, or 0.

    A floor, small counts or a few wild values look like non-Gaussian noise, whichever the cause.
    """
    margin, typical = _margin(a, b, given, rows)
    if not margin or any(_has_heap(column.values[rows]) for column in (a, b)):
        return 0.0
    if typical.sum() < rows.sum() and margin * _margin(a, b, given, typical)[0] <= 0:
        return 0.0
    return margin


def _has_heap(values: Floats) -> bool:
    ties = np.unique(values, return_counts=True)[1] - 1
    return bool(max(ties.max() / _HEAP, ties[[0, -1]].max() / _HEAP_AT_AN_END) > len(values))


def _margin(a: Column, b: Column, given: Sequence[Column], rows: Bools) -> tuple[float, Bools]:
    """The margin on these rows, and the rows in which neither cause nor noise is extreme."""
    raw = np.vstack([raw_block(column, rows) for column in (*given, a, b)], dtype=np.float64)
    if raw.shape[1] < _FEWEST_ROWS + len(raw) - 2 or pair_departure(raw) < _GAUSSIAN_BELOW:
        return 0.0, rows
    blocks = [centred_block(column, rows) for column in given]
    pair = _without(np.vstack([centred_block(a, rows), centred_block(b, rows)]), blocks)
    forward, backward = _misfits(pair)
    misfit = min(forward, backward)
    if abs(forward - backward) < _MARGIN or _rejects(misfit, _DEGREE**2):
        return 0.0, rows
    cause, effect = pair if forward < backward else pair[::-1]
    noise = _without(effect[None], [cause[None]])[0]
    noise_shapes = _shapes(noise)
    for column, block in zip(given, blocks, strict=True):
        shapes = _shapes(block[0]) if column.kind == "continuous" else orthonormal(block)
        if _rejects(_dependence(noise_shapes, shapes), _DEGREE * len(shapes)):
            return 0.0, rows
    bent = [
        normal_scores(column.values[rows])[None] if column.kind == "continuous" else block
        for column, block in zip((a, b, *given), (pair[:1], pair[1:], *blocks), strict=True)
    ]
    if max(_misfits(_without(np.vstack(bent[:2]), bent[2:]))) < misfit + _MARGIN:
        return 0.0, rows
    typical = rows.copy()
    typical[rows] = _is_typical(cause) & _is_typical(noise)
    return backward - forward, typical


def _is_typical(values: Floats) -> Bools:
    sizes = np.abs(values)
    return np.asarray(sizes <= _EXTREME * sizes.mean())


def _misfits(pair: Floats) -> tuple[float, float]:
    """How much the residual depends on the regressor, regressing the second and then the first."""
    forward, backward = (
        _dependence(_shapes(_without(effect, [cause])[0]), _shapes(cause[0]))
        for cause, effect in ((pair[:1], pair[1:]), (pair[1:], pair[:1]))
    )
    return forward, backward


def _without(values: Floats, blocks: Sequence[Floats]) -> Floats:
    """The residuals of each row of `values` on the rows of the blocks."""
    if not blocks:
        return values
    basis = orthonormal(np.vstack(blocks))
    return values - (values @ basis.T) @ basis


def _shapes(values: Floats) -> Floats:
    """Orthonormal polynomials of the values, squashed so that no outlier can dominate."""
    squashed = np.tanh(values / max(2 * float(np.abs(values).mean()), 1e-12))
    powers = np.cumprod(np.broadcast_to(squashed, (_DEGREE, len(values))), axis=0)
    return orthonormal(powers - powers.mean(axis=1, keepdims=True))


def _dependence(first: Floats, second: Floats) -> float:
    """The sum of squared canonical correlations times the rows: χ² under independence."""
    return float(first.shape[1] * np.square(first @ second.T).sum())


def _rejects(statistic: float, freedom: int) -> bool:
    from scipy.special import chdtrc

    return bool(chdtrc(freedom, statistic) < _MISFIT_LEVEL)
