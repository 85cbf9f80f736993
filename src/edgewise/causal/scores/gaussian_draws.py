"""Gibbs sampling of missing cells as numbers, each from its regression on its Markov blanket."""

import math
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Floats, Ints
from edgewise.causal.lists import blankets
from edgewise.causal.statistics.counts import NOBODY
from edgewise.causal.statistics.moments import (
    EXPLAINED,
    MOST_COLUMNS,
    CovarianceRoom,
    Moments,
    all_products,
    covariance,
    eliminate,
    new_block,
)
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel
from edgewise.runtime.machine import by_reference

_BLANKET = 48
# Up to this many columns² × rows, there are three sweeps, and the regressions are fitted for each.
_SMALL = 1 << 27
# Rows are independent, so they are swept in batches of about this many cells, which stay in cache.
_BATCH_CELLS = 1 << 16
_LEAST_BATCH = 256


class _Conditionals(NamedTuple):
    """Per column: those that predict it, padded with −1, their slopes and the noise's size."""

    columns: Ints
    slopes: Floats
    spreads: Floats


def redraw_numbers(
    moments: Moments, incomplete: Ints, parents: Ints, rng: np.random.Generator, runtime: Runtime
) -> None:
    """Draw these variables' cells anew in moments.values, wherever their codes are negative."""
    values, widths = moments.values, np.r_[np.diff(moments.first), 0]
    near = blankets(parents, _BLANKET)
    near[widths[near].cumsum(axis=1) + widths[:-1, None] > MOST_COLUMNS] = -1
    shape = len(values), int((widths[near].sum(axis=1) + widths[:-1]).max())
    fits = _Conditionals(np.full(shape, -1), np.zeros(shape), np.zeros(len(values)))
    block, step = new_block(moments), max(_LEAST_BATCH, _BATCH_CELLS // len(values))
    starts = range(0, values.shape[1], step)

    def draw(job: tuple[int, int, int]) -> None:
        start, sweeps, seed = job
        missing = np.count_nonzero(moments.codes[:, start : start + step] < 0, axis=1)
        noise = np.random.default_rng(seed).standard_normal(sweeps * (missing @ widths[:-1]))
        _sweep(moments, fits, incomplete, start, np.empty(step, np.int64), sweeps, noise)

    for number, sweeps in enumerate((1, 1, 1) if values.size * len(values) <= _SMALL else (2,)):
        if number:
            moments = moments._replace(products=all_products(values, runtime))
        _fit(moments, incomplete, near, np.empty(_BLANKET + 1, np.int64), block, fits)
        seeds = rng.integers(1 << 62, size=len(starts)).tolist()
        runtime.map(
            draw, [(start, sweeps, seed) for start, seed in zip(starts, seeds, strict=True)]
        )
        centre(values, runtime)


def centre(values: Floats, runtime: Runtime) -> None:
    step = max(1, 16 * _BATCH_CELLS // values.shape[1])
    runtime.map(lambda start: _centre(values[start : start + step]), range(0, len(values), step))


@kernel(allocates=False, fastmath=True)
def _centre(values: Floats) -> None:
    for column in range(len(values)):
        total = 0.0
        for row in range(values.shape[1]):
            total += values[column, row]
        for row in range(values.shape[1]):
            values[column, row] -= total / values.shape[1]


@kernel(allocates=False)
def _fit(
    moments: Moments,
    incomplete: Ints,
    near: Ints,
    family: Ints,
    block: CovarianceRoom,
    fits: _Conditionals,
) -> None:
    """Regress each column of each variable on its blanket, and on its own earlier columns."""
    matrix, columns = block.matrix, block.columns
    for variable in incomplete:
        size = 0
        for member in near[variable]:
            family[size] = member
            size += member >= 0
        family[size] = variable
        width, _ = covariance(by_reference(moments), family, size + 1, NOBODY, by_reference(block))
        eliminate(matrix, 0, width, width)
        for own in range(width - moments.first[variable + 1] + moments.first[variable], width):
            slopes = fits.slopes[columns[own]]
            fits.spreads[columns[own]] = math.sqrt(max(matrix[own, own], 0.0))
            for j in range(own - 1, -1, -1):
                slope = matrix[own, j]
                for i in range(j + 1, own):
                    slope -= slopes[i] * matrix[i, j]
                slopes[j] = slope / matrix[j, j] if matrix[j, j] > EXPLAINED else 0.0
                fits.columns[columns[own], j] = columns[j]


@kernel(allocates=False)
def _sweep(
    moments: Moments,
    fits: _Conditionals,
    incomplete: Ints,
    start: int,
    missing: Ints,
    sweeps: int,
    noise: Floats,
) -> None:
    """Draw the missing cells in len(missing) rows from `start`. `missing` is room to list them."""
    values, used = moments.values, 0
    for _ in range(sweeps):
        for variable in incomplete:
            codes, count = moments.codes[variable, start : start + len(missing)], 0
            for row in range(len(codes)):
                missing[np.uint64(count)] = start + row
                count += codes[row] < 0
            for column in range(moments.first[variable], moments.first[variable + 1]):
                drawn = noise[used : used + count]
                used += count
                for cell in range(count):
                    drawn[cell] *= fits.spreads[column]
                for j in range(fits.columns.shape[1]):
                    if fits.columns[column, j] < 0:
                        break
                    source, slope = values[fits.columns[column, j]], fits.slopes[column, j]
                    for cell in range(count):
                        drawn[cell] += slope * source[np.uint64(missing[cell])]
                for cell in range(count):
                    values[column, np.uint64(missing[cell])] = drawn[cell]
