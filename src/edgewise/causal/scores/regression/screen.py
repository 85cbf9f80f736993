"""Candidates for a regression: the variables whose line or bends predict its residuals."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.scores.regression.basis import BEND, LINE, Basis
from edgewise.causal.scores.regression.terms import FACTOR_REACH
from edgewise.causal.statistics.association import NO_ASSOCIATION, Veto, top_k
from edgewise.causal.statistics.moments import all_products
from edgewise.runtime.executor import Runtime

_BENDS = 2
_CHILDREN, _TASK_CELLS = 64, 1 << 19  # the most in one task
_LEAST_ROWS, _CELLS = 2000, 1 << 33  # A wide table is screened on fewer rows.
# In normal deviates: a bend or a spread is one of several tries, and so must look a little better.
_HANDICAP = 0.7


class Features(NamedTuple):
    lines: Floats
    line_starts: Ints  # each variable's first, and then their number
    bends: Floats
    bend_starts: Ints
    products: Floats  # lines @ lines.T, per row
    first_lines: Floats  # one for each variable, clipped
    step: int  # between the rows that are kept


def features(basis: Basis, runtime: Runtime) -> Features:
    size, rows = len(basis.kinds), basis.columns.shape[1]
    step = -(-rows // max(_LEAST_ROWS, _CELLS // (3 * size) ** 2))

    def gathered(kind: int, most: int) -> tuple[Floats, Ints]:
        start, stop = basis.spans[:, kind].T
        starts = np.r_[0, np.cumsum(np.minimum(stop - start, most))]
        columns = np.repeat(start - starts[:-1], np.diff(starts)) + np.arange(starts[-1])
        return basis.columns[:, ::step][columns], starts

    lines, line_starts = gathered(LINE, rows)
    products = all_products(lines, runtime)
    products /= lines.shape[1]
    first = basis.columns[basis.spans[:, LINE, 0]].clip(-FACTOR_REACH, FACTOR_REACH)
    first -= first.mean(axis=1, keepdims=True)
    return Features(lines, line_starts, *gathered(BEND, _BENDS), products, first, step)


def rank_candidates(
    data: Features,
    children: Ints,
    parents: Ints,
    residuals: Sequence[tuple[Floats, Floats]],
    most: int,
    runtime: Runtime,
    veto: Veto | None,
) -> Ints:
    """For each child, with its residuals in the mean and in the spread, the best variables."""
    step = int(np.clip(_TASK_CELLS // data.lines.shape[1], 8, _CHILDREN))

    def rank(start: int) -> Ints:
        part = slice(start, start + step)
        found = _deviates(data, parents[part], residuals[part])
        for own, child, given in zip(found, children[part], parents[part], strict=True):
            own[child] = own[given[given >= 0]] = NO_ASSOCIATION
        if veto:
            veto(children[part], found)
        return top_k(found, min(most, found.shape[1]))[0]

    return np.vstack(runtime.map(rank, range(0, len(children), step)))


def _deviates(data: Features, parents: Ints, residuals: Sequence[tuple[Floats, Floats]]) -> Floats:
    blocks = [block for pair in residuals for block in pair]
    starts = np.r_[0, np.cumsum([len(block) for block in blocks])]
    left = np.vstack(blocks)[:, :: data.step]
    left = left / np.sqrt(np.vecdot(left, left) + 1e-20)[:, None]
    on_lines, on_bends = (
        _sums((left @ right.T) ** 2, starts, 0) for right in (data.lines, data.bends)
    )
    on_lines[::2] /= [_unexplained(data, given[given >= 0]) for given in parents]
    on_lines, on_bends = _sums(on_lines, data.line_starts, 1), _sums(on_bends, data.bend_starts, 1)
    heights, lines, bends = (
        np.diff(starts)[:, None],
        np.diff(data.line_starts),
        np.diff(data.bend_starts),
    )
    either = _deviate(on_lines + on_bends, heights * (lines + bends)) - _HANDICAP
    straight = _deviate(on_lines[::2], heights[::2] * lines)
    return np.asarray(np.max([straight, either[::2], either[1::2] - _HANDICAP], 0), np.float32)


def _unexplained(data: Features, parents: Ints) -> Floats:
    """The share of each line's variance that the parents' lines leave."""
    starts = data.line_starts
    own = [
        line for parent in parents.tolist() for line in range(starts[parent], starts[parent + 1])
    ]
    cross = data.products[own].astype(float)
    slopes = np.linalg.solve(cross[:, own] + 1e-5 * np.eye(len(own)), cross)
    return np.asarray((1 - (cross * slopes).sum(axis=0)).clip(1e-3))


def _sums(values: Floats, starts: Ints, axis: int) -> Floats:
    """Over the spans between `starts`, some of which may be empty."""
    running = np.insert(values.cumsum(axis=axis, dtype=float), 0, 0, axis=axis)
    return np.diff(running.take(starts, axis=axis), axis=axis)


def _deviate(chi_square: Floats, freedom: Ints) -> Floats:
    return np.asarray(np.sqrt(2 * chi_square.clip(0)) - np.sqrt(2 * freedom.clip(1) - 1))
