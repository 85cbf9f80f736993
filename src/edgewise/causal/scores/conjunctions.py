"""A screen for parents that act only together: the rows in which a child is most unusual.

It is a beam search over conjunctions such as "a = 1 and b = 0 and c = 1". A conjunction is worth
the log-likelihood ratio of the child's levels in its rows, against the child's margin, less a cost
for each variable that is not yet a parent. One bitset per conjunction makes each trial a few
nanoseconds, so it can try far more variables than a family score could.
"""

import math
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.statistics.bitsets import intersect, overlap
from edgewise.causal.statistics.counts import Counts, new_bitsets
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference

_DEPTH = 6
_COST = 4.0
_CHILD_LEVELS = 3  # The commonest are told apart, and the others pooled.
_PARENT_LEVELS = 6
_TASK_WORDS = 1 << 24


class _Beam(NamedTuple):
    """Conjunctions by length and rank, each as a shorter one's rank and one more condition."""

    worth: Floats
    shorter: Ints
    variable: Ints
    level: Ints
    cost: Floats
    rows: Ints  # the bitset of the one being extended, and then of its share of the child's levels
    # How many rows those shares have, and how many are left for a variable's last level.
    sizes: Ints
    log_shares: Floats
    x_log_x: Floats


def best_conjunctions(
    counts: Counts, children: Ints, pools: Ints, free: Ints, width: int, runtime: Runtime
) -> Ints:
    """The variables of each child's best conjunction, padded with −1. No cell is missing.

    They come from the child's row of `pools`, of which the first `free` are its parents.
    """
    found = np.full((len(children), _DEPTH), -1)
    whole = np.arange(counts.codes.shape[1] + 1)
    x_log_x = whole * np.log(whole.clip(1))
    words, shape = counts.bits.shape[1], (_DEPTH + 1, width)

    def search(part: slice) -> None:
        beam = _Beam(
            np.empty(shape),
            np.empty(shape, np.int64),
            np.empty(shape, np.int64),
            np.empty(shape, np.int64),
            np.empty(shape),
            new_bitsets(_CHILD_LEVELS + 1, words),
            np.empty((2, _CHILD_LEVELS), np.int64),
            np.empty(_CHILD_LEVELS),
            x_log_x,
        )
        _search(counts, beam, children[part], pools[part], free[part], found[part])

    step = max(1, _TASK_WORDS // (words * width * pools.shape[1] * 8))
    runtime.map(search, [slice(start, start + step) for start in range(0, len(children), step)])
    return found


@kernel(allocates=False)
def _search(
    counts: Counts, room: _Beam, children: Ints, pools: Ints, free: Ints, found: Ints
) -> None:
    data, beam = by_reference(counts), by_reference(room)
    worth = beam.worth
    for index in range(len(children)):
        for length in range(_DEPTH + 1):
            for rank in range(worth.shape[1]):
                worth[length, rank] = -np.inf
        worth[0, 0] = beam.cost[0, 0] = 0.0
        best = 0
        for length in range(_DEPTH):
            for rank in range(worth.shape[1]):
                if worth[length, rank] > -np.inf:
                    groups = _select_rows(data, beam, children[index], length, rank)
                    _extend(data, beam, pools[index], free[index], groups, length, rank)
            if worth[length + 1, 0] > worth[best, 0]:
                best = length + 1
            elif worth[length + 1, 0] < worth[best, 0] - 2 * _COST:
                break
        rank = 0
        for length in range(best, 0, -1):
            found[index, length - 1] = beam.variable[length, rank]
            rank = beam.shorter[length, rank]


@kernel(helper=True, allocates=False)
def _select_rows(counts: Counts, beam: _Beam, child: int, length: int, rank: int) -> int:
    """Split a conjunction's rows by the child's level. Returns the number of groups."""
    rows, bits, first = beam.rows, counts.bits, counts.first
    unset = counts.unset[counts.unset_of[child]]
    left = total = intersect(unset, unset, rows[0])
    for shorter in range(length, 0, -1):
        condition = bits[first[beam.variable[shorter, rank]] + beam.level[shorter, rank]]
        left = intersect(rows[0], condition, rows[0])
        rank = beam.shorter[shorter, rank]
    groups = min(counts.levels[child], _CHILD_LEVELS)
    for group in range(groups):
        size = left
        if group + 1 < groups:
            size = intersect(rows[0], bits[first[child] + group], rows[group + 1])
        beam.sizes[0, group] = size
        left -= size
        if length == 0:
            beam.log_shares[group] = math.log((size + 0.5) / (total + 1))
    return int(groups)


@kernel(helper=True, allocates=False)
def _extend(
    counts: Counts, beam: _Beam, pool: Ints, free: int, groups: int, length: int, rank: int
) -> None:
    """Offer the next beam this conjunction with each one more condition."""
    rows, bits, rest, x_log_x = beam.rows, counts.bits, beam.sizes[1], beam.x_log_x
    log_shares, worth = beam.log_shares, beam.worth[length + 1]
    for place in range(len(pool)):
        variable = pool[place]
        if variable < 0:
            break
        cost = beam.cost[length, rank] + (_COST if place >= free else 0.0)
        total = 0
        for group in range(groups):
            rest[group] = beam.sizes[0, group]
            total += rest[group]
        unsplit = total
        for level in range(min(counts.levels[variable], _PARENT_LEVELS)):
            is_last = level + 1 == counts.levels[variable]  # Its rows are those that are left.
            condition = bits[counts.first[variable] + level]
            left = kept = total if is_last else overlap(rows[0], condition)
            value = -cost - x_log_x[np.uint64(kept)]
            for group in range(groups):
                size = left
                if group + 1 < groups:
                    size = rest[group] if is_last else overlap(rows[group + 1], condition)
                value += x_log_x[np.uint64(size)] - size * log_shares[group]
                rest[group] -= size
                left -= size
            total -= kept
            if value > worth[-1] and 0 < kept < unsplit:
                _admit(beam, length + 1, value, rank, variable, level, cost)


@kernel(helper=True, allocates=False)
def _admit(
    beam: _Beam, length: int, value: float, shorter: int, variable: int, level: int, cost: float
) -> None:
    worth = beam.worth[length]
    rank = 0
    while worth[rank] > value + 1e-9:
        rank += 1
    if worth[rank] < value - 1e-9:  # An equal one is these conditions in another order.
        for below in range(len(worth) - 1, rank - 1, -1):
            is_new = below == rank
            worth[below] = value if is_new else worth[below - 1]
            beam.cost[length, below] = cost if is_new else beam.cost[length, below - 1]
            beam.shorter[length, below] = shorter if is_new else beam.shorter[length, below - 1]
            beam.variable[length, below] = variable if is_new else beam.variable[length, below - 1]
            beam.level[length, below] = level if is_new else beam.level[length, below - 1]
