"""Gibbs sampling of missing cells as levels, from the probability tables of a graph."""

from collections.abc import Mapping

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.lists import inverted
from edgewise.causal.statistics.sample import Sample
from edgewise.runtime.jit import kernel

_MOST_CELLS = 1 << 16
_SWEEPS = 3
_PSEUDO_COUNT = 0.1


def redraw_levels(
    sample: Sample,
    codes: Ints,
    incomplete: Mapping[int, Ints],
    parents: Ints,
    rng: np.random.Generator,
) -> None:
    """Draw these rows of these variables anew in `codes`."""
    levels, children = sample.levels.clip(1), inverted(parents)
    families, strides, starts = _lay_out_tables(parents, levels)
    cell, counts = np.empty(codes.shape, np.int32), np.zeros(starts[-1] + 1)
    _locate(codes, families, strides, starts, sample.set_rows, cell, counts)
    owner = np.repeat(np.arange(len(parents)), np.diff(starts))
    place = np.arange(starts[-1])
    configuration = place - (place - starts[owner]) % levels[owner]
    memberships = {}
    for variable in incomplete:
        own = np.append(children[variable][children[variable] >= 0], variable)
        memberships[variable] = own, (strides[own] * (families[own] == variable)).sum(axis=1)
    for _ in range(_SWEEPS):
        smoothed = counts[:-1] + _PSEUDO_COUNT / levels[owner]
        tables = cell, counts, smoothed / np.bincount(configuration, smoothed)[configuration]
        for variable, missing in incomplete.items():
            random, odds = rng.random(len(missing)), np.empty(levels[variable])
            _draw_levels(codes[variable], *tables, *memberships[variable], missing, random, odds)


def _lay_out_tables(parents: Ints, levels: Ints) -> tuple[Ints, Ints, Ints]:
    """Each family with its child first, its members' strides, and where its table starts."""
    families = np.hstack([np.arange(len(parents))[:, None], parents])
    sizes = np.append(levels, 1)[families]
    cells = sizes.astype(float).cumprod(axis=1)
    fits = (families >= 0) & ((cells <= _MOST_CELLS) | (np.arange(cells.shape[1]) < 2))
    cells = np.where(fits, cells, 0).astype(int)
    return np.where(fits, families, -1), cells // sizes, np.r_[0, cells.max(axis=1).cumsum()]


@kernel(allocates=False)
def _locate(
    codes: Ints,
    families: Ints,
    strides: Ints,
    starts: Ints,
    set_rows: Ints,
    cell: Ints,
    counts: Floats,
) -> None:
    """Find and count each row's cell in each family's table. It is −1 where the child was set."""
    for child in range(len(codes)):
        own = cell[child]
        for row in range(len(own)):
            own[row] = starts[child]
        for place in range(families.shape[1]):
            member, stride = codes[families[child, place]], strides[child, place]
            for row in range(len(own) if stride else 0):
                own[row] += stride * member[row]
        for span in set_rows[child]:
            for row in range(span[0], span[1]):
                own[row] = -1
        for row in range(len(own)):
            counts[own[row]] += 1


@kernel(allocates=False)
def _draw_levels(
    codes: Ints,
    cell: Ints,
    counts: Floats,
    chances: Floats,
    families: Ints,
    strides: Ints,
    missing: Ints,
    random: Floats,
    odds: Floats,
) -> None:
    """Draw one variable's missing cells, given its families and its stride in their tables."""
    for draw in range(len(missing)):
        row = missing[draw]
        old, total = codes[row], 0.0
        for level in range(len(odds)):
            chance = 1.0
            for index in range(len(families)):
                here = cell[families[index], row]
                if here >= 0:
                    chance *= chances[here + (level - old) * strides[index]]
            total += chance
            odds[level] = total
        new = 0
        for level in range(len(odds) - 1):
            new += odds[level] < random[draw] * total
        if new != old and total > 0:
            codes[row] = new
            for index in range(len(families)):
                if cell[families[index], row] >= 0:
                    counts[cell[families[index], row]] -= 1
                    cell[families[index], row] += (new - old) * strides[index]
                    counts[cell[families[index], row]] += 1
