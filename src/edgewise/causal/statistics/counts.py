"""Contingency tables, from one bitset of rows per level."""

from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Ints
from edgewise.causal.statistics.bitsets import LANES, intersect, overlap
from edgewise.runtime.jit import kernel

MOST_VARIABLES = 64  # in one table or one covariance block
NOBODY = -1
_MOST_CELLS = 1 << 16
# Above this many cells, one pass over the rows is quicker than an intersection per cell.
_BITSET_CELLS = 800
# Rows and words are counted in batches that stay in the processor's first cache.
_BATCH = 2048
_BATCH_WORDS = 320


class Counts(NamedTuple):
    """The discrete variables, ready for counting. Read-only, so threads may share it."""

    codes: Ints  # variables × rows; −1 if missing
    levels: Ints
    incomplete: Bools
    set_rows: Ints  # as in Sample
    bits: Ints  # row first[v] + k holds the rows in which variable v has level k
    first: Ints
    unset: Ints  # row unset_of[v] holds the rows in which v was not set; row 0 holds all
    unset_of: Ints


class Tally(NamedTuple):
    """One thread's room for `tabulate`."""

    table: Ints
    masks: Ints
    path: Ints
    cells: Ints


def build_counts(codes: Ints, levels: Ints, incomplete: Bools, set_rows: Ints) -> Counts:
    rows = codes.shape[1]
    first = np.r_[0, np.cumsum(levels)]
    words = -(-rows // (64 * LANES)) * LANES
    bits = new_bitsets(first[-1], words)
    _fill_bits(codes, first, bits)
    was_set = set_rows[:, -1, 1] > set_rows[:, 0, 0]
    unset = new_bitsets(1 + was_set.sum(), words)
    for mask, spans in zip(unset, [(), *set_rows[was_set]], strict=True):
        kept = np.ones(rows, bool)
        for start, stop in spans:
            kept[start:stop] = False
        mask.view(np.uint8)[: -(-rows // 8)] = np.packbits(kept, bitorder="little")
    unset_of = np.where(was_set, np.cumsum(was_set), 0)
    return Counts(codes, levels, incomplete, set_rows, bits, first, unset, unset_of)


def most_cells(counts: Counts) -> int:
    """Enough for any table of two variables, and for others of up to 65,536 cells."""
    return max(_MOST_CELLS, int(np.sort(counts.levels)[-2:].prod()))


def new_tally(counts: Counts) -> Tally:
    return Tally(
        table=np.empty(most_cells(counts) + 1, np.int32),
        masks=new_bitsets(MOST_VARIABLES + 1, min(counts.bits.shape[1], _BATCH_WORDS)),
        path=np.empty((MOST_VARIABLES + 1, 3), np.int64),
        cells=np.empty(_BATCH, np.int32),
    )


def new_bitsets(height: int, words: int) -> Ints:
    """Empty bitsets that start on cache lines."""
    room = np.zeros(height * words + LANES, np.int64)
    start = -(room.ctypes.data // 8) % LANES
    return room[start : start + height * words].reshape(height, words)


@kernel(allocates=False)
def _fill_bits(codes: Ints, first: Ints, bits: Ints) -> None:
    for variable in range(len(first) - 1):
        start = first[variable]
        for row in range(codes.shape[1] if first[variable + 1] > start else 0):
            if codes[variable, row] >= 0:
                bits[start + codes[variable, row], row >> 6] |= np.int64(1) << (row & 63)


@kernel(helper=True, allocates=False)
def tabulate(counts: Counts, variables: Ints, size: int, child: int, tally: Tally) -> int:
    """Count the rows that have all of variables[:size] into tally.table, the last one fastest.

    Rows in which `child` was set are left out; it may be NOBODY. Returns the number of cells,
    or 0 if there are too many.
    """
    cells = 1
    for place in range(size):
        cells *= counts.levels[variables[place]]
        if cells >= len(tally.table):
            return 0
    table = tally.table
    for cell in range(cells):
        table[cell] = 0
    if cells <= _BITSET_CELLS:
        words = counts.bits.shape[1]
        for start in range(0, words, _BATCH_WORDS):
            stop = min(start + _BATCH_WORDS, words)
            _count_by_bitsets(counts, variables, size, child, tally, start, stop)
    else:
        _count_by_rows(counts, variables, size, child, tally, cells)
    return cells


@kernel(helper=True, allocates=False)
def _count_by_bitsets(
    counts: Counts, variables: Ints, size: int, child: int, tally: Tally, start: int, stop: int
) -> None:
    """Walk the tree of configurations depth first, and skip the branches that hold no row."""
    bits, masks, path, table = counts.bits, tally.masks, tally.path, tally.table
    last = variables[size - 1]
    last_first, last_levels = counts.first[last], counts.levels[last]
    counted = last_levels if counts.incomplete[last] else last_levels - 1
    unset = counts.unset[counts.unset_of[child] if child >= 0 else 0, start:stop]
    rows = intersect(unset, unset, masks[0])
    depth = 0
    path[0, 0] = path[0, 1] = 0  # per depth: the next level to try, and the configuration so far
    while depth >= 0:
        variable, level = variables[depth], path[depth, 0]
        if depth == size - 1:
            cell = path[depth, 1] * last_levels
            for level in range(counted):
                count = overlap(bits[last_first + level, start:stop], masks[depth])
                table[cell + level] += count
                rows -= count
            if counted < last_levels:
                table[cell + counted] += rows
            depth -= 1
        elif level == counts.levels[variable]:
            depth -= 1
        else:
            path[depth, 0] += 1
            own = bits[counts.first[variable] + level, start:stop]
            rows = intersect(own, masks[depth], masks[depth + 1])
            if rows:
                path[depth + 1, 0] = 0
                path[depth + 1, 1] = path[depth, 1] * counts.levels[variable] + level
                depth += 1


@kernel(helper=True, allocates=False)
def _count_by_rows(
    counts: Counts, variables: Ints, size: int, child: int, tally: Tally, spare: int
) -> None:
    """Work out each row's cell, a batch at a time. Rows that are left out go to a spare cell."""
    table, cells, rows = tally.table, tally.cells, counts.codes.shape[1]
    for start in range(0, rows, _BATCH):
        batch = min(_BATCH, rows - start)
        for row in range(batch):
            cells[row] = 0
        for span in range(counts.set_rows.shape[1] if child >= 0 else 0):
            stop = min(counts.set_rows[child, span, 1] - start, batch)
            for row in range(max(counts.set_rows[child, span, 0] - start, 0), stop):
                cells[row] = spare
        for place in range(size):
            codes, levels = counts.codes[variables[place], start:], counts.levels[variables[place]]
            for row in range(batch):
                cell = min(np.int32(cells[row] * levels + codes[row]), np.int32(spare))
                cells[row] = cell if codes[row] >= 0 else np.int32(spare)
        for row in range(batch):
            table[np.uint32(cells[row])] += 1
