"""Covariances of variables of any kind, each coded as a block of standardised columns."""

from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from edgewise.arrays import Bools, Floats, Ints
from edgewise.runtime.executor import Runtime
from edgewise.runtime.jit import kernel

MOST_COLUMNS = 256  # in one covariance block
_SKEWED = 1.0
_GATHERED = 256
_TILE = 512
_LEAST_ROWS = 2048
_MOST_PARTS = 16
# A column with less variance than this, given others, is taken to be a function of them.
EXPLAINED = 1e-9


class Moments(NamedTuple):
    """The variables as numbers. Read-only, so threads may share it.

    A continuous or ordinal variable is one column, and a categorical one has a contrast for every
    level but one. Within a block the columns are uncorrelated, with mean 0 and variance 1.
    """

    values: Floats  # columns × rows; 0 if missing
    first: Ints  # variable v has the columns first[v] to first[v + 1] − 1
    products: Floats  # values @ values.T, or empty if products are to be taken as needed
    codes: Ints  # variables × rows; negative if missing
    incomplete: Bools
    set_rows: Ints  # as in Sample


class CovarianceRoom(NamedTuple):
    """One thread's room for `covariance`."""

    matrix: Floats
    spare: Floats  # as large as `matrix`, for the caller's use
    columns: Ints
    sums: Floats
    marks: Ints
    left_out: Ints
    gathered: Floats


def new_block(moments: Moments) -> CovarianceRoom:
    """Room for any two variables, and for more of up to 256 columns in all."""
    width = max(MOST_COLUMNS, int(np.sort(np.diff(moments.first))[-2:].sum()))
    return CovarianceRoom(
        # An odd stride keeps the rows from competing for the same cache sets.
        matrix=np.empty((width, width + 9)),
        spare=np.empty((width, width + 9)),
        columns=np.empty(width, np.int64),
        sums=np.empty(width),
        marks=np.empty(moments.values.shape[1], np.int16),
        left_out=np.empty(moments.values.shape[1], np.int64),
        gathered=np.empty((width, _GATHERED + 8)),
    )


def is_skewed(standard: Floats) -> bool:
    chance = 5 * np.sqrt(6 / max(len(standard), 1))  # five standard errors
    return bool(abs((standard * standard) @ standard) > max(_SKEWED, chance) * len(standard))


def contrasts(sizes: Ints) -> Floats:
    """Orthonormal codes, contrasts × levels, that set each level against all later ones."""
    own = sizes[:-1, None].astype(float)
    later = sizes.sum() - np.cumsum(own, axis=0)
    scale = np.sqrt(sizes.sum() / np.maximum(own * later * (own + later), 1))
    offset = np.arange(len(sizes)) - np.arange(len(own))[:, None]
    return np.asarray(scale * (later * (offset == 0) - own * (offset > 0)))


def all_products(values: Floats, runtime: Runtime) -> Floats:
    """values @ values.T, in tiles that do not depend on the number of threads."""
    width, rows = values.shape
    if width <= _TILE:
        parts = np.array_split(values, np.clip(rows // _LEAST_ROWS, 1, _MOST_PARTS), axis=1)
        return np.asarray(sum(runtime.map(lambda part: part @ part.T, parts)))
    products = np.empty((width, width), values.dtype)

    def fill(tile: tuple[slice, slice]) -> None:
        a, b = tile
        products[a, b] = values[a] @ values[b].T
        products[b, a] = products[a, b].T

    bands = [slice(start, start + _TILE) for start in range(0, width, _TILE)]
    runtime.map(fill, combinations_with_replacement(bands, 2))
    return products


@kernel(helper=True, allocates=False)
def covariance(
    moments: Moments, variables: Ints, size: int, child: int, block: CovarianceRoom
) -> tuple[int, int]:
    """Fill the lower triangle of block.matrix with the covariance of variables[:size]'s columns.

    It is taken over the rows that have them all, less those in which `child` was set; that may be
    NOBODY. Returns the numbers of columns and of rows, or zeros if there are too many columns.
    """
    matrix, columns, first, products = block.matrix, block.columns, moments.first, moments.products
    width = 0
    incomplete = False
    for place in range(size):
        variable = variables[place]
        incomplete |= moments.incomplete[variable]
        if width + first[variable + 1] - first[variable] > len(columns):
            return 0, 0
        for column in range(first[variable], first[variable + 1]):
            columns[width] = column
            width += 1
    rows = moments.values.shape[1]
    share = 1 / rows
    for i in range(width):
        for j in range(i + 1):
            if len(products):
                matrix[i, j] = products[columns[i], columns[j]] * share
            else:
                matrix[i, j] = _dot(moments.values[columns[i]], moments.values[columns[j]]) * share
    if incomplete or (
        child >= 0 and moments.set_rows[child, -1, 1] > moments.set_rows[child, 0, 0]
    ):
        lost = _list_left_out(moments, variables, size if incomplete else 0, child, block)
        _leave_out(moments.values, block.left_out[:lost], width, block)
        rows -= lost
    return width, rows


@kernel(helper=True, allocates=False)
def _list_left_out(
    moments: Moments, variables: Ints, size: int, child: int, block: CovarianceRoom
) -> int:
    """List the incomplete rows, or in which `child` was set, in block.left_out, and count them."""
    marks, left_out, spans = block.marks, block.left_out, moments.set_rows[child]
    start, stop = (0, len(marks)) if size else (spans[0, 0], spans[-1, 1])
    for row in range(start, stop):
        marks[np.uint64(row)] = 0
    for span in range(len(spans) if child >= 0 else 0):
        for row in range(spans[span, 0], spans[span, 1]):
            marks[np.uint64(row)] = -1
    for place in range(size):
        codes = moments.codes[variables[place]]
        for row in range(len(codes)):
            marks[row] |= codes[row]
    lost = 0
    for row in range(start, stop):
        left_out[np.uint64(lost)] = row
        lost += marks[np.uint64(row)] < 0
    return lost


@kernel(helper=True, allocates=False)
def _leave_out(values: Floats, left_out: Ints, width: int, block: CovarianceRoom) -> None:
    """Take these rows out of the covariance, and centre it on the rest."""
    matrix, sums, gathered = block.matrix, block.sums, block.gathered
    share = 1 / max(values.shape[1] - len(left_out), 1)
    for i in range(width):
        sums[i] = 0.0
        for j in range(i + 1):
            matrix[i, j] *= values.shape[1] * share
    for start in range(0, len(left_out), _GATHERED):
        batch = left_out[start : start + _GATHERED]
        for i in range(width):
            column, own, total = values[block.columns[i]], gathered[i, : len(batch)], 0.0
            for index in range(len(batch)):
                own[index] = column[np.uint64(batch[index])]
                total += own[index]
            sums[i] += total
            for j in range(i + 1):
                matrix[i, j] -= _dot(own, gathered[j]) * share
    for i in range(width):
        for j in range(i + 1):
            matrix[i, j] -= sums[i] * sums[j] * share * share


@kernel(helper=True, allocates=False, fastmath=True)
def _dot(a: Floats, b: Floats) -> float:
    total = 0.0
    for row in range(len(a)):
        total += a[row] * b[row]
    return total


@kernel(helper=True, allocates=False)
def eliminate(matrix: Floats, start: int, stop: int, width: int) -> None:
    """Condition the later columns of a lower triangle on the columns start to stop − 1, in turn.

    Each diagonal entry ends as a variance given the columns eliminated before it.
    """
    for pivot in range(start, stop):
        if matrix[pivot, pivot] > EXPLAINED:
            inverse = 1 / matrix[pivot, pivot]
            for i in range(pivot + 1, width):
                slope = matrix[i, pivot] * inverse
                for j in range(pivot + 1, i + 1):
                    matrix[i, j] -= slope * matrix[j, pivot]
