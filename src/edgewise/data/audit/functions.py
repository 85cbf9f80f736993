"""Columns that rise or fall with another without exception: monotone copies, and bands."""

from collections.abc import Iterator, Sequence
from typing import Literal

import numpy as np
import pandas as pd

from edgewise.arrays import Array, Floats
from edgewise.data import headings
from edgewise.data.audit.rounding import exact_weights
from edgewise.data.table import Column

MOST_COLUMNS = 2000
_MOST_BANDS = 20
_LEAST_ROWS = 30
# Pairs of rows on which every two columns are compared, and how many of them must have no tie.
_PAIRS, _LEAST_UNTIED = 384, 8
_PROBE_ROWS = 1000
# The log of the odds against a perfect order by chance. It outweighs two million pairs of columns.
_LEAST_EVIDENCE = 20

Link = Literal["copy", "bands"]


def find_functions(columns: Sequence[Column]) -> Iterator[tuple[Column, Column, Link]]:
    """Each measurement, a column that its order settles, and whether as a copy or as bands."""
    numbers = [column for column in columns if column.kind == "continuous"]
    if not numbers or len(columns) > MOST_COLUMNS or len(numbers[0].values) < _LEAST_ROWS:
        return
    rows = len(numbers[0].values)
    tried = _PAIRS if len(columns) <= 200 else _PAIRS // 4
    first, second = np.random.default_rng(0).integers(rows, size=(2, tried))
    owners, signs = list(numbers), [c.values[first] - c.values[second] for c in numbers]
    for column in columns:
        one, other = column.values[first], column.values[second]
        for level in range(len(column.levels) if len(column.levels) <= _MOST_BANDS else 0):
            owners.append(column)
            signs.append(((one == level) * 1.0 - (other == level)) * ((one >= 0) & (other >= 0)))
    moves = np.sign(np.nan_to_num(np.array(signs))).astype(np.float32)
    agreement = moves[: len(numbers)] @ moves.T
    untied = np.abs(moves[: len(numbers)]) @ np.abs(moves).T
    settled = np.abs(agreement, out=agreement) >= np.maximum(untied, _LEAST_UNTIED, out=untied)
    ours, theirs = np.divmod(np.flatnonzero(settled), len(moves))
    pairs = {(numbers[a].name, owners[b].name): (a, b) for a, b in zip(ours, theirs, strict=True)}
    for a, b in (pair for _, pair in sorted(pairs.items()) if pair[0] < pair[1]):
        if found := _linked(numbers[a], owners[b]):
            yield found


def _linked(number: Column, other: Column) -> tuple[Column, Column, Link] | None:
    x, y = number.values, other.values
    both = (x == x) & ((y >= 0) if other.levels else (y == y))
    x, y = x[both], y[both]
    if len(x) < _LEAST_ROWS or 2 * len(x) < np.count_nonzero(number.values == number.values):
        return None
    if other.levels:  # Bands are in the order of their means.
        y = (np.bincount(y, x) / np.maximum(np.bincount(y), 1))[y]
    step = max(1, len(x) // _PROBE_ROWS)
    if not (_never_cross(x[::step], y[::step]) and _never_cross(x, y)):
        return None
    sizes = [len(np.unique(values)) for values in (x, y)]
    if sizes[0] < sizes[1] and not other.levels:
        number, other, x, y = other, number, y, x
    counts = np.unique(y, return_counts=True)[1]
    timed = any(headings.is_time_name(column.name) for column in (number, other))
    if counts @ np.log(len(y) / counts) < _LEAST_EVIDENCE or timed:
        return None
    if min(sizes) > _MOST_BANDS or (sizes[0] == sizes[1] and not other.levels):
        return (number, other, "copy") if _is_copy(x, y) else None
    return (number, other, "bands") if _are_bands(x, y) else None


def _never_cross(x: Floats, y: Floats) -> bool:
    """Rounding makes ties, but never turns an order round."""
    return any((np.diff(z[np.lexsort((z, x))]) >= 0).all() for z in (y, -y))


def _is_copy(x: Floats, y: Floats) -> bool:
    if (np.diff(x) >= 0).all() or (np.diff(x) <= 0).all():
        # Any two running totals rise together, so in a sorted file the formula must be seen.
        return any(
            exact_weights([a, b]) is not None or exact_weights([b, a]) is not None
            for a, b in _straightened(x, y)
        )
    return bool(abs(pd.Series(x).rank().corr(pd.Series(y).rank())) > 0.95)


def _straightened(x: Floats, y: Floats) -> Iterator[tuple[Floats, Floats]]:
    for a, b in ((x, y), (y, x)):
        yield a**2, b
        yield from ((np.log(a + shift), b) for shift in (0, 1) if a.min() + shift > 0)
        if a.min() >= 0:
            yield np.sqrt(a), b


def _are_bands(x: Floats, y: Array) -> bool:
    """Cuts leave no wide gap, as well-separated groups do, and do more than mark a heap."""
    spans = pd.Series(x).groupby(y).agg(["min", "max"]).sort_values(["min", "max"]).to_numpy()
    if np.count_nonzero(spans[:, 0] < spans[:, 1]) < 2:
        return False
    gaps = spans[1:, 0] - spans[:-1, 1]
    least = np.diff(np.unique(x)).min()
    return bool(gaps.min() <= max(1.01 * least, 10 * np.ptp(x) / len(x)))
