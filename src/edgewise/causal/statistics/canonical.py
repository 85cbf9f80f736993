"""One order of rows and of levels, whatever the file's order, its labels and its units."""

from collections.abc import Sequence

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import scramble

_BELOW = 1 << 48
_TRIED = 8
_TASK_CELLS = 1 << 22


def rank_rows(columns: Sequence[Floats], rows: int) -> Ints:
    """Each row's rank in dictionary order, which no increasing change of units alters."""
    ranks = np.zeros(rows, np.int64)
    tied = np.arange(rows)
    for number, column in enumerate(columns):
        values = column[tied]
        values[np.isnan(values)] = np.inf
        order = np.argsort(values)
        if number == 0 and (np.diff(values[order].clip(max=np.finfo(float).max)) > 0).all():
            ranks[order] = tied
            break
        order = order[np.argsort(ranks[tied[order]], kind="stable")]
        tied, values = tied[order], values[order]
        places = np.arange(len(tied))
        was_first = np.diff(ranks[tied], prepend=-1) != 0
        is_first = was_first | np.r_[True, values[1:] != values[:-1]]
        ranks[tied] += np.maximum.accumulate(places * is_first)
        ranks[tied] -= np.maximum.accumulate(places * was_first)
        tied = tied[~(is_first & np.r_[is_first[1:], True])]
        if not len(tied):
            break
    return ranks


def order_levels(
    codes: Ints, levels: Ints, ordered: Ints, seeds: Ints, runtime: Runtime
) -> tuple[Ints, Ints]:
    """Each level's new number, commonest first, and for each row a key to sort by.

    Levels that are equally common are told apart by the rows in which they occur (colour
    refinement). Where that stalls, as in a balanced design, one of them is singled out.
    `seeds` stands for the rest of each row, and the `ordered` variables keep their order.
    """
    first = np.r_[0, np.cumsum(levels)]
    owner = np.repeat(np.arange(len(levels)), levels)
    place = np.arange(len(owner)) - first[owner]
    sizes = np.zeros(len(owner), np.int64)
    ones, step = np.ones(len(seeds), np.int64), max(1, _TASK_CELLS // len(seeds))
    runtime.map(
        lambda at: _sum_by_level(codes[at:], first[at : at + step + 1], ones, sizes),
        range(0, len(levels), step),
    )
    priority = np.where(ordered[owner], place, -sizes)
    colours = priority.copy()
    ties_before = len(owner)
    while True:
        keys = _keys(codes, first, colours, seeds, runtime)
        order = np.lexsort((colours, priority, owner))
        ties = order[1:][(np.diff(colours[order]) == 0) & (np.diff(owner[order]) == 0)]
        if not len(ties):
            return place[np.argsort(order)], keys
        if len(ties) >= ties_before:
            alike = np.flatnonzero((owner == owner[ties[0]]) & (colours == colours[ties[0]]))
            outcomes = [
                _outcome(codes, first, colours, seeds, level, runtime) for level in alike[:_TRIED]
            ]
            colours[alike[np.argmin(outcomes)]] += 1
        ties_before = len(ties)
        _refine(codes, first, keys, colours)


def _keys(codes: Ints, first: Ints, colours: Ints, seeds: Ints, runtime: Runtime) -> Ints:
    keys, step = seeds.copy(), max(4096, _TASK_CELLS // len(codes))
    runtime.map(
        lambda at: _hash_rows(codes, first, colours, at, keys[at : at + step]),
        range(0, len(keys), step),
    )
    return keys


def _refine(codes: Ints, first: Ints, keys: Ints, colours: Ints) -> None:
    _sum_by_level(codes, first, keys >> 16, colours)
    colours %= _BELOW


def _outcome(
    codes: Ints, first: Ints, colours: Ints, seeds: Ints, level: int, runtime: Runtime
) -> int:
    """A hash of the whole table once this level is singled out. It does not depend on labels."""
    colours = colours.copy()
    colours[level] += 1
    for _ in range(3):
        keys = _keys(codes, first, colours, seeds, runtime)
        _refine(codes, first, keys, colours)
    return int((keys >> 16).sum())


@kernel(allocates=False)
def _sum_by_level(codes: Ints, first: Ints, weights: Ints, sums: Ints) -> None:
    for variable in range(len(first) - 1):
        start = first[variable]
        for row in range(len(weights) if first[variable + 1] > start else 0):
            if codes[variable, row] >= 0:
                sums[start + codes[variable, row]] += weights[row]


@kernel(allocates=False)
def _hash_rows(codes: Ints, first: Ints, colours: Ints, offset: int, keys: Ints) -> None:
    for variable in range(len(first) - 1):
        start, own = first[variable], codes[variable, offset:]
        for row in range(len(keys) if first[variable + 1] > start else 0):
            code = own[row]
            keys[row] = scramble(keys[row], colours[start + code] if code >= 0 else _BELOW)


@kernel(allocates=False)
def rearrange(codes: Ints, numbers: Ints, rows: Ints, out: Ints) -> None:
    """Copy one variable's codes in a new order of rows, under new numbers. Missing stays so."""
    for place in range(len(rows)):
        code = codes[rows[place]]
        out[place] = numbers[code] if code >= 0 else code
